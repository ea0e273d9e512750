import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import ElasticNet, Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.metrics import root_mean_squared_error

from tests.support.oracle import encoded
from tests.support.tables import fit, mixed, outputs

TABLES = {
    "plain": lambda **how: mixed(categories=False, **how),
    "categories": mixed,
    "collinear": lambda **how: mixed(**how).select(pl.col("x0").mul(3).add(pl.col("x1")).alias("sum"), pl.all()),
    "wide": lambda **how: mixed(rows=40, numeric=90, **how),
}
EXACT = {"tol": 1e-13, "max_iter": 1_000_000}
REGRESSIONS = [
    ({"family": "linear"}, LinearRegression(tol=1e-10)),
    ({"family": "ridge", "alpha": 7}, Ridge(7)),
    ({"family": "lasso", "alpha": 0.05}, Lasso(0.05, **EXACT)),
    ({"family": "elastic_net", "alpha": 0.05, "l1_ratio": 0.3}, ElasticNet(0.05, l1_ratio=0.3, **EXACT)),
]


def compare(frame, fresh, model, peer, weighted, tolerance, unique=True):
    weights = frame["w"].to_numpy() if weighted else None
    (features, fresh_features), scaler = encoded(frame, fresh, weights=weights)
    peer.fit(features, frame["y"].to_numpy(), sample_weight=weights)
    ours = fit(frame, model, **({"weight": "w"} if weighted else {})).model
    theirs = peer.predict_proba(fresh_features) if hasattr(peer, "classes_") else peer.predict(fresh_features)
    np.testing.assert_allclose(outputs(ours, fresh), theirs, atol=tolerance)
    if unique:
        described, split = ours.describe(), len(scaler.scale_)
        coefficients = np.atleast_2d(peer.coef_).copy()
        coefficients[:, :split] /= scaler.scale_
        np.testing.assert_allclose(
            np.atleast_2d(np.array([*described.coefficients.values()]).T), coefficients, atol=tolerance
        )
        np.testing.assert_allclose(
            described.intercept,
            np.squeeze(peer.intercept_ - coefficients[:, :split] @ scaler.mean_),
            atol=10 * tolerance,
        )


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize(("model", "peer"), REGRESSIONS, ids=[model["family"] for model, _ in REGRESSIONS])
def test_least_squares_agrees_with_scikit_learn(model, peer, table, weighted):
    compare(TABLES[table](), TABLES[table](seed=1), model, peer, weighted, 1e-7)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
def test_logistic_agrees_with_scikit_learn(l1_ratio, classes, table, weighted):
    solver = "saga" if l1_ratio else "newton-cg"
    peer = LogisticRegression(C=0.4, l1_ratio=l1_ratio, solver=solver, tol=1e-10, max_iter=200_000, random_state=0)
    frame, fresh = TABLES[table](classes=classes), TABLES[table](classes=classes, seed=1)
    compare(frame, fresh, {"family": "logistic", "C": 0.4, "l1_ratio": l1_ratio}, peer, weighted, 1e-5)


@pytest.mark.parametrize(
    ("rows", "numeric", "classes", "model", "peer"),
    [
        (700, 2000, 0, {"family": "ridge", "alpha": 50}, Ridge(50)),
        (700, 2000, 0, {"family": "linear"}, LinearRegression()),
        (700, 2000, 2, {"family": "logistic", "C": 0.1}, LogisticRegression(C=0.1, solver="newton-cg", tol=1e-9)),
        (30_000, 50, 2, {"family": "logistic", "C": 10}, LogisticRegression(C=10, solver="newton-cg", tol=1e-9)),
        (30_000, 50, 3, {"family": "logistic", "C": 10}, LogisticRegression(C=10, solver="newton-cg", tol=1e-9)),
    ],
)
def test_large_tables_in_single_precision_agree_too(rows, numeric, classes, model, peer):
    frame, fresh = mixed(rows, numeric=numeric, classes=classes), mixed(50, 1, classes, numeric)
    compare(frame, fresh, model, peer, weighted=True, tolerance=5e-4, unique=False)


@pytest.mark.parametrize("table", ["categories", "wide"])
@pytest.mark.parametrize(("family", "peer"), [("ridge", Ridge), ("lasso", Lasso), ("elastic_net", ElasticNet)])
def test_each_penalty_on_a_path_scores_what_it_would_alone(family, peer, table):
    frame = TABLES[table]()
    result = fit(frame, family, weight="w")
    folds, candidates = result.held_out.frame()["fold"], result.report.metrics.candidates
    assert len(candidates) == 50
    for candidate in candidates[3:30:9]:
        predictions, train_scores = np.empty(len(frame)), []
        for fold in range(5):
            training, held_out = frame.filter(folds != fold), frame.filter(folds == fold)
            (features, others), _ = encoded(training, held_out, weights=training["w"].to_numpy())
            model = peer(candidate.params["model.alpha"], **EXACT).fit(
                features, training["y"], training["w"].to_numpy()
            )
            predictions[folds == fold] = model.predict(others)
            train_scores.append(
                root_mean_squared_error(training["y"], model.predict(features), sample_weight=training["w"])
            )
        expected = root_mean_squared_error(frame["y"], predictions, sample_weight=frame["w"])
        assert (candidate.validation, candidate.train) == pytest.approx((expected, np.mean(train_scores)), rel=5e-3)
    best = min(candidates, key=lambda candidate: candidate.validation)
    assert result.report.resolved["model"]["alpha"] == best.params["model.alpha"]


