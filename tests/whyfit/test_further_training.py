"""Going on training a stored model."""

import numpy as np
import polars as pl
import pytest

import whyfit
from tests.support.tables import QUICK, fit, mixed, outputs, small
from whyfit.errors import DataError, SpecError
from whyfit.spec import patch

NETWORK = {"family": "mlp", "hidden": [32, 32], "epochs": 40, "learning_rate": 0.01}


def wave(low, high, seed=0, rows=800):
    x = (random := np.random.default_rng(seed)).uniform(low, high, rows)
    return pl.DataFrame({"x": x, "y": np.sin(2 * x) + random.normal(0, 0.1, rows)})


def error(model, frame):
    return np.mean((outputs(model, frame) - frame["y"].to_numpy()) ** 2)


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("family", ["mlp", "boosting"])
def test_training_goes_on_from_exactly_the_parent_s_model(family, classes):
    def rows(seed):
        return mixed(300, seed, classes).with_columns(shop=pl.format("s{}", pl.int_range(300) % 60))

    first = fit(rows(0), small(family))
    still = {"learning_rate": 1e-9, "early_stopping": False, "epochs" if family == "mlp" else "n_estimators": 2}
    second = whyfit.train(rows(1), {"target": "y", "model": still, **QUICK}, parent=first.parent)
    np.testing.assert_allclose(outputs(second.model, rows(2)), outputs(first.model, rows(2)), atol=1e-4)
    third = whyfit.train(rows(1), {"target": "y", "model": small(family), **QUICK}, parent=first.parent)
    assert third.report.diagnosis.scores.validation < second.report.diagnosis.scores.validation


def test_replay_is_not_offered_where_old_and_new_rows_contradict_each_other():
    model, turned = {"family": "boosting"}, wave(-3, 0, seed=1).with_columns(y=9 - pl.col("y"))
    found = whyfit.train(turned, {"model": model}, parent=fit(wave(-3, 0), model).parent).report.diagnosis
    assert (found.verdict, found.remedies[0].patch, "contradict" in found.summary) == ("mismatch", None, True)


@pytest.mark.parametrize("model", [NETWORK, {"family": "boosting"}], ids=lambda model: model["family"])
def test_forgetting_is_reported_and_replay_wins_most_of_it_back(model):
    first, old, spec = fit(wave(-3, 0), model), wave(-3, 0, seed=5), {"target": "y", "model": model}
    second = whyfit.train(wave(0.8, 3.8), spec, parent=first.parent)
    found = second.report.diagnosis
    assert (found.verdict, found.causes[0].parts[0].kind) == ("mismatch", "forgetting")
    assert "forgetting" in [each.code for each in found.findings]
    mended = whyfit.train(wave(0.8, 3.8), patch.apply(spec, found.remedies[0].patch), parent=first.parent)
    assert mended.report.diagnosis.scores.validation == found.remedies[0].measured.after
    assert error(mended.model, old) - error(first.model, old) < 0.2 * (
        error(second.model, old) - error(first.model, old)
    )
    assert "forgetting" not in [each.code for each in mended.report.diagnosis.findings]


def test_a_parent_that_knows_its_rows_by_heart_does_not_hide_what_is_forgotten():
    def noisy(low, seed):
        return wave(low, low + 2, seed).with_columns(pl.col("y") + np.random.default_rng(seed + 9).normal(0, 0.4, 800))

    model = {"family": "boosting", "min_samples_leaf": 3, "early_stopping": False}
    first = fit(noisy(-2, 0), model)
    second = whyfit.train(noisy(0.6, 1), {"target": "y", "model": model}, parent=first.parent)
    (cause,) = (each for each in second.report.diagnosis.causes if each.parts)
    assert cause.cost > 0
    assert error(second.model, noisy(-2, 2)) > 1.3 * error(first.model, noisy(-2, 2))


def test_more_of_the_same_rows_are_not_forgetting_and_another_family_s_patch_starts_afresh():
    first, spec = fit(wave(-3, 0), NETWORK), {"target": "y", "continue_from": "first", "model": {"epochs": 10}}
    found = whyfit.train(wave(-3, 0, 1), spec, parent=first.parent).report.diagnosis
    assert found.verdict == "healthy"
    probe = found.experiments[0]
    assert (
        whyfit.train(wave(-3, 0, 1), patch.apply(spec, probe.patch) | QUICK).report.diagnosis.scores.validation
        == probe.validation
    )


@pytest.mark.parametrize(
    ("change", "pointer"),
    [
        ({"model": {"hidden": [9]}}, "/model/hidden"),
        ({"model": {"family": "ridge"}}, "/model/family"),
        ({"preprocess": {"scale": "none"}}, "/preprocess/scale"),
    ],
)
def test_what_the_model_fixes_cannot_be_changed(change, pointer):
    with pytest.raises(SpecError) as caught:
        whyfit.train(mixed(), {"target": "y", **change}, parent=fit(mixed(), small("mlp")).parent)
    assert caught.value.faults[0].pointer == pointer


def test_a_new_class_and_a_family_that_cannot_go_on_are_refused():
    with pytest.raises(DataError, match='new class "c"'):
        whyfit.train(mixed(classes=3), {"target": "y"}, parent=fit(mixed(classes=2), small("boosting")).parent)
    with pytest.raises(SpecError, match="Only mlp and boosting"):
        whyfit.train(mixed(), {"target": "y"}, parent=fit(mixed(), "ridge").parent)
