"""Measurements on the test rows, which never choose a model or a remedy."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from whyfit.arrays import Ints
from whyfit.data.table import Table
from whyfit.diagnosis.evidence import OnTest, Outcome, Shift, TestEvidence
from whyfit.evaluation.bootstrap import DRAWS, Bootstrap
from whyfit.evaluation.labelled import Labelled
from whyfit.evaluation.scored import Scored
from whyfit.evaluation.study import Study
from whyfit.evaluation.trial import Trial
from whyfit.experiments import feeds, reweighting
from whyfit.experiments.lab import outcome_of
from whyfit.experiments.shifts import column_shifts, target_shift
from whyfit.families.protocol import Predictor
from whyfit.lazy import lazy
from whyfit.model import inputs_like
from whyfit.pipeline import Pipeline
from whyfit.preprocess.inputs import Inputs
from whyfit.task import Forecast

MOST_REPAIRS = 5
MOST_ROWS_FOR_LUCK = 200


@dataclass(frozen=True)
class TestRows:
    __test__ = False

    study: Study
    table: Table

    @lazy
    def labelled(self) -> Labelled | None:
        return self.study.labelled.for_test(self.table, self.study.plan)

    def evidence(self, trial: Trial, pipeline: Pipeline[Predictor]) -> TestEvidence:
        inputs = self.inputs(trial)
        shifts = column_shifts(self.study, self.study.examples(trial.recipe).inputs, inputs)
        if self.labelled is None:
            return TestEvidence(None, shifts)
        own = self._with_luck(trial, self._outcome(pipeline, inputs))
        if own.loss.value > trial.loss.validation:
            shifts[:MOST_REPAIRS] = (self._tried(shift, trial, pipeline) for shift in shifts[:MOST_REPAIRS])
        return TestEvidence(own, shifts, target_shift(self.study.labelled, self.labelled), rows=len(self.labelled.rows))

    def outcome(self, trial: Trial, pipeline: Pipeline[Predictor]) -> OnTest:
        return self._with_luck(trial, self._outcome(pipeline, self.inputs(trial)))

    def holds(self, name: str) -> bool:
        """They have this column, in the training rows' type."""
        if self.study.table.by_name[name].is_sparse:
            return True
        return name in self.table.by_name and (name in self.table.positions) == (name in self.study.table.positions)

    def only(self, rows: Ints) -> "TestRows":
        assert self.labelled
        some = replace(self)
        vars(some)["labelled"] = replace(self.labelled, rows=rows)
        return some

    def _tried(self, shift: Shift, trial: Trial, pipeline: Pipeline[Predictor]) -> Shift:
        return (
            self.planted(shift, trial, pipeline, ())
            if shift.fault
            else self._repaired(shift, pipeline, self.inputs(trial))
        )

    def planted(self, shift: Shift, trial: Trial, pipeline: Pipeline[Predictor], shifts: Sequence[Shift]) -> Shift:
        rows, inputs = np.sort(self.study.some_rows(reweighting.MOST_ROWS)), self.study.examples(trial.recipe).inputs
        if (broken := feeds.planted(inputs, rows, shift, shifts, self.inputs(trial))) is None:
            return shift
        labelled, bootstrap = self.study.labelled, self.study.bootstrap
        answers = labelled.answers(rows, bootstrap.blocks(rows), bootstrap.count)
        before, after = (
            outcome_of(self.study, Scored(answers, pipeline.forecast(each, np.arange(len(rows)))), bootstrap)
            for each in (inputs.take(rows), broken)
        )
        return replace(shift, planted=(before, after))

    def _with_luck(self, trial: Trial, outcome: Outcome) -> OnTest:
        """A few test rows cannot show their own noise to a bootstrap, so it is taken from the held-out rows."""
        study, count = self.study, len(self.labelled.rows) if self.labelled else 0
        if count > MOST_ROWS_FOR_LUCK:
            return OnTest(outcome.loss, outcome.score)
        drawn = np.random.default_rng([study.plan.spec.seed, 5]).choice(trial.losses_by_row, (DRAWS, count))
        by_luck = float(np.quantile(study.loss.score(drawn.sum(axis=1), study.labelled.goal), 0.99))
        return OnTest(outcome.loss, outcome.score, by_luck)

    def inputs(self, trial: Trial) -> Inputs:
        return inputs_like(self.table, self.study.examples(trial.recipe).inputs.layout)

    def _outcome(self, pipeline: Pipeline[Predictor], inputs: Inputs) -> Outcome:
        labelled, bootstrap = self.labelled, self._bootstrap
        assert labelled is not None
        answers = labelled.answers(labelled.rows, bootstrap.blocks(labelled.rows), bootstrap.count)
        return outcome_of(self.study, Scored(answers, self.forecast(pipeline, inputs, labelled.rows)), bootstrap)

    def forecast(self, pipeline: Pipeline[Predictor], inputs: Inputs, rows: Ints) -> Forecast:
        """With a last class, never predicted, for those that training lacks."""
        assert self.labelled is not None
        forecast = pipeline.forecast(inputs, rows)
        if self.labelled.goal.classes > pipeline.classes:
            return Forecast(np.pad(forecast.values, ((0, 0), (0, 1))), forecast.labels)
        return forecast

    def _repaired(self, shift: Shift, pipeline: Pipeline[Predictor], inputs: Inputs) -> Shift:
        if shift.column not in inputs.layout.numeric:
            return shift
        training, values = self.study.table.values(shift.column), self.table.values(shift.column)
        if min(self.table.by_name[shift.column].distinct, self.study.table.by_name[shift.column].distinct) < 2:
            return shift
        numbers = inputs.numbers.copy()
        standard = (values - np.nanmean(values)) / np.nanstd(values)
        numbers[:, self.table.positions[shift.column]] = standard * np.nanstd(training) + np.nanmean(training)
        return replace(
            shift,
            repaired=self._outcome(pipeline, replace(inputs, numbers=numbers, slots=inputs.slots.copy()).with_parts()),
        )

    @lazy
    def _bootstrap(self) -> Bootstrap:
        assert self.labelled is not None
        return Bootstrap(self.labelled.rows, None, in_time=False, seed=(self.study.plan.spec.seed, 2))
