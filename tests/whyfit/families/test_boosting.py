import numpy as np
import polars as pl
import pytest
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)

from tests.support.oracle import encoded
from tests.support.tables import fit, mixed, outputs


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
