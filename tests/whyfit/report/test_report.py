import html
import json
import re

import numpy as np
import polars as pl
import pytest

import whyfit
from tests.support.tables import QUICK, mixed
from whyfit.report import plots

RIDGE = {"target": "y", "model": {"family": "ridge"}}


def figures(page):
    found = re.findall(r"""aria-label="([^"]*)"[^>]*data-figure='([^']*)'""", page)
    return {html.unescape(title): json.loads(figure, parse_constant=pytest.fail) for title, figure in found}


def test_one_diverged_value_does_not_flatten_a_curve():
    plot = plots.lines([1, 2, 3, 4], {"Training": [5, 4, 3, None], "Held out": [6, 5, 1e30, 4]}, "x", "y")
    held_out = plot.figure["data"][1]
    assert max(held_out["y"]) < 7
    assert (held_out["marker"]["symbol"][2], held_out["hovertext"][2]) == ("triangle-up", "Held out: 1e+30")
    assert "triangle" in plot.aside


def test_a_steady_climb_is_drawn_in_logarithms():
    plot = plots.lines(range(1, 9), {"Held out": [10.0**at for at in range(8)]}, "x", "y")
    assert (plot.figure["layout"]["yaxis"]["type"], plot.aside) == ("log", "")


def test_shifted_columns_are_drawn_before_and_after():
    def rows(seed):
        random = np.random.default_rng(seed)
        kinds = pl.Series(random.choice(["a", "b"], 400))
        days = pl.date(2024, 1, 1) + pl.duration(days=pl.Series(random.integers(0, 99, 400) + 400 * seed))
        return mixed(400, seed, categories=False).with_columns(kind=kinds, day=days)

    test = rows(1).with_columns(pl.col("x0") + 1e6, x1=None, kind=pl.col("kind").replace("a", "c"))
    result = whyfit.train(rows(0), RIDGE | QUICK, test)
    shifts = {each.column: each for each in result.report.diagnosis.curves.shifts}
    assert shifts.keys() == {"x0", "x1", "kind", "day"} <= figures(result.html()).keys()
    assert (shifts["x0"].training[0], shifts["x0"].test[-1]) == (1, 1)
    assert (shifts["x1"].values[-1], shifts["x1"].test[-1]) == (None, 1)
    assert dict(zip(shifts["kind"].values, shifts["kind"].test, strict=True))["(new)"] == (test["kind"] == "c").mean()
    assert shifts["day"].values[0].startswith("2024-01")


@pytest.mark.parametrize(
    ("rows", "spec", "charts"),
    [
        (mixed(), RIDGE | {"diagnosis": {"depth": "thorough"}}, {"Coefficient path", "Bias and variance", "Fragility"}),
        (mixed(), RIDGE | {"validation": {"scheme": "time", "column": "x0"}, "metric": "r2"}, {"By period", "Weights"}),
        (mixed(classes=3), {"model": {"family": "logistic"}}, {"Confusion matrix", "Calibration", "Learning curve"}),
        (mixed(), {"model": {"family": "mlp", "optimizer": "sgd", "learning_rate": 1e6}, **QUICK}, {"Scores"}),
        (mixed(), {"model": {"family": "mlp", "epochs": 5}, **QUICK}, {"Epochs", "Residuals", "Importances"}),
        (mixed(8), RIDGE, {"Scores"}),
        (pl.DataFrame({"x": [1] * 40, "y": range(40)}), RIDGE, {"Scores"}),
    ],
)
def test_a_report_draws_what_the_run_has(rows, spec, charts):
    assert charts <= figures(whyfit.train(rows, {"target": "y"} | spec).html()).keys()


def test_a_report_to_pass_around_leaves_out_the_webhook():
    result = whyfit.train(mixed(), RIDGE | QUICK | {"webhook": "https://example.org/hush-hush"})
    assert ("hush-hush" in str(result.report.resolved), "hush-hush" in result.html()) == (True, False)


def test_what_no_experiment_tested_is_not_called_clear():
    page = whyfit.train(mixed(), RIDGE | QUICK).html()
    assert set(re.findall(r'<li class="(\w+) ">', page)) == {"open"}
