"""A model that small changes to its inputs throw."""

from whyfit.diagnosis.claim import shown
from whyfit.diagnosis.evidence import Evidence, Experiment


def is_fragile(evidence: Evidence) -> bool:
    """The worst small change costs twice what is material."""
    found = evidence.fragility
    return bool(found and evidence.skill and found.own.worst - found.own.still > 2 * evidence.material)


def told(evidence: Evidence) -> str:
    assert evidence.fragility
    own, step = evidence.fragility.own, evidence.fragility.step
    return (
        f"Moving each number by {step:.0%} of its deviation takes the held-out {evidence.loss} from {shown(own.still)} "
        f"to {shown(own.random)} at random, and to {shown(own.worst)} in the worst direction."
    )


def cure(evidence: Evidence) -> tuple[Experiment, str] | None:
    """Augmentation, if it takes a quarter off the worst rise and costs the unmoved rows little."""
    found = evidence.fragility
    if not (found and found.remedy and found.augmented and is_fragile(evidence)):
        return None
    harm = found.remedy.fit.loss.value - evidence.own.loss.value
    if (
        found.own.worst - found.augmented.worst < (found.own.worst - found.own.still) / 4
        or harm > evidence.material / 4
    ):
        return None
    return (
        found.remedy,
        f"At worst the {evidence.loss} is then {shown(found.augmented.worst)}, not {shown(found.own.worst)}.",
    )
