import re

import numpy as np
import polars as pl
import pytest

from tests.support.service import ROOT
from tests.support.tables import diagnose, mixed

RIDGE, LOGISTIC = ({"model": {"family": name}} for name in ("ridge", "logistic"))
RANDOM = np.random.default_rng(0)
PLAIN = mixed(600).drop("w")
SPARSE = pl.DataFrame(RANDOM.normal(size=(600, 40)) * (RANDOM.random((600, 40)) < 0.04), orient="row")
LOUD_RED = pl.col("y") + pl.Series(RANDOM.normal(0, 3, 600)) * (pl.col("colour") == "red")


def findings(frame, spec):
    return {each.code: each for each in diagnose(frame, spec).findings}


def test_a_plain_table_has_none():
    assert not findings(PLAIN, RIDGE)


@pytest.mark.parametrize(
    ("code", "frame", "spec", "columns", "words"),
    [
        (
            "collinear_columns",
            PLAIN.with_columns(total=pl.col("x0") * 10 + pl.col("x1")),
            RIDGE,
            ["x0", "x1", "total"],
            "",
        ),
        ("id_like_columns", PLAIN.with_row_index("n"), RIDGE, ["n"], ""),
        ("sparse_data", pl.concat([PLAIN, SPARSE], how="horizontal"), RIDGE, [], "87%"),
        ("weak_slice", PLAIN.with_columns(LOUD_RED), RIDGE, ["colour"], '"colour" is "red"'),
        ("repeated_rows", pl.concat([PLAIN] * 2), RIDGE, [], "100%"),
        ("search_edge", PLAIN, RIDGE | {"search": {"model.alpha": [100, 300, 1000]}}, [], "model.alpha, 100,"),
        ("imbalanced_classes", PLAIN.with_columns(y=pl.col("y") > 5), LOGISTIC, [], '"True"'),
        ("majority_accuracy", PLAIN.with_columns(y=pl.col("y").shuffle(0) > 4), LOGISTIC, [], "commonest"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_finding_names_what_it_found(code, frame, spec, columns, words):
    finding = findings(frame, spec)[code]
    assert finding.columns == columns
    assert words in finding.message


def test_every_code_is_in_the_manual():
    source = "".join(path.read_text() for path in (ROOT / "whyfit/diagnosis").glob("*.py"))
    codes = set(re.findall(r'_finding\(\s*"(\w+)"', source)) | set(re.findall(r'yield \(?\s*"(\w+)",', source))
    assert len(codes) > 20
    assert codes <= set(re.findall(r"`(\w+)`", (ROOT / "docs/diagnosis.md").read_text()))


def test_test_rows_copied_from_training_are_named_even_where_they_flatter_no_score():
    diagnosis = diagnose(PLAIN, RIDGE, PLAIN.head(200))
    assert (diagnosis.verdict, [each.code for each in diagnosis.findings]) == ("healthy", ["repeated_test_rows"])
