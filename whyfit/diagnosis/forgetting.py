"""A model that went on training on other rows, and lost what it knew of its first ones."""

from whyfit.diagnosis.claim import Claim, is_real, shown
from whyfit.diagnosis.evidence import MATERIAL, Evidence, Forgetting
from whyfit.diagnosis.records import Part, Remedy
from whyfit.diagnosis.remedies import remedy


def has_forgotten(found: Forgetting | None) -> bool:
    if found is None:
        return False
    return found.after.loss.value - found.before.loss.value > MATERIAL * found.skill > 0 and is_real(
        found.after, found.before
    )


def forgetting(evidence: Evidence) -> Claim | None:
    """It is a mismatch between the new rows and the old, seen from the old ones."""
    if not (found := evidence.forgetting) or not has_forgotten(found):
        return None
    before, after = found.before, found.after
    sentences = [
        f"The model is forgetting what its parent knew: on the parent's held-out rows {evidence.metric} has gone from "
        f"{shown(before.score.value)} to {shown(after.score.value)}."
    ]
    advice = Remedy(title="Train a new model on the old rows and the new together", patch=None, evidence=sentences[:1])
    if found.replay and found.replay[0].fit.loss.value >= evidence.baseline.loss.value > evidence.own.loss.value:
        sentences.append(
            "The old rows contradict the new: with them replayed, the new ones do no better than a constant."
        )
        advice = Remedy(title="Find out which of the two sets of rows still holds", patch=None, evidence=sentences[1:])
    elif found.replay and found.replay[1].loss.value < after.loss.value:
        experiment, replayed = found.replay
        share = min((after.loss.value - replayed.loss.value) / (after.loss.value - before.loss.value), 1)
        sentences.append(
            f"Replaying old rows brings it to {shown(replayed.score.value)}, which wins back {share:.0%} of the loss."
        )
        old = f"{shown(after.score.value)} to {shown(replayed.score.value)}"
        told = f"Those scores are on the new rows. The old ones go from {old}."
        advice = remedy(evidence, experiment).model_copy(update={"evidence": [told]})
    parts = [Part(kind="forgetting", share=1, columns=[])]
    return Claim("mismatch", after.loss - before.loss, evidence.gain(after, before), sentences, [advice], parts)
