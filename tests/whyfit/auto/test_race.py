import time

import numpy as np
import polars as pl
import pytest

import whyfit
from tests.support.tables import QUICK, csv, fit, mixed, outputs, reloaded, skill
from whyfit.spec import patch


def curved(rows, seed=0):
    """A smooth part, which suits a kernel or a network, and steps, which suit trees."""
    x = (random := np.random.default_rng(seed)).normal(size=(rows, 5))
    y = np.sin(x[:, 0] + x[:, 1]) * 2 + (x[:, 2] > 0.3) * (x[:, 3] > -0.5) * 2 + random.normal(0, 0.3, rows)
    return pl.DataFrame(x, orient="row").with_columns(y=y)


def test_the_trail_says_what_was_wrong_and_each_step_can_be_rerun():
    frame, spec = curved(600), {"target": "y"}
    result = whyfit.train(frame, spec)
    found = result.report.diagnosis
    assert (found.verdict, skill(result) > 0.65) == ("healthy", True)
    assert [(each.fault, each.proved, each.patch["model"]["family"]) for each in found.trail[:2]] == [
        ("underfit", True, "ridge"),
        ("underfit", True, "boosting"),
    ]
    assert all(each.after < each.before for each in found.trail)
    assert found.trail[-1].after == pytest.approx(found.scores.validation)
    for each in found.trail[1], found.trail[-1]:
        assert whyfit.train(
            frame, patch.apply(spec, each.patch) | QUICK
        ).report.diagnosis.scores.validation == pytest.approx(each.after)


def test_a_larger_table_is_raced_on_part_of_it_and_ends_in_a_blend_that_beats_its_members(tmp_path):
    frame, fresh = curved(3500), curved(2000, 1)
    result = whyfit.train(frame, {"target": "y", "time_limit": 20, "validation": {"folds": 3}})
    found, members = result.report.diagnosis, result.report.resolved["model"]["members"]
    assert [(each.rows, each.folds) for each in (found.trail[0], found.trail[-1])] == [(2500, 2), (3500, 3)]
    assert {"boosting", "mlp"} <= {each["family"] for each in members}
    assert found.scores.validation == min(each.validation for each in result.report.metrics.candidates)
    assert np.std(outputs(result.model, fresh) - fresh["y"].to_numpy()) < 0.42
    assert reloaded(result.model, tmp_path).predict(fresh) == result.model.predict(csv(fresh))
    again = whyfit.train(frame, result.report.resolved | QUICK | {"validation": {"folds": 3}})
    assert again.report.diagnosis.scores.validation == pytest.approx(found.scores.validation, rel=0.02)


def test_it_stops_at_once_where_there_is_nothing_to_learn():
    found = whyfit.train(curved(400).with_columns(pl.col("y").shuffle(0)), {"target": "y"}).report.diagnosis
    assert (found.verdict, len(found.trail) <= 2) == ("no_signal", True)


def test_it_gives_the_same_model_again_where_time_is_no_bound():
    first, second = (fit(mixed(150, classes=3), "auto").report.resolved for _ in range(2))
    assert first == second


def test_a_short_limit_still_gives_a_model():
    start = time.monotonic()
    result = whyfit.train(curved(60_000), {"target": "y", "time_limit": 2})
    assert time.monotonic() - start < 15  # in full it takes a minute
    assert skill(result) > 0.2


def test_a_leak_is_found_though_there_is_no_time_to_fit_the_winner_again(monkeypatch):
    monkeypatch.setattr("whyfit.experiments.gather.REFITS", 10**6)
    frame = pl.concat([curved(100).with_columns(pl.col("y").shuffle(0))] * 4)
    assert whyfit.train(frame, {"target": "y"}).report.diagnosis.verdict == "leakage"


def test_it_keeps_the_preprocessing_that_is_stated_and_reports_a_leak_without_removing_it():
    frame = curved(400).with_columns(echo=pl.col("y") * 3)
    report = whyfit.train(frame, {"target": "y", "preprocess": {"scale": "minmax"}}).report
    assert (report.resolved["preprocess"]["scale"], report.resolved["ignore"]) == ("minmax", [])
    assert (report.diagnosis.verdict, report.diagnosis.remedies[0].patch["ignore"]) == ("leakage", ["echo"])
    assert report.diagnosis.remedies[0].measured.after < 0.5 * report.diagnosis.scores.baseline


def test_auto_picks_the_family_that_suits_the_data():
    bent = mixed(400).with_columns(y=pl.col("x0").sub(1).abs())
    assert fit(mixed(400), "auto").report.resolved["model"]["family"] == "ridge"
    assert fit(bent, "auto").report.resolved["model"]["family"] in ("boosting", "svm", "blend")
