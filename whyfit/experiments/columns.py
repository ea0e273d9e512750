"""Facts about the columns that a model sees."""

import numpy as np

from whyfit.arrays import Floats
from whyfit.diagnosis.evidence import ColumnFacts
from whyfit.evaluation.trial import Trial
from whyfit.spec.profile import is_id_like

MOST_ROWS, MOST_COLUMNS = 3000, 500
COLLINEAR = 0.99
"""Of a column's variance that the others explain."""


def column_facts(own: Trial) -> ColumnFacts:
    study, inputs = own.study, own.study.examples(own.recipe).inputs
    numbers, numeric = inputs.gather(study.some_rows(MOST_ROWS))[:, :MOST_COLUMNS], inputs.layout.numeric
    names = [*inputs.layout.plain, *study.plan.selection(own.recipe).ids]
    deviations = np.nan_to_num(np.nanstd(numbers, axis=0))
    sizes = np.sqrt(np.nanmean(numbers[:, deviations > 0] ** 2, axis=0))
    unscaled = own.recipe.preprocess.scale == "none" and len(sizes)
    zeros = float((np.nan_to_num(numbers) == 0).mean()) if len(numeric) >= 10 else 0.0
    if inputs.layout.sparse:
        zeros = 1 - study.table.sparse.nnz / np.prod(study.table.sparse.shape, dtype=float)
    return ColumnFacts(
        ids=[name for name in names if is_id_like(study.table.by_name[name], study.table.rows)],
        collinear=[numeric[at] for at in np.flatnonzero(deviations > 0)[_collinear(numbers[:, deviations > 0])]],
        zeros=zeros,
        raw_sizes=(float(sizes.min()), float(sizes.max())) if unscaled else None,
    )


def _collinear(numbers: Floats) -> Floats:
    centred = np.nan_to_num(numbers - np.nanmean(numbers, axis=0))
    centred /= np.linalg.norm(centred, axis=0)
    correlations, identity = centred.T @ centred, np.eye(centred.shape[1])
    if len(centred) < 3 * centred.shape[1]:  # with so few rows, the others together explain anything
        return ((correlations - identity) ** 2).max(axis=0, initial=0) > COLLINEAR
    return np.linalg.inv(correlations + 1e-9 * identity).diagonal() > 1 / (1 - COLLINEAR)
