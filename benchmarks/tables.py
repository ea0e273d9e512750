"""Generated tables: correlated columns on different scales, a third of which matter, and noise."""

from dataclasses import dataclass

import numpy as np
import polars as pl


@dataclass(frozen=True)
class Shape:
    rows: int
    numeric: int
    categories: int = 0
    levels: int = 0


SHAPES = {
    "main": Shape(100_000, 100),
    "tall": Shape(1_000_000, 20),
    "wide": Shape(1_000, 5_000),
    "one-hot": Shape(50_000, 5, categories=15, levels=40),
}
FRESH_ROWS = 5_000


@dataclass(frozen=True)
class Data:
    numbers: np.ndarray
    codes: np.ndarray
    value: np.ndarray
    label: np.ndarray

    def head(self, rows):
        return Data(*(each[:rows] for each in vars(self).values()))

    def csv(self, target):
        columns = {f"x{at}": column for at, column in enumerate(self.numbers.T)}
        columns |= {f"c{at}": np.char.add("v", column.astype(str)) for at, column in enumerate(self.codes.T)}
        return pl.DataFrame(columns | ({"y": getattr(self, target)} if target else {})).write_csv().encode()


def generate(shape, seed):
    """The training rows, and fresh rows on which both sides' final models are compared."""
    random, rows = np.random.default_rng(seed), shape.rows + FRESH_ROWS
    shared = random.normal(size=(rows, 10)) @ random.normal(size=(10, shape.numeric))
    numbers = random.normal(size=(rows, shape.numeric)) + 0.3 * shared
    matter = random.permutation(shape.numeric)[: min(shape.numeric // 3 + 1, 50)]
    signal = numbers[:, matter] @ random.normal(size=len(matter))
    codes = np.empty((rows, shape.categories), int)
    for column in codes.T:
        column[:] = random.choice(shape.levels, rows, p=random.dirichlet(np.ones(shape.levels)))
        signal += random.normal(size=shape.levels)[column]
    signal = (signal - signal.mean()) / signal.std()
    numbers = (numbers * 10 ** random.uniform(-1, 2, shape.numeric) + random.normal(0, 10, shape.numeric)).round(5)
    columns = (
        numbers,
        codes,
        signal + random.normal(0, 0.5, rows),
        (3 * signal > random.logistic(size=rows)).astype(int),
    )
    return Data(*(each[: shape.rows] for each in columns)), Data(*(each[shape.rows :] for each in columns))


def curved(rows, columns, classifies, seed):
    """For networks: the target is a sum of waves along random directions, and noise."""
    random = np.random.default_rng(seed)
    numbers = random.normal(size=(rows, columns))
    signal = np.sin(numbers @ random.normal(0, 1.3 / columns**0.5, (columns, 8)) + random.uniform(0, 6, 8)).sum(axis=1)
    noisy = (signal - signal.mean()) / signal.std() + random.normal(0, 0.3, rows)
    frame = pl.DataFrame((numbers * 10 ** random.uniform(-1, 2, columns)).round(5), orient="row")
    return frame.with_columns(y=np.where(noisy > 0, "yes", "no") if classifies else noisy)
