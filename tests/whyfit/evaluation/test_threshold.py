import numpy as np
import polars as pl
import pytest
from sklearn.metrics import balanced_accuracy_score, f1_score

import whyfit
from tests.support.tables import CLASSIFIERS, QUICK, csv, fit, mixed, reloaded, small
from whyfit.data.given import Source
from whyfit.data.read import read_table
from whyfit.spec import patch

SCORERS = {"f1": f1_score, "balanced_accuracy": balanced_accuracy_score}


def known_chances(rows, seed=0):
    random = np.random.default_rng(seed)
    x = random.normal(size=rows)
    return pl.DataFrame({"x": x, "y": random.random(rows) < 1 / (1 + np.exp(3 - 1.5 * x))})


@pytest.mark.parametrize("metric", SCORERS)
def test_the_tuned_threshold_is_the_one_that_theory_gives(metric):
    """For true probabilities: half the best F1 (Lipton et al., 2014), or the class's share."""
    frame = known_chances(60_000)
    report = fit(frame, {"family": "logistic", "C": 1}, metric=metric).report
    best = report.diagnosis.scores.validation / 2 if metric == "f1" else frame["y"].mean()
    assert report.resolved["threshold"] == pytest.approx(best, rel=0.15)


@pytest.mark.parametrize("metric", SCORERS)
@pytest.mark.parametrize("family", CLASSIFIERS)
def test_scores_and_predictions_all_use_it(family, metric, tmp_path):
    frame, fresh, spec = known_chances(500), known_chances(300, 1), {"target": "y", "metric": metric, **QUICK}
    result = whyfit.train(read_table(csv(frame)), spec | {"model": small(family)}, Source(csv(fresh)))
    reply, rows = reloaded(result.model, tmp_path).predict(csv(fresh)), result.held_out.frame()
    assert reply.predictions == [each[1] >= result.report.resolved["threshold"] for each in reply.probabilities]
    assert result.report.diagnosis.scores.test == pytest.approx(SCORERS[metric](fresh["y"], reply.predictions))
    assert result.report.diagnosis.scores.validation == pytest.approx(
        SCORERS[metric](rows["actual"], rows["prediction"])
    )


@pytest.mark.parametrize("validation", [{}, {"scheme": "holdout", "fraction": 0.5}, {"repeats": 3}], ids=str)
def test_tuning_on_noise_gains_nothing(validation):
    """A threshold that was chosen on the rows that score it would reach about 0.6."""
    model, spec = {"family": "logistic", "C": 1}, {"metric": "balanced_accuracy", "validation": validation}
    frames = (mixed(60, seed, classes=2).with_columns(pl.col("y").shuffle(seed)) for seed in range(20))
    assert np.mean([fit(frame, model, **spec).report.diagnosis.scores.validation for frame in frames]) < 0.535


def test_in_time_no_later_row_sets_a_threshold_or_a_calibration():
    frame = known_chances(600).with_row_index("t")
    changed = frame.with_columns(pl.col("y") ^ (pl.col("t") >= 400))
    spec = {"metric": "f1", "validation": {"scheme": "time", "column": "t"}, "preprocess": {"balance": "weight"}}
    one, other = (fit(each, {"family": "logistic", "C": 1}, **spec).held_out.frame()[:400] for each in (frame, changed))
    assert one.equals(other)
    assert one["probabilities"][100:200].to_numpy()[:, 1].mean() < 0.25


def test_a_stated_threshold_is_kept_and_the_baseline_is_the_best_constant():
    frame = known_chances(2000)
    stated, tuned = (fit(frame, "logistic", metric="f1", threshold=each).report for each in (0.5, None))
    assert stated.resolved["threshold"] == 0.5
    assert tuned.diagnosis.scores.validation > stated.diagnosis.scores.validation + 0.05
    assert tuned.diagnosis.scores.baseline == pytest.approx(f1_score(frame["y"], [True] * 2000))


def test_a_remedy_keeps_its_promise_under_a_tuned_threshold():
    table, spec = read_table(csv(mixed(600, classes=2))), {"target": "y", "metric": "f1", "model": {"family": "tree"}}
    found = whyfit.train(table, spec).report.diagnosis
    for each in (found.experiments[-1], *found.remedies[:1]):
        rerun = whyfit.train(table, patch.apply(spec, each.patch) | QUICK).report.diagnosis.scores.validation
        assert rerun == pytest.approx(each.measured.after if each in found.remedies else each.validation)
