"""Held-out rows cannot influence any fitted step.

Half of one fold's held-out rows are replaced with wild ones. If any step of that fold (imputation, vocabulary, scale,
products, the solver, its early stopping or its calibration) had seen them, its training score or its predictions
for the other half would move. They must not move by a single bit.
"""

import polars as pl
import pytest

import whyfit
from tests.support.tables import PENALTIES, every_family, fit, mixed, small

SCHEMES = [
    {"scheme": "holdout"},
    {"scheme": "group", "column": "unit"},
    {"scheme": "time", "column": "unit"},
    {"repeats": 2},
]


def assert_sealed(frame, family, **spec):
    model = small(family) | PENALTIES.get(family, {})
    before = fit(frame, model, weight="w", **spec)
    folds = before.held_out.frame().filter(repeat=0)["fold"]
    last = folds.max()
    wild = ((folds == last) & (pl.int_range(len(frame), eager=True) % 2 == 0)).fill_null(False)
    changes = {"x0": pl.col("x0") * -1e12, "x1": 1e15, "colour": pl.lit("zebra"), "w": 1e6}
    if frame["y"].dtype.is_numeric():  # a change of class would change the stratified folds themselves
        changes["y"] = 1e9
    spoiled = frame.with_columns(
        pl.when(wild).then(value).otherwise(name).alias(name) for name, value in changes.items()
    )
    after = fit(spoiled, model, weight="w", **spec)

    untouched = (folds == last) & ~wild
    old, new = (result.held_out.frame().filter(repeat=0) for result in (before, after))
    assert untouched.sum() > 5
    assert old.filter(untouched).equals(new.filter(untouched))
    assert before.report.metrics.folds[last].train == pytest.approx(after.report.metrics.folds[last].train, rel=1e-12)
    assert before.report.metrics.folds[last].validation != after.report.metrics.folds[last].validation


@pytest.mark.parametrize("missing", [False, True])
@every_family
def test_no_family_sees_the_held_out_fold(family, classes, missing):
    frame = mixed(classes=classes)
    assert_sealed(frame.with_columns(pl.when(pl.col("x2") > 50).then("x1")) if missing else frame, family)


@pytest.mark.parametrize("polynomial", [1, 2])
@pytest.mark.parametrize("scale", ["standard", "minmax", "robust", "quantile", "whiten", "none"])
def test_no_scaler_sees_the_held_out_fold(scale, polynomial):
    frame = mixed().with_columns(pl.col("y").exp())
    assert_sealed(frame, "ridge", preprocess={"scale": scale, "polynomial": polynomial, "target": "log"})


@pytest.mark.parametrize("validation", SCHEMES, ids=str)
def test_no_scheme_lets_held_out_rows_in(validation):
    assert_sealed(mixed().with_columns(unit=pl.int_range(200) // 4), "ridge", validation=validation)


@pytest.mark.parametrize(
    "steps", [{}, {"select": 9}, {"reduce": 4}, {"outliers": "clip"}, {"outliers": "drop"}, {"augment": {}}], ids=str
)
def test_no_step_sees_the_held_out_fold(steps):
    """`colour` is a text here, and `shop` has too many values for a feature each."""
    words = pl.format("{} and {} no {}", "colour", (pl.col("x2") // 100), pl.int_range(2400))
    frame = mixed(2400).with_columns(colour=words, shop=pl.format("s{}", pl.int_range(2400) % 1100))
    assert_sealed(frame, "ridge", preprocess=steps)


def test_the_test_rows_change_neither_the_model_nor_the_remedies(tmp_path):
    mixed().write_csv(tmp_path / "train.csv")
    mixed(seed=1).with_columns(pl.col("x0", "y") * 1e3).write_csv(tmp_path / "test.csv")
    spec = {"target": "y", "model": {"family": "tree"}}
    alone, tested = (whyfit.train(tmp_path / "train.csv", spec, test) for test in (None, tmp_path / "test.csv"))
    assert alone.model.describe() == tested.model.describe()
    assert alone.report.diagnosis.remedies == [remedy for remedy in tested.report.diagnosis.remedies if remedy.patch]
    assert alone.report.diagnosis.remedies
