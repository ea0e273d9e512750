"""The diagnosis on real fits, over several draws of each problem."""

import numpy as np
import polars as pl
import pytest

import whyfit
from tests.support.tables import QUICK, QUICK_RIDGE, csv, diagnose, mixed, noisy_curve
from whyfit.data.read import read_table
from whyfit.errors import DataError
from whyfit.experiments import lab, runner
from whyfit.families.boosting.family import Boosting
from whyfit.spec.patch import apply

RIDGE = {"model": {"family": "ridge"}}
seeds = pytest.mark.parametrize("seed", range(3))


def assert_remedies_keep_their_promise(frame, spec, diagnosis):
    assert diagnosis.remedies
    for remedy in diagnosis.remedies:
        rerun = diagnose(frame, apply(spec, remedy.patch) | QUICK)
        assert (rerun.metric, rerun.scores.validation) == (
            diagnosis.metric,
            pytest.approx(remedy.measured.after, rel=1e-9),
        )
        assert remedy.measured.before == diagnosis.scores.validation


@seeds
def test_a_huge_penalty_underfits(seed):
    spec = {"model": {"family": "ridge", "alpha": 1e10}}
    diagnosis = diagnose(mixed(seed=seed), spec)
    assert (diagnosis.verdict, diagnosis.remedies[0].patch) == ("underfit", {"model": {"alpha": None}})
    assert_remedies_keep_their_promise(mixed(seed=seed), spec, diagnosis)


@pytest.mark.parametrize("seed", range(8))
def test_a_high_degree_on_few_points_overfits(seed):
    spec = {"model": {"family": "linear"}, "preprocess": {"polynomial": 15}}
    diagnosis = diagnose(noisy_curve(seed), spec)
    assert diagnosis.verdict == "overfit"
    assert_remedies_keep_their_promise(noisy_curve(seed), spec, diagnosis)


@seeds
def test_a_column_in_other_units_is_mismatch_and_is_named(seed):
    diagnosis = diagnose(mixed(seed=seed), RIDGE, mixed(seed=seed + 10).with_columns(pl.col("x0") * 2.54))
    assert diagnosis.verdict == "mismatch"
    assert '"x0" seems to have changed units' in diagnosis.summary
    (advice,) = diagnosis.remedies
    assert advice.patch is None
    assert advice.measured.after < 1.3 * diagnosis.scores.validation < advice.measured.before


@seeds
def test_a_sound_model_is_healthy(seed):
    for test in (None, mixed(seed=seed + 10)):
        diagnosis = diagnose(mixed(seed=seed), RIDGE, test)
        assert (diagnosis.verdict, diagnosis.causes, diagnosis.remedies) == ("healthy", [], [])


def test_several_tables_train_as_one_and_what_stacking_decided_is_a_warning():
    frame, spec = mixed(), QUICK_RIDGE
    stacked = whyfit.train([read_table(csv(each)) for each in (frame[:120], frame[120:].drop("x3"))], spec)
    whole = whyfit.train(read_table(csv(frame.with_columns(pl.when(pl.int_range(200) < 120).then("x3")))), spec)
    assert stacked.model.predict(csv(frame)) == whole.model.predict(csv(frame))
    assert '"x3"' in stacked.report.warnings[0]


def test_a_forest_s_gap_is_not_a_fault():
    diagnosis = diagnose(mixed(400), {"model": {"family": "forest", "n_estimators": 30}})
    assert diagnosis.scores.train < diagnosis.scores.validation / 2
    assert diagnosis.verdict == "healthy"


def test_a_changed_rule_is_mismatch_with_no_column_to_blame():
    diagnosis = diagnose(mixed(), RIDGE, mixed(seed=1).with_columns(pl.col("y").shuffle(0)))
    assert diagnosis.verdict == "mismatch"
    assert "relation" in diagnosis.summary


def test_noise_is_no_signal():
    assert (
        diagnose(mixed(500).with_columns(pl.col("y").shuffle(0)), {"model": {"family": "tree"}}).verdict == "no_signal"
    )


