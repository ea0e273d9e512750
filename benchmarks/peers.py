"""scikit-learn's cross-validated linear models, in each of the settings that can be its fastest."""

import time
import warnings
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy import sparse
from sklearn.linear_model import ElasticNetCV, LassoCV, LogisticRegressionCV, RidgeCV
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from threadpoolctl import threadpool_limits


@dataclass(frozen=True)
class Setting:
    dtype: str
    sparse: bool
    jobs: int
    solver: str

    def __str__(self):
        return ", ".join(
            filter(None, [self.dtype, "sparse" * self.sparse, f"n_jobs={self.jobs}" * (self.jobs > 1), self.solver])
        )


def settings(family, shape):
    narrow = shape.numeric + shape.categories * shape.levels < shape.rows
    solvers = {"ridge": ["auto", "svd"], "logistic": ["lbfgs", "newton-cholesky"][: 1 + narrow]}.get(family, [""])
    jobs = [1] if family == "ridge" else [1, 2]
    every = product(["float32", "float64"], [False, True][: 1 + bool(shape.categories)], jobs, solvers)
    return [Setting(*each) for each in every if not (each[1] and each[3] == "svd")]


def estimator(family, penalties, setting, folds):
    if family == "ridge":  # leave-one-out in closed form, which is far faster than its five folds
        return RidgeCV(penalties, gcv_mode=setting.solver)
    if family == "logistic":
        options = {"l1_ratios": [0], "scoring": "neg_log_loss", "use_legacy_attributes": False}
        return LogisticRegressionCV(Cs=penalties, cv=folds, solver=setting.solver, n_jobs=setting.jobs, **options)
    return (LassoCV if family == "lasso" else ElasticNetCV)(
        alphas=penalties, cv=folds, n_jobs=setting.jobs, copy_X=False
    )


def fit(family, penalties, setting, data, fresh, folds=5):
    """The seconds from arrays in memory to the final model, and its predictions for the fresh rows."""
    numbers = data.numbers.astype(setting.dtype)
    target = data.label if family == "logistic" else data.value.astype(setting.dtype)
    scaler = StandardScaler()
    encoder = OneHotEncoder(sparse_output=setting.sparse, dtype=setting.dtype, handle_unknown="ignore")

    def features(scaled, codes, encode):
        if not codes.shape[1]:
            return scaled
        return (
            sparse.hstack([scaled, encode(codes)], format="csr")
            if setting.sparse
            else np.hstack([scaled, encode(codes)])
        )

    # With two jobs, one BLAS thread each is faster than the default.
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1 if setting.jobs > 1 else None, "blas"):
        start = time.perf_counter()
        model = estimator(family, penalties, setting, folds)
        model.fit(features(scaler.fit_transform(numbers), data.codes, encoder.fit_transform), target)
        seconds = time.perf_counter() - start
    rows = features(scaler.transform(fresh.numbers), fresh.codes, encoder.transform)
    return seconds, model.predict_proba(rows)[:, 1] if family == "logistic" else model.predict(rows)
