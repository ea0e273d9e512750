"""`reduce`, `outliers` and `balance`, and the diagnosis's use of them."""

import numpy as np
import polars as pl
import pytest
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline

import whyfit
from tests.support.oracle import encoded
from tests.support.tables import CLASSIFIERS, QUICK, csv, every_family, fit, mixed, outputs, reloaded, skill, small
from whyfit.data.read import read_table
from whyfit.errors import SpecError
from whyfit.families.registry import FAMILIES
from whyfit.spec import patch

MODES = ["weight", "oversample", "undersample", "smote"]


def rare(rows=1500, seed=0):
    noisy = pl.col("y") + np.random.default_rng(seed + 99).normal(0, 1.5, rows)
    return mixed(rows, seed).with_columns(y=pl.when(noisy > 5.5).then(pl.lit("rare")).otherwise(pl.lit("usual")))


def with_typos(frame, column):
    return frame.with_columns(pl.col(column) * pl.when(pl.int_range(len(frame)) % 50 == 0).then(1e4).otherwise(1))


def recall(result, label):
    return next(each.recall for each in result.report.metrics.per_class if each.label == label)


@pytest.mark.parametrize("shape", [{}, {"rows": 40, "numeric": 60}], ids=["tall", "wide"])
def test_reducing_is_scikit_learn_s_pca(shape):
    frame, fresh = (mixed(seed=seed, **shape).with_columns(pl.col("x1") + 20 * pl.col("x0")) for seed in (0, 1))
    (known, new), _ = encoded(frame, fresh)
    peer = make_pipeline(PCA(3, svd_solver="full"), Ridge(5)).fit(known, frame["y"])
    model = fit(frame, {"family": "ridge", "alpha": 5}, preprocess={"reduce": 3}).model
    np.testing.assert_allclose(outputs(model, fresh), peer.predict(new), atol=1e-8)
    found, row = model.describe(), fresh.row(0, named=True)
    by_hand = sum(
        weight * row.get(name, name == f"colour={row['colour']}") for name, weight in found.coefficients.items()
    )
    assert by_hand + found.intercept == pytest.approx(outputs(model, fresh)[0])


@every_family
def test_every_family_takes_every_step_at_once_and_its_file_predicts_the_same(family, classes, tmp_path):
    steps = {"polynomial": 2, "select": 5, "reduce": 9, "outliers": "clip", "augment": {"copies": 1}}
    frame = mixed(classes=classes).with_columns(pl.when(pl.col("x1") < 20).then("x1"))[20:]
    spec = {"weight": "w", "validation": {"scheme": "holdout"}}
    result = fit(frame, small(family), preprocess=steps | ({"balance": "smote"} if classes else {}), **spec)
    assert reloaded(result.model, tmp_path).predict(csv(frame)) == result.model.predict(csv(frame))
    assert sum(result.model.describe().importances.values()) == pytest.approx(1)
    assert skill(result) > -0.1


@pytest.mark.parametrize("column", ["x0", "y"])
def test_dropping_outliers_gives_the_model_of_the_other_rows_and_scores_them_all(column):
    frame = with_typos(mixed(500, categories=False).with_columns(pl.col(column).abs() + 1), column)
    result, clean = fit(frame, "linear", preprocess={"outliers": "drop"}), frame.filter(pl.col(column) < 1000)
    peer = LinearRegression().fit(clean.drop("w", "y").to_numpy(), clean["y"])
    np.testing.assert_allclose(outputs(result.model, clean), peer.predict(clean.drop("w", "y").to_numpy()))
    assert result.held_out.frame()["actual"].to_list() == frame["y"].to_list()


def test_clipping_holds_new_rows_too_and_leaves_ordinary_and_rare_values_alone():
    frame = mixed(500).with_columns(flag=(pl.int_range(500) % 40 == 0).cast(int))
    clipped = fit(frame, "linear", preprocess={"outliers": "clip"}).model
    np.testing.assert_allclose(outputs(clipped, frame), outputs(fit(frame, "linear").model, frame))
    assert np.abs(outputs(clipped, with_typos(frame, "x0"))).max() < 20


def test_the_tail_of_a_column_of_mostly_zeros_is_not_clipped():
    random = np.random.default_rng(0)
    x = random.exponential(100, 2000) * (random.random(2000) < 0.13)
    assert skill(fit(pl.DataFrame({"x": x, "y": 2 * x}), "linear", preprocess={"outliers": "clip"})) > 0.95


@pytest.mark.parametrize("mode", MODES)
def test_classes_that_are_unequal_by_their_weights_are_balanced_too(mode):
    frame = mixed(600, classes=2).with_columns(
        pl.col("x0") + pl.col("w"), w=pl.when(pl.col("y") == "a").then(50).otherwise(1)
    )
    assert recall(fit(frame, {"family": "logistic", "C": 1}, weight="w", preprocess={"balance": mode}), "b") > 0.7


