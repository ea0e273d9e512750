"""What a run keeps of its held-out rows, so that its model can be checked or trained further once its dataset is gone.

It holds real rows, so it is no part of the model file."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import TypeAdapter
from safetensors import safe_open
from safetensors.numpy import save_file
from scipy import sparse

from whyfit.arrays import Arrays
from whyfit.data.table import Column
from whyfit.preprocess.inputs import Inputs
from whyfit.preprocess.layout import Layout
from whyfit.record import Json
from whyfit.task import Forecast

FORMAT_VERSION = 1
MOST_ROWS, FEWEST_ROWS, MOST_VALUES = 4000, 500, 200_000
_CSR = ("data", "indices", "indptr")


@dataclass(frozen=True)
class Facts:
    """Of the whole run."""

    spec: Json
    """The fields that say how rows are scored."""
    roles: tuple[Column, ...]
    """The target, and any weight."""
    table_rows: int
    rows: int
    """That were held out."""
    own: tuple[float, float, float, float]
    """The held-out loss and score, and then the training ones."""
    baseline: tuple[float, float]


_FACTS = TypeAdapter(Facts)


@dataclass(frozen=True)
class Keepsake:
    facts: Facts
    arrays: Arrays
    """In a random order: the rows' inputs, `truth` and any `weights`; their held-out `values` and any `labels`.
    For a model that can go on training, also a fold's `encoder/` and `predictor/`, and some rows `unseen` by them."""

    @classmethod
    def of(cls, facts: Facts, inputs: Inputs, forecast: Forecast, **by_row: np.ndarray | None) -> "Keepsake":
        terms = {name: getattr(inputs.terms, name, None) for name in _CSR}
        arrays = {"numbers": inputs.numbers, "slots": inputs.slots, **terms, **vars(forecast), **by_row}
        return cls(facts, {name: np.ascontiguousarray(each) for name, each in arrays.items() if each is not None})

    def inputs(self, layout: Layout) -> Inputs:
        """`layout` is that of the run's model."""
        numbers, terms = self.arrays["numbers"], None
        if layout.terms:
            terms = sparse.csr_matrix(tuple(self.arrays[name] for name in _CSR), shape=(len(numbers), layout.terms))
        complete = not np.isnan(numbers).any()
        return Inputs(layout, numbers, np.arange(numbers.shape[1]), self.arrays["slots"], complete, terms)

    @property
    def forecast(self) -> Forecast:
        return Forecast(self.arrays["values"], self.arrays.get("labels"))

    def save(self, path: Path | str) -> None:
        about = json.dumps({"format_version": FORMAT_VERSION, **_FACTS.dump_python(self.facts)})
        save_file(self.arrays, path, {"about": about})

    @classmethod
    def load(cls, path: Path | str) -> "Keepsake":
        with safe_open(path, "numpy") as file:
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
            return cls(_FACTS.validate_python(json.loads(file.metadata()["about"])), arrays)
