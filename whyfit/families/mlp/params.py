"""A network's parameters, the defaults that depend on others, and the combinations that make no sense."""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import Annotated, Literal, TypeAlias

from pydantic import Field

from whyfit.errors import Fault, SpecError
from whyfit.families.protocol import Params, Problem
from whyfit.record import Choice, Json, described

Activation: TypeAlias = Literal["relu", "logistic", "tanh", "lecun_tanh", "twisted_tanh", "gelu", "selu"]
Optimizer: TypeAlias = Literal["adam", "sgd", "rmsprop", "rprop", "lbfgs", "cg"]
Schedule: TypeAlias = Literal["cosine", "constant", "plateau", "adaptive", "bold_driver"]
LayerRates: TypeAlias = Literal["equal", "sqrt_fan_in", "later_faster", "earlier_faster"]

LINE_SEARCHES = ("lbfgs", "cg")
FULL_BATCH_ONLY = ("rprop", *LINE_SEARCHES)
MOST_LEVELS_ONE_HOT = 48
MOST_WEIGHTS = 20_000_000
MOST_RAMPS = 512
"""In all, where `bins` is left out."""


_Rows = Annotated[int, Field(ge=1, le=10**9)]
_Widths = Annotated[list[Annotated[int, Field(ge=1, le=8192)]], Field(max_length=100)]
_Multipliers = list[Annotated[float, Field(ge=0, le=1e6)]]


class Growing(Choice):
    start: _Rows
    end: _Rows


class MlpParams(Params):
    family: Literal["mlp"] = "mlp"
    hidden: Annotated[_Widths | None, described("a list of up to 100 widths, each from 1 to 8,192")] = Field(
        None, description="Left out: a network made for tables."
    )
    activation: Activation = Field("relu", description="The function that the hidden units apply.")
    twist: float | None = Field(None, ge=0, le=10, description="The slope that twisted_tanh adds. Left out: 0.1.")
    init: Literal["auto", "lecun", "glorot", "he", "zeros"] = Field(
        "auto", description="How the first weights are drawn. auto goes by the activation."
    )
    init_scale: float = Field(1.0, ge=0, le=1e6, description="Multiplies the first weights.")
    restart: int = Field(0, ge=0, le=10**9, description="Another number draws other first weights, on the same folds.")
    optimizer: Optimizer = Field("adam", description="rprop, lbfgs and cg need the full batch.")
    momentum: float | None = Field(None, ge=0, lt=1, description="Left out: 0.9 for sgd and adam, else 0.")
    learning_rate: float | None = Field(None, gt=0, le=1e12, description="Left out: a good one is found.")
    layer_rates: Annotated[
        LayerRates | _Multipliers,
        described('"equal", "sqrt_fan_in", "later_faster", "earlier_faster" or a list of multipliers from 0 to 1e6'),
    ] = Field("equal", description="Multiplies the rate in each hidden layer and the output.")
    schedule: Schedule | None = Field(None, description="Left out: cosine, or constant for rprop, lbfgs and cg.")
    batch_size: Annotated[
        _Rows | Literal["full"] | Growing | None, described('a number of rows, "full" or {"start": 16, "end": 512}')
    ] = Field(None, description="Left out: from 32 to 256 by the table's size, or full for rprop, lbfgs and cg.")
    sampling: Literal["shuffle", "ordered", "stratified", "hard"] = Field(
        "shuffle", description="How an epoch draws its rows."
    )
    epochs: int | None = Field(None, ge=1, le=1_000_000, description="Left out: more for a smaller table.")
    early_stopping: bool = Field(True, description="Watches rows held out of the training fold.")
    patience: int | None = Field(None, ge=1, le=1_000_000, description="Epochs without a gain before stopping.")
    weight_decay: float | None = Field(None, ge=0, le=1e6, description="Adds half of this times the squared weights.")
    l1: float = Field(0.0, ge=0, le=1e6, description="Adds this times the weights' sizes.")
    dropout: float = Field(0.0, ge=0, lt=1, description="The share of hidden units dropped in training.")
    embedding: int = Field(8, ge=0, le=256, description="Numbers learned for each level of a large category.")
    bins: int | None = Field(None, ge=0, le=128, description="Ramps between quantiles, added for each number.")
    clip: float | None = Field(None, ge=0, le=1e6, description="Scaled numbers bend smoothly to within this. 0: off.")
    averaging: bool | None = Field(None, description="Keeps a running average of the weights.")
    precision: Literal["auto", "float32", "bfloat16"] = Field(
        "auto", description="The format of the products in training. The weights stay in float32."
    )

    def batch_in(self, epoch: int, rows: int) -> int:
        """Counting epochs from 0. A growing batch doubles in stages of equal length."""
        size = self.batch_size
        if isinstance(size, Growing):
            assert self.epochs
            stages = min(math.ceil(math.log2(size.end / size.start)) + 1, self.epochs)
            stage = epoch * stages // self.epochs
            size = round(size.start * (size.end / size.start) ** (stage / max(stages - 1, 1)))
        return min(size, rows) if isinstance(size, int) else rows

    def count_weights(self, problem: Problem) -> int:
        """Roughly."""
        levels = min(problem.levels, MOST_LEVELS_ONE_HOT * problem.categories) if self.embedding else problem.levels
        inputs = problem.numeric * (1 + (self.bins or 0)) + levels
        return sum(a * b for a, b in pairwise([inputs, *(self.hidden or ()), max(problem.classes, 1)]))


