"""An SVM on Nyström's approximation of its kernel (Williams and Seeger, 2001).

The rows become features of their likeness to a few of them, and a linear machine learns from those. Its hinge is
squared, as in scikit-learn's `LinearSVC`, so that a few Newton steps solve it (Keerthi and DeCoste, 2005)."""

from itertools import combinations

import numpy as np

from whyfit.arrays import Floats, Ints
from whyfit.budget import Budget
from whyfit.families.protocol import OUT_OF_TIME, out_of_steps
from whyfit.families.svm.kernels import Similarity
from whyfit.families.svm.solver import Solver, overflowed
from whyfit.families.svm.vectors import SupportVectors
from whyfit.lazy import lazy
from whyfit.preprocess.inputs import chunks

EPSILON = 0.1
"""An error in the standardised target that costs nothing, as in libsvm."""
MOST_STEPS, TOLERANCE = 100, 1e-5
FAINT = 1e-7
"""Of the kernel's largest eigenvalue. Directions below it are rounding."""


class Approximate(Solver):
    def solve(self, rows: Ints | slice, budget: Budget) -> SupportVectors:
        (landmarks, axes), places = self._basis, np.arange(len(self.target))[rows]
        target, classes = self.target[places], len(self.sample.classes)
        if classes:
            # In each pair, the first class should score at least 1, and the second at most -1.
            pairs = [(places[np.isin(target, pair)], pair[0]) for pair in combinations(range(classes), 2)]
            sides = [(own, self.target[own] == first) for own, first in pairs]
            bands = [(own, np.where(first, 1, -np.inf), np.where(first, np.inf, -1)) for own, first in sides]
        else:
            bands = [(places, target - EPSILON, target + EPSILON)]
        solved = [self._newton(*band, budget.share(1 / (len(bands) - at))) for at, band in enumerate(bands)]
        weights = np.array([each for each, _ in solved])
        coefficients = weights[:, :-1] @ axes.T
        machine = SupportVectors(
            self.params.kernel, np.array([self.gamma]), landmarks.vectors, coefficients, weights[:, -1].copy()
        )
        machine.shortfall = next(filter(None, (shortfall for _, shortfall in solved)), None)
        return machine

    def _newton(self, rows: Ints, low: Floats, high: Floats, budget: Budget) -> tuple[Floats, str | None]:
        """Minimises |w|² / 2 + C × the squared distances of the rows' scores from their bands. The last weight is the
        intercept. The Hessian is of the rows outside their bands, so a step adds and drops only those that crossed."""
        from scipy.optimize import brentq

        features = self._features if len(rows) == len(self.target) else self._features[rows]
        costs = 2 * self.params.C * (np.ones(len(rows)) if self.sample.weights is None else self.sample.weights[rows])
        size, scale = features.shape[1], costs.mean()
        costs, penalty = costs / scale, np.append(np.ones(size - 1), 1e-3) / scale
        weights, scores = np.zeros(size), np.zeros(len(rows))
        curvature, counted = np.zeros((size, size)), np.zeros(len(rows), bool)

        def misses(scores: Floats) -> Floats:
            return scores - scores.clip(low, high)

        def slope(length: float) -> float:
            return (penalty * (weights + length * step)) @ step + (costs * misses(scores + length * moves)) @ moves

        for _ in range(self.params.max_iter or MOST_STEPS):
            missed = misses(scores)
            outside = missed != 0
            for sign, crossed in ((1, np.flatnonzero(outside & ~counted)), (-1, np.flatnonzero(counted & ~outside))):
                for span in chunks(len(crossed), size, at_least=4 * size):
                    block = features[crossed[span]] * np.sqrt(costs[crossed[span], None]).astype(np.float32)
                    curvature += sign * (block.T @ block)
            counted, gradient = outside, penalty * weights + (costs * missed).astype(np.float32) @ features
            # Sums in single precision are only so near to positive definite.
            step = -np.linalg.solve(curvature + np.diag(penalty + 1e-6 * np.abs(curvature.diagonal())), gradient)
            moves = features @ step.astype(np.float32)

            if -slope(0) <= TOLERANCE * (penalty @ weights**2 + costs @ missed**2):
                return weights, None
            length = 1.0 if slope(1) <= 0 else brentq(slope, 0, 1, xtol=1e-12, rtol=1e-3)
            weights += length * step
            scores += length * moves
            if budget.spent:
                return weights, OUT_OF_TIME
        return weights, out_of_steps(self.params.max_iter or MOST_STEPS)

    @lazy
    def _basis(self) -> tuple[Similarity, Floats]:
        """The likeness to some rows drawn at random, and what turns it into features whose products are the kernel."""
        count = self.matrix.shape[0]
        drawn = np.random.default_rng(self.sample.seed).permutation(count)[: self.params.components]
        landmarks = Similarity(self.params.kernel, self.gamma, self.matrix[np.sort(drawn)])
        if not np.isfinite(own := landmarks.of(landmarks.vectors)).all():
            raise overflowed()
        values, vectors = np.linalg.eigh(own)
        kept = values > FAINT * max(values[-1], 0)
        return landmarks, vectors[:, kept] / np.sqrt(values[kept])

    @lazy
    def _features(self) -> Floats:
        """With a last one of ones."""
        landmarks, axes = self._basis
        features = np.ones((self.matrix.shape[0], axes.shape[1] + 1), np.float32)
        for rows in chunks(len(features), len(axes), at_least=512):
            features[rows, :-1] = landmarks.of(self.matrix[rows]) @ axes
        if not np.abs(features).max() < 1e15:
            raise overflowed()
        return features
