"""Failed optimisation."""

from whyfit.diagnosis.claim import Claim, Terms, best_help, claim
from whyfit.diagnosis.evidence import Evidence, Experiment
from whyfit.diagnosis.symptoms import symptoms


def optimization(evidence: Evidence) -> Claim | None:
    """The same capacity reaches a lower training loss with scaled inputs or more steps, and that helps."""
    if (proof := better_solved(evidence)) is None:
        return None
    terms, signs = Terms.of(evidence, evidence.own, proof.fit), [*symptoms(evidence).values()]
    return claim(
        evidence,
        "optimization",
        evidence.own,
        proof,
        f"The {evidence.family} model was not solved as well as it can be: {terms.name} on its training rows is "
        f"{terms.train(evidence.own)}, where the same model can reach {terms.train(proof.fit)}.",
        *signs[1:],
        aside="".join(signs[:1]),
    )


def better_solved(evidence: Evidence) -> Experiment | None:
    own = evidence.own
    lower = [
        each for each in evidence.experiments if each.kind == "optimisation" and each.fit.train_loss < own.train_loss
    ]
    return best_help(evidence, own, lower, by=evidence.material)
