"""whyfit's default preprocessing, done by scikit-learn."""

import numpy as np
import polars.selectors as cs
from sklearn.preprocessing import OneHotEncoder, StandardScaler


def encoded(training, *others, weights=None):
    def parts(frame):
        features = frame.drop("y", "w", strict=False)
        return features.select(cs.numeric()).to_numpy(), features.select(cs.string()).to_numpy()

    numbers, words = parts(training)
    scaler = StandardScaler().fit(numbers, sample_weight=weights)
    hot = OneHotEncoder(sparse_output=False, handle_unknown="ignore").fit(words) if words.size else None
    return [
        np.hstack([scaler.transform(numbers), hot.transform(words)]) if hot else scaler.transform(numbers)
        for numbers, words in map(parts, (training, *others))
    ], scaler
