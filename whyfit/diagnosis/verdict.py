"""Puts the rules' claims together."""

from whyfit.diagnosis.claim import Claim, shown
from whyfit.diagnosis.evidence import Evidence
from whyfit.diagnosis.findings import findings
from whyfit.diagnosis.mismatch import mismatch
from whyfit.diagnosis.no_signal import has_signal, no_signal
from whyfit.diagnosis.optimization import optimization
from whyfit.diagnosis.overfit import overfit
from whyfit.diagnosis.records import Cause, Confidence, Curves, Diagnosis, ExperimentReport, Verdict
from whyfit.diagnosis.remedies import remedies
from whyfit.diagnosis.underfit import underfit
from whyfit.figures import Scores

RULES = (optimization, underfit, overfit, mismatch)


def diagnose(evidence: Evidence, metric: str, curves: Curves) -> Diagnosis:
    signal = not evidence.experimented or has_signal(evidence)
    noise = None if signal or evidence.untested else no_signal(evidence)
    claims = [noise] if noise else sorted(filter(None, (rule(evidence) for rule in RULES)), key=lambda c: -c.loss.value)
    verdict: Verdict
    if claims:
        verdict, confidence, summary = (
            claims[0].kind,
            _confidence(evidence, claims[0]),
            " ".join(claims[0].evidence[:2]),
        )
    else:
        verdict, confidence, summary = _without_a_fault(evidence, signal)

    tried = [] if noise else remedies(evidence)
    advice = [remedy for each in claims for remedy in each.advice]
    return Diagnosis(
        verdict=verdict,
        confidence=confidence,
        summary=summary,
        metric=metric,
        higher_is_better=evidence.higher_is_better,
        scores=_scores(evidence),
        causes=[
            Cause(kind=c.kind, cost=c.cost.value, interval=c.cost.interval(), evidence=[*c.evidence]) for c in claims
        ],
        findings=list(findings(evidence, [each.kind for each in claims])),
        remedies=[*advice, *tried] if verdict == "mismatch" else [*tried, *advice],
        experiments=_reports(evidence),
        curves=curves,
    )


def _confidence(evidence: Evidence, claim: Claim) -> Confidence:
    few_rows = claim.kind == "mismatch" and evidence.test and evidence.test.few_rows
    if not evidence.experimented or evidence.untested or few_rows:
        return "medium"
    return "high" if claim.kind == "no_signal" or claim.loss.interval()[0] > evidence.material else "medium"


def _without_a_fault(evidence: Evidence, signal: bool) -> tuple[Verdict, Confidence, str]:
    own, reference = evidence.own, evidence.reference
    standing = (
        f"The held-out {evidence.metric} is {shown(own.score.value)}, against "
        f"{shown(evidence.baseline.score.value)} for a constant."
    )
    if not evidence.experimented:
        return "inconclusive", "low", f'{standing} No experiment was run: "depth": "standard" would settle it.'
    if evidence.untested:
        return "inconclusive", "low", f"{standing} {evidence.untested[0]}"
    if not signal:
        return "inconclusive", "low", f"{standing} With so few rows that may be luck: more rows would settle it."
    shortfall = own.loss - reference.loss
    if shortfall.value > 2 * evidence.material and shortfall.interval()[0] <= 0:
        luck = f"An experiment reached {shown(reference.score.value)}, but that may be luck: more rows would settle it."
        return "inconclusive", "low", f"{standing} {luck}"
    better = evidence.gain(own, reference).value > 0
    others = f"The best experiment reached {shown(reference.score.value)}" if better else "Nothing tried did better"
    summary = f"No fault was found. {standing} {others}"
    if evidence.test and evidence.test.own:
        summary += f", and the test rows score {shown(evidence.test.own.score.value)}"
    bounds = ((own.loss - each.fit.loss).interval()[1] for each in evidence.experiments)
    return "healthy", "high" if all(bound < evidence.material for bound in bounds) else "medium", f"{summary}."


def _scores(evidence: Evidence) -> Scores:
    scores = [evidence.own.score.value, *(each.fit.score.value for each in evidence.experiments)]
    return Scores(
        baseline=evidence.baseline.score.value,
        train=evidence.own.train_score,
        validation=evidence.own.score.value,
        test=evidence.test.own.score.value if evidence.test and evidence.test.own else None,
        reference=(max if evidence.higher_is_better else min)(scores) if evidence.experimented else None,
    )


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
        for each in (*evidence.experiments, *evidence.screened)
    ]
