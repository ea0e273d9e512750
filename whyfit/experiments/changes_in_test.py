"""How the test rows have changed: in their inputs, their classes' shares, or the target's relation to the columns."""

from dataclasses import replace
from itertools import chain

import numpy as np

from whyfit.arrays import Floats, Ints
from whyfit.diagnosis.evidence import TestEvidence
from whyfit.evaluation.scored import Scored
from whyfit.evaluation.trial import Trial
from whyfit.experiments import reweighting, slices
from whyfit.experiments.on_test import MOST_REPAIRS, TestRows
from whyfit.families.protocol import Predictor
from whyfit.pipeline import Pipeline
from whyfit.preprocess.inputs import Inputs

FEWEST_ROWS_TO_EXPLAIN = 50


def explained(test: TestRows, evidence: TestEvidence, trial: Trial, pipeline: Pipeline[Predictor]) -> TestEvidence:
    """With what kind of change made the loss rise."""
    assert test.labelled
    study, labelled, inputs = test.study, test.labelled, test.inputs(trial)
    rows = np.random.default_rng(0).permutation(labelled.rows)[: reweighting.MOST_ROWS]
    if len(rows) < FEWEST_ROWS_TO_EXPLAIN:
        return evidence
    scored = Scored(labelled.answers(rows, np.arange(len(rows)), len(rows)), test.forecast(pipeline, inputs, rows))
    held_out, old, old_chances, chances = _reweighted(test, trial, inputs, rows)
    new, truth, by_prior = study.loss.tally(scored), scored.answers.truth, None
    if labelled.classes:
        classes = study.labelled.truth[held_out]
        shares = (np.bincount(each, minlength=labelled.goal.classes) + 0.5 for each in (truth, classes))
        by_prior = _mean(old, np.divide(*shares)[classes]) - _mean(old, np.ones(len(old)))
        errors = (truth == (common := np.bincount(truth).argmax())) - scored.forecast.values[:, common]
    else:
        errors = scored.errors
    sides = (slices.highest(test.table, inputs.layout.plain, rows, sign * errors)[:3] for sign in (1, -1))
    leaning = {each.column: each for each in sorted(chain(*sides), key=lambda each: each.surprise) if each.surprise > 4}
    by_relation = _mean(new, 1 - chances) - _mean(old, old_chances)
    found = sorted(leaning.values(), key=lambda each: -each.surprise)
    return replace(evidence, by_relation=by_relation, by_prior=by_prior, slices=found)


def without_target(test: TestRows, evidence: TestEvidence, trial: Trial, pipeline: Pipeline[Predictor]) -> TestEvidence:
    """With what can still be known: the harm of each fault in the feed, and the loss on like training rows."""
    shifts = [test.planted(each, trial, pipeline, evidence.shifts) for each in evidence.shifts[:MOST_REPAIRS]]
    evidence = replace(evidence, shifts=[*shifts, *evidence.shifts[MOST_REPAIRS:]], rows=test.table.rows)
    if not shifts or test.table.rows < FEWEST_ROWS_TO_EXPLAIN:
        return evidence
    rows = np.random.default_rng(0).permutation(test.table.rows)[: reweighting.MOST_ROWS]
    _, losses, old, new = _reweighted(test, trial, test.inputs(trial), rows)
    unlike, odds = float((new > 0.98).mean()), np.minimum(old / (1 - old), 20)
    return replace(evidence, expected=_mean(losses, odds) if unlike < 0.5 else None, unlike=unlike)


def _reweighted(test: TestRows, trial: Trial, inputs: Inputs, rows: Ints) -> tuple[Ints, Floats, Floats, Floats]:
    """Some held-out rows, their losses' tallies, and their chance and these test rows' of being test rows."""
    held_out, firsts = np.unique(trial.study.held_out, return_index=True)
    some = np.random.default_rng(0).permutation(len(held_out))[: reweighting.MOST_ROWS]
    training = test.study.examples(trial.recipe).inputs, held_out[some]
    return held_out[some], trial.losses_by_row[firsts[some]], *reweighting.chance_of_test(training, (inputs, rows))


def _mean(tallies: Floats, weights: Floats) -> float:
    total, loss = weights @ tallies
    return float(loss / total)
