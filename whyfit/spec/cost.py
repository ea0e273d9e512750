"""What a run is likely to take, from its table's profile alone."""

import math

from whyfit.families.protocol import Change, When
from whyfit.families.registry import FAMILIES
from whyfit.record import Record
from whyfit.spec import memory, search
from whyfit.spec.plan import Candidate, Plan

FIXED_SECONDS = 0.1
AUTO_SHARE, AUTO_FITS = 0.85, 4.5
"""`auto` takes this share of its time limit or, if that is less, so many times what its entrants take."""
THOROUGH = 5
MOST_ROWS_UNSCREENED, LEAST_SECONDS_ON_A_LARGE_TABLE = 20_000, 30
WORKER_BYTES, ROOM = 500 * 2**20, 3
"""A warm worker; and how many times the least that a fit needs it tends to use, with its copies and its experiments."""
HOURS = 3600


class Cost(Record):
    seconds: float
    """From the run's start to its verdict. It is seldom out by more than a factor of three."""
    memory: int
    """The worker's peak, in bytes."""
    warnings: list[str]


def cost(plan: Plan, cores: int) -> Cost:
    validation = plan.spec.validation
    folds, share = validation.repeats * getattr(validation, "folds", 1), 1 - getattr(validation, "fraction", 0.2)

    def seconds(candidate: Candidate, refits: bool = False) -> float:
        recipe, problem = candidate.recipe, plan.problem(candidate.recipe)
        copies = 1 + (recipe.preprocess.augment.copies if recipe.preprocess.augment else 0)
        fold = problem.with_rows(max(round(problem.rows * share * copies), 1))
        return FAMILIES[recipe.model.family].seconds(recipe.model, fold) * math.ceil((folds + refits) / cores)

    by_path = {each.path: seconds(each, len(plan.candidates) == 1) for each in plan.candidates}
    own, training = max(by_path.values()), sum(by_path.values())
    if search.has_ranges(plan.spec.search):
        training *= 0.7 * plan.spec.trials / len(by_path)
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
        memory=round(WORKER_BYTES + ROOM * least * min(cores, folds + 1)),
        warnings=[] if plan.is_auto else _warnings(plan, training),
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


def _warnings(plan: Plan, training: float) -> list[str]:
    if training < min(HOURS, plan.time_limit):
        return []
    long = f"{training / HOURS:,.1f} hours" if training >= HOURS else f"{training:,.0f} s"
    if all(FAMILIES[each.recipe.model.family].keeps_time for each in plan.candidates):
        return [f"Training in full would take about {long}, against a time_limit of {plan.time_limit:g} s."]
    return [
        f"Training would take about {long}: a kernel SVM's time grows with the square of its {plan.profile.rows:,} "
        'rows, and it has no model until it ends. Set preprocess.max_rows, or use "boosting" or "mlp".'
    ]
