"""Train/test mismatch."""

from whyfit.diagnosis.claim import Claim, is_real, shown
from whyfit.diagnosis.evidence import Evidence, Outcome, Shift, TestEvidence
from whyfit.diagnosis.records import Measured, Remedy
from whyfit.errors import quoted

MOSTLY = 2 / 3
MOST_SHIFTS_TOLD = 5


def mismatch(evidence: Evidence) -> Claim | None:
    """The test loss is worse than cross-validation predicts, beyond noise, and for a sound model too."""
    own, test = evidence.own, evidence.test
    if test is None or test.own is None or not evidence.skill:
        return None
    expected, found = (test.sound[0].fit, test.sound[1]) if test.sound else (own, test.own)
    if found.loss.value <= max(expected.loss.value + evidence.material, found.by_luck) or not is_real(found, expected):
        return None
    if test.own.loss.value <= own.loss.value:  # the data did change, but it costs this model nothing
        return None

    culprit = _culprit(test, own)
    sentences = [
        f"The test rows are not like the training rows: {evidence.metric} is {shown(test.own.score.value)} on them, "
        f"where cross-validation predicts {shown(own.score.value)}.",
        _explanation(evidence, test, culprit),
        *(f'In the test rows "{shift.column}" {shift.description}.' for shift in test.shifts[:MOST_SHIFTS_TOLD]),
        *filter(None, [test.target_shift]),
    ]
    if test.sound:
        sentences.append(
            f"A sound model ({test.sound[0].title.lower()}) suffers too: {shown(found.score.value)} on the test rows "
            f"against {shown(expected.score.value)}."
        )
    advice = _advice(evidence, test, culprit, sentences[1])
    return Claim("mismatch", test.own.loss - own.loss, evidence.gain(test.own, own), sentences, [advice])


def _culprit(test: TestEvidence, expected: Outcome) -> Shift | None:
    """The column whose repair alone wins back most of the loss."""
    assert test.own is not None
    most = test.own.loss.value - MOSTLY * (test.own.loss.value - expected.loss.value)
    left = {shift.repaired.loss.value: shift for shift in test.shifts if shift.repaired}
    return left[min(left)] if left and min(left) < most else None


def _explanation(evidence: Evidence, test: TestEvidence, culprit: Shift | None) -> str:
    if culprit and culprit.repaired:
        return (
            f'"{culprit.column}" seems to have changed units: put back on its training scale, it brings the test '
            f"{evidence.metric} to {shown(culprit.repaired.score.value)}."
        )
    if test.shifts and test.shifts[0].broken:
        return f'The feed of "{test.shifts[0].column}" may be broken: it {test.shifts[0].description}.'
    if test.shifts:
        return f"The inputs have moved, most of all {quoted((shift.column for shift in test.shifts), 3)}."
    return "No column has moved on its own, so the target's relation to the columns has probably changed."


def _advice(evidence: Evidence, test: TestEvidence, culprit: Shift | None, why: str) -> Remedy:
    before = test.own
    if before is None or culprit is None or culprit.repaired is None:
        broken = [shift.column for shift in test.shifts if shift.broken]
        check = f"Check the feed of {quoted(broken)}, or train" if broken else "Train"
        return Remedy(title=f"{check} on rows that are like the test rows", patch=None, evidence=[why])
    gain = evidence.gain(before, culprit.repaired)
    return Remedy(
        title=f'Send "{culprit.column}" in the units that the training rows use',
        patch=None,
        measured=Measured(before=before.score.value, after=culprit.repaired.score.value, gain_interval=gain.interval()),
        evidence=[why],
    )
