"""A trained network, in NumPy."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import scipy  # which loads `special` when it is first used

from whyfit.arrays import Arrays, Floats
from whyfit.families.mlp.numbers import Ramps, bent
from whyfit.families.mlp.params import Activation, MlpParams
from whyfit.families.protocol import Fitted
from whyfit.preprocess.features import Features
from whyfit.preprocess.inputs import chunks
from whyfit.task import Forecast

LECUN_HEIGHT, LECUN_SLOPE = 1.7159, 2 / 3
SELU_SCALE, SELU_ALPHA = 1.0507009873554805, 1.6732632423543772

ACTIVATIONS: dict[Activation, Callable[[Floats], Floats]] = {
    "relu": lambda sums: np.maximum(sums, 0),
    "logistic": lambda sums: scipy.special.expit(sums),
    "tanh": np.tanh,
    "lecun_tanh": lambda sums: LECUN_HEIGHT * np.tanh(LECUN_SLOPE * sums),
    "twisted_tanh": np.tanh,
    "gelu": lambda sums: sums * scipy.special.ndtr(sums),
    "selu": lambda sums: SELU_SCALE * (np.maximum(sums, 0) + SELU_ALPHA * np.expm1(np.minimum(sums, 0))),
}


@dataclass
class Network(Fitted):
    params: MlpParams
    ramps: Ramps
    weights: list[Floats]
    """By layer. The first has a row for each number, then for each ramp, then for each one-hot feature."""
    biases: list[Floats]
    units: Floats | None
    """The mean and the deviation of a regression target, which is learned standardised."""
    examples: Features | None = None
    """A few training rows, on which importances are measured."""

    def predict(self, features: Features) -> Forecast:
        """In the features' own precision."""
        spans = chunks(len(features), max(max(each.shape) for each in self.weights), at_least=256)
        outputs = np.vstack([[*self._sums(features.take(span))][-1] for span in spans]).astype(float)
        return Forecast.of_outputs(outputs, self.units)

    def save(self) -> Arrays:
        arrays = {"slopes": self.ramps.slopes, "offsets": self.ramps.offsets}
        for at, (weights, biases) in enumerate(zip(self.weights, self.biases, strict=True)):
            arrays |= {f"weights.{at}": weights, f"biases.{at}": biases}
        return arrays if self.units is None else arrays | {"units": self.units}

    @classmethod
    def load(cls, arrays: Arrays, params: MlpParams) -> "Network":
        layers = range(len(params.hidden or ()) + 1)
        weights, biases = ([arrays[f"{kind}.{at}"].astype(float) for at in layers] for kind in ("weights", "biases"))
        return cls(params, Ramps(arrays["slopes"], arrays["offsets"]), weights, biases, arrays.get("units"))

    def importances(self) -> Floats:
        """How far each feature moves the output: its distance from its mean, times the output's slope in it."""
        assert self.examples is not None
        *hidden, outputs = self._sums(self.examples)
        slopes = np.ones_like(outputs)
        if outputs.shape[1] > 1:  # of the likeliest class against the mean of all
            slopes = (outputs == outputs.max(axis=1, keepdims=True)) - 1 / outputs.shape[1]
        for sums, weights in zip(hidden[::-1], self.weights[:0:-1], strict=True):
            slopes = (slopes @ weights.T) * (self._activate(sums + 1e-4) - self._activate(sums - 1e-4)) / 2e-4
        inputs = Features(self._numbers(self.examples), self.examples.sparse).array()
        moves = (slopes @ self.weights[0].T) * (inputs - inputs.mean(axis=0))
        numeric, bins = self.ramps.slopes.shape
        numbers, ramps, levels = np.split(moves, [numeric, numeric * (1 + bins)], axis=1)
        by_number = numbers + ramps.reshape(len(moves), numeric, bins).sum(axis=2)
        return np.nan_to_num(np.abs(np.hstack([by_number, levels])).mean(axis=0), posinf=0)

    def _sums(self, features: Features) -> Iterator[Floats]:
        """Each layer's, before its activation."""
        numbers = self._numbers(features)
        first, split = self.weights[0], numbers.shape[1]
        sums = numbers @ first[:split]
        if features.sparse is not None:
            sums += features.sparse @ first[split:]
        for biases, following in zip(self.biases, [*self.weights[1:], None], strict=True):
            sums += biases
            yield sums
            if following is not None:
                sums = self._activate(sums) @ following

    def _numbers(self, features: Features) -> Floats:
        return self.ramps.beside(bent(features.dense, self.params.clip))

    def _activate(self, sums: Floats) -> Floats:
        outputs = ACTIVATIONS[self.params.activation](sums)
        return outputs + self.params.twist * sums if self.params.twist else outputs
