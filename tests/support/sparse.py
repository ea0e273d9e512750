"""A wide, sparse table, and a quick way to train on it."""

import numpy as np
from scipy import sparse

import whyfit
from tests.support.tables import QUICK, libsvm
from whyfit.data.read import read_table

HOLDOUT = {"validation": {"scheme": "holdout"}}


def problem(rows=700, columns=1600, classes=0, seed=0, each=12):
    """Five common columns bear on the target."""
    random = np.random.default_rng(seed)
    common = random.uniform(1, 3, (rows, 5)) * (random.random((rows, 5)) < 0.4)
    rare = sparse.random(rows, columns - 5, each / columns, rng=random)
    signal = common @ [2, -2, 1, -1, 0.5] + random.normal(0, 0.3, rows)
    target = np.digitize(signal, np.quantile(signal, np.arange(1, classes) / classes)) if classes else signal
    return sparse.hstack([sparse.csr_matrix(common), rare], format="csr"), target


def train(matrix, target, model, test=None, **spec):
    table = read_table(libsvm(matrix, target))
    assert table.sparse is not None
    return whyfit.train(table, {"target": "label", "model": model, **HOLDOUT, **QUICK, **spec}, test)
