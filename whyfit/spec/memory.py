"""The least memory that a run can need. It errs low, because it is used to refuse a run without trying it."""

import math
from collections.abc import Callable

from whyfit.errors import SpecError
from whyfit.families.registry import FAMILIES
from whyfit.families.svm.params import SvmParams
from whyfit.families.trees import ForestParams
from whyfit.preprocess.polynomial import count_terms
from whyfit.spec.fields import Recipe
from whyfit.spec.plan import Plan

PROCESS_BYTES = 200 * 2**20
"""Python and the solvers' libraries."""
ANY_WORKER_BYTES = 256 * 2**20
SECONDS_A_COMPARISON = 3e-8
"""In growing a tree, on a slow core."""


def check(plan: Plan, available: Callable[[], int | None]) -> None:
    """Refuses a run of which no candidate could fit. `available` gives bytes, if they are known."""
    needs = min((_needs(plan, each.recipe) for each in plan.candidates), key=lambda needs: sum(needs.values()))
    needed = PROCESS_BYTES + sum(needs.values())
    if needed > ANY_WORKER_BYTES and (most := available()) and needed > most:
        pointer, advice = max(needs, key=needs.__getitem__)
        amounts = f"at least {needed / 2**30:,.1f} GiB of memory, and the largest worker has {most / 2**30:,.1f} GiB"
        raise SpecError(f"This run needs {amounts}. {advice}, or start a larger worker.", pointer)


def least(plan: Plan, recipe: Recipe) -> float:
    return sum(_needs(plan, recipe).values())


def _needs(plan: Plan, recipe: Recipe) -> dict[tuple[str, str], float]:
    """Bytes, by the field to blame and the way out. The table is not among them: it is mapped, and can be paged."""
    labelled = plan.profile.rows - plan.target.missing
    rows = min(labelled, recipe.preprocess.max_rows or labelled)
    columns = [plan.profile.by_name[name] for name in plan.selection(recipe).names]
    varied = [column for column in columns if column.distinct > 1 and not column.is_sparse]
    numeric = sum(column.type.is_numeric for column in varied)
    kept = min(filter(None, (recipe.preprocess.select, recipe.preprocess.reduce)), default=math.inf)
    width = min(count_terms(numeric, recipe.preprocess.polynomial) + len(varied) - numeric, kept)
    nonzeros = sum(column.nonzeros or 0 for column in columns) * rows / plan.profile.rows if kept == math.inf else 0

    # A linear model can stream its rows. The others hold them, in single precision at the least.
    features = 8 * nonzeros + (0 if FAMILIES[recipe.model.family].linear else 4 * rows * width)
    validation = plan.spec.validation
    held_out = labelled * getattr(validation, "fraction", 0.5) * validation.repeats
    needs = {
        ("/preprocess", "Set preprocess.max_rows, or use fewer features"): features,
        ("/target", "Use fewer rows, classes or repeats"): 8 * held_out * max(plan.classes, 1),
    }
    if isinstance(svm := recipe.model, SvmParams) and svm.components:
        needs["/model/components", "Lower components"] = 2 * rows * min(svm.components, rows)  # half, as some are faint
    if isinstance(forest := recipe.model, ForestParams):
        distinct = min(rows, plan.target.distinct, max((column.distinct for column in varied), default=1))
        leaves = min(0.3 * distinct, 0.3 * rows / forest.min_samples_leaf, 2.0 ** min(forest.max_depth or 64, 64) / 4)
        seconds = SECONDS_A_COMPARISON * max(rows * width + nonzeros, 1) * math.log2(rows + 1)
        trees = min(
            forest.n_estimators, plan.time_limit / (validation.fits + 1) / seconds
        )  # it stops when its time is up
        nodes = trees * 2 * leaves
        needs["/model", "Grow fewer trees, or raise min_samples_leaf"] = nodes * (64 + 8 * max(plan.classes, 1))
    return needs