def resolve(params: MlpParams, problem: Problem) -> MlpParams:
    defaults = (
        _for_tables(problem)
        if params.hidden is None
        else {"bins": 0, "clip": 0.0, "averaging": False, "weight_decay": 0.0}
    )
    params = _filled(params, defaults | _for_optimizer(params, problem.rows))
    params = _filled(params, {"epochs": _epochs(params, problem.rows)})
    assert params.epochs
    params = _filled(params, {"patience": max(params.epochs // 4, 10)})
    if faults := [Fault(detail, f"/model/{name}") for name, detail in _faults(params, problem)]:
        raise SpecError(faults[0].detail, faults[0].pointer, *faults[1:])
    return params


def _filled(params: MlpParams, defaults: Json) -> MlpParams:
    return params.model_copy(update={name: value for name, value in defaults.items() if getattr(params, name) is None})


def _for_tables(problem: Problem) -> Json:
    bins = min(16, MOST_RAMPS // max(problem.numeric, 1))
    decay = float(f"{1 / problem.rows:.2g}")
    return {
        "hidden": [128, 128],
        "bins": bins if bins > 1 else 0,
        "clip": 8.0,
        "averaging": True,
        "weight_decay": decay,
    }


def _for_optimizer(params: MlpParams, rows: int) -> Json:
    shared = {"twist": 0.1 if params.activation == "twisted_tanh" else None}
    if params.optimizer in FULL_BATCH_ONLY:
        rate = 0.01 if params.optimizer == "rprop" else 1.0
        return shared | {
            "batch_size": "full",
            "schedule": "constant",
            "momentum": 0.0,
            "learning_rate": rate,
            "averaging": False,
        }
    batch = 2 ** min(max(round(math.log2(rows / 32)), 5), 8)
    return shared | {"batch_size": batch, "schedule": "cosine", "momentum": 0.9 * (params.optimizer != "rmsprop")}


def _epochs(params: MlpParams, rows: int) -> int:
    """Twenty, if that is from 2,000 to 20,000 steps."""
    size = params.batch_size
    batch = math.sqrt(size.start * size.end) if isinstance(size, Growing) else size if isinstance(size, int) else rows
    steps = math.ceil(rows / batch)
    return min(max(2000 // steps, min(20_000 // steps, 20), 5), 500)


def _faults(params: MlpParams, problem: Problem) -> Iterator[tuple[str, str]]:
    optimizer, size, layers = f'The optimizer "{params.optimizer}"', params.batch_size, len(params.hidden or ()) + 1
    if params.optimizer in FULL_BATCH_ONLY:
        if size != "full":
            yield "batch_size", f'{optimizer} needs the exact gradient. Set batch_size to "full", or use "adam".'
        if params.dropout:
            yield "dropout", f"{optimizer} needs the exact gradient, which dropout blurs. Use weight_decay."
        if params.schedule != "constant":
            yield "schedule", f"{optimizer} sizes its own steps. Leave out schedule."
        if params.momentum:
            yield "momentum", f"{optimizer} has no momentum. Leave it out."
    if params.optimizer in LINE_SEARCHES and params.layer_rates != "equal":
        yield "layer_rates", f"{optimizer} moves all the layers along one line. Leave out layer_rates."
    if params.optimizer in LINE_SEARCHES and params.precision == "bfloat16":
        yield "precision", f'{optimizer} compares losses more closely than bfloat16 can. Use "float32".'
    if params.optimizer in LINE_SEARCHES and params.averaging:
        yield "averaging", f"{optimizer} has no noise to average away. Leave out averaging."
    if isinstance(size, Growing) and size.end < size.start:
        yield "batch_size", f"A batch cannot grow from {size.start:,} to {size.end:,}. Swap start and end."
    if params.sampling == "hard" and size == "full":
        yield "sampling", 'A full batch holds every row once, so none can come more often. Use "shuffle".'
    if params.sampling == "stratified" and not problem.classes:
        yield "sampling", '"stratified" mixes the classes, and this is regression. Use "shuffle".'
    if params.twist is not None and params.activation != "twisted_tanh":
        yield "twist", f'twist is for "twisted_tanh", not "{params.activation}". Leave it out.'
    if params.dropout and layers == 1:
        yield "dropout", "Dropout acts on hidden units, and there are none. Add a layer to hidden."
    if isinstance(params.layer_rates, list) and len(params.layer_rates) != layers:
        given = len(params.layer_rates)
        yield "layer_rates", f"Give {layers} multipliers, not {given}: one for each hidden layer, and the output's."
    if (weights := params.count_weights(problem)) > MOST_WEIGHTS:
        yield "hidden", f"The network has {weights:,} weights; the limit is {MOST_WEIGHTS:,}. Use narrower layers."
