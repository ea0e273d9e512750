"""What a family is given for each fold of a recipe."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from whyfit.budget import Budget
from whyfit.evaluation.splits import Fold
from whyfit.evaluation.study import Study
from whyfit.families.protocol import Fitted, Lesson
from whyfit.families.registry import FAMILIES
from whyfit.figures import Epoch
from whyfit.pipeline import Pipeline
from whyfit.preprocess.sample import Sample
from whyfit.spec.fields import Recipe
from whyfit.spec.plan import Candidate

MOST_EPOCHS_IN_ALL = 12_000
"""Listed for a candidate's folds."""

Watch = Callable[[Candidate, Epoch, float], None]
"""Takes each epoch of a network as it ends, with the share of the work that is done."""


def whole_sample(study: Study, recipe: Recipe, folds: Sequence[Fold], budget: Budget, threads: int) -> Sample:
    """All the rows that the final model learns from. It also readies the sums that these folds need."""
    examples, family, most = study.examples(recipe), FAMILIES[recipe.model.family], recipe.preprocess.max_rows
    rows, options = study.thinned(study.everything, most), family.encoding(recipe.preprocess)
    cells = list(dict.fromkeys([*rows.cells, *(cell for fold in folds for cell in fold.train.cells)]))
    fewest = min(len(fold.train) for fold in [*study.folds, *folds])
    shares_gram = family.uses_gram and not most and examples.can_share_gram(options, len(study.cells), fewest)
    examples.prepare(list(dict.fromkeys([*study.cells, *cells])) if shares_gram else cells, shares_gram)
    seed, start = study.plan.spec.seed, parent.start if (parent := study.parent_of(recipe)) else None
    return Sample(examples, rows, options, shares_gram, seed, threads, budget, family.needs_dense, start)


def lessons_of(
    everything: Sample, folds: Sequence[Fold | None], owners: Sequence[Candidate], watch: Watch | None
) -> list[Lesson]:
    done, most = np.zeros((len(folds), len(owners))), min(max(MOST_EPOCHS_IN_ALL // len(folds), 10), 1000)

    def report(at: int, setting: int, epoch: Epoch, share: float) -> None:
        done[at, setting] = share
        if watch:
            watch(owners[setting], epoch, float(done.mean()))

    def lesson(at: int, fold: Fold | None) -> Lesson:
        if fold is None:
            return Lesson(everything, report=partial(report, at))
        sample = replace(everything, rows=fold.train, seed=(everything.seed + fold.repeat) % 2**32)
        return Lesson(sample, fold.held_out, fold.repeat, fold.number, partial(report, at), most)

    return [lesson(at, fold) for at, fold in enumerate(folds)]


def pipeline_of(sample: Sample, model: Fitted) -> Pipeline[Fitted]:
    return Pipeline(sample.encoder, model, sample.options, sample.classes, sample.examples.classes)
