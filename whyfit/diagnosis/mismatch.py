"""Train/test mismatch."""

from whyfit.diagnosis.claim import Claim, is_real, shown
from whyfit.diagnosis.evidence import MATERIAL, Evidence, Outcome, Shift, TestEvidence
from whyfit.diagnosis.records import Measured, Part, PartKind, Remedy
from whyfit.errors import quoted

MOSTLY = 2 / 3
MOST_SHIFTS_TOLD = 5


def is_harmed(evidence: Evidence) -> bool:
    """The test loss is worse than cross-validation predicts, beyond noise, and for a sound model too."""
    own, test = evidence.own, evidence.test
    if test is None or test.own is None or not evidence.skill:
        return False
    expected, found = (test.sound[0].fit, test.sound[1]) if test.sound else (own, test.own)
    least = max(expected.loss.value + evidence.material + evidence.optimism, found.by_luck)
    # A repair is judged on the same rows, and so shows a rise that two sets of rows are too noisy to show.
    repairs = (each.repaired for each in test.shifts if each.repaired and not test.sound)
    real = is_real(found, expected) or any(
        found.loss.value - each.loss.value > evidence.material and is_real(found, each) for each in repairs
    )
    # If it costs this model nothing, the data did change but no fault follows.
    return found.loss.value > least and real and test.own.loss.value > own.loss.value


def mismatch(evidence: Evidence) -> Claim | None:
    own, test = evidence.own, evidence.test
    if test and test.own is None:
        return _broken_feed(evidence, test)
    if not (test and test.own and is_harmed(evidence)):
        return None
    culprit = _culprit(test, own)
    parts = _parts(test, own, culprit)
    why = _explanation(evidence, test, culprit, parts)
    by_metric = (
        evidence.gain(test.own, own).value > abs(evidence.gain(evidence.baseline, own).value) * MATERIAL
    )  # if not, the harm is in the loss alone
    name, found, predicted = (
        (evidence.metric, test.own.score, own.score) if by_metric else (evidence.loss, test.own.loss, own.loss)
    )
    sentences = [
        f"The test rows are not like the training rows: {name} is {shown(found.value)} on them, where "
        f"cross-validation predicts {shown(predicted.value)}.",
        why,
        *(f'In the test rows "{shift.column}" {shift.description}.' for shift in test.shifts[:MOST_SHIFTS_TOLD]),
        *filter(None, [test.target_shift]),
        *(f"The model is furthest out where {each.where}." for each in test.slices[:1]),
    ]
    if test.sound:
        sentences.append(
            f"A sound model ({test.sound[0].title.lower()}) suffers too: {shown(test.sound[1].score.value)} on the "
            f"test rows against {shown(test.sound[0].fit.score.value)}."
        )
    advice = _advice(evidence, test, culprit, why)
    return Claim("mismatch", test.own.loss - own.loss, evidence.gain(test.own, own), sentences, [advice], parts)


def _broken_feed(evidence: Evidence, test: TestEvidence) -> Claim | None:
    """With no target to go by: the same fault, planted in the training rows, does material harm."""
    planted = [(shift, *shift.planted) for shift in test.shifts if shift.planted]
    if not planted:
        return None
    shift, before, after = max(planted, key=lambda each: each[2].loss.value)
    if after.loss.value - before.loss.value <= evidence.material or not is_real(after, before):
        return None
    sentences = [
        f'The feed of "{shift.column}" seems to be broken: in the test rows it {shift.description}.',
        f"Done to the training rows, that takes {evidence.metric} from {shown(before.score.value)} to "
        f"{shown(after.score.value)}.",
    ]
    advice = Remedy(title=f'Check the feed of "{shift.column}"', patch=None, evidence=sentences)
    part = Part(kind=shift.fault or "units", share=1, columns=[shift.column])
    return Claim("mismatch", after.loss - before.loss, evidence.gain(after, before), sentences, [advice], [part], False)


