"""No signal."""

from whyfit.diagnosis.claim import Claim, shown
from whyfit.diagnosis.evidence import Evidence
from whyfit.diagnosis.overfit import overfit
from whyfit.diagnosis.records import Remedy

LEAST_SKILL = 0.01
"""As a share of the baseline's loss."""
PROMISING = 0.04
MOST_UNSEEN_SKILL, SLIGHT_SKILL = 0.25, 0.08
FEWEST_ROWS = 50


def has_signal(evidence: Evidence) -> bool:
    """Some model really beats the constant, allowing for how many were tried."""
    baseline, tried = evidence.baseline.loss, len(evidence.experiments) + 1
    gains = [
        (baseline - evidence.own.loss, evidence.optimism, tried + (evidence.luck.candidates if evidence.luck else 0))
    ]
    gains += [(baseline - each.fit.loss, 0.0, tried) for each in evidence.experiments]
    least = LEAST_SKILL * baseline.value
    return any(gain.value - luck > least and gain.interval(among)[0] > luck for gain, luck, among in gains)


def no_signal(evidence: Evidence) -> Claim | None:
    """No model beats the constant, and there are rows enough that a useful one would have."""
    baseline, reference = evidence.baseline, evidence.reference
    if evidence.held_out_rows < FEWEST_ROWS:
        return None
    if evidence.outliers:  # their loss drowns whatever the other rows have to show
        return None
    if (baseline.loss - reference.loss).interval()[1] > MOST_UNSEEN_SKILL * baseline.loss.value:
        return None
    gains = [baseline.loss - each.fit.loss for each in evidence.experiments]
    if any(gain.value > PROMISING * baseline.loss.value and (gain.draws > 0).mean() > 0.95 for gain in gains):
        return None  # it is not proof of a signal, with so many tried, but it rules out denying one
    sure = (unseen := _most_unseen(evidence)) <= SLIGHT_SKILL
    # That the model memorises is proved, and that there is nothing to learn is not.
    if not sure and evidence.own.loss.value > 1.5 * baseline.loss.value and overfit(evidence):
        return None
    sentences = [
        f"No model that was tried really beats a constant: its held-out {evidence.metric} is "
        f"{shown(baseline.score.value)}, this run's is {shown(evidence.own.score.value)}, and the best is "
        f"{shown(reference.score.value)}.",
        "These columns do not predict the target."
        if sure
        else f"With so few rows, a signal worth up to {unseen:.0%} of the loss could go unseen.",
    ]
    advice = Remedy(
        title="Add columns that bear on the target, and check that each target belongs to its row",
        patch=None,
        evidence=sentences[:1],
    )
    cost = evidence.gain(evidence.own, baseline)
    return Claim("no_signal", evidence.own.loss - baseline.loss, cost, sentences, [advice], sure=sure)


def _most_unseen(evidence: Evidence) -> float:
    """The largest share of the constant's loss that some model may really save. On noise, a sound model stays close to
    the constant, so its interval is narrow. A wide one means that it took a risk, and did not lose by it."""
    baseline = evidence.baseline.loss
    fits = [evidence.own, *(each.fit for each in evidence.experiments)]
    return (max((baseline - fit.loss).interval()[1] for fit in fits) - evidence.optimism) / baseline.value