def test_a_wide_ridge_path_has_the_training_errors_of_its_models():
    frame = mixed(700, numeric=2000, categories=False)
    path = fit(frame, "ridge", search={"model.alpha": [100, 3000]}).report.metrics.candidates[1]
    result = fit(frame, {"family": "ridge", "alpha": 3000}, metric="mae")
    training = frame.filter(result.held_out.frame()["fold"] != 0)
    (features,), _ = encoded(training)
    expected = root_mean_squared_error(training["y"], Ridge(3000).fit(features, training["y"]).predict(features))
    assert path.train == pytest.approx(expected, rel=0.05)
    assert path.validation == pytest.approx(result.report.metrics.validation["rmse"], rel=1e-4)


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_a_logistic_path_scores_what_each_penalty_would_alone(l1_ratio):
    frame, model = mixed(classes=3), {"family": "logistic", "l1_ratio": l1_ratio}
    for candidate in fit(frame, model).report.metrics.candidates[4::5]:
        alone = fit(frame, model | {"C": candidate.params["model.C"]}).report.diagnosis.scores
        assert candidate.validation == pytest.approx(alone.validation, rel=2e-3)


def test_least_squares_keeps_its_digits_on_columns_in_very_different_units():
    random = np.random.default_rng(0)
    frame = pl.DataFrame(
        {"a": 1.7e9 + random.normal(0, 1e5, 60), "b": random.normal(0, 1e-7, 60), "c": random.normal(size=60)}
    )
    frame = frame.with_columns(y=2e-5 * (pl.col("a") - 1.7e9) + 3e7 * pl.col("b") - pl.col("c"))
    for scale in ("none", "standard"):
        coefficients = fit(frame, "linear", preprocess={"scale": scale}).model.describe().coefficients
        assert coefficients == pytest.approx({"a": 2e-5, "b": 3e7, "c": -1}, rel=1e-7)


def test_an_elastic_net_finds_a_light_penalty_whatever_the_target_s_units():
    frame = mixed()
    scores = [
        fit(frame.with_columns(pl.col("y") * size), "elastic_net", metric="r2").report.diagnosis.scores
        for size in (1, 1e6)
    ]
    assert scores[1].validation == pytest.approx(scores[0].validation, abs=0.005)


@pytest.mark.parametrize(
    ("model", "classes"), [({"family": "lasso", "alpha": 1e-4}, 0), ({"family": "logistic", "C": 100}, 2)]
)
def test_a_solver_that_is_cut_short_says_so(model, classes):
    frame = TABLES["collinear"](classes=classes)
    assert "had not converged after 1 " in fit(frame, model | {"max_iter": 1}).report.warnings[0]
    assert not fit(frame, model).report.warnings


def test_separable_classes_give_a_finite_model():
    frame = mixed(categories=False).with_columns(y=pl.col("x0") > 1)
    result = fit(frame, {"family": "logistic", "C": 1e20}, metric="accuracy")
    assert result.report.diagnosis.scores.train == 1
    assert np.isfinite([*result.model.describe().coefficients.values()]).all()


def test_no_column_is_dropped_for_being_small_beside_another():
    plain = np.random.default_rng(0).normal(size=(50_000, 3))
    frame = pl.DataFrame(plain * [1e11, 1, 0.01], schema=["a", "b", "c"]).with_columns(y=plain.sum(axis=1))
    coefficients = fit(frame, "linear", preprocess={"scale": "none"}).model.describe().coefficients
    assert coefficients == pytest.approx({"a": 1e-11, "b": 1, "c": 100}, rel=1e-9, abs=0)


@pytest.mark.parametrize("outliers", ["keep", "clip"])
def test_a_long_table_s_errors_from_sums_are_those_from_its_rows(outliers, monkeypatch):
    frame = mixed().with_columns(y=pl.col("y") ** 3)

    def scores():
        found = fit(frame, "ridge", weight="w", preprocess={"polynomial": 2, "outliers": outliers}).report.metrics
        return [(each.train, each.validation) for each in found.candidates]

    by_rows = scores()
    monkeypatch.setattr("whyfit.families.linear.model.MOST_SCORES_AT_ONCE", 100)
    np.testing.assert_allclose(scores(), by_rows, rtol=1e-7)
