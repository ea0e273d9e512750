"""Columns that give the target away."""

import heapq
from collections.abc import Sequence

import numpy as np
import polars as pl

from whyfit.arrays import Floats
from whyfit.data.table import ColumnType
from whyfit.diagnosis.evidence import Echo, Fit
from whyfit.diagnosis.leakage import LEAST_RISE, MOST_UNEXPLAINED
from whyfit.evaluation.crossval import baseline
from whyfit.evaluation.study import Study
from whyfit.evaluation.trial import Trial
from whyfit.experiments.lab import Lab, changed, measure
from whyfit.experiments.proposals import afresh
from whyfit.families.protocol import Change
from whyfit.spec import patch

MOST_CELLS = 2_000_000
MOST_SPARSE = 200
"""Of the sparse columns, the fullest: one that is nearly always zero cannot say much."""
ALL_BUT_EXACT = 0.03
MOST_ROWS_TO_FIT = 4000


def unexplained(study: Study, names: Sequence[str]) -> dict[str, float]:
    """The share of the target's variance that each column alone leaves. In the column's order, neighbouring rows'
    targets differ by just that, whatever the shape of the relation (Rice, 1984)."""
    table, by_name = study.table, study.table.by_name
    plain = [name for name in names if by_name[name].type is not ColumnType.TEXT and not by_name[name].is_sparse]
    rows = study.some_rows(min(max(MOST_CELLS // (len(plain) + 1), 300), 5000))
    inputs, target = study.inputs(plain), study.labelled.truth[rows]
    fullest = heapq.nlargest(
        MOST_SPARSE, (n for n in names if by_name[n].is_sparse), key=lambda n: by_name[n].nonzeros or 0
    )
    blocks = [inputs.gather(rows), inputs.levels[rows]]
    if fullest:
        blocks.append(table.sparse[rows][:, [table.sparse_positions[name] for name in fullest]].toarray())
    order = np.argsort(np.hstack(blocks).T, axis=1, kind="stable")
    classifies = bool(study.labelled.classes)
    # Numbers are also tried as ranks, which a few huge values cannot spoil.
    forms = [target] if classifies else [target, pl.Series(target).rank().to_numpy()]
    shares = np.min([disagreement(y, np.diff(y[order]), classifies) for y in forms], axis=0)
    found = zip([*inputs.layout.plain, *fullest], np.nan_to_num(shares, nan=1).tolist(), strict=True)
    return dict.fromkeys(names, 1.0) | dict(found)


def disagreement(target: Floats, differences: Floats, classifies: bool) -> Floats:
    """How much pairs of rows' targets differ, along the last axis, as a share of how much any two rows' do."""
    if classifies:
        return (differences != 0).mean(axis=-1) / (1 - ((np.bincount(target) / len(target)) ** 2).sum())
    return (differences**2).mean(axis=-1) / 2 / target.var()


def find_echo(own: Trial, lab: Lab, ignore: list[str], among: Sequence[str] | None = None) -> Echo | None:
    """The column that says most on its own, of all that are not ignored or of some, if it says nearly everything."""
    study = own.study
    names = study.plan.selection(own.recipe.model_copy(update={"ignore": ignore})).names
    shares = unexplained(study, names)
    ranked = sorted(among or names, key=shares.__getitem__)
    columns = [name for name in ranked if shares[name] <= ALL_BUT_EXACT] or ranked[:1]
    others, share = [name for name in names if name not in columns], shares[columns[0]]
    if share > MOST_UNEXPLAINED or not others or min(map(shares.__getitem__, others)) < 2 * share:
        return None
    sample = study.sampled(MOST_ROWS_TO_FIT) if len(study.labelled.rows) > MOST_ROWS_TO_FIT else study

    def fitted(probe: Change, left_out: list[str]) -> Trial:
        view = {} if not left_out and ignore == own.recipe.ignore else {"ignore": [*ignore, *left_out]}
        return lab.trial(sample, changed(own, patch.compose(afresh(own, probe).patch, view)))

    def best(left_out: list[str]) -> Fit:
        trials = (fitted(probe, left_out) for probe in study.plan.probes)
        return measure(min(trials, key=lambda trial: trial.loss.validation))

    together, strongest = best([]), min(study.plan.probes, key=lambda probe: fitted(probe, []).loss.validation)
    if fitted(strongest, columns).loss.validation < LEAST_RISE * together.loss.value:  # other columns stand in for it
        return None
    classifies, copies = bool(study.labelled.classes), _copies(study, study.table.values(columns[0]))
    return Echo(columns, share, classifies, copies, best(others), together, best(columns), measure(baseline(sample)))


def _copies(study: Study, values: Floats) -> bool:
    """It holds the target's own numbers, or has a value for each class."""
    rows, labelled = study.labelled.rows, study.labelled
    if labelled.classes:
        return len(np.unique(values[rows])) <= len(labelled.classes)
    return bool(np.nanmean((values[rows] - labelled.truth[rows]) ** 2) < ALL_BUT_EXACT * labelled.truth[rows].var())
