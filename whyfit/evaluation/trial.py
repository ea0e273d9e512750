"""One setting, cross-validated."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from whyfit.adjustment import Adjustment
from whyfit.arrays import Floats, Ints
from whyfit.estimate import Estimate
from whyfit.evaluation.metrics import Metric
from whyfit.evaluation.scored import Scored
from whyfit.evaluation.study import Study
from whyfit.families.protocol import Fitted
from whyfit.figures import Epoch
from whyfit.lazy import lazy
from whyfit.pipeline import Pipeline
from whyfit.spec.fields import Recipe
from whyfit.spec.plan import Candidate
from whyfit.task import Forecast


@dataclass(frozen=True)
class Figures:
    """One metric of one setting."""

    train: float
    """The mean over the folds."""
    validation: float
    """Pooled over all the held-out rows."""
    train_by_fold: Floats
    validation_by_fold: Floats
    validation_by_part: Floats
    tallies: Floats
    """For each part of the held-out rows."""


@dataclass(frozen=True)
class Seen:
    """A model's forecast of some or all of the rows that it trained on."""

    rows: Ints
    forecast: Forecast


@dataclass(frozen=True)
class Tried:
    """What is kept of a trial that may not win."""

    candidate: str
    """Its key."""
    recipe: Recipe
    score: Figures
    loss: Figures


@dataclass(frozen=True)
class Trial:
    study: Study
    candidate: Candidate
    recipe: Recipe
    """The candidate's, with the penalty that this trial used."""
    score: Figures
    loss: Figures
    shortfalls: frozenset[str]
    epochs: Sequence[Epoch]
    predict_held_out: Callable[[], list[Forecast]]
    refit: Callable[[], Pipeline[Fitted]] | None
    """Finishes the model of all the rows, if one was fitted alongside the folds."""
    on_training_rows: Sequence[Seen | None] = ()
    """For each fold. Kept only for a lone model on a small table, or where the answers are adjusted."""
    adjustment: Adjustment = field(default_factory=Adjustment)
    """For the model of all the rows."""
    steps: float = 0.0
    """The mean of the folds' models'."""
    of_last_fold: Pipeline[Fitted] | None = None
    """Kept beside a refit, and for a family that can go on training."""

    def as_tried(self) -> Tried:
        return Tried(self.candidate.key, self.recipe, self.score, self.loss)

    @property
    def rank(self) -> tuple[float, float]:
        """Lowest is best: by the metric, and then by the smooth loss."""
        score = -self.score.validation if self.study.metric.higher_is_better else self.score.validation
        return (np.inf if np.isnan(score) else score), self.loss.validation

    @lazy
    def forecasts(self) -> list[Forecast]:
        """For each fold's held-out rows."""
        return self.predict_held_out()

    def scored(self, blocks: Callable[[Ints], tuple[Ints, int]] | None = None) -> Iterator[Scored]:
        """A fold at a time. `blocks` deals its held-out rows into so many blocks; left out, they are one."""
        for fold, forecast in zip(self.study.folds, self.forecasts, strict=True):
            rows = fold.held_out.index
            yield Scored(self.study.labelled.answers(rows, *blocks(rows) if blocks else ()), forecast)

    @property
    def losses_by_row(self) -> Floats:
        """The smooth loss's tally for each held-out row, in the folds' order."""
        return np.vstack([*self.losses_by_fold()])

    def losses_by_fold(self) -> Iterator[Floats]:
        return map(self.study.loss.tally, self.scored(lambda rows: (np.arange(len(rows)), len(rows))))

    def estimate(self, metric: Metric, value: float, paired_with: Study | None = None) -> Estimate:
        """`paired_with` has the same rows in other folds."""

        def draw() -> Floats:
            bootstrap = (paired_with or self.study).bootstrap
            tallies = map(metric.tally, self.scored(lambda rows: (bootstrap.blocks(rows), bootstrap.count)))
            return metric.score(bootstrap.resample(np.sum([*tallies], axis=0)), self.study.labelled.goal)

        return Estimate(value, draw)
