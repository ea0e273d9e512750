"""The exact solution, by libsvm. It cannot watch the clock, so it is given as many iterations as there is time for."""

import time
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from whyfit.arrays import Floats, Ints
from whyfit.budget import Budget
from whyfit.families.protocol import out_of_steps
from whyfit.families.svm.kernels import Similarity, dense, squared_lengths
from whyfit.families.svm.solver import Solver, overflowed
from whyfit.families.svm.vectors import SupportVectors
from whyfit.lazy import lazy

MOST_ROWS_PRECOMPUTED = 5000
"""Their kernel matrix takes 200 MB. BLAS fills it many times faster than libsvm, which takes one pair at a time."""
MOST_ITERATIONS = 2**31 - 1
CRAWLING, FEWEST_CRAWLING = 20, 50_000
"""Iterations for each row, and in all. On scaled columns at a usual C it takes from one to five for each row."""
LEAST_ITERATIONS = (0.4, 0.1)
"""For each row, for numbers and for classes. An iteration finds two support vectors at most, so fewer seldom do."""
RAW = 100
"""A mean square of the features that no scaling leaves."""
CRAWLED = "The solver was stopped, as it crawls on columns that are not scaled. Scale them, or set max_iter."


@dataclass(frozen=True)
class _Tries:
    """How many iterations libsvm gets. It cannot go on from where it stopped, so each try starts afresh."""

    first: int
    least: float
    """A further try with fewer is not worth making."""
    most: int
    """After so many it is crawling, and its answer is taken as it is."""

    def after(self, iterations: int, took: float, left: float) -> int:
        """For the next try, at the pace of one that fell short. Raises `TimeoutError` if it would not get far."""
        more = 0.9 * left / max(took, 1e-6)
        if more < 1.5 or iterations * more < self.least:
            raise TimeoutError
        return _at_most(iterations * more, self.most)


def _at_most(iterations: float, most: int) -> int:
    return int(min(iterations + 1, most))


class Exact(Solver):
    def solve(self, rows: Ints | slice, budget: Budget) -> SupportVectors:
        """With no `max_iter` stated, raises `TimeoutError` if it cannot converge in time."""
        if limit := self.params.max_iter:
            return self._within(rows, limit, out_of_steps(limit))
        plan = self._plan(len(self.target[rows]), budget)
        limit = plan.first
        while True:
            start = time.monotonic()
            machine = self._within(rows, limit, CRAWLED)
            if not machine.shortfall or limit == plan.most:
                return machine
            limit = plan.after(limit, time.monotonic() - start, budget.left)

    def _plan(self, count: int, budget: Budget) -> _Tries:
        machines = max(len(self.sample.classes) - 1, 1)
        most = max(CRAWLING * count, FEWEST_CRAWLING) if self._is_raw else MOST_ITERATIONS
        # At worst an iteration works out two rows of the kernel. Later ones cost less, so a slow start is tried again.
        values = 0 if self._gram is not None else self.matrix.size / self.matrix.shape[0]
        first = _at_most(budget.left / (machines * count * (3e-8 + 1e-9 * values)), most)
        if first < min(CRAWLING * count, most):  # it may not do, so a short trial finds the real pace first
            first = first // 16 + 1
        return _Tries(first, count * LEAST_ITERATIONS[bool(len(self.sample.classes))] / machines, most)

    def _within(self, rows: Ints | slice, iterations: int, shortfall: str) -> SupportVectors:
        from sklearn import config_context
        from sklearn.svm import SVC, SVR

        params, weights, classifies = self.params, self.sample.weights, bool(len(self.sample.classes))
        matrix, gram = self.matrix[rows], self._gram
        kernel = params.kernel if gram is None else "precomputed"
        solved: Any = (SVC if classifies else SVR)(kernel=kernel, C=params.C, gamma=self.gamma, max_iter=iterations)
        given = matrix if gram is None else gram if isinstance(rows, slice) else gram[rows].take(rows, axis=1)
        try:
            with config_context(skip_parameter_validation=True):
                solved.fit(given, self.target[rows], None if weights is None else weights[rows])
        except ValueError as error:  # the inputs are finite, so it is the kernel or the solution that is not
            raise overflowed() from error
        # scikit-learn flips the signs for two classes; libsvm's, kept here, favour the first class of each pair.
        sign = -1 if classifies and len(solved.classes_) == 2 else 1
        machine = SupportVectors(
            params.kernel,
            gamma=np.array([self.gamma]),
            vectors=matrix[solved.support_],
            coefficients=sign * dense(solved.dual_coef_),
            intercepts=sign * solved.intercept_,
            counts=solved.n_support_ if classifies else None,
        )
        machine.shortfall = shortfall if solved.fit_status_ else None
        return machine

    @lazy
    def _gram(self) -> Floats | None:
        if (count := self.matrix.shape[0]) > MOST_ROWS_PRECOMPUTED:
            return None
        gram = np.empty((count, count))
        for rows, block in Similarity(self.params.kernel, self.gamma, self.matrix).in_chunks(self.matrix):
            gram[rows] = block
        return gram

    @lazy
    def _is_raw(self) -> bool:
        if self.sample.options.scale != "none":
            return False
        by_column = squared_lengths(self.matrix.T.tocsr() if sparse.issparse(self.matrix) else self.matrix.T)
        return bool(by_column.max() > RAW * self.matrix.shape[0])
