"""Underfitting."""

from whyfit.diagnosis.claim import Claim, best_help, claim, shown
from whyfit.diagnosis.evidence import Evidence
from whyfit.diagnosis.optimization import better_solved


def underfit(evidence: Evidence) -> Claim | None:
    """Well solved, the model does no better on its own rows than a more flexible one does on new rows."""
    solved = better_solved(evidence)
    fit = solved.fit if solved else evidence.own
    freer = [
        each
        for each in evidence.experiments
        if each.kind != "optimisation"
        and each.fit.train_loss < fit.train_loss
        and each.fit.loss.value < fit.train_loss + evidence.material / 2
    ]
    proof = best_help(evidence, fit, freer, by=evidence.material)
    if proof is None:
        return None
    return claim(
        evidence,
        "underfit",
        fit,
        proof,
        f"The {evidence.family} model is too rigid for the data: {evidence.metric} is {shown(fit.train_score)} even on "
        f"the rows it trained on, and {shown(fit.score.value)} on held-out rows.",
        f"That change also fits the training rows better ({shown(proof.fit.train_score)}). A constant scores "
        f"{shown(evidence.baseline.score.value)}.",
    )
