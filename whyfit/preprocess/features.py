"""A feature matrix."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from whyfit.arrays import Floats, Ints, Precision
from whyfit.preprocess.inputs import chunks

MOST_DENSE_CELLS, MOST_DENSE_FEATURES = 20_000_000, 2000


@dataclass(frozen=True)
class Features:
    """Dense numeric features, and then sparse ones."""

    dense: Floats
    sparse: Any = None

    def __len__(self) -> int:
        return len(self.dense)

    @property
    def width(self) -> int:
        return self.dense.shape[1] + (0 if self.sparse is None else self.sparse.shape[1])

    def take(self, rows: Ints | slice) -> "Features":
        if isinstance(rows, slice) and range(len(self))[rows] == range(len(self)):
            return self  # SciPy would copy
        return Features(self.dense[rows], None if self.sparse is None else self.sparse[rows])

    def select(self, columns: Ints) -> "Features":
        """Some columns, given in rising order."""
        if len(columns) == self.width:
            return self
        split = self.dense.shape[1]
        hot = columns[columns >= split] - split
        return Features(self.dense[:, columns[columns < split]], self.sparse[:, hot] if len(hot) else None)

    def scores(self, coefficients: Floats) -> Floats:
        """A row of scores for each row of coefficients: `coefficients @ X.T`."""
        split = self.dense.shape[1]
        coefficients = coefficients.astype(self.dense.dtype, copy=False)
        scores = coefficients[:, :split] @ self.dense.T
        if self.sparse is not None:
            scores += (self.sparse @ coefficients[:, split:].T).T
        return scores

    def sums(self, weights: Floats) -> Floats:
        """A weighted sum of the rows for each row of weights: `weights @ X`."""
        weights = weights.astype(self.dense.dtype, copy=False)
        sums = weights @ self.dense
        return sums if self.sparse is None else np.hstack([sums, (self.sparse.T @ weights.T).T])

    def spread(self, shares: Floats) -> tuple[Floats, Floats]:
        """Each feature's mean and variance, given the rows' weights adding up to one."""
        mean, split, dtype = self.sums(shares[None])[0].astype(float), self.dense.shape[1], self.dense.dtype
        variance, centre = np.empty(self.width), mean[:split].astype(dtype)
        if self.sparse is not None:
            variance[split:] = np.maximum(shares @ squared(self.sparse) - mean[split:] ** 2, 0)
        parts = (shares[rows].astype(dtype) @ (self.dense[rows] - centre) ** 2 for rows in chunks(*self.dense.shape))
        variance[:split] = sum(parts)
        return mean, variance

    def array(self, dtype: Precision = np.float64) -> Floats:
        most = float(np.finfo(dtype).max)
        dense = self.dense if self.dense.dtype == dtype else np.clip(self.dense, -most, most).astype(dtype)
        return dense if self.sparse is None else np.hstack([dense, self.sparse.astype(dtype).toarray()])

    def matrix(self, dtype: Precision = np.float64, prefer_sparse: bool = False) -> Any:
        """An array, or a sparse matrix where the sparse part of an array would be wasteful."""
        hot = self.width - self.dense.shape[1]
        large = hot > MOST_DENSE_FEATURES or len(self) * hot > MOST_DENSE_CELLS
        return (
            self.csr(dtype)
            if hot > max(2 * self.dense.shape[1], 32) and (prefer_sparse or large)
            else self.array(dtype)
        )

    def csr(self, dtype: Precision = np.float64) -> Any:
        if self.sparse is not None and not self.dense.shape[1]:
            return self.sparse.astype(dtype, copy=False)
        dense = sparse.csr_matrix(Features(self.dense).array(dtype))
        return dense if self.sparse is None else sparse.hstack([dense, self.sparse], format="csr", dtype=dtype)


def squared(matrix: Any) -> Any:
    """Each value of a CSR matrix. It shares the matrix's indices."""
    return sparse.csr_matrix((matrix.data**2, matrix.indices, matrix.indptr), shape=matrix.shape)


def one_hot(places: Ints, width: int, dtype: Precision = np.float64) -> Any:
    """A sparse matrix with ones at each row's places, of which -1 is none."""
    if not width:
        return None
    rows, each = places.shape
    flat = places.ravel()
    known = flat >= 0
    starts = np.arange(0, rows * each + 1, each)
    matrix = sparse.csr_matrix((known.astype(dtype), np.maximum(flat, 0), starts), shape=(rows, width))
    if not known.all():
        matrix.eliminate_zeros()
    return matrix
