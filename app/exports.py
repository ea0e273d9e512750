"""Predictions as JSON and as CSV."""

from typing import TYPE_CHECKING

import polars as pl
from pydantic_core import to_json

from whyfit.record import Label
from whyfit.replies import Predictions

if TYPE_CHECKING:
    from whyfit.evaluation.held_out import HeldOut

FORMULA = r"^\s*[=+\-@]|^[\t\r]"
NUMERAL = r"^[+-]?[\d.]+$"


def as_json(held_out: "HeldOut") -> str:
    return f'{{"classes":{to_json(held_out.classes or None).decode()},"items":{held_out.frame().write_json()}}}'


def as_csv(held_out: "HeldOut") -> str:
    frame = held_out.frame()
    if held_out.classes:
        chances = frame.drop_in_place("probabilities")
        frame = frame.hstack([chances.arr.get(at).alias(_chance_of(each)) for at, each in enumerate(held_out.classes)])
    return _for_a_spreadsheet(frame)


def predictions_as_csv(answers: Predictions) -> str:
    columns = {"prediction": pl.Series(answers.predictions, strict=False)}
    if answers.classes:
        names = [*map(_chance_of, answers.classes)]
        columns |= pl.DataFrame(answers.probabilities, dict.fromkeys(names, pl.Float64), orient="row").to_dict()
    if answers.intervals is not None:
        columns |= pl.DataFrame(answers.intervals, {"low": pl.Float64, "high": pl.Float64}, orient="row").to_dict()
    if answers.contributions:
        parts = pl.DataFrame(answers.contributions, infer_schema_length=None).fill_null(0)
        columns |= {"base": pl.Series(answers.bases), **{f"contribution_{each.name}": each for each in parts}}
    return _for_a_spreadsheet(pl.DataFrame(columns))


def _chance_of(label: Label) -> str:
    return f"probability_{str(label).lower() if isinstance(label, bool) else label}"


def _for_a_spreadsheet(frame: pl.DataFrame) -> str:
    """A label that it would run as a formula gets a leading quote. No column's name begins with a user's text."""
    text = pl.col(pl.String)
    is_formula = text.str.contains(FORMULA) & ~text.str.contains(NUMERAL)
    return frame.with_columns(pl.when(is_formula).then(text.str.replace("^", "'")).otherwise(text)).write_csv()
