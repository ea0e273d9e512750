"""A trained model, which reads rows as its training table was read and predicts on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from whyfit.adjustment import Adjustment
from whyfit.arrays import Arrays
from whyfit.data.options import ReadOptions
from whyfit.data.read import read_table
from whyfit.data.rows import table_from_rows
from whyfit.data.table import Caution, Column, Table
from whyfit.errors import DataError, quoted
from whyfit.families.constant import Constant
from whyfit.families.protocol import Params, Predictor
from whyfit.families.registry import FAMILIES
from whyfit.lazy import lazy
from whyfit.pipeline import Pipeline
from whyfit.preprocess import explain
from whyfit.preprocess.encoder import Encoder
from whyfit.preprocess.inputs import Inputs
from whyfit.preprocess.layout import Layout
from whyfit.preprocess.options import Preprocess
from whyfit.preprocess.target import LARGEST
from whyfit.record import Json, Label, Record
from whyfit.task import Forecast, Goal


class Predictions(Record):
    predictions: list[Label]
    classes: list[Label] | None = None
    probabilities: list[list[float]] | None = None
    warnings: list[str]


class Description(Record):
    family: str
    params: Json
    preprocess: Preprocess
    target: str
    classes: list[Label] | None = None
    importances: dict[str, float]
    """By column, adding up to one."""
    coefficients: dict[str, float] | dict[str, list[float]] | None = None
    """By feature. For two classes, the log-odds of the second; for more, a list in the order of `classes`."""
    intercept: float | list[float] | None = None
    coefficient_units: str | None = None


@dataclass(frozen=True)
class Model:
    columns: Sequence[Column]
    """All the training table's columns. Those that the model does not use are typed as text, which cannot fail."""
    layout: Layout
    target: str
    classes: list[Label]
    goal: Goal
    params: Params
    preprocess: Preprocess
    arrays: dict[str, Arrays]
    """Of the `encoder`, of the `predictor`, and `about` them: the classes `seen`, the `importances`, and any
    `calibration`."""

    @property
    def size(self) -> int:
        """Roughly, in bytes."""
        names = len(self.columns) + self.layout.slots + self.layout.terms
        return 200 * names + sum(array.nbytes for part in self.arrays.values() for array in part.values())

    @lazy
    def pipeline(self) -> Pipeline[Predictor]:
        arrays = self.arrays["predictor"]
        is_constant = "constant" in arrays
        predictor = (
            Constant(arrays["constant"]) if is_constant else FAMILIES[self.params.family].load(arrays, self.params)
        )
        encoder, about = Encoder.load(self.arrays["encoder"], self.preprocess), self.arrays["about"]
        return Pipeline(
            encoder, predictor, self.preprocess, about["seen"], self.goal.classes, Adjustment(about.get("calibration"))
        )

    def predict(
        self, rows: Sequence[Mapping[str, Any]] | Path | str | bytes, options: ReadOptions | None = None
    ) -> Predictions:
        """On rows given as dicts, or as a file or its bytes."""
        if isinstance(rows, Path | str | bytes):
            table = read_table(rows, options, like=self.columns)
        elif rows:
            table = table_from_rows(rows, like=self.columns)
        else:
            return Predictions(
                predictions=[], warnings=[], **({"classes": self.classes, "probabilities": []} if self.classes else {})
            )
        inputs = inputs_like(table, self.layout)
        forecast: Forecast = self.pipeline.forecast(inputs, np.arange(table.rows))
        warnings = warnings_of(table, self.layout)
        if not np.isfinite(forecast.values).all():
            row = int(np.flatnonzero(~np.isfinite(forecast.values.reshape(table.rows, -1)).all(axis=1))[0]) + 1
            raise DataError(f"Row {row} is so far from the training rows that the model overflows. Check its numbers.")
        if not self.classes:
            return Predictions.model_construct(predictions=forecast.values.tolist(), warnings=warnings)
        return Predictions.model_construct(
            predictions=[self.classes[at] for at in self.goal.decide(forecast).tolist()],
            classes=self.classes,
            probabilities=forecast.values.tolist(),
            warnings=warnings,
        )

    def describe(self) -> Description:
        importances = dict(zip(self.layout.names, self.arrays["about"]["importances"].tolist(), strict=True))
        return Description(
            family=self.params.family,
            params=self.params.model_dump(exclude={"family"}),
            preprocess=self.preprocess,
            target=self.target,
            classes=self.classes or None,
            importances=dict(sorted(importances.items(), key=lambda item: -item[1])),
            **self._equation(),
        )

    def _equation(self) -> Json:
        encoder, equation = self.pipeline.encoder, self.pipeline.predictor.equation()
        if equation is None:
            return {}
        equation = explain.unprojected(encoder, equation)
        own = explain.in_own_units(encoder, self.layout, equation)
        equation = own or equation
        several = len(equation.intercepts) > 1
        values = equation.coefficients.T.tolist() if several else equation.coefficients[0].tolist()
        by_name = dict.fromkeys(self.layout.numeric, [0.0] * len(equation.intercepts) if several else 0.0)
        return {
            "coefficients": by_name
            | dict(zip(explain.feature_names(encoder, self.layout, self.classes), values, strict=True)),
            "intercept": equation.intercepts.tolist() if several else float(equation.intercepts[0]),
            "coefficient_units": "columns" if own else "scaled features",
        }


def inputs_like(table: Table, layout: Layout) -> Inputs:
    """Of new rows, which must have every column that the model uses."""
    if absent := [name for name in (*layout.plain, *layout.texts) if name not in table.by_name]:
        raise DataError(f"The rows have no column {quoted(absent)}, which the model needs. Add it, empty if unknown.")
    if (
        layout.sparse
        and table.format != "libsvm"
        and not any(column.name in layout.sparse_places for column in table.columns)
    ):
        raise DataError(
            f"The rows have none of the model's columns, such as {quoted(layout.sparse, 3)}. Add one, even as 0."
        )
    used = set(layout.numeric)
    for column in (each for each in table.columns if each.name in used or each.name in layout.sparse_places):
        if max(column.max or 0, -(column.min or 0)) > LARGEST:
            raise DataError(f'"{column.name}" holds a number beyond ±{LARGEST:g}. Check its values.')
    return Inputs.of(table, layout)


def warnings_of(table: Table, layout: Layout) -> list[str]:
    """Of how new rows were read, and of categories that training never saw."""
    warnings = [str(note) for note in table.notes if isinstance(note, Caution)]
    for name, levels in layout.categories.items():
        if new := sorted(set(table.levels(name)).difference(levels)):
            warnings.append(f'"{name}" holds {quoted(new)}, which training never saw. It counts as no known value.')
    return warnings
