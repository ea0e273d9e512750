"""The rows, folds and scoring that a run's candidates and experiments all share."""

from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from whyfit.arrays import Ints
from whyfit.data.table import Table
from whyfit.evaluation.bootstrap import Bootstrap
from whyfit.evaluation.labelled import Labelled
from whyfit.evaluation.metrics import METRICS, SMOOTH_LOSSES, Metric
from whyfit.evaluation.splits import Fold, split
from whyfit.host import Host
from whyfit.lazy import lazy
from whyfit.preprocess import target
from whyfit.preprocess.examples import Examples
from whyfit.preprocess.inputs import Inputs, Layout
from whyfit.preprocess.rows import Cell, Rows
from whyfit.spec.fields import ByGroup, ByTime, Recipe
from whyfit.spec.plan import Plan


@dataclass(frozen=True)
class Study:
    table: Table
    plan: Plan
    labelled: Labelled
    host: Host
    _examples: dict[tuple[tuple[str, ...], str], Examples] = field(default_factory=dict)

    @classmethod
    def of(cls, table: Table, plan: Plan, checkpoints: Path | None = None) -> "Study":
        return cls(table, plan, Labelled.for_training(table, plan), Host(plan.spec.device == "gpu", checkpoints))

    def sampled(self, rows: int) -> "Study":
        """The same study on a random part of the rows."""
        chosen = np.random.default_rng([self.plan.spec.seed, 3]).choice(self.labelled.rows, rows, replace=False)
        return Study(self.table, self.plan, replace(self.labelled, rows=np.sort(chosen)), self.host)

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

    @lazy
    def cells(self) -> list[Cell]:
        return self._cells_of(self.folds)

    @lazy
    def everything(self) -> Rows:
        """All the usable rows, as the first repeat's cells, so that the refit shares their sums."""
        return Rows(tuple(self._cells_of([fold for fold in self.folds if not fold.repeat])))

    @lazy
    def bootstrap(self) -> Bootstrap:
        return Bootstrap(self.labelled.rows, self._units, self._in_time, (self.plan.spec.seed, 1))

    def examples(self, recipe: Recipe) -> Examples:
        key = tuple(recipe.ignore), recipe.preprocess.target
        if key not in self._examples:
            if len(self._examples) > 2:  # each holds Gram matrices, and a search may try many lists of columns
                del self._examples[next(iter(self._examples))]
            inputs = Inputs.of(self.table, Layout.of(self.table, self.plan.selection(recipe).names))
            learned = target.forward(recipe.preprocess.target, self.labelled.truth)
            labelled, units = self.labelled, None
            if self._units is not None:
                units = np.zeros(self.table.rows, int)
                units[labelled.rows] = self._units
            self._examples[key] = Examples(
                inputs, learned, labelled.weights, labelled.goal.classes, units, self._in_time
            )
        return self._examples[key]

    @property
    def _in_time(self) -> bool:
        return isinstance(self.plan.spec.validation, ByTime)

    @lazy
    def _units(self) -> Ints | None:
        validation = self.plan.spec.validation
        if not isinstance(validation, ByGroup | ByTime):
            return None
        return np.unique(self.table.values(validation.column)[self.labelled.rows], return_inverse=True)[1]

    @staticmethod
    def _cells_of(folds: list[Fold]) -> list[Cell]:
        return list(dict.fromkeys(cell for fold in folds for cell in (*fold.held_out.cells, *fold.train.cells)))
