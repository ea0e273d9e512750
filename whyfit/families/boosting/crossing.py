"""Boosted trees' scores at every step from a typical row to each of many rows, without predicting at each step.

On the way, a row's features take their own values one turn at a time. Where it goes as the typical row does, the turn
does not matter. Where they part, it takes the typical row's branch before that feature's turn, and its own from then
on. So one walk down a tree finds every leaf that it visits, and the steps between which it is there. Rows that part at
the same splits walk together, as bits."""

import re
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from whyfit.arrays import Floats, Ints
from whyfit.preprocess.inputs import chunks

LINES = {"split_feature": np.intp, "threshold": float, "left_child": np.intp, "right_child": np.intp}


@dataclass(frozen=True)
class Crossing:
    """The trees' splits end to end, as in `TreeArrays`."""

    roots: Ints
    used: Ints
    """The features that some split is on."""
    feature: Ints
    """As a place among those."""
    threshold: Floats
    links: Ints
    leaves: Floats
    output: Ints
    """For each leaf."""
    outputs: int

    @classmethod
    def of(cls, text: str, outputs: int) -> "Crossing":
        """From LightGBM's model file, whose trees take turns at the outputs."""

        def lines(name: str) -> list[list[str]]:
            return [line.split() for line in re.findall(f"\n{name}=(.*)", text)]

        def joined(by_tree: list[list[str]], kind: type) -> Floats:
            return np.array([word for words in by_tree for word in words], kind)

        leaves = np.array([*map(len, values := lines("leaf_value"))])
        splits, first_leaf = leaves - 1, leaves.cumsum() - leaves
        feature, threshold, *children = (joined(lines(name), kind) for name, kind in LINES.items())
        links, first_split = np.column_stack(children), splits.cumsum() - splits
        links += np.where(links < 0, -first_leaf.repeat(splits)[:, None], first_split.repeat(splits)[:, None])
        used, feature = np.unique(feature, return_inverse=True)
        roots, output = np.where(splits, first_split, ~first_leaf), (np.arange(len(leaves)) % outputs).repeat(leaves)
        return cls(roots, used, feature, threshold, links, joined(values, float), output, outputs)

    def scores(self, rows: Floats, typical: Floats, turns: Ints, steps: int) -> Floats:
        """Less the typical row's, by row, order, step and output. The arguments are of the `used` features.

        `turns` has a column for each order. A feature has its own value from the step of its turn, which is after 0."""
        shape, usual = (turns.shape[1], steps, self.outputs), typical[self.feature] > self.threshold
        parted, columns = np.zeros((len(usual), -(-len(rows) // 64) * 8), np.uint8), np.ascontiguousarray(rows.T)
        for span in chunks(len(usual), len(rows)):
            differs = (columns[self.feature[span]] > self.threshold[span, None]) != usual[span, None]
            parted[span, : -(-len(rows) // 8)] = np.packbits(differs, axis=1)
        everyone = np.packbits(np.arange(8 * parted.shape[1]) < len(rows)).view(np.uint64)
        changes = np.zeros((np.prod(shape), len(rows)))
        for trees in chunks(len(self.roots), 4 * len(self.leaves) // len(self.roots) * len(everyone), at_least=1):
            leaves, members, first, end = self._walk(trees, everyone, parted.view(np.uint64), usual, turns, steps)
            changes += (self._changes(leaves, first, end, shape) @ _unpacked(members, len(rows))).toarray()
        return np.moveaxis(changes.reshape(*shape, -1).cumsum(axis=1), -1, 0)

    def _walk(
        self, trees: slice, everyone: Ints, parted: Ints, usual: Ints, turns: Ints, steps: int
    ) -> tuple[Ints, ...]:
        """Leaves; the rows that visit each; and, in each order, the steps at which they come and go."""
        at, turns, arrived = self.roots[trees], turns.astype(np.min_scalar_type(steps)), []
        members, first = np.tile(everyone, (len(at), 1)), np.zeros((len(at), turns.shape[1]), turns.dtype)
        walkers = [at, members, first, first + turns.dtype.type(steps)]
        while len(walkers[0]):
            is_there = _any(walkers[1]) & _any(walkers[2] < walkers[3])
            leaves, splits = np.flatnonzero(is_there & (walkers[0] < 0)), np.flatnonzero(is_there & (walkers[0] >= 0))
            arrived.append([each.take(leaves, axis=0) for each in walkers])
            at, members, first, end = (each.take(splits, axis=0) for each in walkers)
            parting, turn = members & parted.take(at, axis=0), turns.take(self.feature[at], axis=0)
            theirs, own = self.links.take(2 * at + usual[at]), self.links.take(2 * at + ~usual[at])
            leaving = parting * _any(turn < end)[:, None]
            together = theirs, members ^ leaving, first, end
            before = theirs, leaving, first, np.minimum(end, turn)
            after = own, parting, np.maximum(first, turn), end
            walkers = [*map(np.concatenate, zip(together, before, after, strict=True))]
        at, *others = map(np.concatenate, zip(*arrived, strict=True))
        return ~at, *others

    def _changes(self, leaves: Ints, first: Ints, end: Ints, shape: tuple[int, int, int]) -> sparse.csr_matrix:
        """What each visit adds to the score as it comes, and takes away as it goes: by order, step and output."""
        (orders, steps, outputs), moments, lasts = shape, np.hstack([first, end]), np.tile(first < end, 2)
        events = np.flatnonzero(lasts & (moments > 0) & (moments < steps))
        visits, (goes, order) = events // (2 * orders), np.divmod(events % (2 * orders), orders)
        places = (order * steps + moments.take(events)) * outputs + self.output[leaves][visits]
        values = self.leaves[leaves][visits] * (1 - 2 * goes)
        return sparse.csr_matrix((values, (places, visits)), (orders * steps * outputs, len(leaves)))


def _any(rows: Ints) -> Ints:
    """Along short rows, where `any` is slow."""
    return np.bitwise_or.reduce(np.ascontiguousarray(rows.T)).astype(bool)


def _unpacked(bits: Ints, width: int) -> sparse.csr_matrix:
    octets = bits.view(np.uint8)
    held = np.flatnonzero(octets != 0)
    ones = np.flatnonzero(np.unpackbits(octets.ravel()[held]).view(bool))
    columns = (held % octets.shape[1] * 8).astype(np.int32)[ones >> 3] + (ones & 7).astype(np.int32)
    starts = np.append(0, np.bitwise_count(bits).sum(axis=1, dtype=int).cumsum())
    return sparse.csr_matrix((np.ones(len(ones)), columns, starts), (len(bits), width))
