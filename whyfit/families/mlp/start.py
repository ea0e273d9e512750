"""A network's first weights, and the figures that its parameters give each weight."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from whyfit.arrays import Floats
from whyfit.families.mlp.material import Material
from whyfit.families.mlp.params import Activation, MlpParams
from whyfit.families.mlp.shape import Shape

MATCHED: dict[Activation, str] = {
    "relu": "he",
    "gelu": "he",
    "selu": "lecun",
    "lecun_tanh": "lecun",
    "tanh": "glorot",
    "twisted_tanh": "glorot",
    "logistic": "glorot",
}
EMBEDDING_DEVIATION = 0.1


def first_weights(material: Material, params: MlpParams, seed: int) -> Floats:
    shape, random = material.shape, np.random.default_rng([seed, 8, params.restart])
    flat = np.zeros(shape.size, np.float32)
    if start := material.lesson.sample.start:
        earlier = start.predictor
        for block, values in zip(
            shape.views(flat), chain(*zip(earlier.weights, earlier.biases, strict=True)), strict=True
        ):
            block[: len(np.atleast_2d(values))] = values
        return flat
    blocks, scheme = shape.views(flat), MATCHED[params.activation] if params.init == "auto" else params.init
    for layer, inputs in enumerate(fan_ins(shape)):
        weights = blocks[2 * layer]
        variance = {"lecun": 1 / inputs, "glorot": 2 / (inputs + shape.widths[layer + 1]), "he": 2 / inputs, "zeros": 0}
        weights[:] = random.standard_normal(weights.shape, np.float32) * variance[scheme] ** 0.5
    if params.init == "auto" and scheme == "he" and shape.hidden:
        _quieten(blocks[0], blocks[1], blocks[2 * len(shape.hidden)], fan_ins(shape)[0], random)
    if params.init == "auto":
        _cancel(blocks[: 2 * len(shape.hidden) + 1])
    # Ramps start silent, as do the inputs and the vectors that no training row uses.
    levels, first_level = material.levels, shape.fixed_inputs - shape.levels
    known = int((levels.columns < shape.one_hot).sum())
    blocks[0][shape.numeric : first_level] = blocks[0][first_level + known : shape.fixed_inputs] = 0
    if shape.embedded and scheme != "zeros":
        vectors = blocks[-1][: len(levels.places) - known]
        vectors[:] = random.normal(0, EMBEDDING_DEVIATION, vectors.shape)
    flat *= params.init_scale
    blocks[2 * len(shape.hidden) + 1][:] = _prior(material)
    return flat


def fan_ins(shape: Shape) -> list[int]:
    """A category counts once, since only one of its inputs is on at a time."""
    return [shape.numeric + shape.one_hot + shape.embedded * shape.embedding, *shape.hidden]


def rate_multipliers(shape: Shape, params: MlpParams) -> Floats:
    """For each weight. The named patterns have a geometric mean of one over the layers."""
    inputs = np.array(fan_ins(shape))
    by_layer = params.layer_rates
    if isinstance(by_layer, str):
        depth = np.linspace(0, np.log(4), len(inputs))
        logs = {"equal": 0 * depth, "sqrt_fan_in": np.log(inputs) / 2, "later_faster": depth, "earlier_faster": -depth}
        by_layer = np.exp(logs[by_layer] - logs[by_layer].mean()).tolist()
    return _by_block(shape, [*np.repeat(by_layer, 2), by_layer[0]])


def penalised(shape: Shape) -> Floats:
    """One for each weight, and zero for each bias."""
    return _by_block(shape, [1, 0] * (len(shape.hidden) + 1) + [1])


def _quieten(first: Floats, biases: Floats, last: Floats, inputs: int, random: np.random.Generator) -> None:
    """For rectifiers, whose shape does not change with their scale. A first layer that starts small is soon all
    learned and no longer random, which matters more the more inputs it mixes. Its biases spread the units' kinks."""
    gain = max(0.5 / inputs**0.5, 0.15)
    first *= gain
    biases[:] = random.normal(0, 0.3, biases.shape)
    last *= 2


def _cancel(blocks: Sequence[Floats]) -> None:
    """The last hidden units come in pairs with opposite outputs, so the first answers are exactly the prior, while the
    output weights are large enough to pass a gradient back. The first step parts each pair."""
    last, pairs = blocks[-1], len(blocks[-1]) // 2 if len(blocks) > 1 else 0
    last[pairs : 2 * pairs], last[2 * pairs :] = -last[:pairs], 0
    for block in blocks[-3:-1]:
        block[:, pairs : 2 * pairs] = block[:, :pairs]


def _by_block(shape: Shape, values: Sequence[float]) -> Floats:
    flat = np.zeros(shape.size, np.float32)
    for block, value in zip(shape.views(flat), values, strict=False):
        block[:] = value
    return flat


def _prior(material: Material) -> Floats:
    rows = slice(len(material.lesson.sample))
    target, weights = material.target[rows], material.weights[rows]
    if not material.shape.classifies:
        return np.average(target, weights=weights, keepdims=True)
    logs = np.log(np.bincount(target.astype(int), weights))
    return logs - logs.mean() if material.shape.outputs > 1 else np.diff(logs)
