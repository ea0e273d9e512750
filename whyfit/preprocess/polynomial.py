"""Products of columns, in scikit-learn's order."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations_with_replacement

import numpy as np

from whyfit.arrays import Floats, Ints
from whyfit.preprocess.scaling import Affine
from whyfit.preprocess.target import LARGEST


def count_terms(columns: int, degree: int) -> int:
    return math.comb(columns + degree, degree) - 1


@lru_cache(maxsize=8)
def terms(columns: int, degree: int) -> list[tuple[int, ...]]:
    """Each term as the columns that it multiplies."""
    return [term for size in range(1, degree + 1) for term in combinations_with_replacement(range(columns), size)]


def expand(block: Floats, degree: int) -> Floats:
    rows, columns = block.shape
    out = np.empty((rows, count_terms(columns, degree)))
    out[:, :columns] = block = np.clip(block, -LARGEST, LARGEST)
    start = columns
    for parents, factors in _steps(columns, degree):
        np.clip(out[:, parents] * block[:, factors], -LARGEST, LARGEST, out=out[:, start : start + len(parents)])
        start += len(parents)
    return out


def term_name(term: tuple[int, ...], names: Sequence[str]) -> str:
    return "*".join(names[column] + (f"^{power}" if power > 1 else "") for column, power in Counter(term).items())


def in_own_units(coefficients: Floats, scaler: Affine, degree: int) -> tuple[Floats, Floats]:
    """Multiplies out a polynomial of scaled columns into one of the columns themselves, and a constant."""
    listed = [*terms(len(scaler.shift), degree), ()]
    place = {term: at for at, term in enumerate(listed)}
    current = np.hstack([coefficients, np.zeros((len(coefficients), 1))])
    holding: list[list[int]] = [[] for _ in scaler.shift]
    for at, term in enumerate(listed):
        for column in set(term):
            holding[column].append(at)
    for column, (shift, scale) in enumerate(zip(scaler.shift, scaler.scale, strict=True)):
        before = current[:, holding[column]]
        current[:, holding[column]] = 0
        for at, values in zip(holding[column], before.T, strict=True):
            term = listed[at]
            power, first = term.count(column), term.index(column)
            for dropped in range(power + 1):
                factor = math.comb(power, dropped) * (-shift) ** dropped / scale**power
                current[:, place[term[:first] + term[first + dropped :]]] += values * factor
    return current[:, :-1], current[:, -1]


@lru_cache(maxsize=8)
def _steps(columns: int, degree: int) -> list[tuple[Ints, Ints]]:
    """For each degree from two up: each term is an earlier term times a column."""
    listed = terms(columns, degree)
    place = {term: at for at, term in enumerate(listed)}
    by_size = ([term for term in listed if len(term) == size] for size in range(2, degree + 1))
    return [(np.array([place[t[:-1]] for t in ts], int), np.array([t[-1] for t in ts], int)) for ts in by_size]
