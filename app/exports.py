"""Held-out predictions as JSON and as CSV."""

import polars as pl
from pydantic_core import to_json

from whyfit.evaluation.held_out import HeldOut

FORMULA = r"^[=+\-@\t\r]"
NUMERAL = r"^[+-]?[\d.]+$"


def as_json(held_out: HeldOut) -> str:
    return f'{{"classes":{to_json(held_out.classes or None).decode()},"items":{held_out.frame().write_json()}}}'


def as_csv(held_out: HeldOut) -> str:
    """A label that a spreadsheet would run as a formula gets a leading quote."""
    frame = held_out.frame()
    if held_out.classes:
        chances = frame.drop_in_place("probabilities")
        labels = (str(label).lower() if isinstance(label, bool) else label for label in held_out.classes)
        frame = frame.hstack([chances.arr.get(at).alias(f"probability_{label}") for at, label in enumerate(labels)])
    text = pl.col(pl.String)
    is_formula = text.str.contains(FORMULA) & ~text.str.contains(NUMERAL)
    return frame.with_columns(pl.when(is_formula).then(text.str.replace("^", "'")).otherwise(text)).write_csv()
