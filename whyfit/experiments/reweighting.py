"""Splits a rise in loss into what the inputs' moving did and what a changed relation did.

Both sets of rows are reweighted to the inputs that they share. What differs there cannot be due to the inputs (Cai,
Namkoong and Yadlowsky, "Diagnosing Model Performance Under Distribution Shift", 2023)."""

import numpy as np
from scipy import sparse

from whyfit.arrays import Floats, Ints
from whyfit.preprocess.inputs import Inputs

MOST_ROWS, MOST_TERMS = 4000, 200
_OPTIONS = {"objective": "binary", "num_leaves": 8, "learning_rate": 0.25, "min_data_in_leaf": 10, "lambda_l2": 1}
_OPTIONS |= {"num_threads": 1, "verbosity": -1, "deterministic": True, "force_col_wise": True, "max_bin": 63}


def chance_of_test(training: tuple[Inputs, Ints], test: tuple[Inputs, Ints]) -> tuple[Floats, Floats]:
    """For each row of either, by a classifier that did not see it, were the two sets equally large."""
    import lightgbm

    matrix = np.vstack([np.hstack([inputs.gather(rows), inputs.levels[rows] + 1]) for inputs, rows in (training, test)])
    categories, chances = list(range(len(training[0].positions), matrix.shape[1])), np.empty(len(matrix))
    if training[0].terms is not None:  # the commonest, and how many a row has
        terms = sparse.vstack([inputs.terms[rows] for inputs, rows in (training, test)], format="csr")
        commonest = np.argsort(-np.bincount(terms.indices, minlength=terms.shape[1]), kind="stable")[:MOST_TERMS]
        matrix = np.column_stack([matrix, terms[:, commonest].toarray(), np.diff(terms.indptr)])
    counts = np.array([len(training[1]), len(test[1])])
    is_test, third = np.repeat([0, 1], counts), np.arange(len(matrix)) % 3
    for aside in (third == at for at in range(3)):
        weights = (counts.mean() / counts)[is_test[~aside]]
        rows = lightgbm.Dataset(matrix[~aside], is_test[~aside], weight=weights, categorical_feature=categories)
        chances[aside] = lightgbm.train(_OPTIONS, rows, 30).predict(matrix[aside], num_threads=1)
    return chances[: counts[0]], chances[counts[0] :]
