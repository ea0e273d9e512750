import re

import numpy as np
import polars as pl
import pytest

from tests.support.service import ROOT
from tests.support.tables import diagnose, mixed
from whyfit.diagnosis.evidence import Repeats
from whyfit.experiments import mixing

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


def test_rows_that_repeat_by_chance_are_counted_alike_when_a_long_table_is_shuffled_in_parts(monkeypatch):
    codes = np.random.default_rng(1).integers(12, size=(3000, 3))
    frame = pl.DataFrame(codes, orient="row").with_columns(y=codes.sum(axis=1) + 0.5).sort("column_0")
    found = []
    monkeypatch.setattr(mixing, "Repeats", lambda *figures: found.append(figures) or Repeats(*figures))
    for cells in (10**6, 500):
        monkeypatch.setattr(mixing, "CELLS_SHUFFLED", cells)
        diagnose(frame, RIDGE)
    by_chance = 1 - (1 - 12**-3) ** 2999
    assert [figures[1] for figures in found] == pytest.approx([by_chance] * 2, abs=0.03)
