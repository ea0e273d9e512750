"""Which experiments to run. Each is a patch on the spec as it was sent, so a rerun of it gets the same score."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from whyfit.errors import SpecError
from whyfit.evaluation.trial import Trial
from whyfit.families.protocol import Change, Direction
from whyfit.families.registry import FAMILIES
from whyfit.preprocess.polynomial import count_terms
from whyfit.spec import patch
from whyfit.spec.plan import Candidate

MOST_COEFFICIENTS_TO_TRY = 600


@dataclass(frozen=True)
class Proposal:
    title: str
    direction: Direction
    kind: Literal["change", "optimisation", "probe"]
    candidate: Candidate


def propose(own: Trial, untried: Sequence[Candidate]) -> list[Proposal]:
    """The probes first, since they show how much there is to gain. Nothing that the run itself tried."""
    plan, asked = own.study.plan, own.candidate
    family = FAMILIES[asked.recipe.model.family]
    changes = [*family.changes(asked.recipe.model, len(own.study.labelled.rows)), *_preprocessing(own)]
    seen, proposals = {each.key for each in plan.candidates} - {each.key for each in untried}, []
    for change in [*changes, *(_afresh(own, probe) for probe in plan.probes)]:
        try:
            candidate = plan.candidate(patch.compose(asked.patch, change.patch))
        except SpecError:  # a step past the end of a parameter's range
            continue
        if candidate.key not in seen:
            seen.add(candidate.key)
            other = change not in changes and candidate.recipe.model.family != family.name
            solves = change.direction is Direction.OPTIMISE
            kind: Literal["change", "optimisation", "probe"] = (
                "probe" if other else "optimisation" if solves else "change"
            )
            proposals.append(Proposal(change.title, change.direction, kind, candidate))
    return sorted(proposals, key=lambda proposal: proposal.kind != "probe")


def _preprocessing(own: Trial) -> Iterator[Change]:
    recipe, study = own.recipe, own.study
    family, options = FAMILIES[recipe.model.family], recipe.preprocess
    if family.needs_scaling and options.scale != "standard":
        direction = Direction.OPTIMISE if options.scale == "none" else Direction.EITHER
        yield Change("Standardise the columns", direction, {"preprocess": {"scale": "standard"}})
    if options.target != "none":
        yield Change("Learn the target as it is", Direction.EITHER, {"preprocess": {"target": "none"}})

    degree, numeric = options.polynomial, study.plan.selection(recipe).numeric
    for lower in sorted({1, 2, 3, 5, degree // 2} - {0}):
        if lower < degree:
            title = f"Lower the polynomial's degree to {lower}" if lower > 1 else "Drop the polynomial terms"
            yield Change(title, Direction.RESTRAIN, {"preprocess": {"polynomial": lower}})
    outputs = len(study.labelled.classes) if len(study.labelled.classes) > 2 else 1
    for higher in (degree + 1, degree + 2, degree + 4) if family.linear and numeric else ():
        most = MOST_COEFFICIENTS_TO_TRY if higher == degree + 1 else MOST_COEFFICIENTS_TO_TRY / 10
        if count_terms(numeric, higher) * outputs <= min(most, len(study.labelled.rows) / 2):
            title = f"Add products of the columns up to degree {higher}"
            yield Change(title, Direction.FREE, {"preprocess": {"polynomial": higher}})


def _afresh(own: Trial, probe: Change) -> Change:
    """A probe owes nothing to the run's own parameters and preprocessing."""
    spec = patch.apply(own.study.plan.sent, own.candidate.patch)
    same_family = probe.patch["model"]["family"] == own.recipe.model.family
    model = dict.fromkeys(spec["model"] if same_family else ()) | probe.patch["model"]
    plain = {"preprocess": None} if spec.get("preprocess") else {}
    return Change(
        probe.title + (", with the default settings" if same_family else ""), probe.direction, {"model": model, **plain}
    )
