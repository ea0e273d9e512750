"""Trees, forests and the exact SVM, beside scikit-learn's."""

import numpy as np
import polars as pl
import pytest
from sklearn.ensemble import (
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from tests.support.oracle import encoded
from tests.support.tables import fit, mixed, outputs

SHAPES = {"tall": {"rows": 150}, "wide": {"rows": 50, "numeric": 70}}


@pytest.fixture(params=[(shape, weighted) for shape in SHAPES for weighted in (False, True)], ids=str)
def both(request):
    """Trains ours and scikit-learn's on a table with a category and a collinear column."""
    shape, weighted = request.param

    def both(classes, model, peer, standardise=False):
        frame, fresh = (
            mixed(seed=seed, classes=classes, **SHAPES[shape]).select(
                pl.col("x0").add(pl.col("x1")).alias("sum"), pl.all()
            )
            for seed in (0, 1)
        )
        weights, target = frame["w"].to_numpy() if weighted else None, frame["y"].to_numpy()
        (features, fresh_features), _ = encoded(frame, fresh, weights=weights)
        mean, deviation = 0, 1
        if standardise:
            mean = np.average(target, weights=weights)
            deviation = np.sqrt(np.average((target - mean) ** 2, weights=weights))
        peer.fit(features, target if classes else (target - mean) / deviation, sample_weight=weights)
        ours = fit(frame, model, seed=3, **({"weight": "w"} if weighted else {})).model
        return ours, fresh, fresh_features if classes else peer.predict(fresh_features) * deviation + mean

    return both


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize(
    ("family", "params", "peers"),
    [
        ("tree", {}, (DecisionTreeRegressor, DecisionTreeClassifier)),
        ("tree", {"max_depth": 3, "min_samples_leaf": 6}, (DecisionTreeRegressor, DecisionTreeClassifier)),
        ("forest", {"n_estimators": 7}, (RandomForestRegressor, RandomForestClassifier)),
        (
            "forest",
            {"n_estimators": 5, "max_features": 2, "max_depth": 4},
            (RandomForestRegressor, RandomForestClassifier),
        ),
    ],
)
def test_trees_agree_with_scikit_learn(both, family, params, peers, classes):
    peer = peers[bool(classes)](**params, random_state=3)
    ours, fresh, theirs = both(classes, {"family": family, **params}, peer)
    np.testing.assert_allclose(outputs(ours, fresh), peer.predict_proba(theirs) if classes else theirs, atol=1e-9)


@pytest.mark.parametrize("kernel", ["rbf", "linear", "poly", "sigmoid"])
def test_support_vector_regression_agrees_with_scikit_learn(both, kernel):
    ours, fresh, theirs = both(
        0, {"family": "svm", "kernel": kernel, "C": 0.5}, SVR(kernel=kernel, C=0.5), standardise=True
    )
    np.testing.assert_allclose(outputs(ours, fresh), theirs, atol=0.02)  # libsvm stops at a tolerance of 0.001


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize(
    "params", [{}, {"gamma": 0.02, "C": 5}, {"kernel": "linear"}, {"gamma": "auto", "kernel": "poly"}], ids=str
)
def test_svm_labels_agree_with_scikit_learn(both, params, classes):
    peer = SVC(**params)
    ours, fresh, features = both(classes, {"family": "svm", **params}, peer)
    assert ours.predict(fresh.to_dicts()).predictions == peer.predict(features).tolist()


def test_a_linear_svm_has_scikit_learn_s_coefficients():
    frame = mixed(classes=2, categories=False)
    (features,), scaler = encoded(frame)
    expected = SVC(kernel="linear").fit(features, frame["y"]).coef_[0] / scaler.scale_
    coefficients = fit(frame, {"family": "svm", "kernel": "linear"}).model.describe().coefficients
    np.testing.assert_allclose([*coefficients.values()], expected, rtol=1e-3)


@pytest.mark.parametrize("classes", [2, 3])
def test_an_svm_s_probabilities_are_calibrated(classes):
    fresh = mixed(4000, 1, classes)
    chances = outputs(fit(mixed(800, 0, classes), {"family": "svm", "C": 30}).model, fresh)
    right = np.array(list("abc"))[chances.argmax(axis=1)] == fresh["y"].to_numpy()
    assert chances.max(axis=1).mean() == pytest.approx(right.mean(), abs=0.03)
