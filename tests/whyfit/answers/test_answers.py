"""Intervals, contributions, importances and warnings."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from tests.support.sparse import problem, train
from tests.support.tables import csv, every_family, fit, mixed, reloaded, reviews, small
from whyfit.answers import contributions
from whyfit.errors import DataError
from whyfit.preprocess.encoder import Encoder


def fanning(rows, seed):
    x = (random := np.random.default_rng(seed)).uniform(1, 10, rows)
    return pl.DataFrame({"x": x, "y": 5 * x + x * random.standard_t(4, rows)})


@pytest.mark.parametrize("level", [0.5, 0.9])
@pytest.mark.parametrize("family", ["ridge", "tree"])
def test_intervals_cover_what_they_claim_where_errors_are_small_and_where_they_are_large(family, level):
    fresh = fanning(20_000, 1)
    low, high = np.transpose(fit(fanning(5000, 0), family).model.predict(fresh, interval=level).intervals)
    inside = (low <= fresh["y"].to_numpy()) & (fresh["y"].to_numpy() <= high)
    assert inside.mean() == pytest.approx(level, abs=0.02)
    if family == "ridge":
        assert inside[fresh["x"] < 3].mean() == pytest.approx(inside[fresh["x"] > 8].mean(), abs=0.06)


def test_with_a_log_target_intervals_are_on_its_scale():
    frame = mixed(300).with_columns(pl.col("y").exp())
    reply = fit(frame, "ridge", preprocess={"target": "log"}).model.predict(frame, interval=0.9)
    (low, high), middle = np.transpose(reply.intervals), np.array(reply.predictions)
    np.testing.assert_allclose(low * high, middle**2)


def test_an_interval_that_cannot_be_given_is_refused():
    with pytest.raises(DataError, match=r"Ask for 0\.9523 or less"):
        fit(mixed(20), "ridge").model.predict(mixed(1), interval=0.99)
    with pytest.raises(DataError, match="probabilities instead"):
        fit(mixed(classes=2), "logistic").model.predict(mixed(1), interval=0.9)


@every_family
def test_contributions_add_up_to_the_prediction_whatever_else_is_in_the_batch(family, classes, tmp_path):
    frame = mixed(120, classes=classes).with_columns(pl.when(pl.col("x1") < 20).then("x1"))
    model = reloaded(fit(frame, small(family), validation={"folds": 2}).model, tmp_path)
    reply = model.predict(frame[:9], explain=True)
    answers = reply.predictions
    if classes:
        answers = [row[reply.classes.index(label)] for row, label in zip(reply.probabilities, answers, strict=True)]
    assert [
        base + sum(parts.values()) for base, parts in zip(reply.bases, reply.contributions, strict=True)
    ] == pytest.approx(answers)
    assert model.predict(frame[4], explain=True).contributions[0] == pytest.approx(reply.contributions[4], abs=1e-9)
    assert list(reply.contributions[0]) == ["x0", "x1", "x2", "x3", "colour"]


def test_contributions_are_shapley_values_against_the_mean_row():
    frame = mixed().select("x0", "x1", y=3 * pl.col("x0") + pl.col("x0") * pl.col("x1"))
    (a, b), (x, z) = frame.drop("y").mean().row(0), frame.drop("y").row(0)
    (parts,) = fit(frame, "linear", preprocess={"polynomial": 2}).model.predict(frame[0], explain=True).contributions
    assert parts == pytest.approx({"x0": (x - a) * (3 + (b + z) / 2), "x1": (z - b) * (a + x) / 2})


@pytest.mark.parametrize(
    ("classes", "model", "preprocess"),
    [
        (0, {"max_leaf_nodes": 60, "min_samples_leaf": 2}, {"scale": "quantile", "select": 9}),
        (0, {"min_samples_leaf": 1000}, {}),
        (2, {}, {"balance": "weight"}),
        (3, {"early_stopping": True}, {"outliers": "clip"}),
    ],
)
def test_walking_boosted_trees_gives_the_contributions_that_predicting_does(classes, model, preprocess, monkeypatch):
    frame = mixed(300, classes=classes).with_columns(pl.when(pl.col("x1") < 20).then("x1"), reviews(300)["review"])
    model = {"family": "boosting", "n_estimators": 12, "early_stopping": False, **model}
    model = fit(frame, model, preprocess=preprocess, validation={"folds": 2}).model
    monkeypatch.setattr(contributions, "ROWS_WALKED", 70)
    walked = model.predict(frame[:131], explain=True)
    monkeypatch.setattr(Encoder, "keeps_columns_apart", False)
    predicted = model.predict(frame[:131], explain=True)
    assert walked.bases == predicted.bases
    assert walked.contributions == [pytest.approx(each, abs=1e-9) for each in predicted.contributions]


def test_a_text_is_one_contribution_and_a_sparse_row_has_one_for_each_of_its_values():
    reply = fit(reviews(200), "ridge").model.predict([{"review": "w1 bad w2"}], explain=True)
    assert reply.contributions == [{"review": pytest.approx(reply.predictions[0] - reply.bases[0])}]
    model = train(*problem(), {"family": "ridge", "alpha": 1}).model
    found = model.describe().coefficients
    reply = model.predict([{"1": 2, "7": 0.5}, {"2": 0}], explain=True)
    assert reply.contributions == [pytest.approx({"1": 2 * found["1"], "7": 0.5 * found["7"]}), {}]


def test_a_column_that_a_model_only_memorises_has_no_importance_on_held_out_rows():
    frame = mixed(1500).select("x3", x=pl.col("x0"), y=pl.col("x0") + 2 * (pl.col("w") - 1.6))
    by_splits, by_shuffling = (
        fit(frame, "tree", diagnosis={"depth": each}).model.describe() for each in ("quick", "standard")
    )
    assert (by_splits.importances["x3"] > 0.25, by_splits.permutation) == (True, None)
    assert by_shuffling.importances["x3"] < 0.12
    assert by_shuffling.permutation["x"] == pytest.approx(2, rel=0.4)  # twice the variance that it explains


def test_a_number_far_outside_the_training_range_is_named():
    model, row = fit(mixed(), "ridge").model, mixed().row(0, named=True)
    assert model.predict([row | {"x0": 4}]).warnings == []
    (warning,) = model.predict([row, row | {"x0": 40}, row | {"x0": -40}]).warnings
    assert warning.startswith('"x0" is far outside its training range')
    assert "in row 2 and 1 more" in warning


def test_pandas_polars_dicts_and_mlflow_s_bodies_give_the_same_predictions():
    frame = mixed().with_columns(pl.when(pl.col("x1") < 20).then("x1"), zip=pl.format("0{}", pl.int_range(200) % 3))
    model, rows = fit(frame, "ridge").model, frame[:20]
    table = pd.DataFrame(rows.to_dicts()).astype({"colour": "category", "zip": object})
    bodies = (
        f'{{"dataframe_{orient}": {table.to_json(orient=orient, double_precision=15)}}}'.encode()
        for orient in ("split", "records")
    )
    for given in (rows, table, rows.to_dicts(), {"rows": rows.to_dicts()}, rows.lazy(), *bodies):
        assert model.predict(given).predictions == pytest.approx(model.predict(csv(rows)).predictions)
    assert model.predict(table[:0]).predictions == []


def test_probabilities_that_are_too_sure_are_a_finding():
    frame = mixed(1000, classes=2)
    for family, expected in (("tree", True), ("logistic", False)):
        found = fit(frame, family, diagnosis={}).report.diagnosis
        assert ("miscalibrated" in [each.code for each in found.findings]) is expected
        assert sum(found.curves.calibration["rows"]) == 1000


def test_a_jagged_model_is_fragile_and_noisy_copies_steady_it():
    frame, thorough = mixed(300, categories=False), {"diagnosis": {"depth": "thorough"}, "validation": {"folds": 2}}
    smooth = fit(frame, "ridge", **thorough).report.diagnosis
    assert "fragile" not in [each.code for each in smooth.findings]
    assert smooth.curves.fragility["still"] < smooth.curves.fragility["worst"] < 2 * smooth.curves.fragility["still"]
    twin = frame.with_columns(x3=pl.col("x0") + (gap := pl.col("x3") - 1) / 100, y=pl.col("y") + gap / 5)
    found = fit(twin, "linear", **thorough).report.diagnosis
    assert "fragile" in [each.code for each in found.findings]
    assert "augment" in found.remedies[-1].patch["preprocess"]
