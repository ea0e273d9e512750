"""How alike rows are, under each kernel."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from scipy import sparse

from whyfit.arrays import Floats
from whyfit.lazy import lazy
from whyfit.preprocess.features import squared
from whyfit.preprocess.inputs import chunks

Kernel: TypeAlias = Literal["rbf", "linear", "poly", "sigmoid"]


@dataclass(frozen=True)
class Similarity:
    """To each of some vectors. They and the rows are both arrays, or both CSR matrices."""

    kernel: Kernel
    gamma: float
    vectors: Any

    def of(self, matrix: Any) -> Floats:
        if self.kernel == "rbf":
            exponents = self._exponents(matrix)
            # Any lower, and denormal numbers slow it all.
            return np.exp(exponents.clip(-200, 0, out=exponents), out=exponents)
        products = self.products(matrix)
        if self.kernel == "linear":
            return products
        products *= self.gamma
        return products * products * products if self.kernel == "poly" else np.tanh(products, out=products)

    def in_chunks(self, matrix: Any) -> Iterator[tuple[slice, Floats]]:
        spans = chunks(matrix.shape[0], 4 * self.vectors.shape[0], at_least=32)  # each stays in a core's cache
        return ((rows, self.of(matrix[rows])) for rows in spans)

    def products(self, matrix: Any) -> Floats:
        return dense(matrix @ self.across)

    @lazy
    def across(self) -> Any:
        return self.vectors.T.tocsr() if sparse.issparse(self.vectors) else self.vectors.T

    def _exponents(self, matrix: Any) -> Floats:
        if sparse.issparse(matrix):
            return self.gamma * (2 * self.products(matrix) - squared_lengths(matrix)[:, None] - self._lengths)
        centred = matrix - self._centre
        return np.column_stack([centred, squared_lengths(centred), np.ones(len(centred))]) @ self._expanded

    @lazy
    def _lengths(self) -> Floats:
        return squared_lengths(self.vectors)

    @lazy
    def _centre(self) -> Floats:
        """Far from the origin, the expanded square would cancel to noise. A median, as any one vector may be wild."""
        some = self.vectors[:: len(self.vectors) // 100 + 1]
        return np.median(some, axis=0) if len(some) else some.sum(axis=0)

    @lazy
    def _expanded(self) -> Floats:
        """So that one product gives all three terms of each squared distance."""
        centred = self.vectors - self._centre
        return self.gamma * np.vstack([2 * centred.T, -np.ones(len(centred)), -squared_lengths(centred)])


def dense(matrix: Any) -> Floats:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def squared_lengths(matrix: Any) -> Floats:
    if sparse.issparse(matrix):
        return squared(matrix) @ np.ones(matrix.shape[1])
    return np.einsum("ij,ij->i", matrix, matrix)
