import numpy as np
import polars as pl
import pytest
from sklearn import preprocessing
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline, make_union

from tests.support.tables import fit, mixed, outputs

SCALERS = {
    "standard": preprocessing.StandardScaler,
    "minmax": preprocessing.MinMaxScaler,
    "robust": preprocessing.RobustScaler,
    "quantile": lambda: preprocessing.QuantileTransformer(n_quantiles=200),
    "none": preprocessing.FunctionTransformer,
}
RIDGE = {"family": "ridge", "alpha": 20}


def numbers(frame):
    return frame.drop("w", "y").to_numpy()


@pytest.mark.parametrize("missing", [False, True])
@pytest.mark.parametrize("degree", [1, 3])
@pytest.mark.parametrize("scale", SCALERS)
def test_each_scale_and_degree_agrees_with_a_scikit_learn_pipeline(scale, degree, missing):
    frame, fresh = (mixed(seed=seed, categories=False).with_columns(pl.col("x1", "x2") / 30) for seed in (0, 1))
    if missing:
        frame, fresh = (each.with_columns(pl.when(pl.col("w") > 0.7).then("x0")) for each in (frame, fresh))
    products = [preprocessing.PolynomialFeatures(degree, include_bias=False), SCALERS[scale]()] if degree > 1 else []
    features = make_union(make_pipeline(SimpleImputer(), SCALERS[scale](), *products), MissingIndicator())
    peer = make_pipeline(features, Ridge(20)).fit(numbers(frame), frame["y"])
    ours = fit(frame, RIDGE, preprocess={"scale": scale, "polynomial": degree}).model
    # A value that falls on a knot of the quantiles lands to either side of it by rounding.
    np.testing.assert_allclose(
        outputs(ours, fresh), peer.predict(numbers(fresh)), atol=0.02 if scale == "quantile" else 1e-8
    )


def test_whitening_is_a_rotation_of_whitened_principal_components():
    frame, fresh = (
        mixed(seed=seed, categories=False).with_columns(pl.col("x1") + 20 * pl.col("x0")) for seed in (0, 1)
    )
    peer = make_pipeline(PCA(whiten=True), Ridge(20 * 199 / 200)).fit(numbers(frame), frame["y"])
    ours = fit(frame, RIDGE, preprocess={"scale": "whiten"}).model
    np.testing.assert_allclose(outputs(ours, fresh), peer.predict(numbers(fresh)), atol=1e-8)


@pytest.mark.parametrize(("name", "forward", "backward"), [("log", np.log, np.exp), ("log1p", np.log1p, np.expm1)])
def test_a_transformed_target_is_predicted_and_scored_in_its_own_units(name, forward, backward):
    frame = mixed(categories=False).with_columns(pl.col("y").mul(0.3).exp() * 100)
    peer = TransformedTargetRegressor(
        make_pipeline(preprocessing.StandardScaler(), Ridge(20)), func=forward, inverse_func=backward
    )
    result = fit(frame, RIDGE, preprocess={"target": name})
    np.testing.assert_allclose(
        outputs(result.model, frame), peer.fit(numbers(frame), frame["y"].to_numpy()).predict(numbers(frame))
    )
    errors = result.held_out.frame()["prediction"] - frame["y"]
    assert result.report.diagnosis.scores.validation == pytest.approx((errors**2).mean() ** 0.5)


@pytest.mark.parametrize(
    ("scale", "degree"), [("standard", 3), ("minmax", 3), ("robust", 3), ("none", 3), ("whiten", 1)]
)
def test_coefficients_are_in_the_columns_own_units(scale, degree):
    a, b = pl.col("x0"), pl.col("x1")
    frame = mixed().select("x0", "x1", y=1 + 2 * a - 3 * b + (0.5 * a * b + 0.25 * a * b**2) * (degree > 1))
    described = fit(frame, "linear", preprocess={"scale": scale, "polynomial": degree}).model.describe()
    expected = {"x0": 2, "x1": -3} | ({"x0*x1": 0.5, "x0*x1^2": 0.25} if degree > 1 else {})
    assert described.coefficients == pytest.approx(dict.fromkeys(described.coefficients, 0) | expected, abs=1e-7)
    assert described.intercept == pytest.approx(1)


def test_a_missing_category_is_a_level_of_its_own():
    frame = pl.DataFrame({"kind": ["a", "b", None] * 20, "y": [1.5, 2.5, 9.5] * 20})
    model = fit(frame, "linear").model
    assert model.predict([{"kind": None}, {"kind": "b"}]).predictions == pytest.approx([9.5, 2.5])


@pytest.mark.parametrize("scale", ["standard", "minmax", "whiten"])
def test_a_weight_of_two_is_a_row_twice(scale):
    frame = mixed().with_columns(pl.when(pl.col("x1") < 20).then("x1"), w=pl.col("w").round().clip(0, 2))
    repeated = pl.concat([frame.filter(pl.col("w") >= times) for times in (1, 2)])
    weighted = fit(frame, RIDGE, weight="w", preprocess={"scale": scale})
    np.testing.assert_allclose(
        outputs(weighted.model, frame), outputs(fit(repeated, RIDGE, preprocess={"scale": scale}).model, frame)
    )
    assert "not above zero" in weighted.report.warnings[0]
