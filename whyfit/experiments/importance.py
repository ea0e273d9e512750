"""How much a fold's model loses on its held-out rows when one column is shuffled."""

import numpy as np

from whyfit.arrays import Floats
from whyfit.budget import Budget
from whyfit.evaluation import crossval
from whyfit.evaluation.scored import Scored
from whyfit.evaluation.trial import Trial

MOST_COLUMNS = 200
FEWEST_ROWS, FEWEST_PREDICTIONS, MOST_PREDICTIONS = 100, 3000, 10_000


def permutation_importances(own: Trial, budget: Budget) -> Floats | None:
    """The rise in the smooth loss, in the order of the layout's names."""
    study = own.study
    inputs, held_out = study.examples(own.recipe).inputs, study.folds[-1].held_out.index
    if (columns := len(inputs.layout.names)) > MOST_COLUMNS or len(held_out) < 2 or budget.spent:
        return None
    random, pipeline = np.random.default_rng([study.plan.spec.seed, 17]), crossval.of_last_fold(own, budget)
    count = max(min(max(len(study.labelled.rows), FEWEST_PREDICTIONS), MOST_PREDICTIONS) // columns, FEWEST_ROWS)
    places = np.resize(random.permutation(len(held_out)), count)
    donors = (places + random.integers(1, len(held_out), count)) % len(held_out)
    rows, donors = (np.tile(held_out[each], columns + 1) for each in (places, donors))
    blocks = np.repeat(np.arange(columns + 1), count)  # the last shuffles nothing
    shuffled = inputs.take(rows).mixed(inputs.take(donors), lambda at, column: blocks[at] == column)
    scored = Scored(
        study.labelled.answers(rows, blocks, columns + 1), pipeline.forecast(shuffled, np.arange(len(rows)))
    )
    losses = study.loss.score(study.loss.tally(scored), study.labelled.goal)
    return losses[:-1] - losses[-1] if np.isfinite(losses).all() else None
