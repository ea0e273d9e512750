"""What was wrong at one step of an automatic search."""

from dataclasses import replace

from whyfit.diagnosis.claim import shown
from whyfit.diagnosis.evidence import Evidence, Experiment
from whyfit.diagnosis.overfit import overfit
from whyfit.diagnosis.records import Step
from whyfit.diagnosis.underfit import underfit


def step(evidence: Evidence, better: Experiment, folds: int) -> Step:
    """By the rules of the verdict or, where the gain is too small for them, by which way the training loss moved."""
    own, known = evidence.own, replace(evidence, experiments=[better])
    claim = underfit(known) or overfit(known)
    fits_more = better.fit.train_loss < own.train_loss
    leaning = (
        f"The {evidence.family} model {'leaves some signal unlearned' if fits_more else 'fits some noise'}: "
        f"{evidence.metric} is {shown(own.train_score)} on its rows and {shown(own.score.value)} on held-out ones."
    )
    return Step(
        fault=claim.kind if claim else "underfit" if fits_more else "overfit",
        proved=bool(claim),
        evidence=claim.evidence[0] if claim else leaning,
        change=better.title,
        patch=better.patch,
        before=own.score.value,
        after=better.fit.score.value,
        rows=better.rows,
        folds=folds,
        seconds=round(better.seconds, 4),
    )