def _culprit(test: TestEvidence, expected: Outcome) -> tuple[Shift, float] | None:
    """The column whose repair alone wins back most of the loss, or whose fault alone causes most, and that share."""
    assert test.own is not None
    shares = []
    for shift in test.shifts:
        if shift.fault and shift.planted:
            shares.append((shift, shift.planted[1].loss.value - shift.planted[0].loss.value))
        elif shift.repaired:
            shares.append((shift, test.own.loss.value - shift.repaired.loss.value))
    rise = test.own.loss.value - expected.loss.value
    most = max(shares, key=lambda each: each[1], default=None)
    return (most[0], min(most[1] / rise, 1)) if most and most[1] > MOSTLY * rise else None


def _parts(test: TestEvidence, own: Outcome, culprit: tuple[Shift, float] | None) -> list[Part]:
    """Each kind of change with its share of the rise in loss, the largest first."""
    assert test.own is not None
    if culprit:
        return [Part(kind=culprit[0].fault or "units", share=culprit[1], columns=[culprit[0].column])]
    if test.by_relation is None:
        return []
    rise = test.own.loss.value - own.loss.value
    if test.by_prior is not None and test.target_shift and test.by_prior > MOSTLY * rise:
        return [Part(kind="class_prior", share=min(test.by_prior / rise, 1), columns=[])]
    relation = min(max(test.by_relation / rise, 0), 1)
    shares: dict[PartKind, tuple[float, list[str]]] = {
        "inputs": (1 - relation, [shift.column for shift in test.shifts]),
        "relation": (relation, [each.column for each in test.slices]),
    }
    parts = [Part(kind=kind, share=share, columns=names[:MOST_SHIFTS_TOLD]) for kind, (share, names) in shares.items()]
    return sorted(parts, key=lambda part: -(part.share or 0))


def _explanation(evidence: Evidence, test: TestEvidence, culprit: tuple[Shift, float] | None, parts: list[Part]) -> str:
    if culprit and culprit[0].repaired and not culprit[0].fault:
        return (
            f'"{culprit[0].column}" seems to have changed units: put back on its training scale, it brings the test '
            f"{evidence.metric} to {shown(culprit[0].repaired.score.value)}."
        )
    if shift := culprit[0] if culprit else next((each for each in test.shifts[:1] if each.fault), None):
        return f'The feed of "{shift.column}" may be broken: it {shift.description}.'
    kind, share = (parts[0].kind, f", which explains {parts[0].share:.0%} of the rise") if parts else (None, "")
    if kind == "class_prior":
        return f"The classes come in other proportions{share}."
    if kind == "inputs" or (kind is None and test.shifts):
        most = f", most of all {quoted((shift.column for shift in test.shifts), 3)}" if test.shifts else ""
        return f"The inputs have moved{most}{share}."
    if kind is None:
        return "No column has moved on its own, so the target's relation to the columns has probably changed."
    if (
        test.target_shift
        and not evidence.class_shares
        and test.own
        and test.own.loss.value > 4 * evidence.baseline.loss.value
    ):
        return f"{test.target_shift[:-1]}: check its units."
    most = f", most of all to {quoted(parts[0].columns, 3)}" if parts[0].columns else ""
    return f"The target's relation to the columns has changed{most}{share}."


def _advice(evidence: Evidence, test: TestEvidence, culprit: tuple[Shift, float] | None, why: str) -> Remedy:
    before, repaired = test.own, culprit[0].repaired if culprit and not culprit[0].fault else None
    if not (before and culprit and repaired):
        broken = [shift.column for shift in test.shifts if shift.fault]
        check = f"Check the feed of {quoted(broken)}, or train" if broken else "Train"
        return Remedy(title=f"{check} on rows that are like the test rows", patch=None, evidence=[why])
    interval = evidence.gain(before, repaired).interval()
    return Remedy(
        title=f'Send "{culprit[0].column}" in the units that the training rows use',
        patch=None,
        measured=Measured(before=before.score.value, after=repaired.score.value, gain_interval=interval),
        evidence=[why],
    )
