"""No signal."""

from whyfit.diagnosis.claim import Claim, shown
from whyfit.diagnosis.evidence import Evidence
from whyfit.diagnosis.records import Remedy

LEAST_SKILL = 0.01
"""As a share of the baseline's loss."""
PROMISING = 0.04
MOST_UNSEEN_SKILL = 0.25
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
    sentences = [
        f"No model that was tried really beats a constant: its held-out {evidence.metric} is "
        f"{shown(baseline.score.value)}, this run's is {shown(evidence.own.score.value)}, and the best is "
        f"{shown(reference.score.value)}.",
        "These columns do not predict the target.",
    ]
    advice = Remedy(
        title="Add columns that bear on the target, and check that each target belongs to its row",
        patch=None,
        evidence=sentences[:1],
    )
    return Claim(
        "no_signal", evidence.own.loss - baseline.loss, evidence.gain(evidence.own, baseline), sentences, [advice]
    )
