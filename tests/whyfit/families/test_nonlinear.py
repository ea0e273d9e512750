import numpy as np
import polars as pl
import pytest
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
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


@pytest.mark.parametrize("classes", [0, 2])
def test_boosting_agrees_with_scikit_learn_s_histogram_boosting(classes):
    """On columns with few values, where the two libraries make the same bins."""
    frame, fresh = (mixed(600, seed, classes).with_columns(pl.col("^x.*$").rank() // 30) for seed in (0, 1))
    params = {
        "learning_rate": 0.2,
        "max_leaf_nodes": 5,
        "min_samples_leaf": 1,
        "l2_regularization": 2.0,
        "early_stopping": False,
    }
    peer = (HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor)(max_iter=10, **params)
    (features, fresh_features), _ = encoded(frame, fresh)
    peer.fit(features, frame["y"], frame["w"].to_numpy())
    ours = fit(frame, {"family": "boosting", "n_estimators": 10, **params}, weight="w").model
    np.testing.assert_allclose(
        outputs(ours, frame), (peer.predict_proba if classes else peer.predict)(features), atol=1e-4
    )
    assert (
        np.corrcoef(
            outputs(ours, fresh).ravel(), (peer.predict_proba if classes else peer.predict)(fresh_features).ravel()
        )[0, 1]
        > 0.99
    )


def test_early_stopping_keeps_boosting_from_learning_noise():
    frame = mixed(400).with_columns(pl.col("y").shuffle(0))
    stopped, unstopped = (
        fit(frame, {"family": "boosting", "n_estimators": 150, "early_stopping": early}).report.diagnosis.scores
        for early in (True, False)
    )
    assert stopped.validation < 1.03 * stopped.baseline < unstopped.validation


def test_boosting_s_final_model_learns_from_every_row():
    text = fit(mixed(400), "boosting").model.arrays["predictor"]["text"].tobytes()
    assert b"internal_count=400 " in text


def test_boosting_does_not_depend_on_the_size_of_the_weights():
    frame = mixed(400)
    small, large = (fit(frame.with_columns(pl.col("w") * size), "boosting", weight="w").model for size in (2**-20, 1))
    np.testing.assert_allclose(outputs(small, frame), outputs(large, frame), atol=1e-4)


@pytest.mark.parametrize("family", ["boosting", "tree"])
def test_a_category_with_many_values_is_learned_from_a_sparse_matrix(family, monkeypatch):
    monkeypatch.setattr("whyfit.preprocess.features.MOST_DENSE_CELLS", 0)
    frame = pl.DataFrame(
        {"kind": [f"k{at % 50}" for at in range(3000)], "y": [at % 50 % 7 + 0.5 for at in range(3000)]}
    )
    np.testing.assert_allclose(outputs(fit(frame, family).model, frame), frame["y"], atol=0.2)
