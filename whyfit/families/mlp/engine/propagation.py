"""The forward and the backward pass of many networks at once. By hand, since autograd's bookkeeping would take
longer than a small network's sums."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import softplus

from whyfit.families.mlp.engine.activations import Activation
from whyfit.families.mlp.shape import Shape

FEW_OUTPUTS = 4
"""A product with so few columns is several times faster transposed."""


@dataclass(slots=True)
class Trace:
    """What a forward pass leaves for the backward one."""

    blocks: Sequence[Tensor]
    vectors: Tensor | None
    masks: Sequence[Tensor]
    inputs: list[Tensor]
    """Of each layer."""
    left: list[Tensor]
    """By each activation."""
    outputs: Tensor


@dataclass(frozen=True)
class Propagation:
    shape: Shape
    activation: Activation

    def forward(
        self, blocks: Sequence[Tensor], signal: Tensor, vectors: Tensor | None, masks: Sequence[Tensor] = ()
    ) -> Trace:
        if vectors is not None:
            signal = torch.cat([signal, torch.embedding(blocks[-1].flatten(0, 1), vectors).flatten(-2)], -1)
        inputs, left, last = [signal], [], 2 * len(self.shape.hidden)
        for at in range(0, last, 2):
            left.append(torch.baddbmm(blocks[at + 1], signal, blocks[at]))
            signal = self.activation.forward(left[-1])
            if masks:
                signal = signal * masks[at // 2]
            inputs.append(signal)
        if self.shape.outputs <= FEW_OUTPUTS:
            outputs = _transposed(blocks[last + 1], signal, blocks[last])
        else:
            outputs = torch.baddbmm(blocks[last + 1], signal, blocks[last])
        return Trace(blocks, vectors, masks, inputs, left, outputs)

    def backward(self, trace: Trace, error: Tensor) -> list[Tensor]:
        """From the gradient of the outputs to that of each block."""
        shape, gradients = self.shape, []
        for layer in range(len(shape.hidden), -1, -1):
            inputs, few = trace.inputs[layer], shape.widths[layer + 1] <= FEW_OUTPUTS
            gradients += [error.sum(1, True), torch.bmm(error.mT, inputs).mT if few else torch.bmm(inputs.mT, error)]
            if layer:
                weights = trace.blocks[2 * layer].mT
                error = error * weights if error.shape[2] == 1 else torch.bmm(error, weights)
                if trace.masks:
                    error.mul_(trace.masks[layer - 1])
                error = self.activation.backward(error, trace.left[layer - 1])
        gradients.reverse()
        if trace.vectors is not None:
            by_row = torch.bmm(error, trace.blocks[0][:, shape.fixed_inputs :].mT).float()
            # Unlike index_add, this sums in the same order every time on a GPU.
            table = torch.ops.aten.embedding_dense_backward(
                by_row.view(*trace.vectors.shape, -1), trace.vectors, len(error) * shape.vectors, -1, False
            )
            gradients.append(table.view(len(error), shape.vectors, -1))
        return gradients

    def answers(self, outputs: Tensor) -> Tensor:
        """Numbers or probabilities. Less the target, they are the gradient of the loss that is minimised."""
        if not self.shape.classifies:
            return outputs
        return outputs.sigmoid() if self.shape.outputs == 1 else outputs.softmax(-1)

    def losses(self, outputs: Tensor, target: Tensor) -> Tensor:
        """For each row: the log loss, or the squared error, of which half is minimised."""
        if not self.shape.classifies:
            return (outputs - target).square_()[..., 0]
        if self.shape.outputs == 1:
            return softplus(outputs * (1 - 2 * target))[..., 0]
        return -(outputs.log_softmax(-1) * target).sum(-1)


def _transposed(biases: Tensor, inputs: Tensor, weights: Tensor) -> Tensor:
    if len(inputs) == 1:  # alone, it would go to a kernel that rounds otherwise than a stack's
        return _transposed(*(each.expand(2, -1, -1) for each in (biases, inputs, weights)))[:1]
    return torch.baddbmm(biases.mT, weights.mT, inputs.mT).mT
