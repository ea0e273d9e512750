"""The rows, folds and scoring that a run's candidates and experiments all share."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from whyfit.arrays import Ints
from whyfit.data.table import Table
from whyfit.errors import SpecError
from whyfit.evaluation import twins
from whyfit.evaluation.bootstrap import Bootstrap
from whyfit.evaluation.labelled import Labelled
from whyfit.evaluation.metrics import METRICS, SMOOTH_LOSSES, Metric
from whyfit.evaluation.splits import Fold, split
from whyfit.host import Host
from whyfit.lazy import lazy
from whyfit.parent import Parent
from whyfit.preprocess import target
from whyfit.preprocess.examples import Examples
from whyfit.preprocess.inputs import Inputs
from whyfit.preprocess.layout import Layout
from whyfit.preprocess.rows import Cell, Rows, stratified
from whyfit.record import Json
from whyfit.spec import patch
from whyfit.spec.fields import ByGroup, ByTime, ByTwins, Recipe
from whyfit.spec.plan import Plan
from whyfit.spec.profile import is_id_like


@dataclass(frozen=True)
class Study:
    table: Table
    plan: Plan
    labelled: Labelled
    host: Host
    _inputs: dict[tuple[str, ...], Inputs] = field(default_factory=dict)
    most_scored: int | None = None
    """Of a fold's training rows, for its training score."""
    parent: Parent | None = None
    _thinned: dict[tuple[Rows, int], Rows] = field(default_factory=dict)
    _examples: dict[tuple[tuple[str, ...], str, bool], Examples] = field(default_factory=dict)

    @classmethod
    def of(cls, table: Table, plan: Plan, checkpoints: Path | None = None, parent: Parent | None = None) -> "Study":
        labelled = Labelled.for_training(table, plan, parent.model if parent else None)
        return cls(table, plan, labelled, Host(plan.device == "gpu", checkpoints), parent=parent)

    def validated_by(self, validation: Json) -> "Study":
        document = patch.apply(self.plan.sent, {"validation": validation})
        plan = Plan.of(document, self.plan.profile, lambda: self.host.gpu, self.plan.inheritance)
        return Study(self.table, plan, self.labelled, self.host, self._inputs, self.most_scored, self.parent)

    def parent_of(self, recipe: Recipe) -> Parent | None:
        return self.parent if self.plan.continues(recipe) else None

    def sampled(self, rows: int) -> "Study":
        """The same study on a random part of the rows."""
        labelled = replace(self.labelled, rows=np.sort(self.some_rows(rows)))
        return Study(self.table, self.plan, labelled, self.host, self._inputs, self.most_scored, self.parent)

    def on_folds(self, folds: list[Fold]) -> "Study":
        other = replace(self)
        vars(other).update(folds=folds, everything=self.everything, _units=self._units)
        return other

    def some_rows(self, most: int) -> Ints:
        """In a random order."""
        rows = self.labelled.rows
        return np.random.default_rng([self.plan.spec.seed, 3]).choice(rows, min(most, len(rows)), replace=False)

    def thinned(self, rows: Rows, most: int | None) -> Rows:
        """At most so many of the rows, with each class's share kept."""
        if most is None or len(rows) <= most:
            return rows
        if (rows, most) not in self._thinned:
            index = rows.index
            self._thinned[rows, most] = Rows((Cell(np.sort(index[self._turns[index].argpartition(most)[:most]])),))
        return self._thinned[rows, most]

    def training_rows(self, recipe: Recipe) -> int:
        """In the largest fold."""
        return min(max(len(fold.train) for fold in self.folds), recipe.preprocess.max_rows or self.table.rows)

    def inputs(self, names: Sequence[str]) -> Inputs:
        if (key := tuple(names)) not in self._inputs:
            if len(self._inputs) > 2:
                del self._inputs[next(iter(self._inputs))]
            self._inputs[key] = Inputs.of(self.table, Layout.of(self.table, names))
        return self._inputs[key]

    def compared(self, ignore: Sequence[str]) -> Inputs:
        """The columns in which twins agree: all that a model could see, but for ids."""
        spec, rows = self.plan.spec, self.table.rows
        columns = (each for each in self.table.columns if each.name not in (spec.target, spec.weight, *ignore))
        return self.inputs([c.name for c in columns if not is_id_like(c, rows)])

    @property
    def metric(self) -> Metric:
        return METRICS[self.plan.metric]

    @property
    def loss(self) -> Metric:
        return SMOOTH_LOSSES[self.plan.task]

    @lazy
    def folds(self) -> list[Fold]:
        rows = self.labelled.rows
        classes = self.labelled.truth[rows] if self.labelled.classes else None
        return split(self.plan.spec.validation, rows, classes, self._units, self.plan.spec.seed)

    @property
    def held_out(self) -> Ints:
        """Every fold's held-out rows, in the folds' order."""
        return np.concatenate([fold.held_out.index for fold in self.folds])

    @property
    def can_split(self) -> bool:
        """A sample of the rows may have too few groups or periods."""
        try:
            return bool(self.folds)
        except SpecError:
            return False

    @lazy
    def cells(self) -> list[Cell]:
        return self._cells_of(self.folds)

    @lazy
    def everything(self) -> Rows:
        """All the usable rows, as the first repeat's cells, so that the refit shares their sums."""
        return Rows(tuple(self._cells_of([fold for fold in self.folds if not fold.repeat])))

    @lazy
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(self.labelled.rows, self._units, self.in_time, (self.plan.spec.seed, 1))

    def examples(self, recipe: Recipe) -> Examples:
        parent = self.parent_of(recipe)
        key = tuple(recipe.ignore), recipe.preprocess.target, bool(parent)
        if key not in self._examples:
            if len(self._examples) > 2:  # each holds Gram matrices, and a search may try many lists of columns
                del self._examples[next(iter(self._examples))]
            names = self.plan.selection(recipe).names
            inputs = Inputs.of(self.table, parent.model.layout) if parent else self.inputs(names)
            learned = target.forward(recipe.preprocess.target, self.labelled.truth)
            labelled, units = self.labelled, None
            if self._units is not None:
                units = np.zeros(self.table.rows, int)
                units[labelled.rows] = self._units
            self._examples[key] = Examples(
                inputs, learned, labelled.weights, labelled.goal.classes, units, self.in_time
            )
        return self._examples[key]

    @property
    def in_time(self) -> bool:
        return isinstance(self.plan.spec.validation, ByTime)

    @lazy
    def _units(self) -> Ints | None:
        validation = self.plan.spec.validation
        if isinstance(validation, ByTwins):
            return twins.twins_among([(self.compared(validation.ignore), self.labelled.rows)])
        if not isinstance(validation, ByGroup | ByTime):
            return None
        return np.unique(self.table.values(validation.column)[self.labelled.rows], return_inverse=True)[1]

    @lazy
    def _turns(self) -> Ints:
        """When each row is taken as a sample grows, so that a smaller sample lies within a larger one."""
        rows, random = self.labelled.rows, np.random.default_rng([self.plan.spec.seed, 14])
        turns = np.zeros(self.table.rows, np.int32)
        order = (
            stratified(self.labelled.truth[rows], random) if self.labelled.classes else random.permutation(len(rows))
        )
        turns[rows[order]] = np.arange(len(rows), dtype=np.int32)
        return turns

    @staticmethod
    def _cells_of(folds: list[Fold]) -> list[Cell]:
        return list(dict.fromkeys(cell for fold in folds for cell in (*fold.held_out.cells, *fold.train.cells)))