def test_a_solver_stopped_too_soon_is_failed_optimisation():
    frame = mixed(300).with_columns(x1=pl.col("x0") + pl.col("x1") / 50)
    spec = {"model": {"family": "svm", "max_iter": 3}}
    diagnosis = diagnose(frame, spec)
    assert diagnosis.verdict == "optimization"
    assert_remedies_keep_their_promise(frame, spec, diagnosis)


@pytest.mark.parametrize(
    "spec",
    [
        {"model": {"family": "ridge"}, "search": {"model.alpha": [1e7, 1e8], "preprocess.scale": ["robust", "minmax"]}},
        {
            "search": [{"model": {"family": "tree", "max_depth": 1}}, {"model": {"family": "lasso", "alpha": 99}}],
            "task": "regression",
        },
        {"model": {"family": "linear"}},  # only the family says that these few whole numbers are not classes
        {"model": {"family": "boosting", "n_estimators": 1}, "metric": "r2", "validation": {"scheme": "holdout"}},
    ],
)
def test_a_remedy_s_patch_works_on_the_spec_as_it_was_sent(spec):
    frame = mixed(400).with_columns(y=(pl.col("x0") * 3).sin().mul(2).round().cast(pl.Int64))
    assert_remedies_keep_their_promise(frame, spec, diagnose(frame, spec))


def test_a_large_table_is_screened_on_a_sample_but_its_remedy_is_run_on_every_row(monkeypatch):
    monkeypatch.setattr(lab, "MOST_ROWS_UNSCREENED", 500)
    monkeypatch.setattr(runner, "SCREENING_ROWS", 300)
    spec = {"model": {"family": "tree", "max_depth": 1}}
    diagnosis = diagnose(mixed(1000), spec)
    assert (diagnosis.verdict, {each.rows for each in diagnosis.experiments}) == ("underfit", {300, 1000})
    assert_remedies_keep_their_promise(mixed(1000), spec, diagnosis)


def test_on_a_large_table_a_costly_remedy_learns_from_fewer_rows_and_says_so(monkeypatch):
    monkeypatch.setattr(lab, "MOST_ROWS_UNSCREENED", 500)
    monkeypatch.setattr(lab, "MOST_CELLS_TO_LEARN_FROM", 0)
    monkeypatch.setattr(runner, "SCREENING_ROWS", 400)
    frame = mixed(1500).with_columns(y=(pl.col("x0") * 3).sin())
    diagnosis = diagnose(frame, RIDGE)
    assert (diagnosis.verdict, diagnosis.remedies[0].patch["preprocess"]["max_rows"]) == ("underfit", 500)
    assert "only 500 rows" in diagnosis.remedies[0].title
    assert_remedies_keep_their_promise(frame, RIDGE, diagnosis)


@pytest.mark.parametrize("classes", [0, 3])
def test_a_blend_is_offered_where_it_beats_each_of_its_members(classes):
    frame, spec = mixed(400, classes=classes).drop("w"), {"model": {"family": "tree", "max_depth": 1}}
    frame = frame.with_columns(x0=pl.col("x0").exp())
    diagnosis = diagnose(frame, spec)
    assert diagnosis.remedies[0].patch["model"]["family"] == "blend"
    assert_remedies_keep_their_promise(frame, spec, diagnosis)


def test_an_experiment_that_fails_is_reported_and_does_not_fail_the_run(monkeypatch):
    monkeypatch.setattr(Boosting, "fit", lambda *_: 1 / 0)
    diagnosis = diagnose(mixed(), {"model": {"family": "ridge", "alpha": 1e10}})
    assert diagnosis.verdict == "underfit"
    assert diagnosis.findings[-1].code == "not_tested"


def test_test_rows_are_read_with_the_training_types():
    codes = np.array(["02139", "2139", "10001"])[np.arange(90) % 3]
    frame = pl.DataFrame({"zip": codes, "y": np.arange(90) % 3 * 10.5})
    assert diagnose(frame, {"model": {"family": "linear"}}, frame.filter(pl.col("zip") != "02139")).scores.test < 1e-9
    with pytest.raises(DataError, match="test dataset cannot be read"):
        diagnose(mixed(), RIDGE, mixed().with_columns(x0=pl.lit("tall")))


