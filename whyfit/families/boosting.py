"""Gradient-boosted trees, by LightGBM."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from pydantic import Field

from whyfit.arrays import Arrays, Floats, Ints
from whyfit.families.protocol import (
    OUT_OF_TIME,
    Change,
    Direction,
    Fits,
    Fitted,
    FoldByFold,
    Params,
    Predictor,
    Problem,
    When,
)
from whyfit.preprocess.features import Features
from whyfit.preprocess.sample import Sample
from whyfit.record import Json
from whyfit.task import Forecast

CELLS_PER_THREAD = 1_000_000
"""With less to do, threads spend longer waking each other than working."""
HURRIED_ROUNDS = 150
MOST_ROWS_FOR_A_COARSE_PROBE = 3000
PATIENCE = 20
FEWEST_ROWS_TO_STOP_EARLY = 10


class BoostingParams(Params):
    family: Literal["boosting"] = "boosting"
    n_estimators: int | None = Field(None, ge=1, le=100_000, description="Left out: 1000 if stopped early, else 100.")
    learning_rate: float = Field(0.1, gt=0, le=100)
    max_leaf_nodes: int = Field(31, ge=2, le=131_072)
    min_samples_leaf: int = Field(20, ge=1, le=10**9)
    l2_regularization: float = Field(0.0, ge=0, le=1e30)
    max_bins: int = Field(255, ge=2, le=255, description="A numeric column is cut into at most this many.")
    early_stopping: bool = Field(True, description="Watches rows held out of the training fold.")


@dataclass
class Boosted(Fitted):
    booster: Any
    units: Floats | None
    """The mean and the deviation of a regression target, which is learned standardised: LightGBM's is float32."""
    threads: int = 0

    def predict(self, features: Features) -> Forecast:
        values = self.booster.predict(features.matrix(prefer_sparse=True), num_threads=self.threads)
        if self.units is not None:
            return Forecast(values * self.units[1] + self.units[0])
        return Forecast(np.column_stack([1 - values, values]) if values.ndim == 1 else values)

    def save(self) -> Arrays:
        text = np.frombuffer(self.booster.model_to_string().encode(), np.uint8)
        return {"text": text} if self.units is None else {"text": text, "units": self.units}

    def importances(self) -> Floats:
        return np.nan_to_num(self.booster.feature_importance("gain"), posinf=0)


@dataclass
class _StoppedEarly(Fits):
    models: Sequence[Boosted]
    sample: Sample
    params: BoostingParams

    def finish(self, at: int) -> Fitted:
        """The model to keep learns from the watched rows too, for as many rounds as they allowed."""
        (first,) = self.models
        whole = first if first.shortfall else _boost(self.sample, self.params, first.booster.best_iteration)
        return first if whole.shortfall else whole


