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
        out = np.zeros((len(features), *self.leaves.shape[1:]))
        used, places = self._used
        features = features.select(used)
        for rows in chunks(len(features), features.width // 4, at_least=min(4096, 2**24 // (features.width + 1))):
            block = features.take(rows).array(np.float32)  # the precision that the trees were grown on
            for trees in chunks(len(self.roots), 8 * len(block), at_least=1):
                out[rows] += self.leaves[self._walk(block, places, self.roots[trees])].sum(axis=0)
        return Forecast(out / len(self.roots))

    @lazy
    def _used(self) -> tuple[Ints, Ints]:
        """The features that some split is on, and each split's place among them."""
        return np.unique(self.feature, return_inverse=True)

    def _walk(self, block: Floats, features: Ints, roots: Ints) -> Ints:
        """The leaf that each row reaches in each tree."""
        rows, width = block.shape
        values, links = block.ravel(), self.links.ravel()
        at = np.repeat(roots, rows)
        starts = np.tile(np.arange(rows) * width, len(roots))
        walking = np.flatnonzero(at >= 0)
        while len(walking):
            split = at.take(walking)
            above = values.take(starts.take(walking) + features.take(split)) > self.threshold.take(split)
            at[walking] = following = links.take(2 * split + above)
            walking = walking[following >= 0]
        return ~at.reshape(len(roots), rows)


def node_values(tree: Any, classifies: bool) -> Floats:
    return tree.value[:, 0] if classifies else tree.value[:, 0, 0]
