"""Steps that change what a fold learns from."""

import numpy as np
import polars as pl
import pytest
from sklearn.feature_selection import SelectKBest, f_classif, f_regression

from tests.support.tables import fit, mixed, outputs


@pytest.mark.parametrize(("classes", "test"), [(0, f_regression), (3, f_classif)])
def test_select_keeps_the_features_that_scikit_learn_does(classes, test):
    frame = mixed(300, classes=classes, numeric=12)
    features = frame.drop("w", "y").to_dummies("colour", separator="=")
    expected = np.array(features.columns)[SelectKBest(test, k=6).fit(features.to_numpy(), frame["y"]).get_support()]
    found = fit(frame, "logistic" if classes else "linear", preprocess={"select": 6}).model.describe().coefficients
    assert [name for name, value in found.items() if np.any(value)] == list(expected)


def test_select_chooses_within_each_fold():
    """Chosen on all the rows, the best few of many noise columns would seem to predict noise."""
    frame = pl.DataFrame(np.random.default_rng(0).normal(size=(100, 1001)), orient="row").rename({"column_0": "y"})
    assert fit(frame, "linear", preprocess={"select": 10}, metric="r2").report.diagnosis.scores.validation < 0


def test_noisy_copies_shrink_a_line_as_ridge_does_and_are_not_scored():
    frame = mixed(2000, categories=False)
    plain, noisy = (fit(frame, "linear", preprocess=each) for each in ({}, {"augment": {"noise": 1, "copies": 3}}))
    ratio = noisy.model.describe().coefficients["x0"] / plain.model.describe().coefficients["x0"]
    assert ratio == pytest.approx(1 / (1 + 3 / 4), rel=0.05)
    scores = noisy.report.diagnosis.scores
    assert scores.train == pytest.approx(scores.validation, rel=0.02)


def test_max_rows_limits_each_fold_and_the_final_model_and_keeps_the_classes_shares():
    frame = mixed(1000, classes=2).with_columns(y=pl.int_range(1000) < 100)
    result = fit(frame, {"family": "tree", "min_samples_leaf": 26}, preprocess={"max_rows": 50})
    assert {(fold.train_rows, fold.validation_rows) for fold in result.report.metrics.folds} == {(50, 200)}
    assert outputs(result.model, frame)[:, 1] == pytest.approx(0.1)
