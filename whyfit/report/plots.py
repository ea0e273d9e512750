"""Plotly figures as plain JSON. A colour is the name of a variable in the style sheet, so that it follows dark mode."""

import html
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Any

from whyfit.diagnosis.claim import shown
from whyfit.record import Json

Values = Sequence[float | None]

FAR = 4
"""Times the typical value. Beyond it a point would flatten all the others."""
WIDE = 100
"""The ratio of its ends from which an axis is logarithmic."""
LEAST_SPAN = 0.12
"""Of an axis, as a share of its middle, so that a flat curve looks flat."""
MOST_MARKERS = 12
COLOURS = {
    "Training": "--train",
    "Held out": "--validation",
    "With more rows": "--validation",
    "Test": "--test",
    "Ideal": "--muted",
}
OTHERS = ("--train", "--validation", "--test", "--reference", "--fifth")


@dataclass(frozen=True)
class Plot:
    figure: Json
    aside: str = ""
    """What the reader must know of how it is drawn."""


def text(value: object, most: int = 200) -> str:
    """Plotly reads tags and entities in a label."""
    words = " ".join(str(value).split())
    return html.escape(words if len(words) <= most else f"{words[: most // 2]}…{words[1 - most // 2 :]}", quote=False)


def bars(names: Sequence[object], values: Sequence[float], colours: Sequence[str], axis: str, most: float = 0) -> Plot:
    """Lying down, each with its value written beside it. One that is larger than any `most` is cut off."""
    lengths = [max(-most, min(value, most)) if most else value for value in values]
    is_cut = [length != value for length, value in zip(lengths, values, strict=True)]
    low, high = min(0, *lengths), max(0, *lengths)
    room = (high - low or 1) * 0.3
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": lengths,
        "hovertext": [f"{text(name)}: {shown(value)}" for name, value in zip(names, values, strict=True)],
        "hoverinfo": "text",
        "marker": {"color": list(colours), "pattern": {"shape": ["/" * each for each in is_cut]}},
    }
    labels = {"x": [max(each, 0) for each in lengths], "text": [f" {shown(each)}" for each in values], "mode": "text"}
    labels |= {"textposition": "middle right"}
    traces: list[Json] = [trace, {**labels, "cliponaxis": False, "hoverinfo": "skip"}]
    x = _axis(axis, range=[low, high + room], zeroline=True)
    y = _axis("", range=[len(values) - 0.5, -0.5], showgrid=False, **_ticks(names, 20))
    aside = "A striped bar is cut off." if any(is_cut) else ""
    return Plot(_figure(traces, x, y, height=max(60 + 28 * len(values), 120)), aside)


def lines(x: Sequence[Any], series: Mapping[str, Values], across: str, up: str, mark: float | None = None) -> Plot:
    """Of scores, named as in `COLOURS`. `mark` is a place on the x axis."""
    y_axis, reach = _view(list(series.values()))
    return _lines(x, series, [COLOURS[name] for name in series], across, _axis(up, **y_axis), reach, mark)


def paths(x: Sequence[float], series: Mapping[str, Values], across: str, up: str, mark: float | None) -> Plot:
    """Of any names, and never cut off."""
    plot = _lines(x, series, OTHERS, across, _axis(up, zeroline=True), (-math.inf, math.inf), mark)
    plot.figure["layout"]["height"] += 20 * sum(len(name) > 8 for name in series)  # a line of the legend each
    return plot


def shares(x: Sequence[float], series: Mapping[str, Values], across: str, up: str) -> Plot:
    """From 0 to 1 both ways."""
    plot = _lines(x, series, [COLOURS[name] for name in series], across, _axis(up), (0, 1), None)
    plot.figure["layout"] |= {
        f"{way}axis": _axis(title, range=[-0.03, 1.03], tickformat=".0%") for way, title in (("x", across), ("y", up))
    }
    return plot


def _lines(
    x: Sequence[Any],
    series: Mapping[str, Values],
    colours: Sequence[str],
    across: str,
    y_axis: Json,
    reach: tuple[float, float],
    mark: float | None,
) -> Plot:
    traces, (low, high) = list[Json](), reach
    for at, ((name, values), colour) in enumerate(zip(series.items(), colours, strict=False)):
        is_dashed = colour in colours[:at] or colour == "--muted"
        edges = [None if v is None or low <= v <= high else "up" if v > high else "down" for v in values]
        size = 6 * (len(x) <= MOST_MARKERS)
        traces.append(
            {
                "name": text(name, 24),
                "x": list(x),
                "y": [None if value is None else max(low, min(value, high)) for value in values],
                "mode": "lines+markers",
                "cliponaxis": False,
                "showlegend": colour not in colours[:at],
                "line": {"color": colour, "dash": "dot" if is_dashed else "solid"},
                "marker": {
                    "symbol": [f"triangle-{edge}" if edge else "circle" for edge in edges],
                    "size": [10 if edge else size for edge in edges],
                    "line": {"width": 0},
                    "opacity": 1,
                },
                "hovertext": ["" if value is None else f"{text(name)}: {shown(value)}" for value in values],
                "hoverinfo": "x+text",
            }
        )
    is_wide = not isinstance(x[0], str) and min(x) > 0 and max(x) / min(x) >= 16 and max(x) > 2 * len(x) * min(x)
    figure = _figure(traces, _axis(across, **_logarithmic(min(x), max(x)) if is_wide else {}), y_axis)
    if mark is not None and (mark > 0 or not is_wide):
        line = {"color": "--muted", "dash": "dash", "width": 1}
        figure["layout"]["shapes"] = [
            {"type": "line", "x0": mark, "x1": mark, "yref": "paper", "y0": 0, "y1": 1, "line": line}
        ]
    is_cut = any("triangle" in symbol for trace in traces for symbol in trace["marker"]["symbol"])
    return Plot(figure, "A triangle stands for a value beyond the axis." if is_cut else "")


