"""The signs of failed optimisation in a network's epochs. They explain a fault, which only an experiment proves."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from whyfit.arrays import Floats
from whyfit.diagnosis.claim import shown
from whyfit.diagnosis.evidence import Evidence
from whyfit.figures import Epoch

Symptom = Literal[
    "diverged", "unscaled_inputs", "dead_units", "saturated_units", "vanishing_gradients", "oscillation",
    "stopped_too_soon", "not_converged",
]  # fmt: skip


def symptoms(evidence: Evidence) -> dict[Symptom, str]:
    """The likeliest cause first."""
    return dict(_symptoms(evidence))


def _symptoms(evidence: Evidence) -> Iterator[tuple[Symptom, str]]:
    model = evidence.model
    if evidence.columns and (sizes := evidence.columns.raw_sizes) and (sizes[1] > 10 or sizes[1] > 30 * sizes[0]):
        yield (
            "unscaled_inputs",
            f"Its columns are not scaled, and their sizes run from {shown(sizes[0])} to {shown(sizes[1])}.",
        )
    epochs = [each for each in model.epochs if (each.repeat, each.fold) == (0, 0)]
    losses = _line(epochs, "train")
    wild = evidence.own.train_loss > 2 * evidence.baseline.loss.value and (not epochs or (np.diff(losses) > 0).any())
    if wild or any(each.train is None for each in model.epochs):
        yield "diverged", "Its steps are so large that the loss blew up."
    if epochs and np.isfinite(losses[0]):
        yield from _of_network(epochs)
    if not epochs and model.shortfalls:
        yield "not_converged", "Its solver was stopped before it had converged."


def _of_network(epochs: Sequence[Epoch]) -> Iterator[tuple[Symptom, str]]:
    last, losses = epochs[-1], _line(epochs, "train")
    for state in ("dead", "saturated"):
        if len(shares := np.nan_to_num(_line([last], state)[0])) and shares.max() > 0.6:
            code: Symptom = "dead_units" if state == "dead" else "saturated_units"
            yield code, f"{shares.max():.0%} of the units in layer {shares.argmax() + 1} are {state}."
    gradients = np.nanmedian(_line(epochs, "gradient"), axis=0)
    if (len(gradients) > 1 and gradients[0] < 0.01 * gradients[-1]) or not gradients.any():
        ratio = f"{gradients[0] / gradients[-1]:.1g} times the last's" if gradients[0] else "zero"
        yield "vanishing_gradients", f"The gradient vanishes: the first layer's is {ratio}."
    changes = np.diff(losses[len(losses) // 3 :]) / losses[len(losses) // 3 : -1]
    if len(changes) >= 4 and (changes > 0).mean() >= 0.3 and np.median(np.abs(changes)) > 0.01:
        yield "oscillation", f"The training loss jumps about, rising in {(changes > 0).mean():.0%} of the later epochs."
    elif (changes < 0).all():
        yield "stopped_too_soon", f"The training loss was still falling when it stopped, after epoch {last.epoch:,}."


def _line(epochs: Sequence[Epoch], name: str) -> Floats:
    return np.array([getattr(each, name) for each in epochs], float)
