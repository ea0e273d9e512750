"""The changes to `preprocess` that are worth trying on a run."""

from collections.abc import Iterator

import numpy as np

from whyfit.evaluation.trial import Trial
from whyfit.families.protocol import Change, Direction, When
from whyfit.families.registry import FAMILIES
from whyfit.preprocess.fences import fences
from whyfit.preprocess.polynomial import count_terms

MOST_COEFFICIENTS_TO_TRY = 600
FEWEST_FEATURES_TO_SELECT, FEWEST_FEATURES_TO_REDUCE = 12, 20
MOST_ROWS_TO_COPY = 5000
MOST_CELLS_TO_INSPECT = 200_000
WILD = 3
"""Times as far out as a fence is."""
RARE = 0.5
"""Of an even share."""


def preprocessing(own: Trial) -> list[Change]:
    return [*_of_columns(own), *_outliers(own), *_restraints(own)]


def balancing(own: Trial) -> Iterator[Change]:
    """Where some class is rare, the metric counts each class alike, and no threshold has already seen to that."""
    plan, labelled = own.study.plan, own.study.labelled
    if plan.metric not in ("balanced_accuracy", "f1", "recall") or plan.tunes_threshold or plan.spec.threshold:
        return
    shares = np.bincount(labelled.truth[labelled.rows]) / len(labelled.rows)
    if own.recipe.preprocess.balance != "none" or shares.min() > RARE / len(shares):
        return
    titles = {"weight": "Weigh the classes equally", "undersample": "Learn from equally many rows of each class"}
    if len(labelled.rows) * shares.max() * len(shares) <= 4 * MOST_ROWS_TO_COPY:
        titles["smote"] = "Add synthetic rows to the rarer classes"
    yield from (Change(title, Direction.EITHER, {"preprocess": {"balance": mode}}) for mode, title in titles.items())


def _outliers(own: Trial) -> Iterator[Change]:
    study, options, family = own.study, own.recipe.preprocess, FAMILIES[own.recipe.model.family]
    if options.outliers != "keep":
        yield Change("Keep the outliers", Direction.EITHER, {"preprocess": {"outliers": "keep"}}, When.BEATEN)
        return
    examples = study.examples(own.recipe)
    rows = study.some_rows(max(MOST_CELLS_TO_INSPECT // (len(examples.inputs.positions) + 1), 100))
    # Trees take no notice of how far out a column's value is.
    minded = [examples.inputs.gather(rows)] if family.needs_scaling or family.linear else []
    block = np.hstack([np.empty((len(rows), 0)), *minded, *([] if examples.classes else [examples.target[rows, None]])])
    low, high = fences(block)
    if (np.abs(block - (low + high) / 2) > WILD * (high - low) / 2).any():
        for mode, title in (("clip", "Clip the outliers"), ("drop", "Leave the outliers out of training")):
            when = When.ALWAYS if mode == "clip" and family.linear else When.BEATEN
            yield Change(title, Direction.EITHER, {"preprocess": {"outliers": mode}}, when)


def _of_columns(own: Trial) -> Iterator[Change]:
    recipe, study = own.recipe, own.study
    family, options = FAMILIES[recipe.model.family], recipe.preprocess
    if family.needs_scaling and options.scale != "standard":
        direction = Direction.OPTIMISE if options.scale == "none" else Direction.EITHER
        yield Change("Standardise the columns", direction, {"preprocess": {"scale": "standard"}})
    if family.needs_scaling and options.scale == "standard" and study.plan.selection(recipe).sparse:
        title = "Scale the sparse columns by their largest values"
        yield Change(title, Direction.EITHER, {"preprocess": {"scale": "minmax"}})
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


def _restraints(own: Trial) -> Iterator[Change]:
    """Those that suit every family, and what undoes them."""
    options, selection = own.recipe.preprocess, own.study.plan.selection(own.recipe)
    rows = len(own.study.labelled.rows)
    if options.reduce:
        yield Change("Use the features, not their components", Direction.FREE, {"preprocess": {"reduce": None}})
    elif selection.numeric >= max(FEWEST_FEATURES_TO_REDUCE, rows / 10):
        count = max(min(selection.numeric // 4, round(rows**0.5)), 2)
        title = f"Project the features onto {count} components"
        yield Change(title, Direction.RESTRAIN, {"preprocess": {"reduce": count}}, When.BEATEN)
    if options.balance != "none":
        yield Change("Leave the classes unbalanced", Direction.EITHER, {"preprocess": {"balance": "none"}})
    if options.select:
        yield Change("Keep every feature", Direction.FREE, {"preprocess": {"select": None}})
    elif (features := selection.features) >= FEWEST_FEATURES_TO_SELECT:
        kept = min(features // 3, round(rows**0.5 * (10 if selection.terms > rows / 10 else 1)))
        yield Change(
            f"Keep the {kept} most useful features", Direction.RESTRAIN, {"preprocess": {"select": kept}}, When.BEATEN
        )
    if options.augment:
        yield Change("Add no noisy copies", Direction.FREE, {"preprocess": {"augment": None}})
    elif selection.numeric and rows <= MOST_ROWS_TO_COPY:
        noisy = {"preprocess": {"augment": {"noise": 0.3, "copies": 2}}}
        yield Change("Add two noisy copies of each training row", Direction.RESTRAIN, noisy, When.BEATEN)
    if options.max_rows:
        yield Change("Learn from every row", Direction.EITHER, {"preprocess": {"max_rows": None}})