def columns(names: Sequence[object], series: Mapping[str, Sequence[float]], across: str, every: int = 1) -> Plot:
    """Shares, side by side. Only one name in `every` is written, counting from the last."""
    hover = {"hovertext": [*map(text, names)], "hoverinfo": "text+y"}
    traces = [
        {"type": "bar", "name": name, "y": list(shares), "marker": {"color": COLOURS[name]}, **hover}
        for name, shares in series.items()
    ]
    ticks = {key: each[::-every] for key, each in _ticks(names, 14).items()}
    ticks |= {"tickangle": -40 * (sum(map(len, ticks["ticktext"])) > 24), "ticklabeloverflow": "allow"}
    return Plot(_figure(traces, _axis(across, showgrid=False, **ticks), _axis("Share of rows", tickformat=".0%")))


def scatter(x: Sequence[float], y: Sequence[float], across: str, up: str, view: Sequence[list[float]]) -> Plot:
    """`view` is the range of each axis."""
    dots = {"x": x, "y": y, "mode": "markers", "marker": {"color": "--validation", "size": 5, "opacity": 0.5}}
    axes = _axis(across, range=view[0]), _axis(up, range=view[1], zeroline=True)
    (left, right), (bottom, top) = view
    beyond = sum(not (left <= a <= right and bottom <= b <= top) for a, b in zip(x, y, strict=True))
    aside = f"{beyond:,} of the {len(x):,} rows drawn {'lies' if beyond == 1 else 'lie'} beyond the axes."
    return Plot(_figure([dots], *axes), aside if beyond else "")


def grid(names: Sequence[object], counts: Sequence[Sequence[float]], across: str, down: str) -> Plot:
    """Each cell is shaded by its share of its row."""
    cells = [[f"{count:,.0f}" if count == round(count) else shown(count) for count in row] for row in counts]
    trace = {
        "type": "heatmap",
        "z": [[count / (sum(row) or 1) for count in row] for row in counts],
        "text": cells,
        "texttemplate": "%{text}" if len(names) <= 8 else "",
        "textfont": {"color": "--ink"},
        "hovertext": [
            [f"{text(actual)} as {text(said)}: {cell}" for said, cell in zip(names, row, strict=True)]
            for actual, row in zip(names, cells, strict=True)
        ],
        "hoverinfo": "text",
        "colorscale": [[0, "--page"], [1, "--shade"]],
        "zmin": 0,
        "zmax": 1,
        "xgap": 2,
        "ygap": 2,
        "showscale": False,
    }
    ticks = _ticks(names, 14) | {"showgrid": False}
    axes = _axis(across, **ticks), _axis(down, autorange="reversed", **ticks)
    return Plot(_figure([trace], *axes, height=max(260, 100 + 15 * len(names))))


def _view(series: Sequence[Values]) -> tuple[Json, tuple[float, float]]:
    """An axis, and the values that it reaches. One wild value is cut off, and a steady climb is drawn in logarithms."""
    known = [values for each in series if (values := [value for value in each if value is not None])]
    limit = FAR * max((abs(median(each)) for each in known), default=0)
    everything = [value for each in known for value in each]
    near = [value for value in everything if abs(value) <= limit]
    if not limit:
        return {}, (-math.inf, math.inf)
    last = [value for value in known[-1] if abs(value) <= limit]
    if last and min(last) > 0 and max(last) > WIDE * min(last):
        low = max(min(everything), min(last) / WIDE)
        return _logarithmic(low, max(everything)), (low, math.inf)
    room = (max(near) - min(near) or limit) / 8
    middle = (min(near) + max(near)) / 2
    least = {"autorangeoptions": {"include": [middle * (1 - LEAST_SPAN / 2), middle * (1 + LEAST_SPAN / 2)]}}
    return least, (min(near) - room, max(near) + room)


def _logarithmic(low: float, high: float) -> Json:
    first, last = math.floor(math.log10(low)), math.floor(math.log10(high))
    powers = range(first, last + 1, math.ceil((last - first + 1) / 5))
    ticks = [step * 10.0**power for power in powers for step in ((1, 3) if last - first < 3 else (1,))]
    return {
        "type": "log",
        "tickvals": ticks,
        "ticktext": [f"{each:,.6g}".replace("e+0", "e").replace("e-0", "e-") for each in ticks],
    }


def _ticks(names: Sequence[object], most: int) -> Json:
    """By position, so that names which look alike, or like numbers or dates, stay what they are."""
    return {"tickvals": list(range(len(names))), "ticktext": [text(name, most) for name in names]}


def _axis(title: str, **options: Any) -> Json:
    look = {"gridcolor": "--rule", "zeroline": False, "zerolinecolor": "--muted", "ticklabelstandoff": 4}
    behaviour = {"automargin": True, "fixedrange": True, "exponentformat": "power", "minexponent": 5}
    return {"title": {"text": text(title, 44), "standoff": 8}, **look, **behaviour, **options}


def _figure(traces: Sequence[Mapping[str, Any]], x: Json, y: Json, height: int = 260) -> Json:
    layout = {
        "xaxis": x,
        "yaxis": y,
        "height": height,
        "margin": {"l": 8, "r": 16, "t": 8, "b": 8},
        "showlegend": sum("name" in trace for trace in traces) > 1,
        "legend": {"orientation": "h", "yanchor": "bottom", "y": 1.03, "x": 0},
        "font": {"color": "--ink", "family": "system-ui, sans-serif", "size": 12},
        "paper_bgcolor": "--card",
        "plot_bgcolor": "--card",
    }
    return {"data": traces, "layout": layout}
