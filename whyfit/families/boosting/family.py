"""The `boosting` family."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from whyfit.arrays import Arrays, Floats, Ints
from whyfit.families.boosting.crossing import Crossing
from whyfit.families.boosting.params import PATIENCE, BoostingParams
from whyfit.families.boosting.racing import RACING, grown, knobs, sketch
from whyfit.families.protocol import (
    OUT_OF_TIME,
    Change,
    Direction,
    Fits,
    Fitted,
    FoldByFold,
    Predictor,
    Problem,
    When,
)
from whyfit.lazy import lazy
from whyfit.preprocess.features import Features
from whyfit.preprocess.sample import Sample
from whyfit.record import Json
from whyfit.task import Forecast

CELLS_PER_THREAD, ROWS_PER_THREAD = 1_000_000, 500
"""With less to do, threads spend longer waking each other than working."""
HURRIED_ROUNDS = 150
MOST_ROWS_FOR_A_COARSE_PROBE = 3000
FEWEST_ROWS_TO_STOP_EARLY = 10


@dataclass
class Boosted(Fitted):
    booster: Any
    units: Floats | None
    """The mean and the deviation of a regression target, which is learned standardised: LightGBM's is float32."""
    threads: int = 0

    def predict(self, features: Features) -> Forecast:
        threads = self.threads if len(features) > ROWS_PER_THREAD else 1
        return self._of(self.booster.predict(features.matrix(prefer_sparse=True), raw_score=True, num_threads=threads))

    def on_the_way(self, features: Features, typical: Features, turns: Ints, steps: int) -> Forecast:
        """For each row, order and step, as each feature in its turn goes from the typical value to the row's."""
        used, start = self.crossing.used, self.booster.predict(typical.array(), raw_score=True, num_threads=1)
        scores = self.crossing.scores(features.select(used).array(), typical.array()[0, used], turns[used], steps)
        return self._of(scores.reshape(-1, *start.shape[1:]) + start)

    @lazy
    def crossing(self) -> Crossing:
        return Crossing.of(self.booster.model_to_string(), self.booster.num_model_per_iteration())

    def _of(self, scores: Floats) -> Forecast:
        return Forecast.of_outputs(scores[:, None] if scores.ndim == 1 else scores, self.units)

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
        whole = first if first.shortfall else _boost(self.sample, self.params, first.steps)
        return first if whole.shortfall else whole


class Boosting(FoldByFold[BoostingParams]):
    params = BoostingParams
    libraries = ("lightgbm",)
    needs_scaling = False
    elasticity, refits, beaten = 2, 0.5, 0.2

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

    def seconds(self, params: BoostingParams, problem: Problem) -> float:
        assert params.n_estimators
        likely = problem.rows**0.5 * 0.15 / params.learning_rate + PATIENCE
        rounds = min(params.n_estimators, likely) if params.early_stopping else params.n_estimators
        leaves = min(params.max_leaf_nodes, problem.rows / params.min_samples_leaf + 1)
        width = max(problem.numeric + problem.categories, problem.values)  # a category's levels share a histogram
        a_tree = 5e-5 + problem.rows * (2e-9 * width + 1e-8 * math.log2(leaves + 1)) + 1e-6 * leaves * width
        return 0.005 + rounds * problem.outputs**0.65 * a_tree

    def hurried(self, params: BoostingParams) -> Json:
        if (params.n_estimators or 0) <= HURRIED_ROUNDS:
            return {}
        return {"n_estimators": HURRIED_ROUNDS, "learning_rate": max(params.learning_rate, 0.2)}

    def probe(self, rows: int, mean_weight: float) -> Change:
        """On a small table, a tree's time goes on its bins and leaves, and fewer of each do as well."""
        leaf = {} if _leaf_size(rows) == 20 else {"min_samples_leaf": _leaf_size(rows)}
        coarse = {"max_bins": 63, "max_leaf_nodes": 15} if rows <= MOST_ROWS_FOR_A_COARSE_PROBE else {}
        return Change("Use gradient boosting", Direction.EITHER, {"model": {"family": self.name, **leaf, **coarse}})

    def structure(self, params: BoostingParams) -> Json:
        return {}

    def entrant(self, rows: int, mean_weight: float) -> Change:
        probe = self.probe(rows, mean_weight)
        return replace(probe, patch={"model": probe.patch["model"] | RACING})

    def knobs(self, params: BoostingParams, problem: Problem, steps: float) -> Iterator[Change]:
        return knobs(params, problem, steps)

    def sketch(self, params: BoostingParams, steps: float) -> tuple[Json, float]:
        return sketch(steps)

    def grown(
        self, params: BoostingParams, steps: float, more_rows: float, room: float, rows: int
    ) -> tuple[Change, float]:
        return grown(params, steps, more_rows, room)


def _boost(sample: Sample, params: BoostingParams, most_rounds: int, watched: Ints | None = None) -> Boosted:
    import lightgbm

    target, units = (sample.target, None) if len(sample.classes) else sample.standard_target()
    options = _options(params, sample)

    def dataset(rows: Ints | slice) -> Any:
        weights = None if sample.weights is None else sample.shares[rows] * len(sample)
        matrix = sample.features.take(rows).matrix(prefer_sparse=True)
        return lightgbm.Dataset(matrix, target[rows], weight=weights, params=options)

    training = dataset(slice(None) if watched is None else ~watched)
    earlier = sample.start.predictor.booster if sample.start else None
    # LightGBM takes a model to go on from only in `train`, which boosts the first round.
    booster = (
        lightgbm.train(options, training, 1, init_model=earlier, keep_training_booster=True)
        if earlier
        else lightgbm.Booster(options, training)
    )
    if watched is not None:
        booster.add_valid(dataset(watched).set_reference(training), "watched")
    boosted = Boosted(booster, units, options["num_threads"])

    best, lowest = 1, np.inf
    for rounds in range(1, most_rounds + 1):
        exhausted = (rounds > 1 or not earlier) and booster.update()
        loss = -rounds if watched is None else booster.eval_valid()[0][2]
        if loss < lowest:
            best, lowest = rounds, loss
        if exhausted or rounds - best >= PATIENCE:
            break
        if sample.budget.spent and rounds < most_rounds:
            boosted.shortfall = OUT_OF_TIME
            break
    booster.best_iteration, boosted.steps = best + (earlier.current_iteration() if earlier else 0), best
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
        "feature_fraction": params.max_features,
        "bagging_fraction": max(params.subsample, min(10 / len(sample), 1)),
        "bagging_freq": int(params.subsample < 1),
        "extra_trees": params.extra_trees,
        "min_data_in_bin": 1,
        "seed": sample.seed % 2**31,
        "num_threads": min(sample.threads, len(sample) * sample.encoder.width // CELLS_PER_THREAD + 1),
        "deterministic": True,
        "force_col_wise": True,
        "feature_pre_filter": sample.encoder.is_sparse,
        "histogram_pool_size": 128,  # megabytes
        "verbosity": -1,
    }
