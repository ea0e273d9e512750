"""The held-out prediction for each of a table's rows."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
from safetensors import safe_open
from safetensors.numpy import save_file

from whyfit.arrays import Arrays
from whyfit.evaluation.trial import Trial
from whyfit.record import Label


@dataclass(frozen=True)
class HeldOut:
    arrays: Arrays
    """In the folds' order: `row`, `actual`, `prediction` and any `probabilities`. And each fold's `ends`."""
    classes: Sequence[Label]
    rows: int
    repeats: int

    @classmethod
    def of(cls, trial: Trial) -> "HeldOut":
        study, labelled, rows = trial.study, trial.study.labelled, trial.study.held_out.astype(np.int32)
        arrays = {
            "ends": np.cumsum([len(fold.held_out) for fold in study.folds]),
            "row": rows,
            "actual": labelled.truth[rows],
            "prediction": np.concatenate([forecast.values for forecast in trial.forecasts]),
        }
        if labelled.classes:
            arrays["probabilities"] = np.ascontiguousarray(arrays["prediction"], float)
            arrays["prediction"] = np.concatenate([labelled.goal.decide(forecast) for forecast in trial.forecasts])
        return cls(arrays, labelled.classes, study.table.rows, study.plan.spec.validation.repeats)

    def frame(self) -> pl.DataFrame:
        """A line for each row in each repeat, in order. A row that no fold held out has nulls."""
        ends = self.arrays["ends"]
        repeat, fold = np.divmod(np.repeat(np.arange(len(ends)), np.diff(ends, prepend=0)), len(ends) // self.repeats)
        columns = {name: pl.Series(values) for name, values in self.arrays.items() if name != "ends"}
        if self.classes:
            labels = pl.Series(self.classes, strict=False)
            columns |= {name: labels.gather(self.arrays[name]) for name in ("actual", "prediction")}
        found = pl.DataFrame({"repeat": repeat, "fold": fold, **columns}).cast({"row": pl.Int64})
        repeat, row = np.divmod(np.arange(self.rows * self.repeats), self.rows)
        every = pl.DataFrame({"row": row, "repeat": repeat})
        return every.join(found, on=["row", "repeat"], how="left", maintain_order="left")

    def save(self, path: Path) -> None:
        about = {"classes": self.classes, "rows": self.rows, "repeats": self.repeats}
        save_file(self.arrays, path, {"about": json.dumps(about)})

    @classmethod
    def load(cls, path: Path) -> "HeldOut":
        with safe_open(path, "numpy") as file:
            return cls({name: file.get_tensor(name) for name in file.keys()}, **json.loads(file.metadata()["about"]))  # noqa: SIM118