class Boosting(FoldByFold[BoostingParams]):
    params = BoostingParams
    libraries = ("lightgbm",)
    needs_scaling = False

    def resolve(self, params: BoostingParams, problem: Problem) -> BoostingParams:
        return params.model_copy(
            update={"n_estimators": params.n_estimators or (1000 if params.early_stopping else 100)}
        )

    def fit(self, sample: Sample, settings: Sequence[BoostingParams]) -> Fits:
        (params,) = settings
        assert params.n_estimators
        if params.early_stopping and len(sample) >= FEWEST_ROWS_TO_STOP_EARLY:
            (watched,) = sample.set_aside(0.1 if len(sample) >= 5000 else 0.2)
            if watched.any():
                return _StoppedEarly([_boost(sample, params, params.n_estimators, watched)], sample, params)
        return Fits([_boost(sample, params, params.n_estimators)])

    def load(self, arrays: Arrays, params: BoostingParams) -> Predictor:
        import lightgbm

        return Boosted(lightgbm.Booster(model_str=arrays["text"].tobytes().decode()), arrays.get("units"))

    def changes(self, params: BoostingParams, rows: int) -> Iterator[Change]:
        if not 0.01 <= params.learning_rate <= 1:  # the rounds run out too soon, or each one overshoots
            yield Change("Set the learning rate to 0.1", Direction.OPTIMISE, {"model": {"learning_rate": 0.1}})
        defaults: Json = dict.fromkeys(params.model_dump(exclude={"family"}))
        if params.model_dump() != BoostingParams(n_estimators=1000).model_dump():
            yield Change("Boost with the default settings, stopped early", Direction.EITHER, {"model": defaults})
        small = defaults | {"max_leaf_nodes": 6, "min_samples_leaf": _leaf_size(rows), "l2_regularization": 1.0}
        small |= {"max_bins": 63}
        yield Change("Boost small trees of 6 leaves, stopped early", Direction.RESTRAIN, {"model": small}, When.BEATEN)

    def hurried(self, params: BoostingParams) -> Json:
        if (params.n_estimators or 0) <= HURRIED_ROUNDS:
            return {}
        return {"n_estimators": HURRIED_ROUNDS, "learning_rate": max(params.learning_rate, 0.2)}

    def probe(self, rows: int, mean_weight: float) -> Change:
        """On a small table, a tree's time goes on its bins and leaves, and fewer of each do as well."""
        leaf = {} if _leaf_size(rows) == 20 else {"min_samples_leaf": _leaf_size(rows)}
        coarse = {"max_bins": 63, "max_leaf_nodes": 15} if rows <= MOST_ROWS_FOR_A_COARSE_PROBE else {}
        return Change("Use gradient boosting", Direction.EITHER, {"model": {"family": self.name, **leaf, **coarse}})


def _boost(sample: Sample, params: BoostingParams, most_rounds: int, watched: Ints | None = None) -> Boosted:
    import lightgbm

    target, units = (sample.target, None) if len(sample.classes) else sample.standard_target()
    options = _options(params, sample)

    def dataset(rows: Ints | slice, reference: Any = None) -> Any:
        weights = None if sample.weights is None else sample.shares[rows] * len(sample)
        matrix = sample.features.take(rows).matrix(prefer_sparse=True)
        return lightgbm.Dataset(matrix, target[rows], weight=weights, reference=reference, params=options)

    training = dataset(slice(None) if watched is None else ~watched)
    booster = lightgbm.Booster(options, training)
    if watched is not None:
        booster.add_valid(dataset(watched, training), "watched")
    boosted = Boosted(booster, units, options["num_threads"])

    best, lowest = 1, np.inf
    for rounds in range(1, most_rounds + 1):
        exhausted = booster.update()
        loss = -rounds if watched is None else booster.eval_valid()[0][2]
        if loss < lowest:
            best, lowest = rounds, loss
        if exhausted or rounds - best >= PATIENCE:
            break
        if sample.budget.spent and rounds < most_rounds:
            boosted.shortfall = OUT_OF_TIME
            break
    booster.best_iteration = best
    return boosted


def _leaf_size(rows: int) -> int:
    return min(max(rows // 25, 2), 20)


def _options(params: BoostingParams, sample: Sample) -> Json:
    classes = len(sample.classes)
    return {
        "objective": "multiclass" if classes > 2 else "binary" if classes else "l2",
        "num_class": classes if classes > 2 else 1,
        "learning_rate": params.learning_rate,
        "num_leaves": params.max_leaf_nodes,
        "min_data_in_leaf": params.min_samples_leaf,
        "lambda_l2": params.l2_regularization * len(sample) / sample.weight,  # the weights are scaled to a mean of 1
        "max_bin": params.max_bins,
        "min_data_in_bin": 1,
        "seed": sample.seed % 2**31,
        "num_threads": min(sample.threads, len(sample) * sample.encoder.width // CELLS_PER_THREAD + 1),
        "deterministic": True,
        "force_col_wise": True,
        "feature_pre_filter": sample.encoder.is_sparse,
        "histogram_pool_size": 128,  # megabytes
        "verbosity": -1,
    }
