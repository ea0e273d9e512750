"""What a family declares. Adding one takes a subclass of `FoldByFold` or `Stacking`, and a line in the registry."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import ClassVar, Generic, TypeVar

import numpy as np

from whyfit.arrays import Arrays, Floats, Ints, Precision
from whyfit.budget import Budget
from whyfit.figures import Epoch
from whyfit.host import Host
from whyfit.preprocess.encoder import Encoder
from whyfit.preprocess.explain import Equation
from whyfit.preprocess.features import Features
from whyfit.preprocess.inputs import Inputs, chunks
from whyfit.preprocess.options import Preprocess
from whyfit.preprocess.rows import Rows
from whyfit.preprocess.sample import Sample
from whyfit.record import Choice, Json
from whyfit.task import Forecast, Task

MOST_CELLS_AT_ONCE = 2_000_000


class Params(Choice):
    family: str


P = TypeVar("P", bound=Params)


@dataclass(frozen=True)
class Problem:
    """What is known of the task before any row is read."""

    classes: int
    """0 for regression."""
    rows: int
    numeric: int
    categories: int
    levels: int
    terms: int = 0
    """N-grams and sparse columns."""
    values: int = 0
    """In a row, leaving out the terms that it does not have."""

    def with_rows(self, rows: int) -> "Problem":
        return replace(self, rows=rows)

    @property
    def outputs(self) -> int:
        return self.classes if self.classes > 2 else 1

    @property
    def width(self) -> int:
        """Of a row held dense, or as good as."""
        return max(self.numeric + min(self.levels, 2 * self.categories), self.values)


class Predictor(ABC):
    @abstractmethod
    def predict(self, features: Features) -> Forecast: ...

    def forecast(self, encoder: Encoder, inputs: Inputs, rows: Ints) -> Forecast:
        """As `predict`, without holding all the rows' features at once."""
        return self.in_chunks(encoder, inputs, rows, np.float64)

    def in_chunks(self, encoder: Encoder, inputs: Inputs, rows: Ints, dtype: Precision) -> Forecast:
        spans = chunks(len(rows), encoder.cells_per_row(inputs), at_least=2048)
        return Forecast.joined([self.predict(encoder.encode(inputs, rows[span], dtype)) for span in spans])

    def equation(self) -> Equation | None:
        return None


class Fitted(Predictor):
    """A predictor fresh from its solver."""

    shortfall: str | None = None
    """Why the solver stopped before it was done, if it did."""
    epochs: Sequence[Epoch] = ()
    steps: int = 0
    """The rounds or the epochs that it has had."""
    chosen: Mapping[str, object] = {}
    """Parameters that were left out, and that the solver chose."""

    @abstractmethod
    def save(self) -> Arrays:
        """What `Family.load` needs."""

    @abstractmethod
    def importances(self) -> Floats:
        """A non-negative number for each feature, on any scale."""


@dataclass
class Fits:
    """One sample's models, one for each setting. Families that fit whole paths override the slow defaults."""

    models: Sequence[Fitted]
    are_small: ClassVar[bool] = False
    """The models take less room than their forecasts."""

    def forecasts(self, sample: Sample, rows: Rows) -> Iterator[Forecast]:
        if (
            len(self.models) == 1
            and rows != sample.rows
            and len(rows) * sample.encoder.dense_width > MOST_CELLS_AT_ONCE
        ):
            return iter([self.models[0].forecast(sample.encoder, sample.examples.inputs, rows.index)])
        features = sample.features_of(rows)
        return (model.predict(features) for model in self.models)

    def squared_errors(self, sample: Sample, rows: Rows) -> Floats | None:
        """Each model's weighted sum of squared errors, if it can be had without reading the rows."""
        return None

    def finish(self, at: int) -> Fitted:
        """One model to keep, solved as closely as the solver can."""
        return self.models[at]


class Direction(Enum):
    RESTRAIN = auto()
    FREE = auto()
    EITHER = auto()
    OPTIMISE = auto()
    """The same capacity, better solved."""


class When(Enum):
    """A change is worth its time."""

    ALWAYS = auto()
    BEATEN = auto()
    """Something has clearly beaten the run's own model."""
    THOROUGH = auto()


@dataclass(frozen=True)
class Change:
    """A change to the spec that might help, in words and as a patch."""

    title: str
    """`{reset}` in it stands for the stated parameters that the patch puts back to their defaults."""
    direction: Direction
    patch: Json = field(hash=False)
    when: When = When.ALWAYS


