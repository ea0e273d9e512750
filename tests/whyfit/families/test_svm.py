"""The SVM's approximation, its clock and its stop. The exact solver meets scikit-learn in test_nonlinear.py."""

from unittest.mock import Mock

import numpy as np
import polars as pl
import pytest
from sklearn.multiclass import OneVsOneClassifier
from sklearn.preprocessing import scale
from sklearn.svm import SVC, LinearSVC, LinearSVR

import whyfit
from tests.support.tables import QUICK, reloaded
from whyfit.families.svm import exact


def rings(rows, classes=2, seed=0):
    random = np.random.default_rng(seed)
    numbers = scale(random.normal(size=(rows, 4)))
    signal = numbers[:, 0] ** 2 + numbers[:, 1] + random.normal(0, 0.4, rows)
    cuts = np.quantile(signal, np.linspace(0, 1, classes + 1)[1:-1])
    return pl.DataFrame(numbers, orient="row"), np.digitize(signal, cuts) if classes else signal


def train(rows, target, model, **spec):
    return whyfit.train(
        rows.with_columns(y=target), {"target": "y", "model": {"family": "svm", **model}, **QUICK} | spec
    )


def exact_features(rows):
    """Whose products are the RBF kernel at gamma 0.25."""
    values, vectors = np.linalg.eigh(np.exp(-0.25 * ((rows.to_numpy()[:, None] - rows.to_numpy()) ** 2).sum(axis=2)))
    return vectors * np.sqrt(values.clip(0))


@pytest.mark.parametrize("classes", [2, 3])
def test_with_every_row_as_a_component_it_is_scikit_learn_s_squared_hinge(classes):
    rows, target = rings(200, classes)
    peer = OneVsOneClassifier(LinearSVC(C=2, intercept_scaling=30, tol=1e-8, dual=False)).fit(
        features := exact_features(rows), target
    )
    ours = train(rows, target, {"components": 200, "gamma": 0.25, "C": 2}).model.predict(rows).predictions
    assert np.mean(ours == peer.predict(features)) >= 0.99


def test_an_approximate_regression_is_scikit_learn_s_and_counts_weights():
    (rows, target), weights = rings(200, 0), np.tile([1, 4], 100)
    result = train(
        rows.with_columns(w=weights),
        target,
        {"components": 200, "gamma": 0.25},
        weight="w",
        preprocess={"scale": "none"},
    )
    mean = np.average(target, weights=weights)
    deviation = np.average((target - mean) ** 2, weights=weights) ** 0.5
    peer = LinearSVR(epsilon=0.1, loss="squared_epsilon_insensitive", dual=False, intercept_scaling=30, tol=1e-9)
    theirs = peer.fit(features := exact_features(rows), (target - mean) / deviation, weights).predict(features)
    np.testing.assert_allclose(result.model.predict(rows).predictions, theirs * deviation + mean, atol=0.02)


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly", "sigmoid"])
def test_an_approximation_scores_as_the_exact_one_does_and_survives_its_file(kernel, tmp_path):
    rows, target = rings(600)
    whole, rough = (
        train(rows, target, {"kernel": kernel, **more}, metric="accuracy") for more in ({}, {"components": 60})
    )
    assert rough.report.diagnosis.scores.validation > whole.report.diagnosis.scores.validation - 0.04
    assert reloaded(rough.model, tmp_path).predict(rows) == rough.model.predict(rows)


def test_an_approximate_line_s_coefficients_favour_the_second_class():
    coefficients = train(*rings(300), {"kernel": "linear", "components": 30}).model.describe().coefficients
    assert coefficients["column_1"] > 2 * abs(coefficients["column_3"])


def test_a_kernel_that_is_not_precomputed_gives_the_same_labels(monkeypatch):
    monkeypatch.setattr(exact, "MOST_ROWS_PRECOMPUTED", 0)
    rows, target = rings(300, 3)
    assert train(rows, target, {}).model.predict(rows).predictions == SVC().fit(rows, target).predict(rows).tolist()


def test_an_exact_solver_that_cannot_finish_in_time_gives_way_to_the_approximation():
    rows, target = rings(1500)
    report = train(rows, target, {"kernel": "linear", "C": 1e9}, time_limit=2).report
    assert report.resolved["model"]["components"] == 500
    assert any("the kernel was approximated" in each for each in report.warnings)
    assert report.diagnosis.scores.validation < report.diagnosis.scores.baseline


def test_a_blend_shows_the_components_of_a_member_that_gave_way(monkeypatch, tmp_path):
    monkeypatch.setattr(exact.Exact, "solve", Mock(side_effect=TimeoutError))
    rows, target = rings(60)
    result = train(rows, target, {"family": "blend", "members": [{"family": "logistic", "C": 1}, {"family": "svm"}]})
    assert [each.get("components") for each in result.report.resolved["model"]["members"]] == [None, 500]
    assert reloaded(result.model, tmp_path).predict(rows) == result.model.predict(rows)


def test_one_iteration_is_told_in_the_singular():
    assert any("after 1 iteration." in each for each in train(*rings(60), {"max_iter": 1}).report.warnings)


def test_one_that_crawls_on_raw_columns_is_stopped_and_mended_by_scaling():
    rows, target = rings(300)
    raw = rows.with_columns(pl.nth(0).abs() * 3000, pl.nth(2) * 500)
    report = train(raw, target, {"kernel": "linear"}, preprocess={"scale": "none"}, diagnosis={}).report
    assert exact.CRAWLED in report.warnings
    assert report.diagnosis.verdict == "optimization"
    assert {"preprocess": {"scale": "standard"}} in [each.patch for each in report.diagnosis.remedies]


def test_a_wild_value_in_the_first_row_does_not_spoil_the_kernel():
    rows, target = rings(200, 0)
    rows[0, 3] = 1e10
    first, last = (train(rows[::by], target[::by], {"gamma": 0.5}, preprocess={"scale": "robust"}) for by in (1, -1))
    np.testing.assert_allclose(*(each.model.predict(rows[1:]).predictions for each in (first, last)), atol=0.02)
