"""Overfitting."""

import math

from whyfit.diagnosis.claim import Claim, Terms, best_help, claim, helps
from whyfit.diagnosis.evidence import Evidence, Experiment
from whyfit.diagnosis.optimization import better_solved
from whyfit.record import Json

OVERTRAINED = 1.02
"""The last epoch's held-out loss, over the lowest."""
CLOSE_FIT = 1 / 2
"""A model's training loss, over a constant's."""


def overfit(evidence: Evidence) -> Claim | None:
    """The model does far better on rows that it has seen, and restraining it helps on the others."""
    solved = better_solved(evidence)
    own = solved.fit if solved else evidence.own
    restraints = [each for each in evidence.experiments if each.fit.train_loss > own.train_loss]
    proof = best_help(evidence, own, (each for each in restraints if each.kind != "probe"), by=evidence.material)
    # Some other family is often a little better, so a stiffer kind of model must win by twice as much.
    proof = proof or best_help(evidence, own, restraints, by=2 * evidence.material)
    # The constant is every model at its most restrained, and each run has it.
    if proof is None and helps(evidence, own, evidence.baseline, by=evidence.baseline.loss.value / 8):
        proof = Experiment("Predict a constant instead", {}, evidence.baseline)
    if proof is None or own.train_loss >= proof.fit.loss.value:
        return None
    # One that hardly fits its own rows may be too rigid or badly solved, which only experiments can rule out.
    if not evidence.experimented and own.train_loss > CLOSE_FIT * evidence.baseline.train_loss:
        return None
    terms = Terms.of(evidence, own, proof.fit)
    habit = "memorises its rows" if own.train_loss < own.loss.value / 4 else "fits noise in its rows"
    return claim(
        evidence,
        "overfit",
        own,
        proof,
        f"The {evidence.family} model {habit}: {terms.name} is {terms.train(own)} on them and "
        f"{terms.held_out(own)} on held-out rows.",
        "Restrained, it fits its training rows less well and new ones better.",
        aside=_overtraining(evidence.curves.epochs),
    )


def _overtraining(curve: Json) -> str:
    """The epoch after which the held-out loss only got worse."""
    losses = [math.inf if each is None else each for each in curve.get("validation", ())]
    if not losses or losses[-1] <= OVERTRAINED * min(losses):
        return ""
    return f"Overtraining began after epoch {curve['epoch'][losses.index(min(losses))]:,}."
