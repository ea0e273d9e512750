import numpy as np
import polars as pl
import pytest

from tests.support.tables import fit, mixed
from whyfit.errors import SpecError

ALPHA = {"model.alpha": {"low": 1, "high": 100_000, "log": True}}


def test_a_range_finds_what_the_whole_path_does_and_prunes_on_the_way():
    frame = mixed(120, numeric=60)
    found, path = fit(frame, "ridge", search=ALPHA, trials=25).report, fit(frame, "ridge").report
    assert found.diagnosis.scores.validation < 1.01 * path.diagnosis.scores.validation
    assert len(found.metrics.pruned) > 3
    assert all(1 <= each.params["model.alpha"] <= 100_000 for each in found.metrics.candidates)
    assert any(each.params["model.alpha"] % 1 for each in found.metrics.candidates)
    assert found.metrics == fit(frame, "ridge", search=ALPHA, trials=25).report.metrics


@pytest.mark.parametrize("spec", [{"metric": "f1"}, {"validation": {"scheme": "holdout"}}], ids=str)
def test_whole_numbers_and_lists_can_be_among_the_ranges(spec):
    search = {"model.min_samples_leaf": {"low": 1, "high": 40}, "preprocess.select": [2, 3]}
    report = fit(mixed(classes=2), "tree", search=search, trials=12, **spec).report
    assert type(report.resolved["model"]["min_samples_leaf"]) is int
    assert {each.params["preprocess.select"] for each in report.metrics.candidates} == {2, 3}


def test_on_noise_the_corrected_score_has_no_skill():
    search = {
        "model.min_samples_leaf": {"low": 1, "high": 20},
        "model.max_depth": {"low": 1, "high": 8},
        "preprocess.select": {"low": 1, "high": 6},
    }
    frames = (mixed(60, seed, classes=2).with_columns(pl.col("y").shuffle(seed)) for seed in range(12))
    reports = [fit(frame, "tree", search=search, metric="accuracy", trials=25).report for frame in frames]
    assert np.mean([each.metrics.validation["accuracy"] for each in reports]) > 0.56
    assert np.mean([each.diagnosis.scores.corrected for each in reports]) < 0.54


@pytest.mark.parametrize(
    ("span", "message"),
    [
        ({"low": 5, "high": 1}, "low must be below high"),
        ({"low": 0, "high": 1, "log": True}, "above 0"),
        ({"low": 1}, '"low" and "high"'),
        ({"low": -1, "high": 1}, "greater than or equal to 0"),
    ],
)
def test_a_bad_range_is_refused_and_pointed_at(span, message):
    with pytest.raises(SpecError, match=message) as caught:
        fit(mixed(), "ridge", search={"model.alpha": span})
    assert caught.value.faults[0].pointer == "/search/model.alpha"
