"""Every metric as a function of tallies that add up, so that folds pool and blocks resample by addition."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial

import numpy as np

from whyfit.arrays import Floats
from whyfit.evaluation import ranking
from whyfit.evaluation.scored import Scored
from whyfit.spec.fields import MetricName
from whyfit.task import Goal, Task

MOST_SURPRISE = float(-np.log(1e-4))


@dataclass(frozen=True)
class Metric:
    title: str
    higher_is_better: bool
    tally: Callable[[Scored], Floats]
    """A row for each block."""
    finish: Callable[[Floats, Goal], Floats]
    of_squared_errors: bool = False
    """The tally starts with the weight and the sum of squared errors, and the rest does not depend on the model."""

    best_at_median: bool = False

    def score(self, tallies: Floats, goal: Goal) -> Floats:
        """Along the last axis. NaN where the metric is not defined."""
        with np.errstate(all="ignore"):
            return self.finish(tallies, goal)

    def pooled(self, parts: Iterable[Scored]) -> float:
        """Of all these rows together."""
        tallies, goals = zip(*((self.tally(each), each.answers.goal) for each in parts), strict=True)
        return float(self.score(np.sum(tallies, axis=(0, 1)), goals[0]))


def _sums(per_row: Callable[[Scored], Floats | None], scored: Scored) -> Floats:
    values, answers = per_row(scored), scored.answers
    return (
        np.zeros((answers.block_count, 2))
        if values is None
        else np.column_stack([answers.weight, answers.total(values)])
    )


def _mean(tallies: Floats, goal: Goal) -> Floats:
    return tallies[..., 1] / tallies[..., 0]


def _mean_of(title: str, higher_is_better: bool, per_row: Callable[[Scored], Floats | None]) -> Metric:
    return Metric(title, higher_is_better, partial(_sums, per_row), _mean)


_squares = partial(_sums, lambda scored: scored.errors**2)


def _r2_tally(scored: Scored) -> Floats:
    truth = scored.answers.truth - scored.answers.centre
    return np.column_stack([_squares(scored), scored.answers.total(truth), scored.answers.total(truth**2)])


def _r2(tallies: Floats, goal: Goal) -> Floats:
    weight, errors, total, squares = np.moveaxis(tallies, -1, 0)
    spread = squares - total**2 / weight
    return np.where(spread > 1e-14 * squares, 1 - errors / spread, np.nan)


def class_counts(scored: Scored) -> Floats:
    """For each class: the weight rightly predicted, then the weight predicted, then the weight that is there."""
    answers = scored.answers
    right = answers.by_class(answers.truth, scored.labels == answers.truth)
    return np.hstack([right, answers.by_class(scored.labels), answers.by_class(answers.truth)]).astype(float)


def per_class(tallies: Floats) -> dict[str, Floats]:
    """Zero where there is nothing to divide by, as in scikit-learn."""
    right, predicted, there = np.split(tallies, 3, axis=-1)
    wholes = {"precision": predicted, "recall": there, "f1": (predicted + there) / 2}
    return {name: right / np.where(whole > 0, whole, 1) for name, whole in wholes.items()} | {"support": there}


def _of_classes(name: str, tallies: Floats, goal: Goal) -> Floats:
    """The positive class's figure, or the plain mean over the classes that occur."""
    values = per_class(tallies)[name]
    if goal.positive is not None:
        return values[..., goal.positive]
    _, predicted, there = np.split(tallies, 3, axis=-1)
    return values.sum(axis=-1) / (predicted + there > 0).sum(axis=-1)


def _balanced_accuracy(tallies: Floats, goal: Goal) -> Floats:
    figures = per_class(tallies)
    return figures["recall"].sum(axis=-1) / (figures["support"] > 0).sum(axis=-1)


METRICS: dict[MetricName, Metric] = {
    "rmse": Metric(
        "RMSE", False, _squares, lambda tallies, goal: np.sqrt(_mean(tallies, goal)), of_squared_errors=True
    ),
    "mae": Metric("MAE", False, partial(_sums, lambda scored: np.abs(scored.errors)), _mean, best_at_median=True),
    "r2": Metric("R²", True, _r2_tally, _r2, of_squared_errors=True),
    "log_loss": _mean_of("log loss", False, lambda scored: scored.surprise),
    "accuracy": _mean_of("accuracy", True, lambda scored: scored.labels == scored.answers.truth),
    "balanced_accuracy": Metric("balanced accuracy", True, class_counts, _balanced_accuracy),
    "f1": Metric("F1", True, class_counts, partial(_of_classes, "f1")),
    "precision": Metric("precision", True, class_counts, partial(_of_classes, "precision")),
    "recall": Metric("recall", True, class_counts, partial(_of_classes, "recall")),
    "roc_auc": _mean_of("ROC AUC", True, partial(ranking.by_row, ranking.roc_auc)),
    "average_precision": _mean_of("average precision", True, partial(ranking.by_row, ranking.average_precision)),
}

SMOOTH_LOSSES: dict[Task, Metric] = {
    "regression": Metric("squared error", False, _squares, _mean, of_squared_errors=True),
    "classification": _mean_of("log loss", False, lambda scored: np.minimum(scored.surprise, MOST_SURPRISE)),
}
"""What the diagnosis judges by. The clip keeps one certain mistake from outweighing all the other rows."""
