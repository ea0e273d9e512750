"""Each activation with its derivative."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from whyfit.families.mlp.network import LECUN_HEIGHT, LECUN_SLOPE, SELU_ALPHA, SELU_SCALE
from whyfit.families.mlp.params import MlpParams

aten = torch.ops.aten


@dataclass(frozen=True)
class Activation:
    forward: Callable[[Tensor], Tensor]
    """May overwrite the sums."""
    backward: Callable[[Tensor, Tensor], Tensor]
    """From the gradient of the outputs, and what `forward` left in the sums, to the gradient of the sums."""
    steepest: float
    saturates: bool
    """It flattens at both ends. The others flatten at one, where a unit dies."""


def activation(params: MlpParams) -> Activation:
    twist, lecun = params.twist or 0.0, LECUN_HEIGHT * LECUN_SLOPE
    threshold, tanh, elu = aten.threshold_backward.default, aten.tanh_backward.default, aten.elu_backward.default
    return {
        "relu": Activation(torch.relu_, lambda gradient, left: threshold(gradient, left, 0), 1, False),
        "logistic": Activation(torch.sigmoid_, aten.sigmoid_backward.default, 0.25, True),
        "tanh": Activation(torch.tanh_, tanh, 1, True),
        "lecun_tanh": Activation(
            lambda sums: sums.mul_(LECUN_SLOPE).tanh_() * LECUN_HEIGHT,
            lambda gradient, left: tanh(gradient, left).mul_(lecun),
            lecun,
            True,
        ),
        "twisted_tanh": Activation(
            lambda sums: (sums * twist).add_(sums.tanh_()),
            lambda gradient, left: tanh(gradient, left).add_(gradient, alpha=twist),
            1 + twist,
            True,
        ),
        "gelu": Activation(torch.nn.functional.gelu, aten.gelu_backward.default, 1, False),
        "selu": Activation(
            torch.selu_, lambda gradient, left: elu(gradient, SELU_ALPHA, SELU_SCALE, 1, True, left), 1, False
        ),
    }[params.activation]
