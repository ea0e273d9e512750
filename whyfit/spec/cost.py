"""What a run is likely to take, from its table's profile alone."""

import math
from collections.abc import Callable
from functools import partial

from whyfit.families.protocol import Change, When
from whyfit.families.registry import FAMILIES
from whyfit.record import Record
from whyfit.spec import memory, search
from whyfit.spec.fields import LEAST_SECONDS_ON_A_LARGE_TABLE, MOST_ROWS_UNSCREENED
from whyfit.spec.plan import Candidate, Plan

FIXED_SECONDS = 0.05
AUTO_SHARE, AUTO_FITS = 0.85, 4.5
"""`auto` takes this share of its time limit or, if that is less, so many times what its entrants take."""
THOROUGH = 5
WORKER_BYTES, ROOM = 500 * 2**20, 3
"""A warm worker; and how many times the least that a fit needs it tends to use, with its copies and its experiments."""
HOURS = 3600
RISKY_SHARE = 0.25
"""Of the time limit, for a solver that has no model until it ends. The estimate may be a third of the truth."""


class Cost(Record):
    seconds: float
    """From the run's start to its verdict. It is seldom out by more than a factor of three."""
    memory: int
    """The worker's peak, in bytes."""
    warnings: list[str]


def cost(plan: Plan, cores: int) -> Cost:
    seconds, (own, training) = partial(_seconds, plan, cores), _training(plan, cores)
    if plan.is_auto:
        entrants = sum(seconds(_probe(plan, each)) for each in plan.entrants(plan.profile.rows))
        total = min(AUTO_SHARE * plan.time_limit, AUTO_FITS * entrants)
    else:
        chances = {
            When.ALWAYS: 1,
            When.BEATEN: FAMILIES[plan.candidates[0].recipe.model.family].beaten,
            When.THOROUGH: 0,
        }
        probes = sum(chances[each.when] * seconds(_probe(plan, each)) for each in plan.contenders)
        total = training + _diagnosis(plan, own, probes, training)
    least = max(memory.least(plan, each.recipe) for each in plan.candidates)
    return Cost(
        seconds=float(f"{FIXED_SECONDS + min(total, plan.time_limit):.2g}"),
        memory=round(WORKER_BYTES + ROOM * least * min(cores, plan.spec.validation.fits + 1)),
        warnings=warnings_of(plan, lambda: cores),
    )


def _probe(plan: Plan, change: Change) -> Candidate:
    """With none of the run's own parameters and preprocessing."""
    model = dict.fromkeys(plan.sent.get("model") or ()) | change.patch["model"]
    return plan.candidate({"model": model, "preprocess": None})


def _diagnosis(plan: Plan, own: float, probes: float, training: float) -> float:
    depth, refits = plan.spec.diagnosis.depth, FAMILIES[plan.candidates[0].recipe.model.family].refits
    if depth != "standard":
        return 0 if depth == "quick" else THOROUGH * (refits * own + probes)
    if plan.profile.rows <= MOST_ROWS_UNSCREENED:
        return refits * own + 1.2 * probes
    return min(refits * own / 2 + 0.8 * probes, max(training, LEAST_SECONDS_ON_A_LARGE_TABLE))


def _seconds(plan: Plan, cores: int, candidate: Candidate, refits: bool = False) -> float:
    recipe, problem = candidate.recipe, plan.problem(candidate.recipe)
    copies = 1 + (recipe.preprocess.augment.copies if recipe.preprocess.augment else 0)
    share = 1 - getattr(plan.spec.validation, "fraction", 0.2)
    fold = problem.with_rows(max(round(problem.rows * share * copies), 1))
    return FAMILIES[recipe.model.family].seconds(recipe.model, fold) * math.ceil(
        (plan.spec.validation.fits + refits) / cores
    )


def _training(plan: Plan, cores: int) -> tuple[float, float]:
    """The seconds of the slowest candidate, and of all."""
    by_path = {each.path: _seconds(plan, cores, each, len(plan.candidates) == 1) for each in plan.candidates}
    repeats = 0.7 * plan.spec.trials / len(by_path) if search.has_ranges(plan.spec.search) else 1
    return max(by_path.values()), repeats * sum(by_path.values())


def warnings_of(plan: Plan, cores: Callable[[], int]) -> list[str]:
    """Where training may not fit its time. `cores` is asked only if the answer matters."""
    models = [each.recipe.model for each in plan.candidates]
    risk = next(filter(None, (FAMILIES[each.family].short_of_time(each) for each in models)), "")
    most = min(HOURS, plan.time_limit * (RISKY_SHARE if risk else 1))
    if plan.is_auto or _training(plan, 1)[1] < most or (training := _training(plan, cores())[1]) < most:
        return []
    long = f"{training / HOURS:,.1f} hours" if training >= HOURS else f"{training:,.0f} s"
    return [f"Training in full would take about {long}, against a time_limit of {plan.time_limit:g} s. {risk}".strip()]