def test_what_marks_a_rare_class_out_is_not_dropped():
    frame = with_typos(mixed(500).with_columns(pl.col("x0").abs() + 1), "x0").with_columns(y=pl.col("x0") > 100)
    assert recall(fit(frame, "tree", preprocess={"outliers": "drop"}), True) > 0.8


def test_the_diagnosis_offers_to_clip_typos():
    found = fit(with_typos(mixed(1000), "x0"), "ridge", diagnosis={}).report.diagnosis
    assert {"outliers": "clip"} in [(remedy.patch or {}).get("preprocess") for remedy in found.remedies]


def test_weighing_gives_the_labels_of_scikit_learn_s_balanced_model():
    frame, fresh = rare(), rare(seed=1)
    (known, new), _ = encoded(frame, fresh)
    peer = LogisticRegression(C=1e4, class_weight="balanced", tol=1e-9, max_iter=999).fit(known, frame["y"])
    model = fit(frame, {"family": "logistic", "C": 1e4}, preprocess={"balance": "weight"}).model
    assert model.predict(csv(fresh)).predictions == peer.predict(new).tolist()


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("family", CLASSIFIERS)
def test_after_balancing_the_probabilities_have_the_true_shares(family, mode):
    frame, fresh = rare(800), rare(3000, seed=1)
    model = fit(frame, small(family), preprocess={"balance": mode}, validation={"folds": 3}).model
    assert outputs(model, fresh)[:, 0].mean() == pytest.approx((frame["y"] == "rare").mean(), rel=0.35)


@pytest.mark.parametrize("mode", MODES)
def test_no_synthetic_or_repeated_row_is_held_out_and_none_is_made_from_one_that_is(mode, monkeypatch):
    frame, family, samples = rare(400), FAMILIES["tree"], []
    frame = frame.with_columns(x3=pl.int_range(400) * 1.5)
    monkeypatch.setattr(
        family, "fit", lambda sample, settings: samples.append(sample) or type(family).fit(family, sample, settings)
    )
    held_out = fit(
        frame, "tree", preprocess={"balance": mode}, validation={"scheme": "time", "column": "x3"}
    ).held_out.frame()
    assert held_out["row"].to_list() == list(range(400))
    latest = sorted(each.examples.inputs.gather(each.rows.index)[:, 3].max() / 1.5 for each in samples)
    firsts = held_out.drop_nulls("fold").group_by("fold").agg(pl.col("row").min()).sort("fold")["row"]
    assert (latest[:5] < firsts.to_numpy()).all()
    assert all(np.ptp(np.bincount(each.target, each.shares)) < 1e-9 for each in samples)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("model", [{"family": "logistic", "C": 1}, {"family": "boosting", "n_estimators": 30}], ids=str)
def test_on_mammography_balancing_raises_recall_and_keeps_the_probabilities_calibrated(model, mode, shared):
    table = read_table(shared / "tables/mammography.csv.gz")
    spec = {"target": table.columns[-1].name, "model": model, **QUICK}
    plain, balanced = (whyfit.train(table, spec | {"preprocess": {"balance": each}}) for each in ("none", mode))
    label, rows = balanced.report.resolved["positive"], balanced.held_out.frame()
    assert recall(balanced, label) > recall(plain, label) + 0.15
    chances, truth = rows["probabilities"].to_numpy()[:, balanced.model.classes.index(label)], rows["actual"] == label
    bins = np.digitize(chances, [0.003, 0.01, 0.03, 0.1, 0.3, 0.6])
    assert chances.mean() == pytest.approx(truth.mean(), rel=0.05)
    assert np.abs(np.bincount(bins, chances - truth.to_numpy())).sum() / len(rows) < 0.01


def test_the_diagnosis_offers_balance_where_the_metric_counts_each_class_alike():
    frame = mixed(1500).with_columns(pl.col("y").add(np.random.default_rng(5).normal(0, 2, 1500)).cut([-3.5, 5.5]))
    spec = {"target": "y", "metric": "balanced_accuracy", "model": {"family": "logistic", "C": 1}}
    remedy = whyfit.train(table := read_table(csv(frame)), spec).report.diagnosis.remedies[0]
    assert remedy.patch["preprocess"]["balance"] in MODES
    assert remedy.measured.after > remedy.measured.before + 0.05
    assert (
        whyfit.train(table, patch.apply(spec, remedy.patch) | QUICK).report.diagnosis.scores.validation
        == remedy.measured.after
    )


def test_a_number_cannot_be_balanced():
    with pytest.raises(SpecError, match="Only classes"):
        fit(mixed(), "ridge", preprocess={"balance": "smote"})
