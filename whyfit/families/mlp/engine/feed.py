"""All the rows of a stack's folds, on the device, and the batches that are gathered from them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from whyfit.families.mlp.engine.device import Device
from whyfit.families.mlp.material import Material
from whyfit.families.mlp.numbers import HEIGHT


@dataclass(frozen=True)
class Batches:
    """Each tensor has an axis for the batches, one for the networks and one for the rows."""

    inputs: Tensor
    vectors: Tensor | None
    """The embeddings to look up, in all the networks' tables laid end to end."""
    target: Tensor
    """With a column for each output."""

    def each(self) -> list[tuple[Tensor, Tensor | None]]:
        vectors = [None] * len(self.inputs) if self.vectors is None else self.vectors.unbind()
        return list(zip(self.inputs.unbind(), vectors, strict=True))


class Feed:
    """Ramps and one-hot inputs are made as rows are gathered: for every row they would take ten times the room."""

    def __init__(self, materials: Sequence[Material], device: Device) -> None:
        materials = list(dict.fromkeys(materials))
        self.starts = dict(zip(materials, np.cumsum([0, *(len(each.target) for each in materials)]), strict=False))
        self.shape, self.device = materials[0].shape, device
        self.numbers = device.tensor(np.concatenate([each.numbers for each in materials]))
        self.codes = device.tensor(np.concatenate([each.codes for each in materials]))
        self.target = device.tensor(np.concatenate([each.target for each in materials]))

    def gather(self, rows: Tensor, ramps: Tensor, dtype: torch.dtype) -> Batches:
        """`ramps` has each network's slopes, and then their offsets."""
        shape, flat, networks = self.shape, rows.flatten(), rows.shape[1]
        numbers = self.numbers.index_select(0, flat).view(*rows.shape, shape.numeric)
        parts, vectors = [numbers.to(dtype)], None
        if shape.bins:
            slopes, offsets = ramps[:, :networks, None]
            parts.append(
                torch.addcmul(offsets, numbers[..., None], slopes).clamp_(-HEIGHT, HEIGHT).flatten(-2).to(dtype)
            )
        if shape.one_hot or shape.embedded:
            codes = self.codes.index_select(0, flat).view(*rows.shape, -1).long()
            if shape.one_hot:
                parts.append(parts[0].new_zeros(*rows.shape, shape.levels).scatter_(-1, codes[..., : shape.one_hot], 1))
                parts[-1][..., -1].zero_()
            if shape.embedded:
                starts = torch.arange(networks, device=rows.device)[:, None, None] * shape.vectors
                vectors = codes[..., shape.one_hot :] + starts
        target = self.target.index_select(0, flat).view(*rows.shape, 1)
        if shape.outputs > 1:
            target = target.new_zeros(*rows.shape, shape.outputs).scatter_(-1, target.long(), 1)
        return Batches(torch.cat(parts, -1) if len(parts) > 1 else parts[0], vectors, target)
