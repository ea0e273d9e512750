"""An epoch's batches, for every network of a stack."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from torch import Tensor

from whyfit.arrays import Floats, Ints
from whyfit.families.mlp.engine.device import Device
from whyfit.families.mlp.engine.feed import Feed
from whyfit.families.mlp.member import Member
from whyfit.families.mlp.shape import padded


def cut(batch: int, rows: int, device: Device) -> tuple[int, int | None]:
    """How a batch is cut into pieces: the rows in each, and the batch's size unless it is all the rows."""
    if batch >= rows:
        return min(padded(rows, 64), device.piece_rows), None
    return math.ceil(batch / math.ceil(batch / device.piece_rows)), batch


@dataclass(frozen=True)
class Timetable:
    """The tensors have an axis for the pieces, one for the networks and one for the rows of a piece. Where a network
    has fewer rows than fit, its first row fills in, with no weight."""

    rows: Tensor
    shares: Tensor
    """Each row's part in its batch's loss."""
    positions: Tensor
    """In the epoch. The same for every network."""
    pieces: int
    """In a step."""
    orders: list[Ints]
    weights: list[Floats]
    """Of each network's rows, in its order."""
    batch: int

    @classmethod
    def of(cls, members: Sequence[Member], feed: Feed) -> "Timetable":
        most = max(len(each.rows) for each in members)
        width, size = cut(members[0].batch, len(members[0].rows), feed.device)
        batch = size or most
        steps, pieces = math.ceil(most / batch), math.ceil(batch / width)
        rows, shares = np.empty((len(members), steps * batch), int), np.zeros((len(members), steps * batch), np.float32)
        orders, weights = [], []
        for at, member in enumerate(members):
            order, correction = member.order()
            own, start, count = member.rows[order], feed.starts[member.material], len(order)
            orders.append(order)
            weights.append(member.material.weights[own] * correction)
            rows[at, :count], rows[at, count:] = own + start, own[0] + start
            shares[at, :count] = weights[-1] / batch
            if last := count % batch:  # a short batch still averages over its rows
                shares[at, count - last : count] = weights[-1][-last:] / last

        def in_pieces(table: Floats, mode: str) -> Tensor:
            table = table.reshape(len(table), steps, batch)
            if pieces * width > batch:
                table = np.pad(table, ((0, 0), (0, 0), (0, pieces * width - batch)), mode)  # type: ignore[call-overload]
            return feed.device.tensor(np.ascontiguousarray(table.reshape(len(table), -1, width).swapaxes(0, 1)))

        positions = in_pieces(np.arange(steps * batch)[None], "edge")[:, 0]
        return cls(in_pieces(rows, "edge"), in_pieces(shares, "constant"), positions, pieces, orders, weights, batch)

    def by_network(self, losses: Floats) -> list[Floats]:
        """From a table laid out as `rows` is, each network's values in its order."""
        networks = losses.shape[1]
        flat = losses.swapaxes(0, 1).reshape(networks, -1, self.pieces * losses.shape[2])[..., : self.batch]
        return [row[: len(order)] for row, order in zip(flat.reshape(networks, -1), self.orders, strict=True)]