class Family(ABC, Generic[P]):
    params: type[P]
    tasks: ClassVar[tuple[Task, ...]] = ("regression", "classification")
    libraries: ClassVar[tuple[str, ...]] = ()
    """Modules that fitting imports, for a worker to load ahead of time."""
    uses_gram: ClassVar[bool] = False
    """Fits from `Sample.moments`, which folds can share."""
    linear: ClassVar[bool] = False
    """Sees curves only through `polynomial`."""
    needs_scaling: ClassVar[bool] = True
    needs_dense: ClassVar[bool] = False
    """Is given text and sparse columns as a few dense components."""
    keeps_time: ClassVar[bool] = True
    """Watches `Sample.budget`, or is never slow."""
    strength: ClassVar[str | None] = None
    """The penalty that, left out, is chosen along a path."""
    most_classes: ClassVar[int] = 1000
    refits: ClassVar[float] = 2
    """A diagnosis tends to take this many times the run's own time, beside its probes'."""
    beaten: ClassVar[float] = 0.6
    """How often a probe beats it, which sets off the costlier experiments."""
    elasticity: ClassVar[int] = 0
    """`auto` trains a family with more of it later, since it can make use of whatever time is left."""

    @property
    def name(self) -> str:
        return self.params.model_fields["family"].default

    def suits(self, task: Task, classes: int) -> bool:
        return task in self.tasks and classes <= self.most_classes

    def resolve(self, params: P, problem: Problem) -> P:
        """Fills in the defaults that depend on the problem or on other parameters, and refuses what cannot be done."""
        return params

    def gains_from_gpu(self, params: P, problem: Problem, models: int) -> bool | None:
        """Whether training so many models is faster on a GPU. None if the family cannot use one."""
        return None

    def encoding(self, options: Preprocess) -> Preprocess:
        """The preprocessing to carry out, which may be any that gives this family the same model."""
        return options

    def settings(self, params: P, everything: Sample) -> list[P]:
        """The settings to choose from, where a penalty was left out."""
        return [params]

    def path(self, params: P) -> Hashable:
        """Settings that lie on the same path are fitted together."""
        return params.model_dump_json()  # as JSON, since 1 and 1.0 can mean different things

    @abstractmethod
    def load(self, arrays: Arrays, params: P) -> Predictor: ...

    @abstractmethod
    def changes(self, params: P, rows: int) -> Iterator[Change]:
        """The knobs that make this family more or less flexible, or better solved."""

    @abstractmethod
    def seconds(self, params: P, problem: Problem) -> float:
        """To fit one fold and score it, on one core of the benchmarks' machine. Roughly."""

    def short_of_time(self, params: P) -> str:
        """What a caller should know if the time may run out, where the model is not simply stopped early."""
        return ""

    def hurried(self, params: P) -> Json:
        """Parameters that bound the time to fit and to predict, for an experiment on a large table."""
        return {}

    def stages(self, params: P) -> dict[int, P]:
        """The same model stopped after more and more epochs, if it has any."""
        return {}

    def probe(self, rows: int, mean_weight: float) -> Change | None:
        """How to run this family as a reference probe on so many rows, if it is one."""
        return None

    def structure(self, params: P) -> Json | None:
        """The parameters that must stay as they are for a model to go on training from `Sample.start`, if it can."""
        return None

    def entrant(self, rows: int, mean_weight: float) -> Change | None:
        """How it starts in the race of `auto`, if it does."""
        probe = self.probe(rows, mean_weight)
        return probe if probe and probe.when is When.ALWAYS else None

    def knobs(self, params: P, problem: Problem, steps: float) -> Iterator[Change]:
        """Single turns for `auto` to try, the likeliest to help first. `steps` are those that it last took."""
        yield from ()

    def sketch(self, params: P, steps: float) -> tuple[Json, float]:
        """A patch for a rough model that is quick to fit, and its share of the work."""
        return {}, 1.0

    def grown(self, params: P, steps: float, more_rows: float, room: float, rows: int) -> tuple[Change, float]:
        """The best use of `room` times the work for each row, on `more_rows` times the rows; and the work it takes."""
        return Change(f"Train the {self.name.replace('_', ' ')} model on all the folds", Direction.EITHER, {}), 1.0


class FoldByFold(Family[P]):
    @abstractmethod
    def fit(self, sample: Sample, settings: Sequence[P]) -> Fits: ...


@dataclass(frozen=True)
class Lesson:
    """A fold, or else all the rows, for a family that reports on its epochs."""

    sample: Sample
    held_out: Rows | None = None
    """For the reports alone. Nothing may be learned or decided from them."""
    repeat: int | None = None
    fold: int | None = None
    report: Callable[[int, Epoch, float], None] = lambda setting, epoch, done: None
    """Takes a setting's place, its epoch, and the share of its training that is done. Called from any thread."""
    most_epochs: int = 1000
    """To list."""


class Stacking(Family[P]):
    """Trains several folds and settings at once."""

    most_settings: ClassVar[int] = 16
    """At once. More would leave a search that runs out of time with many half-trained candidates."""

    @abstractmethod
    def fit_together(self, lessons: Sequence[Lesson], settings: Sequence[P], host: Host, budget: Budget) -> list[Fits]:
        """One for each lesson."""


HURRIED = "Training was cut short to keep to the time limit."
OUT_OF_TIME = f"{HURRIED} Raise time_limit."


def was_hurried(shortfalls: Iterable[str | None]) -> bool:
    """The clock decided where a solver stopped, so a rerun would not get the same model."""
    return any(each and each.startswith(HURRIED) for each in shortfalls)


def out_of_steps(max_iter: int) -> str:
    steps = f"{max_iter:,} iteration{'s' * (max_iter != 1)}"
    return f"The solver had not converged after {steps}. Raise max_iter, or scale the columns."


def more_steps(max_iter: int | None) -> Iterator[Change]:
    if max_iter is not None:
        yield Change("Let the solver run until it converges", Direction.OPTIMISE, {"model": {"max_iter": None}})
