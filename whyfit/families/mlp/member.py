"""One network in a stack: its rows, how far it has come, and what it decides after each epoch."""

import math
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from whyfit.arrays import Arrays, Floats, Ints
from whyfit.families.mlp import sampling
from whyfit.families.mlp.material import Material
from whyfit.families.mlp.params import MlpParams
from whyfit.families.mlp.schedule import Pace
from whyfit.families.mlp.start import first_weights
from whyfit.figures import Epoch
from whyfit.lazy import lazy
from whyfit.preprocess.rows import stratified

SAMPLE_ROWS = 256


@dataclass(frozen=True)
class Reading:
    """What an epoch measured. Losses are squared errors of the standardised target, or log losses."""

    train: float
    sample: float
    """On a few training rows, with the weights that the epoch ended on."""
    watched: float
    held_out: float
    course: float
    rate: float
    steps: int
    converged: bool
    by_layer: dict[str, list[float]]


@dataclass
class Progress:
    """All that training needs to go on exactly as it would have."""

    rate: float
    """The first."""
    pace: Pace
    arrays: Arrays = field(default_factory=dict)
    """The `weights`, the weights to be `kept`, and whatever else the stack carries for this network."""
    epoch: int = 0
    steps: int = 0
    lowest: float = math.inf
    listed: list[Epoch] = field(default_factory=list)
    kept: Epoch | None = None
    ending: Literal["finished", "diverged", "out of time"] | None = None

    def copy(self) -> "Progress":
        return replace(self, arrays=dict(self.arrays), listed=list(self.listed))


@dataclass(eq=False)
class Member:
    material: Material
    params: MlpParams
    rows: Ints
    watched: Ints
    held_out: Ints
    setting: int | None = None
    """Its place among the settings. None for a trial of a rate, whose epochs nobody is told of."""
    progress: Progress = field(init=False)

    def begin(self, rate: float) -> "Member":
        self.progress = Progress(rate, Pace(rate))
        return self

    def draw_weights(self) -> None:
        """Not until its first stack needs them, so that networks which wait take no room."""
        if not self.progress.arrays:
            weights = first_weights(self.material, self.params, self.seed)
            self.progress.arrays.update(weights=weights, kept=weights)

    @property
    def seed(self) -> int:
        return self.material.lesson.sample.seed

    @property
    def batch(self) -> int:
        return self.params.batch_in(self.progress.epoch, len(self.rows))

    @property
    def steps(self) -> int:
        """In the coming epoch."""
        return math.ceil(len(self.rows) / self.batch)

    @lazy
    def sample(self) -> Ints:
        """A few training rows, spread over all of them."""
        return self.rows[np.linspace(0, len(self.rows) - 1, SAMPLE_ROWS).astype(int)]

    def random(self, purpose: int) -> np.random.Generator:
        """Drawn anew from the seed and the epoch, so that a checkpoint holds no generator."""
        return np.random.default_rng([self.seed, purpose, self.progress.epoch])

    def order(self) -> tuple[Ints, Floats | float]:
        """The coming epoch's rows, as places in `rows`, and what to multiply their weights by."""
        count, mode = len(self.rows), self.params.sampling
        if mode == "ordered" or (self.batch == count and mode != "hard"):
            return np.arange(count), 1.0
        if mode == "stratified":
            return stratified(self.material.target[self.rows].astype(int), self.random(9)), 1.0
        if mode == "hard" and "losses" in self.progress.arrays:
            return sampling.hard(self.progress.arrays["losses"], self.random(9))
        return self.random(9).permutation(count), 1.0

    def rates(self) -> Floats:
        """For each step of the coming epoch."""
        assert self.params.schedule and self.params.epochs
        done = (self.progress.epoch + np.arange(self.steps) / self.steps) / self.params.epochs
        return self.progress.pace.rates(self.params.schedule, done)

    def note_losses(self, order: Ints, losses: Floats) -> None:
        if self.params.sampling == "hard":
            known = self.progress.arrays.get("losses", np.zeros(len(self.rows), np.float32)).copy()
            known[order] = losses
            self.progress.arrays["losses"] = known

    def close_epoch(self, reading: Reading, out_of_time: bool) -> bool:
        """True if the weights that it ended on are the ones to keep."""
        params, progress = self.params, self.progress
        assert params.schedule and params.epochs and params.patience
        record, whole = self._record(reading), reading.steps == self.steps
        progress.epoch, progress.steps = record.epoch, progress.steps + reading.steps
        progress.pace = progress.pace.after(params.schedule, reading.train, reading.watched, reading.course)

        finite = math.isfinite(reading.train + reading.sample + sum(reading.by_layer["update"]))
        keeps = finite and not (progress.kept and reading.watched >= progress.lowest)
        if keeps:
            progress.kept, progress.lowest = record, reading.watched
        best = progress.kept.epoch if progress.kept else 0
        if not finite:
            progress.ending = "diverged"
        elif out_of_time and not (whole and record.epoch == params.epochs):
            progress.ending = "out of time"
        elif reading.converged or record.epoch in (params.epochs, best + params.patience):
            progress.ending = "finished"
        self._list(record)
        return keeps

    def history(self) -> list[Epoch]:
        by_number = {each.epoch: each for each in self.progress.listed}
        if kept := self.progress.kept:
            by_number[kept.epoch] = kept.model_copy(update={"kept": True})
        return [by_number[number] for number in sorted(by_number)]

    def _list(self, record: Epoch) -> None:
        """Past a limit every second epoch is listed, then every fourth, so that memory does not grow."""
        most, listed = self.material.lesson.most_epochs, self.progress.listed
        stride = 1 << ((record.epoch - 1) // most).bit_length()
        if record.epoch % stride and not self.progress.ending:
            return
        if len(listed) >= most:
            listed[:] = [each for each in listed if not each.epoch % stride]
        listed.append(record)
        if self.setting is not None:
            assert self.params.epochs
            done = 1.0 if self.progress.ending else record.epoch / self.params.epochs
            self.material.lesson.report(self.setting, record, done)

    def _record(self, reading: Reading) -> Epoch:
        lesson, units = self.material.lesson, self.material.units
        losses = {"train": reading.train, "validation": reading.held_out, "watched": reading.watched}
        return Epoch(
            repeat=lesson.repeat,
            fold=lesson.fold,
            epoch=self.progress.epoch + 1,
            rate=reading.rate,
            batch_size=self.batch,
            **{name: loss if units is None else math.sqrt(loss) * units[1] for name, loss in losses.items()},
            **reading.by_layer,
        )
