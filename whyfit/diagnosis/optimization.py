"""Failed optimisation."""

from whyfit.diagnosis.claim import Claim, best_help, claim, shown
from whyfit.diagnosis.evidence import Evidence, Experiment


def optimization(evidence: Evidence) -> Claim | None:
    """The same capacity reaches a lower training loss with scaled inputs or more steps, and that helps."""
    if (proof := better_solved(evidence)) is None:
        return None
    return claim(
        evidence,
        "optimization",
        evidence.own,
        proof,
        f"The {evidence.family} model was not solved as well as it can be: {evidence.metric} on its training rows is "
        f"{shown(evidence.own.train_score)}, where the same model can reach {shown(proof.fit.train_score)}.",
    )


def better_solved(evidence: Evidence) -> Experiment | None:
    own = evidence.own
    lower = [
        each for each in evidence.experiments if each.kind == "optimisation" and each.fit.train_loss < own.train_loss
    ]
    return best_help(evidence, own, lower, by=evidence.material)
