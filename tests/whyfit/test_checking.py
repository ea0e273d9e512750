"""Checking a stored model on new rows."""

import polars as pl
import pytest

import whyfit
from tests.support.tables import QUICK, every_family, fit, mixed, reviews, small
from whyfit.keepsake import Keepsake
from whyfit.parent import Parent


@every_family
def test_a_check_tells_like_rows_from_changed_ones_with_only_what_the_run_kept(family, classes, tmp_path):
    result, fresh = (
        fit(mixed(500, classes=classes), small(family), metric="accuracy" if classes else None),
        mixed(500, 1, classes),
    )
    result.keepsake.save(tmp_path / "kept")
    parent = Parent(result.model, Keepsake.load(tmp_path / "kept"))
    same, changed = (whyfit.check(parent, rows).diagnosis for rows in (fresh, fresh.with_columns(pl.col("x0") * 30)))
    assert same.verdict != "mismatch"
    assert same.scores.validation == result.report.diagnosis.scores.validation
    if family != "tree":  # whose log loss has no skill to lose
        assert (changed.verdict, changed.causes[0].parts[0].columns) == ("mismatch", ["x0"])


def test_without_targets_a_broken_feed_is_a_mismatch_and_drift_is_a_finding():
    parent, fresh = fit(mixed(500), "ridge").parent, mixed(500, 1).drop("y")
    broken, drifted = (
        whyfit.check(parent, fresh.with_columns(x0=x0)).diagnosis for x0 in (pl.lit(None, float), pl.col("x0") + 1)
    )
    assert (broken.verdict, broken.scores.test, broken.causes[0].parts[0].kind) == ("mismatch", None, "empty_column")
    assert (drifted.verdict, drifted.findings[0].code, drifted.findings[0].columns) == ("inconclusive", "drift", ["x0"])


def test_a_check_scores_as_a_test_dataset_does():
    frame, fresh = (reviews(300, seed, classes=2).with_columns(w=pl.int_range(300) % 3 + 1) for seed in (0, 1))
    result = whyfit.train(
        frame, {"target": "y", "weight": "w", "metric": "f1", "model": {"family": "logistic"}, **QUICK}, fresh
    )
    found = whyfit.check(result.parent, fresh).diagnosis
    assert (found.verdict, found.scores.test) == ("healthy", pytest.approx(result.report.diagnosis.scores.test))
