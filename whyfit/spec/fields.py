"""The spec's fields, with their ranges and defaults. Each family declares its own parameters."""

import operator
from functools import reduce
from typing import TYPE_CHECKING, Annotated, Any, Literal, TypeAlias

from pydantic import BeforeValidator, Field

from whyfit.families.protocol import Params
from whyfit.families.registry import PARAMS, Auto
from whyfit.preprocess.options import Preprocess
from whyfit.record import Choice, Json, Label, described
from whyfit.task import Task

RegressionMetric: TypeAlias = Literal["rmse", "mae", "r2"]
ClassificationMetric: TypeAlias = Literal[
    "log_loss", "accuracy", "balanced_accuracy", "f1", "precision", "recall", "roc_auc", "average_precision"
]
MetricName: TypeAlias = Literal[RegressionMetric, ClassificationMetric]
Depth: TypeAlias = Literal["standard", "quick", "thorough"]

KINDS = {"model": ("family", "auto"), "validation": ("scheme", "kfold")}
"""Objects that come in kinds: the field that says which, and its default."""

PRINTABLE = r"^[^\x00-\x1f]*$"

MOST_DATASETS = 200

Datasets: TypeAlias = Annotated[
    str | Annotated[list[str], Field(min_length=1, max_length=MOST_DATASETS)],
    described(f"a dataset's id, or a list of 1 to {MOST_DATASETS} ids"),
]
_Folds = Annotated[int, Field(ge=2, le=200, description="How many sets of rows are held out in turn.")]
_Printable = Annotated[str, Field(min_length=1, max_length=200, pattern=PRINTABLE)]


MOST_ROWS_UNSCREENED, LEAST_SECONDS_ON_A_LARGE_TABLE = 20_000, 30
"""Past so many rows, a standard diagnosis screens its experiments, and keeps to the run's own time or this."""


class _Scheme(Choice):
    repeats: int = Field(1, ge=1, le=20, description="Draws the splits and the inits again.")

    @property
    def fits(self) -> int:
        """Of each candidate."""
        return self.repeats * getattr(self, "folds", 1)


class KFold(_Scheme):
    scheme: Literal["kfold"] = "kfold"
    folds: _Folds = 5


class Holdout(_Scheme):
    scheme: Literal["holdout"] = "holdout"
    fraction: float = Field(0.2, gt=0, lt=1, description="The share of the rows that is held out.")


class ByGroup(_Scheme):
    scheme: Literal["group"] = "group"
    column: str = Field(description="Rows with the same value in it stay in one fold.")
    folds: _Folds = 5


class ByTwins(_Scheme):
    """Rows that repeat one another, exactly or nearly, stay in one fold."""

    scheme: Literal["twins"] = "twins"
    folds: _Folds = 5
    ignore: list[str] = Field(default_factory=list, description="Columns in which twins may differ.")


class ByTime(_Scheme):
    scheme: Literal["time"] = "time"
    column: str = Field(description="The dates or numbers that put the rows in order.")
    folds: _Folds = 5
    gap: int = Field(0, ge=0, le=10**9, description="At least this many rows are skipped before each held-out window.")


Validation: TypeAlias = KFold | Holdout | ByGroup | ByTwins | ByTime


def _of_default_kind(name: str) -> BeforeValidator:
    field, default = KINDS[name]
    return BeforeValidator(lambda value: {field: default, **value} if isinstance(value, dict) else value)


if TYPE_CHECKING:
    AnyParams: TypeAlias = Params
else:
    AnyParams = reduce(operator.or_, PARAMS.values())


class DiagnosisOptions(Choice):
    depth: Depth = Field("standard", description="Which experiments run: those that can matter, none, or all.")


class Recipe(Choice):
    """The part of a spec that searches and experiments vary. The rest fixes the rows, the folds and the scoring."""

    ignore: list[str] = Field(default_factory=list, description="Columns that the model must not see.")
    preprocess: Preprocess = Field(
        Preprocess(), description="How columns become features, and what is done to the training rows."
    )
    model: Annotated[AnyParams, Field(discriminator="family"), _of_default_kind("model")] = Field(
        Auto(), description="The family and its parameters."
    )


class Labels(Choice):
    """What any run may be given, whatever it does."""

    name: _Printable | None = Field(None, description="A title for the run.")
    tags: list[_Printable] = Field(default_factory=list, max_length=50, description="Words to find the run by.")
    webhook: str | None = Field(None, max_length=2000, description="A URL that the service calls when the run ends.")


class Spec(Labels, Recipe):
    dataset: Datasets | None = Field(
        None, description="The id of the rows to train on. A list is stacked by column name."
    )
    test_dataset: str | None = Field(
        None, description="The id of rows that the final model is scored on. They choose nothing."
    )
    target: str = Field(description="The column to predict.")
    task: Task | None = Field(None, description="Left out: inferred from the target, the family and the metric.")
    include: list[str] = Field(default_factory=list, description="Columns to use although they look like ids.")
    weight: str | None = Field(None, description="A column of row weights.")
    metric: MetricName | None = Field(None, description="Left out: rmse, or log_loss for classes.")
    positive: Label | None = Field(None, description="Of two classes. Left out: the rarer one.")
    threshold: float | None = Field(
        None,
        gt=0,
        lt=1,
        description="The probability from which a row is positive. Left out: tuned for f1 and balanced_accuracy.",
    )
    seed: int = Field(0, ge=0, le=2**32 - 1, description="Seeds the folds and the solvers.")
    search: dict[str, Any] | list[Json] | None = Field(None, description="Paths to lists or ranges; or patches.")
    trials: int = Field(40, ge=1, le=2000, description="How many candidates a search over ranges draws.")
    continue_from: str | None = Field(
        None, description="A run whose network or boosted trees this one goes on training."
    )
    validation: Annotated[Validation, Field(discriminator="scheme"), _of_default_kind("validation")] = Field(
        KFold(), description="How rows are held out."
    )
    diagnosis: DiagnosisOptions = Field(DiagnosisOptions(), description="How far to look for faults.")
    device: Literal["auto", "cpu", "gpu"] = Field("auto", description="Where networks train.")
    time_limit: float | None = Field(None, gt=0, le=7 * 86400, description="Seconds. Left out: 3600, or 60 for auto.")
