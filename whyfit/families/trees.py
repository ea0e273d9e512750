"""A decision tree and a random forest, grown by scikit-learn."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field
from scipy import sparse

from whyfit.arrays import Arrays, Floats, Ints
from whyfit.families.protocol import (
    OUT_OF_TIME,
    Change,
    Direction,
    Fits,
    Fitted,
    FoldByFold,
    P,
    Params,
    Predictor,
    Problem,
    When,
)
from whyfit.families.tree_arrays import TreeArrays, node_values
from whyfit.preprocess.features import Features
from whyfit.preprocess.options import Preprocess
from whyfit.preprocess.sample import Sample
from whyfit.task import Forecast
from whyfit.threads import side_by_side


class _Growth(Params):
    max_depth: int | None = Field(None, ge=1, le=10_000, description="Left out: no limit.")
    min_samples_leaf: int = Field(1, ge=1, le=10**9, description="The fewest rows in a leaf.")


class TreeParams(_Growth):
    family: Literal["tree"] = "tree"


class ForestParams(_Growth):
    family: Literal["forest"] = "forest"
    n_estimators: int = Field(100, ge=1, le=10_000, description="How many trees are averaged.")
    max_features: (
        Annotated[int, Field(ge=1, le=10**9)] | Annotated[float, Field(gt=0, le=1)] | Literal["sqrt", "log2"] | None
    ) = Field(None, description='A count, a share, "sqrt" or "log2". Left out: "sqrt" for classes, else all.')


@dataclass
class Grown(Fitted):
    estimators: Sequence[Any]
    classifies: bool

    def predict(self, features: Features) -> Forecast:
        matrix = features.matrix(np.float32)
        trees = [estimator.tree_ for estimator in self.estimators]
        total = sum(node_values(tree, self.classifies)[tree.apply(matrix)] for tree in trees)
        return Forecast(np.divide(total, len(trees)))

    def save(self) -> Arrays:
        return vars(TreeArrays.of([estimator.tree_ for estimator in self.estimators], self.classifies))

    def importances(self) -> Floats:
        return np.maximum(np.mean([estimator.feature_importances_ for estimator in self.estimators], axis=0), 0)


class _Trees(FoldByFold[P]):
    libraries = ("sklearn.tree",)
    needs_scaling = False

    def encoding(self, options: Preprocess) -> Preprocess:
        """Splits do not depend on a column's units, but they are found in single precision, and a scale that is set by
        a few huge values would round all the ordinary ones together."""
        by_extremes = options.scale in ("standard", "minmax") and options.polynomial == 1
        return options.model_copy(update={"scale": "robust"}) if by_extremes else options

    def load(self, arrays: Arrays, params: P) -> Predictor:
        return TreeArrays(**arrays)


class Tree(_Trees[TreeParams]):
    params = TreeParams
    refits = 4

    def fit(self, sample: Sample, settings: Sequence[TreeParams]) -> Fits:
        (params,) = settings
        tree = _kind(sample)(**params.model_dump(exclude={"family"}), random_state=sample.seed)
        tree.fit(sample.features.matrix(np.float32), sample.target, sample.weights)
        return Fits([Grown([tree], bool(len(sample.classes)))])

    def seconds(self, params: TreeParams, problem: Problem) -> float:
        return _growing_seconds(params, problem, problem.width)

    def changes(self, params: TreeParams, rows: int) -> Iterator[Change]:
        step = rows**0.5
        return _leaf_changes(params, rows, [round(step * factor) for factor in (1 / 8, 1 / 3, 1, 3)])


class Forest(_Trees[ForestParams]):
    params = ForestParams
    refits = 1

    def resolve(self, params: ForestParams, problem: Problem) -> ForestParams:
        if params.max_features is not None:
            return params
        left_out = "max_features" not in params.model_fields_set  # a stated null is all of them, as in scikit-learn
        return params.model_copy(update={"max_features": "sqrt" if left_out and problem.classes else 1.0})

    def fit(self, sample: Sample, settings: Sequence[ForestParams]) -> Fits:
        (params,) = settings
        matrix = sample.features.matrix(np.float32)
        seeds = np.random.RandomState(sample.seed).randint(2**31 - 1, size=params.n_estimators)
        grow = partial(_bagged, sample, matrix.tocsc() if sparse.issparse(matrix) else matrix, params)
        by_thread = side_by_side(grow, np.array_split(seeds, min(sample.threads, len(seeds))))
        grown = Grown([*chain(*by_thread)], bool(len(sample.classes)))
        if len(grown.estimators) < params.n_estimators:
            grown.shortfall = OUT_OF_TIME
        return Fits([grown])

    def seconds(self, params: ForestParams, problem: Problem) -> float:
        asked, width = params.max_features, problem.width
        tried = width**0.5 if isinstance(asked, str) else asked if isinstance(asked, int) else width * (asked or 1)
        return params.n_estimators * _growing_seconds(
            params, problem.with_rows(round(0.7 * problem.rows) + 1), min(tried, width)
        )

    def changes(self, params: ForestParams, rows: int) -> Iterator[Change]:
        for change in _leaf_changes(params, rows, [max(round(rows**0.5 / 6), 3)]):
            yield replace(change, when=When.BEATEN) if change.direction is Direction.RESTRAIN else change
        if params.n_estimators < 50:
            yield Change("Average 100 trees", Direction.EITHER, {"model": {"n_estimators": 100}})

    def probe(self, rows: int, mean_weight: float) -> Change:
        model = {"family": self.name, "min_samples_leaf": 3, "max_features": 0.33}
        return Change("Use a random forest", Direction.EITHER, {"model": model}, When.THOROUGH)


def _growing_seconds(params: _Growth, problem: Problem, features: float) -> float:
    depth = min(math.log2(problem.rows / params.min_samples_leaf + 2), params.max_depth or math.inf)
    return 3e-4 + 3e-8 * problem.rows * depth * (features + 1)


def _kind(sample: Sample) -> Any:
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

    return DecisionTreeClassifier if len(sample.classes) else DecisionTreeRegressor


def _bagged(sample: Sample, matrix: Any, params: ForestParams, seeds: Ints) -> list[Any]:
    """The trees of scikit-learn's forest, which on a small table spends longer copying and checking than growing."""
    from sklearn import config_context

    kind, shape, rows = _kind(sample), params.model_dump(exclude={"family", "n_estimators"}), len(sample)
    random, trees = np.random.RandomState(), []
    with config_context(skip_parameter_validation=True, assume_finite=True):
        for seed in seeds:
            random.seed(seed)
            drawn = random.choice(rows, rows, p=None if sample.weights is None else sample.shares)
            random.seed(seed)
            counts = np.bincount(drawn, minlength=rows).astype(float)
            trees.append(kind(**shape, random_state=random).fit(matrix, sample.target, counts, check_input=False))
            if sample.budget.spent:
                break
    return trees


def _leaf_changes(params: _Growth, rows: int, sizes: Sequence[int]) -> Iterator[Change]:
    for size in sorted({max(size, 2) for size in sizes} - {params.min_samples_leaf}):
        if size > rows / 4:
            continue
        patch = {"model": {"min_samples_leaf": size}}
        if params.max_depth is not None:
            title = f"Lift the depth limit and keep at least {size} rows in a leaf"
            yield Change(title, Direction.EITHER, {"model": {"min_samples_leaf": size, "max_depth": None}})
        elif size > params.min_samples_leaf:
            yield Change(f"Keep at least {size} rows in a leaf", Direction.RESTRAIN, patch)
        else:
            yield Change(f"Allow leaves of {size} rows", Direction.FREE, patch)
