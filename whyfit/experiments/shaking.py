"""A fold's held-out loss when its numbers are moved a little: at random, and each in the direction that hurts."""

from dataclasses import replace

import numpy as np

from whyfit.arrays import Floats
from whyfit.data.table import ColumnType
from whyfit.diagnosis.evidence import Fragility, Shaken
from whyfit.evaluation import crossval
from whyfit.evaluation.scored import Scored
from whyfit.evaluation.trial import Trial
from whyfit.experiments.lab import Lab

STEP = 0.05
"""Of each column's deviation."""
MOST_ROWS, MOST_COLUMNS = 1000, 100


def fragility(own: Trial, lab: Lab) -> Fragility | None:
    """With the same for the model trained on noisy copies of its rows."""
    if not (as_it_is := _shaken(own, lab)):
        return None
    found = Fragility(STEP, as_it_is)
    if own.recipe.preprocess.augment:
        return found
    noisy = {"preprocess": {"augment": {"noise": 3 * STEP, "copies": 3}}}
    experiment, trial = lab.experiment("Add three noisy copies of each training row", own, noisy)
    return replace(found, remedy=experiment, augmented=_shaken(trial, lab))


def _shaken(trial: Trial, lab: Lab) -> Shaken | None:
    study, random = trial.study, np.random.default_rng([trial.study.plan.spec.seed, 18])
    rows = random.permutation(study.folds[-1].held_out.index)[:MOST_ROWS]
    inputs, columns = study.examples(trial.recipe).inputs.take(rows), study.table.by_name
    measured = [
        columns[name].type is ColumnType.NUMBER and columns[name].distinct > 2 for name in inputs.layout.numeric
    ]
    if not (moved := np.flatnonzero(measured)[:MOST_COLUMNS]).size:
        return None
    pipeline, answers = (
        crossval.of_last_fold(trial, lab.budget),
        study.labelled.answers(rows, np.arange(len(rows)), len(rows)),
    )
    steps = np.zeros(len(measured))
    steps[moved] = STEP * np.nan_to_num(np.nanstd(inputs.numbers[:, moved], axis=0))

    def tallies(moves: Floats) -> Floats:
        if lab.budget.spent:
            raise TimeoutError
        shifted = replace(inputs, numbers=inputs.numbers + moves * steps)
        return study.loss.tally(Scored(answers, pipeline.forecast(shifted, np.arange(len(rows)))))

    # Differences over the whole step, since a tree has no gradient.
    signs = np.zeros(inputs.numbers.shape)
    for at in moved:
        axis = np.arange(len(steps)) == at
        signs[:, at] = np.sign(tallies(1.0 * axis)[:, 1] - tallies(-1.0 * axis)[:, 1])
    still, noisy = tallies(0 * signs), tallies(random.choice([-1, 1], signs.shape))
    worst = np.maximum(np.maximum(tallies(signs), noisy), still)
    return Shaken(*(float(study.loss.score(each.sum(axis=0), study.labelled.goal)) for each in (still, noisy, worst)))
