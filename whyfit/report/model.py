"""Charts of the model: where it errs, and what it rests on."""

from collections.abc import Iterator

import numpy as np

from whyfit.answers.description import Description
from whyfit.arrays import Floats
from whyfit.diagnosis.claim import shown
from whyfit.evaluation.held_out import HeldOut
from whyfit.figures import Confusion
from whyfit.record import Json
from whyfit.report import plots
from whyfit.report.chart import Chart
from whyfit.report.contents import Contents

MOST_DOTS, MOST_CLASSES, MOST_BARS = 1500, 26, 10


def charts(contents: Contents) -> Iterator[Chart]:
    confusion, calibration = contents.facts.metrics.confusion_matrix, contents.facts.diagnosis.curves.calibration
    yield from [_confusion(confusion)] if confusion else _residuals(contents.held_out)
    if len(calibration.get("said", ())) > 1:
        yield _calibration(calibration)
    if contents.facts.diagnosis.verdict != "no_signal":  # or they would be of noise
        yield from _importances(contents.model)
        yield from _weights(contents.model)


def _confusion(confusion: Confusion) -> Chart:
    counts, classes = np.array(confusion.matrix, float), confusion.classes
    wrong = counts - np.diag(counts.diagonal())
    actual, said = divmod(int(wrong.argmax()), len(classes))
    sentence = f"Held-out rows off the diagonal are mistakes: {shown(100 * wrong.sum() / counts.sum())}% of the whole."
    if wrong.any():
        sentence += f' The commonest is "{classes[said]}" where it should be "{classes[actual]}".'
    drawn = np.sort(np.argsort(-wrong.sum(axis=0) - wrong.sum(axis=1), kind="stable")[:MOST_CLASSES])
    if len(drawn) < len(classes):
        sentence += f" These are the {len(drawn)} most confused of {len(classes):,} classes."
    plot = plots.grid([classes[at] for at in drawn], counts[np.ix_(drawn, drawn)].tolist(), "Predicted", "Actual")
    return Chart("Confusion matrix", sentence, plot)


def _residuals(held_out: HeldOut) -> Iterator[Chart]:
    said = held_out.arrays["prediction"].astype(float)
    errors = held_out.arrays["actual"] - said
    if not len(rows := np.flatnonzero(np.isfinite(errors))):
        return
    half, most = np.quantile(np.abs(errors[rows]), [0.5, 0.9])
    rows = np.random.default_rng(0).choice(rows, min(len(rows), MOST_DOTS), replace=False)
    dots = said[rows].tolist(), errors[rows].tolist()
    plot = plots.scatter(*dots, "Predicted", "Actual − predicted", [_span(said[rows]), _span(errors[rows])])
    sentence = f"Half of the held-out rows are within {shown(half)}, and nine in ten within {shown(most)}."
    yield Chart("Residuals", f"{sentence} A bend or a slope in the cloud is a pattern that the model missed.", plot)


def _span(values: Floats) -> list[float]:
    """Without the few that would squeeze the rest into a line."""
    low, high = np.quantile(values, [0.05, 0.95])
    near = values[np.abs(values - (low + high) / 2) <= 3 * (high - low)] if high > low else values
    room = np.ptp(near) / 20 or abs(near[0]) / 10 or 1
    return [float(near.min() - room), float(near.max() + room)]


def _calibration(curve: Json) -> Chart:
    gap = np.average(np.abs(np.subtract(curve["said"], curve["seen"])), weights=curve["rows"])
    sentence = (
        f"Probabilities that can be trusted lie on the dotted line. These are {100 * gap:.1f} points off on average."
    )
    series = {"Ideal": curve["said"], "Held out": curve["seen"]}
    return Chart(
        "Calibration", sentence, plots.shares(curve["said"], series, "Probability given", "Share that came true")
    )


def _importances(model: Description) -> Iterator[Chart]:
    if not (top := [(name, share) for name, share in model.importances.items() if share > 0.0005][:MOST_BARS]):
        return
    how = "of the rise in held-out loss when a column is shuffled" if model.permutation else "of what the model uses"
    names, shares = zip(*top, strict=True)
    plot = plots.bars(names, [round(100 * each, 1) for each in shares], ["--train"] * len(top), "Share, %")
    yield Chart("Importances", f'"{names[0]}" matters most, with {shares[0]:.0%} {how}.', plot)


def _weights(model: Description) -> Iterator[Chart]:
    """In the order of importance, since a weight's size depends on its column's units."""
    weights = {name: each for name, each in (model.coefficients or {}).items() if isinstance(each, float) and each}
    ranks = {name: at for at, name in enumerate(model.importances)}

    def rank(name: str) -> tuple[int, float]:
        return ranks.get(name, ranks.get(name.partition("=")[0], len(ranks))), -abs(weights[name])

    if not (names := sorted(weights, key=rank)[:MOST_BARS]):
        return
    values, target = [weights[name] for name in names], model.preprocess.target
    if model.classes:
        what = f'the log-odds of "{model.classes[-1]}"'
    else:
        what = f'"{model.target}"' if target == "none" else f'the {target} of "{model.target}"'
    unit = "feature" if model.coefficient_units == "columns" else "scaled feature"
    colours = ["--train" if value > 0 else "--validation" for value in values]
    plot = plots.bars(names, values, colours, "Weight")
    yield Chart("Weights", f"What one more unit of a {unit} adds to {what}, the most important first.", plot)
