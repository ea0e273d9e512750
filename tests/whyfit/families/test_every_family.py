"""One suite of checks for every family."""

import zipfile

import numpy as np
import polars as pl
import pytest

import whyfit
from tests.support.tables import EVERY, csv, every_family, fit, mixed, outputs, reloaded, small
from whyfit.errors import DataError
from whyfit.families.registry import FAMILIES


def test_no_family_is_left_out_of_these_checks():
    assert {family for family, _ in EVERY} == set(FAMILIES)


@every_family
def test_the_model_file_is_data_and_predicts_what_the_model_does(family, classes, tmp_path):
    frame = mixed(classes=classes).with_columns(pl.when(pl.col("x1") < 20).then("x1"))
    model = fit(frame, small(family), preprocess={"polynomial": 2, "scale": "whiten"}).model
    loaded = reloaded(model, tmp_path)
    assert loaded.predict(frame.to_dicts()) == model.predict(csv(frame))
    assert loaded.describe() == model.describe()
    assert {name.rpartition(".")[2] for name in zipfile.ZipFile(tmp_path / "model.zip").namelist()} == {
        "json",
        "safetensors",
    }


@every_family
def test_the_same_seed_gives_the_same_result(family, classes):
    first, second, other = (fit(mixed(classes=classes), small(family), seed=seed) for seed in (5, 5, 6))
    assert first.held_out.frame().equals(second.held_out.frame())
    assert first.report.diagnosis.scores.validation != other.report.diagnosis.scores.validation


@every_family
def test_the_column_that_matters_most_is_the_most_important(family, classes):
    importances = fit(mixed(400, classes=classes), small(family)).model.describe().importances
    assert next(iter(importances)) == "x0"
    assert set(importances) == {"x0", "x1", "x2", "x3", "colour"}
    assert sum(importances.values()) == pytest.approx(1)


@every_family
def test_with_nothing_to_learn_from_the_model_is_the_constant(family, classes):
    frame = mixed(classes=classes).select("y", x=1)
    result = fit(frame, small(family))
    assert result.report.diagnosis.scores.validation == pytest.approx(result.report.diagnosis.scores.baseline)
    assert np.ptp(outputs(result.model, frame), axis=0).max() == 0
    assert result.model.describe().importances == {"x": 0}


@pytest.mark.parametrize(
    "model",
    [
        {"family": "forest", "n_estimators": 10_000},
        {"family": "boosting", "n_estimators": 100_000, "early_stopping": False},
        {"family": "mlp", "hidden": [8], "epochs": 1_000_000, "early_stopping": False},
    ],
)
def test_a_solver_keeps_to_the_time_limit_and_says_so(model):
    report = fit(mixed(1000), model, time_limit=1).report
    assert sum(report.timings.values()) < 10  # in full it takes minutes
    assert "time limit" in report.warnings[0]
    assert report.diagnosis.scores.validation < report.diagnosis.scores.baseline


def test_a_loaded_model_knows_a_value_in_another_letter_case(tmp_path):
    model, row = reloaded(fit(mixed(), "ridge").model, tmp_path), mixed().row(0, named=True)
    assert model.predict([row | {"colour": "RED"}]) == model.predict([row | {"colour": "red"}])


def test_a_file_that_is_not_a_model_is_refused(tmp_path):
    (tmp_path / "other.zip").write_text("a,b")
    with pytest.raises(DataError, match="not a whyfit model file"):
        whyfit.load(tmp_path / "other.zip")


@pytest.mark.parametrize("family", ["tree", "forest", "boosting"])
def test_a_few_huge_values_do_not_hide_a_column_from_trees(family):
    x = np.random.default_rng(0).uniform(0, 1, 1000)
    frame = pl.DataFrame({"x": np.where(np.arange(1000) < 10, 999_999_999, x), "y": np.sin(6 * x)})
    assert fit(frame, family, metric="r2").report.diagnosis.scores.validation > 0.9


@pytest.mark.parametrize(("family", "classes", "degree"), [("ridge", 0, 1), ("ridge", 0, 2), ("logistic", 2, 1)])
def test_a_constant_column_is_seen_to_be_constant_in_a_long_table(family, classes, degree):
    frame = mixed(60_000, classes=classes, numeric=3).with_columns(c=0.1, d=1e9 / 7)
    model = fit(frame, family, weight="w", preprocess={"polynomial": degree}).model
    assert (outputs(model, frame.head().with_columns(c=0.2, d=0)) == outputs(model, frame.head())).all()


@pytest.mark.parametrize("family", ["boosting", "svm"])
def test_a_solver_s_own_checks_keep_groups_whole(family):
    """Each row has twenty twins. Checked on twins of its training rows, a solver would learn them by heart."""
    frame = pl.concat([mixed(60, classes=2).with_columns(pl.col("y").shuffle(0), g=pl.int_range(60))] * 20)
    scores = fit(frame, family, validation={"scheme": "group", "column": "g"}).report.diagnosis.scores
    assert scores.validation < 1.35 * scores.baseline
