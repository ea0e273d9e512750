"""Features projected onto a few components: principal ones or, so that no zero is filled in, singular vectors."""

from dataclasses import dataclass

import numpy as np

from whyfit.arrays import Floats, Ints
from whyfit.preprocess.features import MOST_DENSE_FEATURES, Features
from whyfit.preprocess.moments import Moments

MOST_ROWS = 200_000
"""To learn from."""
FEW = 200


@dataclass(frozen=True)
class Projection:
    """Replaces the last features, as many as its axes are long, with components at the end of the dense ones."""

    axes: Floats
    offsets: Floats

    @classmethod
    def learn(cls, features: Features, weights: Floats | None, count: int, centres: bool, seed: int) -> "Projection":
        """Overwrites the features. The components come in falling order of variance."""
        shares = np.full(len(features), 1 / len(features)) if weights is None else weights / weights.sum()
        mean, root = features.sums(shares[None])[0], np.sqrt(shares)[:, None]
        if centres and features.width <= min(len(features), MOST_DENSE_FEATURES):
            variances, vectors = np.linalg.eigh(Moments.of(features, shares).gram)
            variances, axes = variances[::-1][:count], vectors.T[::-1][:count]
        else:
            from sklearn.utils.extmath import randomized_svd

            narrow = features.sparse is None or features.sparse.shape[1] <= MOST_DENSE_FEATURES
            matrix = (features.array() - mean) * root if centres and narrow else features.csr().multiply(root).tocsr()
            rank = min(matrix.shape)
            extra, passes = (rank, 0) if rank <= FEW else (max(count // 4, 10), 5)  # with them all it is exact
            _, lengths, axes = randomized_svd(
                matrix, min(count, rank), n_oversamples=extra, n_iter=passes, random_state=seed
            )
            variances = lengths**2
        axes = axes[: max(np.count_nonzero(variances > 1e-12 * variances[0]), 1)]
        return cls(axes, axes @ mean)

    def apply(self, features: Features) -> Features:
        first = features.width - self.axes.shape[1]
        kept, rest = (features.select(each) for each in np.split(np.arange(features.width), [first]))
        components = (rest.scores(self.axes).T - self.offsets).astype(features.dense.dtype, copy=False)
        return Features(np.hstack([kept.dense, components]), kept.sparse)

    def places(self, dense: int) -> Ints:
        """Of the components, where `dense` features are dense in all."""
        return np.arange(dense - len(self.axes), dense)
