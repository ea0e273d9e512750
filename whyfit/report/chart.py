"""A plot, with the words that say what to see in it."""

from dataclasses import dataclass

from whyfit.report.plots import Plot


@dataclass(frozen=True)
class Chart:
    title: str
    sentence: str
    plot: Plot
