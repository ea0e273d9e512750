"""A run's scores and metrics, as they are stored and sent."""

import math
from typing import Annotated, TypeAlias

from pydantic import AfterValidator

from whyfit.record import Json, Label, Record


def finite(value: float | None) -> float | None:
    return float(value) if value is not None and math.isfinite(value) else None


Figure: TypeAlias = Annotated[float | None, AfterValidator(finite)]
"""Null where it is not defined, since JSON has no NaN."""


class Scores(Record):
    baseline: Figure
    train: Figure
    validation: Figure
    test: Figure = None
    reference: Figure = None
    corrected: Figure = None
    """After a search: the validation score without the luck of having picked the best."""


class FoldScore(Record):
    repeat: int
    fold: int
    train_rows: int
    validation_rows: int
    train: Figure
    validation: Figure


class Epoch(Record):
    """Of one network. Losses are RMSE in the units of the target that is learned, or log loss."""

    repeat: int | None
    fold: int | None
    """Null for the final model."""
    epoch: int
    train: Figure
    """The mean over the epoch's batches, as each was met."""
    validation: Figure
    """On the fold's held-out rows. It is reported and never acted on."""
    watched: Figure
    """On the rows that early stopping set aside."""
    rate: Figure
    batch_size: int
    gradient: list[Figure]
    """For each layer's weights: the length of the gradient on the epoch's first batch."""
    update: list[Figure]
    """How far they moved in the epoch."""
    dead: list[Figure]
    """For each hidden layer: the share of units that are flat on every row."""
    saturated: list[Figure]
    """The share of units that are flat on a row, on average."""
    kept: bool = False
    """The model has this epoch's weights."""


class CandidateScore(Record):
    params: Json
    train: Figure
    validation: Figure
    best: bool
    difference: Figure
    """How much worse than the best, in the metric's units."""
    interval: tuple[float, float] | None


class Confusion(Record):
    classes: list[Label]
    matrix: list[list[int | float]]
    """A row for each true class, and a column for each predicted one."""


class ClassScore(Record):
    label: Label
    precision: float
    recall: float
    f1: float
    support: float


class Metrics(Record):
    metric: str
    higher_is_better: bool
    validation: dict[str, Figure]
    """Every metric of the task, on the held-out rows."""
    folds: list[FoldScore]
    epochs: list[Epoch] = []  # noqa: RUF012
    candidates: list[CandidateScore]
    pruned: list[Json] = []  # noqa: RUF012
    """The patches of the candidates that a search over ranges gave up on."""
    confusion_matrix: Confusion | None = None
    per_class: list[ClassScore] | None = None
