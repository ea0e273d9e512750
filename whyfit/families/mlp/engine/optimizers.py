"""The rules that turn a gradient into a direction. Each is `torch.optim`'s, for a row of weights for each network.

`torch.optim` itself has one rate for each tensor and takes longer over a step than a small network does."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from whyfit.arrays import Floats
from whyfit.families.mlp.params import MlpParams

EPSILON = 1e-8
ADAM_DECAY, RMSPROP_DECAY = 0.999, 0.99
RPROP_RISE, RPROP_FALL, RPROP_RANGE = 1.2, 0.5, (1e-4, 5e3)


@dataclass(frozen=True)
class Rule:
    state: dict[str, float]
    """What it keeps for each weight, with the first values."""
    direction: Callable[..., Tensor]
    """From the gradient and the state. The weights move against it, by the rate."""
    correction: Callable[[Floats], Floats] = np.ones_like
    """Of the rate, at each of these steps, counting from 1."""


def rule(params: MlpParams, device: str) -> Rule:
    momentum = params.momentum or 0.0
    # At a step this late the kernel corrects nothing, which leaves each network to be corrected by its own count.
    late = [torch.full((), 1e9, device=device)]

    def adam(gradient: Tensor, mean: Tensor, square: Tensor) -> Tensor:
        direction = torch.zeros_like(gradient)
        torch._fused_adam_(
            *([direction], [gradient], [mean], [square], [], late),
            lr=-1.0,
            beta1=momentum,
            beta2=ADAM_DECAY,
            weight_decay=0.0,
            eps=EPSILON,
            amsgrad=False,
            maximize=False,
        )
        return direction

    def sgd(gradient: Tensor, velocity: Tensor) -> Tensor:
        return torch.add(gradient, velocity, alpha=momentum, out=velocity)

    def rmsprop(gradient: Tensor, velocity: Tensor, square: Tensor) -> Tensor:
        square.lerp_(gradient.square(), 1 - RMSPROP_DECAY)
        return sgd(gradient / square.sqrt().add_(EPSILON), velocity)

    def rprop(gradient: Tensor, last: Tensor, sizes: Tensor) -> Tensor:
        signs = gradient.sign()
        agreement = signs * last
        sizes.mul_(torch.where(agreement > 0, RPROP_RISE, torch.where(agreement < 0, RPROP_FALL, 1.0)))
        return sizes.clamp_(*RPROP_RANGE) * torch.mul(signs, agreement >= 0, out=last)

    rules = {
        "adam": Rule({"mean": 0, "square": 0}, adam, lambda at: np.sqrt(1 - ADAM_DECAY**at) / (1 - momentum**at)),
        "sgd": Rule({"velocity": 0}, sgd),
        "rmsprop": Rule({"velocity": 0, "square": 0}, rmsprop),
        "rprop": Rule({"signs": 0, "sizes": 1}, rprop),
    }
    return rules[params.optimizer]
