"""A table's target and weights, and the rows that have both."""

from dataclasses import dataclass, replace

import numpy as np

from whyfit.arrays import Floats, Ints
from whyfit.data.preview import json_value
from whyfit.data.table import Table
from whyfit.errors import DataError, quoted
from whyfit.evaluation.scored import Answers
from whyfit.model import Model
from whyfit.record import Label
from whyfit.spec.fields import ByTime
from whyfit.spec.plan import Plan
from whyfit.task import Goal


@dataclass(frozen=True)
class Labelled:
    """Arrays have a value for each of the table's rows, usable or not."""

    rows: Ints
    truth: Floats
    weights: Floats | None
    classes: list[Label]
    goal: Goal
    centre: float
    warnings: list[str]

    @classmethod
    def for_training(cls, table: Table, plan: Plan, parent: Model | None) -> "Labelled":
        spec = plan.spec
        roles = {"target": spec.target, "weight": spec.weight}
        if isinstance(spec.validation, ByTime):
            roles["time"] = spec.validation.column
        rows, values, warnings = _usable(table, roles, "")
        truth, weights = values["target"], values.get("weight")
        usable = truth[rows]
        if not len(rows) or usable.min() == usable.max():
            left = "No row is usable" if not len(rows) else "The target is the same in every usable row"
            raise DataError(f"{left}. {' '.join(warnings)}")
        if plan.task == "regression":
            return cls(rows, truth, weights, [], Goal(), float(usable.mean()), warnings)

        classes, truth = _classes(table, plan, rows, truth)
        if parent:
            known = [parent.classes[at] for at in parent.pipeline.seen]
            if new := [label for label in classes if label not in known]:
                raise DataError(f"The model cannot learn the new class {quoted(new)}. Train a new one on all the rows.")
            truth = np.array([*map(parent.classes.index, classes)])[truth]
            positive = parent.goal.positive if spec.positive is None else parent.classes.index(spec.positive)
            return cls(
                rows, truth, weights, parent.classes, Goal(len(parent.classes), positive, spec.threshold), 0.0, warnings
            )
        counts = np.bincount(truth[rows])
        if lone := [known for known, count in zip(classes, counts, strict=True) if count == 1]:
            warnings.append(f"No fold can both learn and test a class that has only one row: {quoted(lone)}.")
        positive = None
        if len(classes) == 2:
            positive = int(counts[1] <= counts[0]) if spec.positive is None else classes.index(spec.positive)
        return cls(rows, truth, weights, classes, Goal(len(classes), positive, spec.threshold), 0.0, warnings)

    def for_test(self, table: Table, plan: Plan) -> "Labelled | None":
        """The test rows, with these rows' classes. None if they have no target."""
        if plan.spec.target not in table.by_name:
            return None
        weight = plan.spec.weight if plan.spec.weight in table.by_name else None
        rows, values, warnings = _usable(table, {"target": plan.spec.target, "weight": weight}, "test ")
        if not len(rows):
            return None
        test = replace(self, rows=rows, truth=values["target"], weights=values.get("weight"), warnings=warnings)
        if not self.classes:
            return test
        found, truth = _classes(table, plan, rows, test.truth)
        places = {known: at for at, known in enumerate(self.classes)}
        if new := [known for known in found if known not in places]:
            warnings.append(f"The test dataset has the class {quoted(new)}, which training lacks. It counts as missed.")
        truth = np.array([places.get(known, len(places)) for known in found])[truth]
        return replace(test, truth=truth, goal=replace(self.goal, classes=len(places) + bool(new)))

    def answers(self, rows: Ints, blocks: Ints | None = None, block_count: int = 1) -> Answers:
        weights = None if self.weights is None else self.weights[rows]
        return Answers(self.truth[rows], weights, self.goal, self.centre, blocks, block_count)


def _usable(table: Table, roles: dict[str, str | None], of: str) -> tuple[Ints, dict[str, Floats], list[str]]:
    values = {role: table.values(name) for role, name in roles.items() if name is not None}
    usable, warnings = np.ones(table.rows, bool), []
    for role, column in values.items():
        unusable = usable & (~(column > 0) if role == "weight" else np.isnan(column))
        if count := int(unusable.sum()):
            why = "missing or not above zero" if role == "weight" else "missing or infinite"
            rows = f"1 {of}row was" if count == 1 else f"{count:,} {of}rows were"
            warnings.append(f'{rows} left out because the {role} "{roles[role]}" is {why}.')
            usable &= ~unusable
    return np.flatnonzero(usable), values, warnings


def _classes(table: Table, plan: Plan, rows: Ints, values: Floats) -> tuple[list[Label], Ints]:
    """The labels that the rows have, in order, and each row's place among them."""
    found = np.unique(values[rows])
    places = np.minimum(np.searchsorted(found, values), len(found) - 1)
    if plan.target.type.is_numeric:
        return [json_value(plan.target, value) for value in found.tolist()], places
    levels = table.levels(plan.spec.target)
    return [levels[int(code)] for code in found], places
