"""Charts of the diagnosis: its scores, and the curves that its fits trace."""

from collections.abc import Iterator, Sequence
from typing import Any

from whyfit.diagnosis.claim import shown
from whyfit.diagnosis.overfit import OVERTRAINED
from whyfit.record import Json
from whyfit.report import plots
from whyfit.report.chart import Chart
from whyfit.report.contents import Facts
from whyfit.report.plots import Values

SCORES = {
    "baseline": ("A constant", "--muted"),
    "train": ("Training rows", "--train"),
    "validation": ("Held-out rows", "--validation"),
    "test": ("Test rows", "--test"),
    "reference": ("Best tried", "--reference"),
}
WHAT_TO_SEE = {
    "underfit": "The model is poor even on its own training rows, and the best tried does better.",
    "optimization": "The model is poor on its own training rows, which a sound fit of it is not.",
    "overfit": "The model does much better on its training rows than on held-out ones.",
    "mismatch": "The held-out score does not carry over to the test rows.",
    "leakage": "A leak flatters the model. The best tried is without it.",
    "no_signal": "Nothing does clearly better than a constant on held-out rows.",
    "healthy": "The held-out score is near the best that was tried.",
    "inconclusive": "These scores do not prove a fault, nor rule one out.",
}
MOST_PATHS = 5


def scores(facts: Facts) -> Chart | None:
    diagnosis = facts.diagnosis
    known = {name: value for name in SCORES if (value := getattr(diagnosis.scores, name)) is not None}
    if not known:
        return None
    names, colours = zip(*(SCORES[name] for name in known), strict=True)
    most = 1 if diagnosis.higher_is_better else 2.5 * known.get("baseline", 0)
    axis = f"{facts.metric}: {'higher' if diagnosis.higher_is_better else 'lower'} is better"
    sentence = WHAT_TO_SEE[diagnosis.verdict]
    if diagnosis.verdict == "mismatch" and facts.parts == {"forgetting"}:
        sentence = "These scores are on the new rows. The harm is to the rows that the model first learned."
    elif diagnosis.verdict == "mismatch" and "test" not in known:
        sentence = "The test rows have no target, and so no score. They cannot be expected to score like these."
    elif diagnosis.verdict == "healthy" and "reference" not in known:
        sentence = "The new rows score about as the held-out ones did."
    return Chart("Scores", sentence, plots.bars(names, list(known.values()), colours, axis, most))


def charts(facts: Facts) -> Iterator[Chart]:
    curves = facts.diagnosis.curves
    for draw, curve in [
        (_learning, curves.learning),
        (_complexity, curves.complexity),
        (_epochs, curves.epochs),
        (_periods, curves.periods),
    ]:
        if sum(value is not None for value in curve.get("validation", ())) > 1:
            yield draw(facts, curve)
    if len(curves.coefficients.get("values", ())) > 1 and curves.coefficients["features"]:
        yield _coefficients(facts, curves.coefficients)
    if (split := curves.bias_variance) and split.variance is not None and split.bias_and_noise is not None:
        larger = "Variance" if split.variance > split.bias_and_noise else "Bias with noise"
        sentence = f"{larger} is the larger part, for models trained on {split.rows:,} rows. More rows cut variance."
        values = [split.variance, split.bias_and_noise]
        plot = plots.bars(["Variance", "Bias and noise"], values, ["--validation", "--train"], "Squared error")
        yield Chart("Bias and variance", sentence, plot)
    if curves.fragility and None not in (losses := [curves.fragility[name] for name in ("still", "random", "worst")]):
        sentence = f"The loss with each number moved by {curves.fragility['step']:.0%} of its deviation."
        plot = plots.bars(["As it is", "At random", "The worst way"], losses, ["--validation"] * 3, "Held-out loss")
        yield Chart("Fragility", f"{sentence} A robust model's bars are alike.", plot)


def _learning(facts: Facts, curve: Json) -> Chart:
    ahead = curve.get("extrapolated", [])
    series = {name: [*values, *[None] * len(ahead)] for name, values in _both(curve).items()}
    if ahead:
        known = curve["validation"]
        series["With more rows"] = [*[None] * (len(known) - 1), known[-1], *(each["validation"] for each in ahead)]
    plot = plots.lines([*curve["rows"], *(each["rows"] for each in ahead)], series, "Training rows", facts.metric)
    sentence = curve.get("summary", "If the held-out line still moves, more rows will help.")
    return Chart("Learning curve", f"{sentence} The dotted line is extrapolated." if ahead else sentence, plot)


def _complexity(facts: Facts, curve: Json) -> Chart:
    name, own = _setting(facts, curve)
    at = _best(curve["validation"], facts.diagnosis.higher_is_better)
    best, score = curve["values"][at], curve["validation"][at]
    sentence = f"Held-out {facts.metric} is best, {shown(score)}, where {name} is {shown(best)}."
    plot = plots.lines(curve["values"], _both(curve), name, facts.metric, own)
    return Chart("Complexity curve", f"{sentence} The dashed line is this run." if own is not None else sentence, plot)


def _epochs(facts: Facts, curve: Json) -> Chart:
    at, losses = _best(curve["validation"], False), curve["validation"]
    if losses[-1] is None or losses[-1] > OVERTRAINED * losses[at]:
        after = "Training on from there makes it worse."
    else:
        after = "It has hardly moved." if (losses[0] or 0) < OVERTRAINED * losses[at] else "It does not turn up again."
    sentence = f"The held-out loss is lowest at epoch {curve['epoch'][at]:,}, the dashed line. {after}"
    return Chart("Epochs", sentence, plots.lines(curve["epoch"], _both(curve), "Epoch", "Loss", curve["epoch"][at]))


def _periods(facts: Facts, curve: Json) -> Chart:
    at = _best(curve["validation"], not facts.diagnosis.higher_is_better)
    sentence = f"Each period is scored by a model of those before it. The worst begins at {curve['from'][at]}."
    return Chart("By period", sentence, plots.lines(curve["from"], _both(curve), curve["column"], facts.metric))


def _coefficients(facts: Facts, curve: Json) -> Chart:
    name, own = _setting(facts, curve)
    at = sum(value < own for value in sorted(curve["values"])) if own else len(curve["values"]) // 2
    at = curve["values"].index(sorted(curve["values"])[at])
    largest = dict(sorted(curve["features"].items(), key=lambda each: -abs(each[1][at] or 0))[:MOST_PATHS])
    sentence = "The largest coefficients of the scaled features. Those that outlast the penalty matter most."
    plot = plots.paths(curve["values"], largest, name, "Coefficient", own)
    return Chart("Coefficient path", f"{sentence} The dashed line is this run." if own is not None else sentence, plot)


def _setting(facts: Facts, curve: Json) -> tuple[str, float | None]:
    """A curve's parameter, and this run's value of it. After a leak the curves are of another recipe."""
    path = curve["parameter"].split(".")
    own: Any = {} if "leakage" in facts.causes else facts.resolved
    for name in path:
        own = (own or {}).get(name)
    return path[-1], own if isinstance(own, int | float) and min(curve["values"]) <= own <= max(
        curve["values"]
    ) else None


def _both(curve: Json) -> dict[str, Values]:
    return {"Training": curve["train"], "Held out": curve["validation"]}


def _best(values: Sequence[float | None], is_highest: bool) -> int:
    return (max if is_highest else min)((value, at) for at, value in enumerate(values) if value is not None)[1]
