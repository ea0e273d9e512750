"""Puts the rules' claims together."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TypeAlias

from whyfit.diagnosis.claim import Claim, is_real, shown
from whyfit.diagnosis.evidence import Evidence
from whyfit.diagnosis.findings import findings, of_the_test
from whyfit.diagnosis.forgetting import forgetting
from whyfit.diagnosis.leakage import leakage
from whyfit.diagnosis.luck import is_lucky
from whyfit.diagnosis.mismatch import mismatch
from whyfit.diagnosis.more_rows import Outlook, gain_of_refit, learning_curve, outlook
from whyfit.diagnosis.no_signal import has_signal, no_signal
from whyfit.diagnosis.optimization import optimization
from whyfit.diagnosis.overfit import overfit
from whyfit.diagnosis.records import Cause, Confidence, Diagnosis, ExperimentReport, Finding, Remedy, Shifted, Verdict
from whyfit.diagnosis.remedies import remedies
from whyfit.diagnosis.underfit import underfit
from whyfit.errors import quoted
from whyfit.figures import Scores

FEWEST_ROWS = 10
FEWEST_ROWS_TO_BE_SURE = 30
FEWEST_ROWS_TO_CLEAR = 100
"""Of all faults, unless the loss that is left is too small to hold one."""
RULES = (optimization, underfit, overfit, mismatch, forgetting)
Ruling: TypeAlias = tuple[Verdict, Confidence, str]
"""With its summary."""


def diagnose(evidence: Evidence, metric: str) -> Diagnosis:
    signal = not evidence.experimented or has_signal(evidence)
    noise = None if signal or evidence.untested else no_signal(evidence)
    claims = [noise] if noise else sorted(filter(None, (rule(evidence) for rule in RULES)), key=lambda c: -c.loss.value)
    too_thin, ahead = _too_thin(evidence), outlook(evidence)
    # A leak comes first whatever it costs, since the other causes are those of the run without it.
    claims = [] if too_thin else [*filter(None, [leakage(evidence)]), *(_with_outlook(each, ahead) for each in claims)]
    proofs = [each.proof for each in claims if each.proof]
    tried = [] if noise or too_thin else remedies(evidence, proofs, gain_of_refit(evidence, ahead))
    if claims:
        ruling = _of_a_fault(evidence, claims[0])
    else:
        ruling = ("inconclusive", "low", too_thin) if too_thin else _without_a_fault(evidence, signal, tried)
    found = findings(evidence, [each.kind for each in claims], bool(tried))
    return _diagnosis(evidence, metric, ruling, claims, found, tried, ahead)


def diagnose_check(evidence: Evidence, metric: str) -> Diagnosis:
    """Of a stored model on new rows, where the only fault to look for is mismatch."""
    claims = [*filter(None, [mismatch(evidence)])]
    ruling = _of_a_fault(evidence, claims[0]) if claims else _without_mismatch(evidence)
    found = of_the_test(evidence, [each.kind for each in claims])
    # No other model was tried, so there is no reference score.
    return _diagnosis(replace(evidence, experimented=False), metric, ruling, claims, found)


def _diagnosis(
    evidence: Evidence,
    metric: str,
    ruling: Ruling,
    claims: Sequence[Claim],
    found: Iterable[Finding],
    tried: Sequence[Remedy] = (),
    ahead: Outlook | None = None,
) -> Diagnosis:
    (verdict, confidence, summary), refitted = ruling, gain_of_refit(evidence, ahead)
    leading = claims[:1] if verdict in ("mismatch", "leakage") else []
    first, last = ([remedy for each in some for remedy in each.advice] for some in (leading, claims[len(leading) :]))
    return Diagnosis(
        verdict=verdict,
        confidence=confidence,
        summary=summary,
        metric=metric,
        higher_is_better=evidence.higher_is_better,
        scores=_scores(evidence),
        causes=[_cause(each, refitted) for each in claims],
        findings=list(found),
        remedies=[*first, *tried, *last],
        experiments=_reports(evidence),
        curves=evidence.curves.model_copy(
            update={"learning": learning_curve(evidence, ahead), "shifts": _shifts(evidence)}
        ),
    )


def _cause(claim: Claim, refitted: float) -> Cause:
    (low, high), told = claim.cost.reported(), list(claim.evidence)
    if claim.kind in ("overfit", "underfit", "optimization"):
        low -= refitted
    return Cause(kind=claim.kind, cost=claim.cost.value, interval=(low, high), evidence=told, parts=list(claim.parts))


def _with_outlook(claim: Claim, ahead: Outlook | None) -> Claim:
    if ahead is None or claim.kind not in ("overfit", "underfit"):
        return claim
    claim = replace(claim, evidence=[*claim.evidence, ahead.sentence])
    if claim.kind == "underfit" or not ahead.helps:
        return claim
    advice = Remedy(title="Collect more rows", patch=None, evidence=[ahead.sentence])
    return replace(claim, advice=[advice], aside=claim.aside or ahead.sentence)


def _too_thin(evidence: Evidence) -> str | None:
    if evidence.held_out_rows < FEWEST_ROWS:
        return f"With under {FEWEST_ROWS} held-out rows, no comparison means anything. More rows would settle it."
    if math.isnan(evidence.own.score.value):
        return f"The {evidence.metric} is not defined on the held-out rows. More of each kind of row would settle it."
    return None


def _of_a_fault(evidence: Evidence, claim: Claim) -> Ruling:
    return claim.kind, _confidence(evidence, claim), " ".join([*claim.evidence[:2], claim.aside]).strip()


def _confidence(evidence: Evidence, claim: Claim) -> Confidence:
    rows = evidence.test.rows if evidence.test and claim.kind == "mismatch" else evidence.held_out_rows
    if claim.kind == "leakage":
        return "high" if claim.sure else "medium"
    if (
        not (claim.sure and evidence.experimented)
        or evidence.untested
        or evidence.outliers
        or rows < FEWEST_ROWS_TO_BE_SURE
    ):
        return "medium"
    return "high" if claim.kind == "no_signal" or claim.loss.interval()[0] > evidence.material else "medium"


def _without_a_fault(evidence: Evidence, signal: bool, tried: list[Remedy]) -> Ruling:
    own = evidence.own
    standing = (
        f"The held-out {evidence.metric} is {shown(own.score.value)}, against "
        f"{shown(evidence.baseline.score.value)} for a constant."
    )
    if not evidence.experimented:
        return "inconclusive", "low", f'{standing} No experiment was run: "depth": "standard" would settle it.'
    if evidence.untested:
        return "inconclusive", "low", f"{standing} {evidence.untested[0]}"
    if not signal and evidence.outliers:
        return "inconclusive", "low", f"{standing} A few rows drown out the rest: correcting them would settle it."
    if not signal:
        return "inconclusive", "low", f"{standing} With so few rows that may be luck: more rows would settle it."
    if doubt := _doubt(evidence):
        return "inconclusive", "low", f"{standing} {doubt}"
    if evidence.test and evidence.test.own:
        standing = f"{standing[:-1]}, and the test rows score {shown(evidence.test.own.score.value)}."
    if tried and not tried[0].evidence and tried[0].measured and (after := tried[0].measured.after) is not None:
        gain = f"{tried[0].title}, though, and it is {shown(after)} on held-out rows."
        return "healthy", "medium", f"No fault is large next to what the model explains. {standing} {gain}"
    bounds = ((own.loss - each.fit.loss).interval()[1] for each in evidence.experiments)
    sure = evidence.held_out_rows >= FEWEST_ROWS_TO_BE_SURE and all(bound < evidence.material for bound in bounds)
    if evidence.test and evidence.test.own:
        sure &= evidence.test.own.loss.value - own.loss.value < evidence.material
    return (
        "healthy",
        "high" if sure else "medium",
        f"No fault was found, and nothing tried is clearly better. {standing}",
    )


def _without_mismatch(evidence: Evidence) -> Ruling:
    test, own = evidence.test, shown(evidence.own.score.value)
    assert test
    if test.own is None:
        drifted = [each.column for each in test.shifts]
        moved = f"They have drifted in {quoted(drifted)}" if drifted else "No column has drifted"
        return "inconclusive", "low", f"No feed of the new rows looks broken. {moved}. Their targets would settle it."
    standing = f"The new rows score {shown(test.own.score.value)} in {evidence.metric}, and the held-out ones {own}."
    bound = (test.own.loss - evidence.own.loss).interval()[1]
    if test.rows < FEWEST_ROWS_TO_BE_SURE or not bound < 4 * evidence.material:
        return "inconclusive", "low", f"{standing} More new rows would settle it."
    return "healthy", "high" if bound < evidence.material else "medium", f"No harm was found. {standing}"


def _doubt(evidence: Evidence) -> str | None:
    """Why a fault may be there unproved."""
    own, reference, test, large = evidence.own, evidence.reference, evidence.test, 2 * evidence.material
    if (shortfall := own.loss - reference.loss).value > large and shortfall.interval()[0] <= 0:
        return f"An experiment reached {shown(reference.score.value)}, but that may be luck: more rows would settle it."
    if evidence.held_out_rows < FEWEST_ROWS_TO_CLEAR and own.loss.reported()[1] > evidence.material:
        return f"With only {evidence.held_out_rows} held-out rows, a large fault could go unseen: more would settle it."
    if test and test.own and test.own.loss.value - own.loss.value > 2 * large and not is_real(test.own, own):
        return f"The test rows score {shown(test.own.score.value)}, but that may be luck: more would settle it."
    if test and test.unlike > 0.5:
        return f"But {test.unlike:.0%} of the test rows are unlike any training row: their targets would settle it."
    return None


def _scores(evidence: Evidence) -> Scores:
    run, scores = (
        evidence.as_run or evidence,
        [evidence.own, *(each.fit for each in (*evidence.experiments, *evidence.blends, *evidence.rebalanced))],
    )
    best = (max if evidence.higher_is_better else min)(each.score.value for each in scores)
    return Scores(
        baseline=run.baseline.score.value,
        train=run.own.train_score,
        validation=run.luck.score if run.luck and is_lucky(run) else run.own.score.value,
        test=run.test.own.score.value if run.test and run.test.own else None,
        reference=best if evidence.experimented else None,
        corrected=run.luck.score if run.luck else None,
    )


def _shifts(evidence: Evidence) -> list[Shifted]:
    return [each.drawn for each in evidence.test.shifts if each.drawn] if evidence.test else []


def _reports(evidence: Evidence) -> list[ExperimentReport]:
    return [
        ExperimentReport(
            question=f"Does it help to {each.title[0].lower()}{each.title[1:]}?",
            patch=each.patch,
            train=each.fit.train_score,
            validation=each.fit.score.value,
            rows=each.rows,
            seconds=round(each.seconds, 4),
        )
        for each in (*evidence.experiments, *evidence.blends, *evidence.rebalanced, *evidence.screened)
    ]
