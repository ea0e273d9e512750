"""A trained model, which reads rows as its training table was read and predicts on them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from whyfit.adjustment import Adjustment
from whyfit.answers.contributions import contributions
from whyfit.answers.description import Description, equation_of
from whyfit.answers.intervals import Residuals
from whyfit.answers.plain import PlainRows
from whyfit.answers.strangers import far_values, warnings_of
from whyfit.arrays import Arrays
from whyfit.data.given import source_of
from whyfit.data.options import ReadOptions
from whyfit.data.read import read_table
from whyfit.data.rows import NoRowsError, table_from_rows
from whyfit.data.table import Column, Table
from whyfit.errors import DataError, quoted
from whyfit.families.constant import Constant
from whyfit.families.protocol import Params, Predictor
from whyfit.families.registry import FAMILIES
from whyfit.lazy import lazy
from whyfit.pipeline import Pipeline
from whyfit.preprocess import target
from whyfit.preprocess.encoder import Encoder
from whyfit.preprocess.inputs import Inputs
from whyfit.preprocess.layout import Layout
from whyfit.preprocess.options import Preprocess
from whyfit.preprocess.target import LARGEST
from whyfit.record import Json, Label
from whyfit.replies import Predictions
from whyfit.task import Forecast, Goal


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
    """Of the `encoder`, of the `predictor`, of any `residuals`, and `about` them: the classes `seen`, the
    `importances`, and any `permutation`, `calibration`, `ranges` and `commonest` slots."""

    @lazy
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
        self, rows: Any, options: ReadOptions | None = None, *, interval: float | None = None, explain: bool = False
    ) -> Predictions:
        """On a list of dicts, a pandas or Polars data frame, or a file or its bytes."""
        if not (options and options.model_fields_set) and (plain := self.predict_plain(rows, interval, explain)):
            return plain
        try:
            table = table_from_rows(rows, self.columns) if isinstance(rows, list | tuple) else self._read(rows, options)
        except NoRowsError:
            return self.no_answers(interval, explain)
        return self.answer(table, interval, explain)

    def predict_plain(self, rows: Any, interval: float | None = None, explain: bool = False) -> Predictions | None:
        """As `predict`, if they are a few rows that need no reading."""
        inputs = self._plain_rows and self._plain_rows.inputs(rows)
        return self._answer(inputs, [], interval, explain) if inputs else None

    def no_answers(self, interval: float | None = None, explain: bool = False) -> Predictions:
        asked = {"probabilities": self.classes, "intervals": interval, "bases": explain, "contributions": explain}
        empty: Json = {name: [] for name in asked if asked[name]}
        return Predictions(predictions=[], classes=self.classes or None, warnings=[], **empty)

    def answer(self, table: Table, interval: float | None = None, explain: bool = False) -> Predictions:
        """On rows that were read like its `columns`."""
        inputs, about = inputs_like(table, self.layout), self.arrays["about"]
        far = far_values(table, self.layout, about["ranges"]) if "ranges" in about else []
        return self._answer(inputs, [*warnings_of(table, self.layout), *far], interval, explain)

    def _answer(self, inputs: Inputs, warnings: list[str], interval: float | None, explain: bool) -> Predictions:
        if interval is not None and "residuals" not in self.arrays:
            why = "Classes have probabilities instead" if self.classes else "Train it again to get them"
            raise DataError(f"This model has no intervals. {why}.")
        forecast: Forecast = self.pipeline.forecast(inputs, np.arange(len(inputs)))
        if not np.isfinite(forecast.values).all():
            row = int(np.flatnonzero(~np.isfinite(forecast.values.reshape(len(inputs), -1)).all(axis=1))[0]) + 1
            raise DataError(f"Row {row} is so far from the training rows that the model overflows. Check its numbers.")
        reply: Json = {"predictions": forecast.values.tolist(), "warnings": warnings}
        labels = self.goal.decide(forecast) if self.classes else None
        if labels is not None:
            decided = [self.classes[at] for at in labels.tolist()]
            reply |= {"predictions": decided, "classes": self.classes, "probabilities": reply["predictions"]}
        if interval is not None:
            transform = self.preprocess.target
            ends = Residuals(**self.arrays["residuals"]).around(target.forward(transform, forecast.values), interval)
            reply["intervals"] = target.backward(transform, ends).tolist()
        if explain:
            reply["bases"], reply["contributions"] = contributions(self.pipeline, inputs, self._typical, labels)
        return Predictions.model_construct(**reply)

    def _read(self, rows: Any, options: ReadOptions | None) -> Table:
        source = source_of(rows)
        return read_table(source.rows, options or source.options, like=self.columns)

    @lazy
    def _plain_rows(self) -> PlainRows | None:
        ranges = self.arrays["about"].get("ranges")
        return None if ranges is None else PlainRows(self.columns, self.layout, ranges)

    @lazy
    def _typical(self) -> Inputs:
        """One row: each number's mean, each category's commonest value, no text and no sparse value."""
        layout, known = self.layout, self.pipeline.encoder.numbers
        numbers, slots = np.zeros((1, len(layout.numeric))), np.full((1, len(layout.starts) - 1), -1, np.int32)
        numbers[0, known.columns] = known.fill
        slots[0, : len(layout.categories)] = self.arrays["about"].get("commonest", -1)
        terms = sparse.csr_matrix((1, layout.terms)) if layout.terms else None
        return Inputs(layout, numbers, np.arange(len(layout.numeric)), slots, True, terms).with_parts()

    def describe(self) -> Description:
        importances = dict(zip(self.layout.names, self.arrays["about"]["importances"].tolist(), strict=True))
        rises = self.arrays["about"].get("permutation")
        return Description(
            family=self.params.family,
            params=self.params.model_dump(exclude={"family"}),
            preprocess=self.preprocess,
            target=self.target,
            classes=self.classes or None,
            importances=dict(sorted(importances.items(), key=lambda item: -item[1])),
            **({"permutation": dict(zip(self.layout.names, rises.tolist(), strict=True))} if rises is not None else {}),
            **equation_of(self.pipeline, self.layout, self.classes),
        )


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
