"""Underfitting."""

from whyfit.diagnosis.claim import Claim, Terms, best_help, claim
from whyfit.diagnosis.evidence import Evidence
from whyfit.diagnosis.optimization import better_solved

MOST_OF_IT = 2 / 3


def underfit(evidence: Evidence) -> Claim | None:
    """Well solved, the model does no better on its own rows than a more flexible one does on new rows."""
    solved = better_solved(evidence)
    fit = solved.fit if solved else evidence.own
    # With a wide gap, a gain may be all variance, so the training loss alone must show the rigidity.
    slack = evidence.material / 2 if fit.gap < fit.train_loss else -evidence.material
    freer = [
        each
        for each in evidence.experiments
        if each.kind != "optimisation"
        and each.fit.train_loss < fit.train_loss
        and each.fit.loss.value < fit.train_loss + slack
    ]
    proof = best_help(evidence, fit, freer, by=evidence.material)
    if proof is None:
        return None
    # The caller's own model, made freer, tells them more than another kind does.
    most = max(MOST_OF_IT * (fit.loss.value - proof.fit.loss.value), evidence.material)
    proof = best_help(evidence, fit, (each for each in freer if each.kind == "change"), by=most) or proof
    # The metric can be at its best on the training rows while the loss, which the rule goes by, is not.
    flatters = (fit.train_score > proof.fit.score.value) == evidence.higher_is_better and fit.gap > evidence.material
    terms = Terms(evidence.loss, by_loss=True) if flatters else Terms.of(evidence, fit, proof.fit)
    return claim(
        evidence,
        "underfit",
        fit,
        proof,
        f"The {evidence.family} model is too rigid for the data: {terms.name} is {terms.train(fit)} even on the rows "
        f"it trained on, and {terms.held_out(fit)} on held-out rows.",
        f"That change also fits the training rows better ({terms.train(proof.fit)}). A constant scores "
        f"{terms.held_out(evidence.baseline)}.",
    )
