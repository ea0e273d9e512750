"""How `auto` tunes boosting: its shape at a high rate, which is quick, and then as low a rate as there is time for."""

from collections.abc import Iterator

from whyfit.families.boosting.params import PATIENCE, BoostingParams
from whyfit.families.protocol import Change, Direction, Problem
from whyfit.record import Json

RACING: Json = {"learning_rate": 0.2, "n_estimators": 250, "l2_regularization": 1.0}
RATES = (0.025, 0.03, 0.04, 0.05, 0.06, 0.08, 0.1, 0.12, 0.15, 0.2, 0.25)
STILL_LEARNING = 60
"""Rounds at the racing rate. Trees that need more are too small, and those that need fewer soon fit noise."""
SKETCH_ROUNDS = 30


def knobs(params: BoostingParams, problem: Problem, steps: float) -> Iterator[Change]:
    leaves, leaf, share = params.max_leaf_nodes, params.min_samples_leaf, params.max_features
    more, fewer, smaller = min(3 * leaves, problem.rows // 25), max(leaves // 3, 3), max(leaf // 4, 1)
    freer: list[tuple[bool, str, Json]] = [
        (
            more > 1.5 * leaves,
            f"Grow trees of {more} leaves",
            {"max_leaf_nodes": more, "min_samples_leaf": max(leaf // 2, 3)},
        ),
        (problem.rows > 5000 and params.max_bins < 1023, "Cut the columns into 1,023 bins", {"max_bins": 1023}),
        (leaf > 2, f"Allow leaves of {smaller} rows", {"min_samples_leaf": smaller}),
    ]
    some = 0.6 if share == 1 else 0.3
    firmer: list[tuple[bool, str, Json]] = [
        (
            share > some and problem.numeric + problem.levels > 2 / some,
            f"Give each tree {some:.0%} of the features",
            {"max_features": some},
        ),
        (fewer < leaves, f"Grow trees of {fewer} leaves", {"max_leaf_nodes": fewer}),
        (params.l2_regularization < 10, "Shrink the leaves' values", {"l2_regularization": 10.0}),
        (not params.extra_trees, "Split at random thresholds", {"extra_trees": True}),
        (params.subsample == 1, "Give each tree 70% of the rows", {"subsample": 0.7}),
        (leaf < problem.rows / 100, f"Keep at least {3 * leaf} rows in a leaf", {"min_samples_leaf": 3 * leaf}),
    ]
    sides = [(Direction.FREE, freer), (Direction.RESTRAIN, firmer)]
    for direction, changes in sides if steps > STILL_LEARNING else sides[::-1]:
        yield from (Change(title, direction, {"model": model}) for able, title, model in changes if able)


def sketch(steps: float) -> tuple[Json, float]:
    """With large trees, since it must be able to learn a leak by heart."""
    model = {"learning_rate": 0.25, "n_estimators": SKETCH_ROUNDS, "early_stopping": False, "l2_regularization": 1.0}
    return {"model": model | {"max_leaf_nodes": 63, "min_samples_leaf": 5}}, 2 * SKETCH_ROUNDS / _rounds_run(steps)


def grown(params: BoostingParams, steps: float, more_rows: float, room: float) -> tuple[Change, float]:
    """The rate times the rounds stays as early stopping found it, or grows if that was cut off or rows are added."""
    was_cut_off = steps > 0.85 * RACING["n_estimators"]
    distance = params.learning_rate * steps * (2 if was_cut_off else 1.2) * more_rows**0.3
    each = 1.15 / _rounds_run(steps)  # no rows are set aside now
    rate = next((rate for rate in RATES if distance / rate * each <= room), RATES[-1])
    rounds = max(round(float(f"{distance / rate:.2g}")), 10)
    model = {"learning_rate": rate, "n_estimators": rounds, "early_stopping": False}
    return Change(
        f"Boost for {rounds:,} rounds at a rate of {rate:g}", Direction.EITHER, {"model": model}
    ), rounds * each


def _rounds_run(steps: float) -> float:
    return min(steps + PATIENCE, RACING["n_estimators"])
