"""Charts of the columns that differ in the test rows."""

import math
from collections.abc import Iterator

from whyfit.diagnosis.records import Shifted
from whyfit.report import plots
from whyfit.report.chart import Chart
from whyfit.report.contents import Facts

MOST_TICKS = 4


def charts(facts: Facts) -> Iterator[Chart]:
    for shift in facts.diagnosis.curves.shifts:
        every = math.ceil(len(shift.values) / MOST_TICKS) if shift.is_binned else 1
        plot = plots.columns(_names(shift), {"Training": shift.training, "Test": shift.test}, shift.column, every)
        yield Chart(shift.column, f"In the test rows it {shift.description}.", plot)


def _names(shift: Shifted) -> list[str]:
    """Numbers get as few digits as tell them apart."""
    for digits in range(3, 18):
        names = [
            "(missing)" if each is None else each if isinstance(each, str) else f"{float(f'{each:.{digits}g}'):,.15g}"
            for each in shift.values
        ]
        if len(set(names)) == len(names):
            break
    return names
