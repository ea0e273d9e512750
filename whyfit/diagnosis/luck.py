"""A validation score made lucky by a search."""

from whyfit.diagnosis.claim import shown
from whyfit.diagnosis.evidence import MATERIAL, Evidence

FEWEST_CANDIDATES = 10


def is_lucky(evidence: Evidence) -> bool:
    """The correction for a large search is a material part of all that the winner gains on a constant."""
    luck, own = evidence.luck, evidence.own.score.value
    if luck is None or luck.candidates < FEWEST_CANDIDATES:
        return False
    fall = own - luck.score if evidence.higher_is_better else luck.score - own
    return fall > max(MATERIAL * evidence.gain(evidence.baseline, evidence.own).value, 0)


def told(evidence: Evidence) -> str | None:
    if not (evidence.luck and is_lucky(evidence)):
        return None
    return (
        f"The best of {evidence.luck.candidates:,} candidates has a held-out {evidence.metric} of "
        f"{shown(evidence.own.score.value)}, partly by luck. Chosen without the rows that score it, it has "
        f"{shown(evidence.luck.score)}, which is the score reported."
    )
