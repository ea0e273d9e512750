"""Faults that can be turned up by degrees, on generated rows of which there are always more."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl

COLUMNS = 6
FRESH_ROWS = 20_000


@dataclass(frozen=True)
class World:
    """One draw of a problem. The target is linear in the columns, but for a curve of the stated size."""

    seed: int
    classifies: bool
    curve: float = 0.0
    noise_columns: int = 0

    def rows(self, count, draw, turn=0.0):
        """`turn` rotates the target's direction, in radians."""
        fixed, random = np.random.default_rng(self.seed), np.random.default_rng([self.seed, draw])
        (along, across), noise = np.linalg.qr(fixed.normal(size=(COLUMNS, 2)))[0].T, fixed.uniform(0.4, 0.8)
        numbers = random.normal(size=(count, COLUMNS + self.noise_columns))
        signal = numbers[:, :COLUMNS] @ (np.cos(turn) * along + np.sin(turn) * across)
        signal += self.curve * (numbers[:, 0] * numbers[:, 1] + np.abs(numbers[:, 2]) - 0.8)
        y = signal + noise * random.logistic(size=count) / 1.8
        frame = pl.DataFrame(numbers.round(4), [f"x{at}" for at in range(numbers.shape[1])], orient="row")
        return frame.with_columns(y=np.where(y > 0, "yes", "no") if self.classifies else y)

    @property
    def linear(self):
        return {"model": {"family": "logistic" if self.classifies else "ridge"}}


@dataclass(frozen=True)
class Case:
    """The true cost is the faulty spec's score on `fresh` rows less the sound one's on rows like the training ones."""

    train: pl.DataFrame
    faulty: dict
    sound: dict
    fresh: pl.DataFrame
    test: pl.DataFrame | None = None
    like_training: pl.DataFrame | None = None
    """Fresh rows that are as the training ones are, where `fresh` are not."""


@dataclass(frozen=True)
class Dial:
    name: str
    fault: str
    degrees: tuple
    """The first costs nothing."""
    case: Callable


def _plain(world, rows, faulty, sound):
    return Case(world.rows(rows, 0), faulty, sound, world.rows(FRESH_ROWS, 1))


def _penalty(seed, classifies, rows, degree):
    world, strength = World(seed, classifies), max(degree * rows, 1e-3)
    model = world.linear["model"] | ({"C": 10 / strength} if classifies else {"alpha": strength})
    return _plain(world, rows, {"model": model}, world.linear)


def _curve(seed, classifies, rows, degree):
    world = World(seed, classifies, curve=degree)
    return _plain(world, rows, world.linear, world.linear | {"preprocess": {"polynomial": 2}})


def _noise_columns(seed, classifies, rows, degree):
    world = World(seed, classifies, noise_columns=round(degree * min(rows, 600)))
    unpenalised = {"family": "logistic", "C": 1e4} if classifies else {"family": "linear"}
    sparse = {"family": "logistic", "l1_ratio": 1} if classifies else {"family": "lasso"}
    return _plain(world, rows, {"model": unpenalised}, {"model": sparse})


def _rounds(seed, classifies, rows, degree):
    unstopped = {"n_estimators": 150, "early_stopping": False, "learning_rate": degree, "min_samples_leaf": 2}
    sound = {"model": {"family": "boosting"}}
    return _plain(World(seed, classifies), rows, {"model": sound["model"] | (unstopped if degree else {})}, sound)


def _slow_rate(seed, classifies, rows, degree):
    sound = {"family": "mlp", "hidden": [32]}
    slow = {"optimizer": "sgd", "learning_rate": 0.05 / degree, "epochs": 4, "batch_size": max(rows // 50, 1)}
    return _plain(World(seed, classifies), rows, {"model": sound | slow}, {"model": sound})


def _shifted(world, rows, shift):
    return Case(
        world.rows(rows, 0), world.linear, world.linear, shift(FRESH_ROWS, 1), shift(rows, 2), world.rows(FRESH_ROWS, 1)
    )


def _new_rule(seed, classifies, rows, degree):
    world = World(seed, classifies)
    return _shifted(world, rows, lambda count, draw: world.rows(count, draw, turn=degree))


def _new_unit(seed, classifies, rows, degree):
    world = World(seed, classifies)
    return _shifted(world, rows, lambda count, draw: world.rows(count, draw).with_columns(pl.col("x0", "x1") * degree))


def _twins(seed, classifies, rows, degree):
    """Its cost is the distance from the score claimed to the score on fresh rows."""
    world, spec = World(seed, classifies), {"model": {"family": "forest", "n_estimators": 20, "max_features": 2}}
    distinct = world.rows(round(rows * (1 - degree)), 0)
    train = pl.concat([distinct, distinct.sample(rows - len(distinct), with_replacement=True, seed=seed)])
    return Case(train, spec, spec, world.rows(FRESH_ROWS, 1))


DIALS = (
    Dial("a growing penalty", "underfit", (0, 0.3, 1, 10), _penalty),
    Dial("a curve that a line misses", "underfit", (0, 0.25, 0.5, 1), _curve),
    Dial("columns of noise", "overfit", (0, 0.1, 0.3, 0.5), _noise_columns),
    Dial("boosting that is never stopped", "overfit", (0, 0.1, 0.4, 0.9), _rounds),
    Dial("a falling learning rate", "optimization", (1, 30, 150, 3000), _slow_rate),
    Dial("a rule that turns", "mismatch", (0, 0.25, 0.5, 1.2), _new_rule),
    Dial("columns that stretch", "mismatch", (1, 1.5, 2.5, 6), _new_unit),
    Dial("rows that repeat", "leakage", (0, 0.1, 0.3, 0.7), _twins),
)
