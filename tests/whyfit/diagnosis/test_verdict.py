"""The rules, on plain numbers."""

import numpy as np
import pytest

from whyfit.diagnosis.evidence import Evidence, Experiment, Fit, ModelFacts, OnTest, Shift, TestEvidence
from whyfit.diagnosis.verdict import diagnose
from whyfit.estimate import Estimate
from whyfit.figures import Epoch


def outcome(loss, noise=0.01, score=None):
    draws = np.random.default_rng(int(loss * 1000)).normal(0, noise, 1000)
    score = loss if score is None else score
    return OnTest(Estimate(loss, lambda: loss + draws), Estimate(score, lambda: score + draws))


def fit(train, held_out, **how):
    measured = outcome(held_out, **how)
    return Fit(measured.loss, measured.score, train, train)


def tried(train, held_out, kind="change", **how):
    return Experiment(f"Try {held_out}", {"after": held_out}, fit(train, held_out, **how), kind)


def judge(own, *experiments, baseline=None, **more):
    evidence = Evidence("toy", "loss", False, baseline or fit(1, 1), own, experiments, **more)
    return diagnose(evidence, "loss")


@pytest.mark.parametrize(
    ("verdict", "own", "experiments"),
    [
        ("overfit", fit(0, 0.6), [tried(0.3, 0.4)]),
        ("healthy", fit(0, 0.4), [tried(0.3, 0.41)]),  # a gap that costs nothing
        ("healthy", fit(0, 0.42), [tried(0.3, 0.4, noise=0.001)]),  # real, but too small to matter
        ("healthy", fit(0, 0.6), [tried(0.3, 0.4, score=0.7)]),  # the caller's metric would suffer
        ("inconclusive", fit(0, 0.6), [tried(0.3, 0.4, noise=0.15)]),  # large, but it may be luck
        ("healthy", fit(0, 0.5), [tried(0.39, 0.4, "probe")]),  # another family is a little better
        ("overfit", fit(0, 0.7), [tried(0.39, 0.4, "probe")]),
        ("underfit", fit(0.7, 0.71), [tried(0.2, 0.3, "probe")]),
        ("optimization", fit(0.7, 0.71), [tried(0.28, 0.3, "optimisation"), tried(0.2, 0.29, "probe")]),
        ("no_signal", fit(0, 1.8), [tried(0.9, 0.998)]),
    ],
)
def test_a_fault_is_claimed_only_when_removing_it_helps(verdict, own, experiments):
    diagnosis = judge(own, *experiments)
    assert diagnosis.verdict == verdict
    assert [cause.kind for cause in diagnosis.causes] == ([] if verdict in ("healthy", "inconclusive") else [verdict])


def test_too_few_rows_to_see_a_signal_is_not_no_signal():
    assert judge(fit(0.8, 0.9, noise=0.3), tried(0.8, 0.95, noise=0.3)).verdict == "inconclusive"


def test_a_weak_signal_that_cannot_be_ruled_out_is_not_denied():
    unsure = tried(0.9, 0.99, noise=0.07)
    assert judge(fit(0, 3), unsure).verdict == "overfit"
    found = judge(fit(0.95, 1.01), unsure)
    assert (found.verdict, found.confidence, "could go unseen" in found.summary) == ("no_signal", "medium", True)


def test_a_run_whose_experiments_were_cut_short_is_not_called_healthy():
    assert judge(fit(0.3, 0.4), untested=["There was no time."]).verdict == "inconclusive"


def test_without_experiments_only_a_model_worse_than_a_constant_proves_a_fault():
    assert judge(fit(0, 0.6), experimented=False).verdict == "inconclusive"
    assert judge(fit(0, 3), experimented=False).verdict == "overfit"
    assert judge(fit(0, 3), experimented=False).scores.reference is None


def test_without_experiments_a_model_that_hardly_fits_its_rows_is_not_called_overfit():
    assert judge(fit(0.9, 1.5), experimented=False).verdict == "inconclusive"


def test_causes_come_costliest_first():
    sound = tried(0.3, 0.4)
    diagnosis = judge(fit(0, 0.6), sound, test=TestEvidence(outcome(1.5), sound=(sound, outcome(1.2))))
    assert [(cause.kind, round(cause.cost, 2)) for cause in diagnosis.causes] == [("mismatch", 0.9), ("overfit", 0.2)]
    assert all(cause.interval[0] < cause.cost < cause.interval[1] for cause in diagnosis.causes)


def test_a_test_loss_that_only_a_poor_model_suffers_is_not_mismatch():
    sound = tried(0.3, 0.4)
    diagnosis = judge(fit(0, 0.6), sound, test=TestEvidence(outcome(1.5), sound=(sound, outcome(0.41))))
    assert [cause.kind for cause in diagnosis.causes] == ["overfit"]


def test_drift_that_does_no_harm_is_a_finding():
    diagnosis = judge(fit(0.39, 0.4), tried(0.3, 0.4), test=TestEvidence(outcome(0.41), [Shift("x", 0.9, "moved")]))
    assert (diagnosis.verdict, [(each.code, each.columns) for each in diagnosis.findings]) == (
        "healthy",
        [("drift", ["x"])],
    )


def test_another_family_is_offered_only_when_it_is_clearly_better():
    within = tried(0.3, 0.4)
    assert [each.patch for each in judge(fit(0, 0.6), within, tried(0.2, 0.395, "probe")).remedies] == [within.patch]
    assert [each.measured.after for each in judge(fit(0, 0.6), within, tried(0.2, 0.3, "probe")).remedies] == [0.3, 0.4]


@pytest.mark.parametrize(
    ("losses", "code"),
    [([1, 0.7, 0.9, 0.6, 0.9, 0.7, 0.8, 0.7], "oscillation"), ([1, 0.9, 0.8, 0.7], "stopped_too_soon")],
)
def test_a_network_s_losses_explain_a_failure_that_an_experiment_proved(losses, code):
    fixed = {"repeat": 0, "fold": 0, "validation": 1, "watched": 1, "rate": 1, "batch_size": 1}
    fixed |= {"gradient": [1, 1], "update": [1, 1], "dead": [0], "saturated": [0]}
    model = ModelFacts(epochs=[Epoch(epoch=at, train=loss, **fixed) for at, loss in enumerate(losses, 1)])
    failed, sound = (judge(fit(0.7, 0.7), tried(loss, loss, "optimisation"), model=model) for loss in (0.3, 0.7))
    assert ([each.code for each in failed.findings], sound.findings) == ([code], [])


def test_a_test_loss_far_above_the_held_out_one_that_may_be_luck_is_inconclusive():
    assert judge(fit(0.39, 0.4), tried(0.3, 0.4), test=TestEvidence(outcome(0.8, noise=0.3))).verdict == "inconclusive"
