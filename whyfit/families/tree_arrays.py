"""Trees as plain arrays, which outlive any version of the library that grew them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from whyfit.arrays import Floats, Ints
from whyfit.families.protocol import Predictor
from whyfit.lazy import lazy
from whyfit.preprocess.features import Features
from whyfit.preprocess.inputs import chunks
from whyfit.task import Forecast
from whyfit.threads import side_by_side

STEPS_AT_ONCE = 4


@dataclass
class TreeArrays(Predictor):
    """All the trees' splits end to end. A link is a split's number, or the complement (~) of a leaf's."""

    roots: Ints
    feature: Ints
    threshold: Floats
    links: Ints
    """For each split: where a row goes if it is at most the threshold, and where if not."""
    leaves: Floats

    @classmethod
    def of(cls, trees: Sequence[Any], classifies: bool) -> "TreeArrays":
        parts, splits, leaves = [], 0, 0
        for tree in trees:
            inner = tree.children_left >= 0
            link = np.where(inner, splits + inner.cumsum() - 1, ~(leaves + (~inner).cumsum() - 1)).astype(np.int32)
            links = link[np.column_stack([tree.children_left[inner], tree.children_right[inner]])]
            values = node_values(tree, classifies)[~inner]
            parts.append((link[:1], tree.feature[inner].astype(np.int32), tree.threshold[inner], links, values))
            splits, leaves = splits + len(links), leaves + len(values)
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def predict(self, features: Features) -> Forecast:
        features = features.select(self._used[0])

        def total(rows: slice) -> Floats:
            block = features.take(rows).array(np.float32)  # the precision that the trees were grown on
            some = chunks(len(self.roots), 4 * len(block), at_least=1)
            return sum(self.leaves[self._walk(block, trees)].sum(axis=0) for trees in some)  # type: ignore[return-value]

        spans = [*chunks(len(features), 2 * features.width, at_least=min(4096, 2**24 // (features.width + 1)))]
        return Forecast(np.concatenate([*side_by_side(total, spans)]) / len(self.roots))

    @lazy
    def _used(self) -> tuple[Ints, Ints]:
        """The features that some split is on, and each split's place among them."""
        return np.unique(self.feature, return_inverse=True)

    @lazy
    def _nodes(self) -> tuple[Ints, Ints, Floats, Ints]:
        """The roots, and each node's feature, threshold and links. The leaves are numbered after the splits and lead to
        themselves, so that a row which has arrived need not be set aside at every step."""
        splits, leaves = len(self.feature), len(self.leaves)
        roots, links = (np.where(each < 0, splits + ~each, each).astype(np.intp) for each in (self.roots, self.links))
        looped = np.append(links, np.repeat(np.arange(splits, splits + leaves), 2))
        return roots, np.pad(self._used[1], (0, leaves)), np.pad(self.threshold, (0, leaves)), looped

    def _walk(self, block: Floats, trees: slice) -> Ints:
        """The leaf that each row reaches in each of these trees."""
        (rows, width), (roots, features, thresholds, links), splits = block.shape, self._nodes, len(self.feature)
        values, at = block.ravel(), np.repeat(roots[trees], rows)
        reached, walkers = at.copy(), np.arange(len(at))
        starts = walkers % rows * width
        while len(going := np.flatnonzero(at < splits)):
            at, starts, walkers = at.take(going), starts.take(going), walkers.take(going)
            for _ in range(STEPS_AT_ONCE):
                above = values.take(starts + features.take(at)) > thresholds.take(at)
                at = links.take(at + at + above)
            reached[walkers] = at
        return (reached - splits).reshape(-1, rows)


def node_values(tree: Any, classifies: bool) -> Floats:
    return tree.value[:, 0] if classifies else tree.value[:, 0, 0]
