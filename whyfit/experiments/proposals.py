"""Which experiments to run. Each is a patch on the spec as it was sent, so a rerun of it gets the same score."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from whyfit.diagnosis.evidence import Kind
from whyfit.errors import SpecError, quoted
from whyfit.evaluation.trial import Trial, Tried
from whyfit.experiments.preprocessing import balancing, preprocessing
from whyfit.families.protocol import Change, Direction, When
from whyfit.families.registry import FAMILIES
from whyfit.spec import patch
from whyfit.spec.plan import Candidate


@dataclass(frozen=True)
class Proposal:
    title: str
    direction: Direction
    kind: Kind
    candidate: Candidate
    when: When


def propose(own: Trial, tried: Sequence[Tried], left_out: Sequence[str], with_probes: bool) -> list[Proposal]:
    """The probes first, since they show how much there is to gain. Nothing that the run itself tried."""
    plan, asked = own.study.plan, own.candidate
    family = FAMILIES[asked.recipe.model.family]
    changes = [
        *family.changes(asked.recipe.model, len(own.study.labelled.rows)),
        *preprocessing(own),
    ]
    changes = [_plainly(own, each) for each in changes]
    solvers = [each for each in changes if each.direction is Direction.OPTIMISE and any(each.patch.values())]
    if len(solvers) > 1 and "preprocess" in solvers[-1].patch:  # either fault alone would hide the other's cure
        title = f"{solvers[-1].title}, and {solvers[0].title[0].lower()}{solvers[0].title[1:]}"
        changes.append(Change(title, Direction.OPTIMISE, patch.compose(solvers[-1].patch, solvers[0].patch)))
    if left_out:
        ignore = [name for name in asked.recipe.ignore if name not in left_out]
        changes.append(Change(f"Stop ignoring {quoted(left_out)}", Direction.FREE, {"ignore": ignore}))
    kinds: list[tuple[Change, Kind]] = [
        (each, "optimisation" if each.direction is Direction.OPTIMISE else "change") for each in changes
    ]
    for probe in plan.contenders if with_probes else ():
        if probe.patch["model"]["family"] != family.name:
            kinds.append((afresh(own, probe), "probe"))
        else:  # the family's own changes already lead back to its defaults
            kinds.append((replace(afresh(own, probe), when=When.BEATEN), "change"))
    seen, proposals = {each.candidate for each in tried} | {asked.key}, []
    for found in filter(None, (proposal(own, *each) for each in kinds)):
        if found.candidate.key not in seen:
            seen.add(found.candidate.key)
            proposals.append(found)
    return sorted(proposals, key=lambda each: (each.when.value, each.kind != "probe"))


def rebalancings(own: Trial) -> list[Proposal]:
    return [*filter(None, (proposal(own, each, "change") for each in balancing(own)))]


def proposal(own: Trial, change: Change, kind: Kind) -> Proposal | None:
    try:
        candidate = own.study.plan.candidate(patch.compose(own.candidate.patch, change.patch))
    except SpecError:  # a step past the end of a parameter's range
        return None
    return Proposal(change.title, change.direction, kind, candidate, change.when)


def _plainly(own: Trial, change: Change) -> Change:
    """Without the nulls for parameters that were never stated."""
    if "model" not in change.patch:
        return change
    stated = patch.apply(own.study.plan.sent, own.candidate.patch).get("model", {})
    model = {name: value for name, value in change.patch["model"].items() if value is not None or name in stated}
    *others, last = [name for name, value in model.items() if value is None] or [""]
    title = change.title.replace("{reset}", f"{', '.join(others)} and {last}" if others else last)
    return replace(change, title=title, patch=change.patch | {"model": model})


def afresh(own: Trial, probe: Change) -> Change:
    """A probe owes nothing to the run's own parameters and preprocessing."""
    spec = patch.apply(own.study.plan.sent, own.candidate.patch)
    same_family = probe.patch["model"]["family"] == own.recipe.model.family
    model = dict.fromkeys(spec["model"] if same_family else ()) | probe.patch["model"]
    steps = dict.fromkeys(spec.get("preprocess") or ()) | probe.patch.get("preprocess", {})
    plain = {"preprocess": steps if any(steps.values()) else None} if steps else {}
    title = probe.title + (", with sound settings" if same_family else "")
    return replace(probe, title=title, patch={"model": model, **plain})
