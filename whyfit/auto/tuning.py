"""Improves one model a knob at a time, turning first those that its losses point to."""

from whyfit.auto.heat import Entry, Heat, is_whole
from whyfit.budget import Budget
from whyfit.experiments.preprocessing import preprocessing
from whyfit.families.protocol import Change, Direction, When
from whyfit.families.registry import FAMILIES

LEAST_GAIN = 0.002
"""Of the loss, and more on few rows, where a small gain is mostly luck."""
MOST_TRIES = 14


def tuned(heat: Heat, entry: Entry, budget: Budget, outer: Budget) -> Entry:
    """Until no knob helps, or `budget` has no room for another try. `outer` cuts one short."""
    rows = sum(len(fold.held_out) for fold in heat.study.folds)
    spent: set[tuple[str, Direction]] = set()
    for _ in range(MOST_TRIES):
        changes = [each for each in _changes(entry) if (_knob(each), each.direction) not in spent]
        if not changes or budget.left < entry.seconds:
            break
        change = changes[0]
        tried = heat.run(change, outer, on=entry)
        if tried and is_whole(tried) and tried.loss < entry.loss * (1 - LEAST_GAIN - 0.1 / rows**0.5):
            heat.note(entry, tried)
            entry = tried
            spent |= {(_knob(change), other) for other in Direction if other is not change.direction}
        else:
            spent.add((_knob(change), change.direction))
    return entry


def _changes(entry: Entry) -> list[Change]:
    trial, family = entry.trial, FAMILIES[entry.family]
    changes = [*family.knobs(trial.recipe.model, trial.study.plan.problem(trial.recipe), trial.steps)]
    if family.linear:  # of the steps that the spec leaves open
        stated = trial.study.plan.sent.get("preprocess") or {}
        steps = (each for each in preprocessing(trial) if each.when is When.ALWAYS)
        changes += [each for each in steps if not stated.keys() & each.patch["preprocess"].keys()]
    return changes


def _knob(change: Change) -> str:
    return str([(part, [*values]) for part, values in change.patch.items()])
