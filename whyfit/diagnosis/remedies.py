"""A remedy is an experiment that won."""

from collections.abc import Sequence

from whyfit.diagnosis import fragility
from whyfit.diagnosis.claim import best_help
from whyfit.diagnosis.evidence import Evidence, Experiment, Fit
from whyfit.diagnosis.records import Measured, Remedy

LEAST_EDGE, LIKELY = 0.03, 0.75
EXACT = 1e-12
"""A share of the baseline's loss below which all that is left is rounding."""


def remedies(evidence: Evidence, proofs: Sequence[Experiment], refitted: float) -> list[Remedy]:
    """The best change to the caller's own model and, ahead of it if clearly better, the best of all. Then
    the changes that proved the causes."""
    own, least = evidence.own, min(evidence.material / 4, evidence.own.loss.value / 10)
    if evidence.own.loss.value < EXACT * evidence.baseline.loss.value:
        return []
    within = best_help(evidence, own, (each for each in evidence.experiments if each.kind != "probe"), by=least)
    overall = best_help(evidence, own, [*evidence.experiments, *evidence.blends], by=least)
    if within and overall and not _is_worth_a_change_of_family(evidence, within.fit, overall.fit):
        overall = None
    offered = {id(each): each for each in (overall, within, *proofs) if each and each.patch}
    ranked = sorted(offered.values(), key=lambda each: each.fit.loss.value)
    if rebalanced := _best_rebalancing(evidence):
        ahead = sum(evidence.gain(rebalanced.fit, each.fit).value >= 0 for each in ranked[:1])
        ranked.insert(ahead, rebalanced)
    found = [remedy(evidence, each, refitted) for each in ranked]
    if (cure := fragility.cure(evidence)) and all(each.patch != cure[0].patch for each in found):
        found.append(remedy(evidence, cure[0]).model_copy(update={"evidence": [cure[1]]}))
    return found


def _best_rebalancing(evidence: Evidence) -> Experiment | None:
    """By the caller's metric, if that really gains."""
    gains = [(evidence.gain(evidence.own, each.fit), each) for each in evidence.rebalanced]
    real = [(gain.value, each) for gain, each in gains if gain.interval(picked_from=len(gains))[0] > 0]
    return max(real, key=lambda pair: pair[0])[1] if real else None


def _is_worth_a_change_of_family(evidence: Evidence, within: Fit, other: Fit) -> bool:
    """It is likely to be better, and by a share of the whole gain that is worth having."""
    edge, whole = (
        within.loss - other.loss,
        min(evidence.own.loss.value, evidence.baseline.loss.value) - other.loss.value,
    )
    return (
        edge.value > LEAST_EDGE * whole and (edge.draws > 0).mean() > LIKELY and evidence.gain(within, other).value >= 0
    )


def remedy(evidence: Evidence, experiment: Experiment, refitted: float = 0.0) -> Remedy:
    before, after = evidence.own, experiment.fit
    low, high = evidence.gain(before, after).reported(
        picked_from=max(len(evidence.experiments) + len(evidence.blends), 1)
    )
    measured = Measured(before=before.score.value, after=after.score.value, gain_interval=(low - refitted, high))
    return Remedy(title=experiment.title, patch=experiment.patch, measured=measured)
