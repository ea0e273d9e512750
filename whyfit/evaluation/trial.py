"""One setting, cross-validated."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from whyfit.arrays import Floats
from whyfit.estimate import Estimate
from whyfit.evaluation.metrics import Metric
from whyfit.evaluation.scored import Scored
from whyfit.evaluation.study import Study
from whyfit.families.protocol import Fitted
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


@dataclass(frozen=True)
class Trial:
    study: Study
    candidate: Candidate
    recipe: Recipe
    """The candidate's, with the penalty that this trial used."""
    score: Figures
    loss: Figures
    shortfalls: frozenset[str]
    predict_held_out: Callable[[], list[Forecast]]
    refit: Callable[[], Pipeline[Fitted]] | None
    """Finishes the model of all the rows, if one was fitted alongside the folds."""

    @property
    def rank(self) -> tuple[float, float]:
        """Lowest is best: by the metric, and then by the smooth loss."""
        score = -self.score.validation if self.study.metric.higher_is_better else self.score.validation
        return (np.inf if np.isnan(score) else score), self.loss.validation

    @lazy
    def forecasts(self) -> list[Forecast]:
        """For each fold's held-out rows."""
        return self.predict_held_out()

    @lazy
    def losses_by_row(self) -> Floats:
        """The smooth loss's tally for each held-out row, in the folds' order."""
        study, tallies = self.study, []
        for fold, forecast in zip(study.folds, self.forecasts, strict=True):
            rows = fold.held_out.index
            tallies.append(
                study.loss.tally(Scored(study.labelled.answers(rows, np.arange(len(rows)), len(rows)), forecast))
            )
        return np.vstack(tallies)

    def estimate(self, metric: Metric, value: float) -> Estimate:
        def draw() -> Floats:
            study, bootstrap = self.study, self.study.bootstrap
            tallies = []
            for fold, forecast in zip(study.folds, self.forecasts, strict=True):
                rows = fold.held_out.index
                answers = study.labelled.answers(rows, bootstrap.blocks(rows), bootstrap.count)
                tallies.append(metric.tally(Scored(answers, forecast)))
            return metric.score(bootstrap.resample(np.sum(tallies, axis=0)), study.labelled.goal)

        return Estimate(value, draw)