def test_test_rows_without_a_target_have_no_score_but_their_drift_is_found():
    diagnosis = diagnose(mixed(), RIDGE, mixed(seed=1).drop("y").with_columns(pl.col("x1") + 8))
    drift, unlabelled = diagnosis.findings
    assert (diagnosis.verdict, diagnosis.scores.test, drift.columns) == ("healthy", None, ["x1"])
    assert "cannot be seen" in unlabelled.message
    assert "On held-out rows like them" in unlabelled.message


def test_a_class_that_only_the_test_rows_have_counts_as_missed():
    spec = {"model": {"family": "logistic"}, "metric": "accuracy"}
    assert diagnose(mixed(classes=2), spec, mixed(classes=2).with_columns(y=pl.lit("new"))).scores.test == 0


def test_a_rate_that_diverges_is_trained_as_asked_and_is_failed_optimisation():
    spec = {"target": "y", "model": {"family": "boosting", "learning_rate": 5, "early_stopping": False}}
    report = whyfit.train(read_table(csv(mixed())), spec).report
    assert (report.diagnosis.verdict, "diverged" in report.warnings[0]) == ("optimization", True)


def test_one_unlucky_test_row_is_rarely_mismatch():
    spec = RIDGE | QUICK
    verdicts = [diagnose(mixed(), spec, mixed(1, seed)).verdict for seed in range(1, 41)]
    assert verdicts.count("mismatch") <= 2


def test_large_weights_do_not_stall_the_probes():
    frame = mixed().with_columns(pl.col("w") * 1e9)
    diagnosis = diagnose(frame, {"weight": "w", "time_limit": 20})
    assert (diagnosis.verdict, diagnosis.findings) == ("healthy", [])


def test_one_wild_target_is_named_and_is_not_taken_for_no_signal():
    frame = mixed(400).with_columns(pl.when(pl.int_range(400) == 5).then(9999).otherwise("y").alias("y"))
    diagnosis = diagnose(frame, RIDGE | {"metric": "mae"})
    assert diagnosis.verdict != "no_signal"
    assert diagnosis.confidence != "high"
    assert "(6, counting from 1)" in next(each.message for each in diagnosis.findings if each.code == "outliers")


def test_the_baseline_for_mae_is_the_median():
    frame = mixed(1000).with_columns(pl.col("y").exp())
    expected = (frame["y"] - frame["y"].median()).abs().mean()
    assert diagnose(frame, RIDGE | {"metric": "mae"}).scores.baseline == pytest.approx(expected, rel=0.01)


def test_no_verdict_is_given_on_a_handful_of_rows_or_a_metric_that_is_not_defined():
    assert diagnose(mixed(6), {"model": {"family": "linear"}}).verdict == "inconclusive"
    spec = {"model": {"family": "logistic"}, "metric": "roc_auc", "validation": {"scheme": "time", "column": "x"}}
    diagnosis = diagnose(pl.DataFrame({"x": range(60), "y": [1, 1] + [0] * 58}), spec)
    assert (diagnosis.verdict, diagnosis.scores.validation) == ("inconclusive", None)


def test_a_column_gone_empty_is_called_a_broken_feed():
    diagnosis = diagnose(mixed(), RIDGE, mixed(seed=1).with_columns(x0=None))
    assert (diagnosis.verdict, 'feed of "x0"' in diagnosis.summary) == ("mismatch", True)


def test_a_candidate_that_overflows_is_left_out_of_its_search():
    frame = mixed(60).with_columns(pl.col("x0") * 1e90)
    spec = {"target": "y", "model": {"family": "svm", "kernel": "poly", "gamma": 1}, **QUICK}
    report = whyfit.train(read_table(csv(frame)), spec | {"search": {"preprocess.scale": ["none", "quantile"]}}).report
    assert (report.resolved["preprocess"]["scale"], "overflowed" in report.warnings[0]) == ("quantile", True)
