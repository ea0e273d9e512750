"""Measurements on the test rows, which never choose a model or a remedy."""

from dataclasses import dataclass, replace

import numpy as np

from whyfit.data.table import Table
from whyfit.diagnosis.evidence import OnTest, Outcome, Shift, TestEvidence
from whyfit.estimate import Estimate
from whyfit.evaluation.bootstrap import DRAWS, Bootstrap
from whyfit.evaluation.labelled import Labelled
from whyfit.evaluation.metrics import Metric
from whyfit.evaluation.scored import Scored
from whyfit.evaluation.study import Study
from whyfit.evaluation.trial import Trial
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
        inputs = self._inputs(trial)
        shifts = column_shifts(self.study, self.table, inputs.layout)
        if self.labelled is None:
            return TestEvidence(None, shifts)
        own = self._with_luck(trial, self._outcome(pipeline, inputs))
        if own.loss.value > trial.loss.validation:
            shifts[:MOST_REPAIRS] = (self._repaired(shift, pipeline, inputs) for shift in shifts[:MOST_REPAIRS])
        return TestEvidence(own, shifts, target_shift(self.study.labelled, self.labelled), rows=len(self.labelled.rows))

    def outcome(self, trial: Trial, pipeline: Pipeline[Predictor]) -> OnTest:
        return self._with_luck(trial, self._outcome(pipeline, self._inputs(trial)))

    def _with_luck(self, trial: Trial, outcome: Outcome) -> OnTest:
        """A few test rows cannot show their own noise to a bootstrap, so it is taken from the held-out rows."""
        study, count = self.study, len(self.labelled.rows) if self.labelled else 0
        if count > MOST_ROWS_FOR_LUCK:
            return OnTest(outcome.loss, outcome.score)
        drawn = np.random.default_rng([study.plan.spec.seed, 5]).choice(trial.losses_by_row, (DRAWS, count))
        by_luck = float(np.quantile(study.loss.score(drawn.sum(axis=1), study.labelled.goal), 0.99))
        return OnTest(outcome.loss, outcome.score, by_luck)

    def _inputs(self, trial: Trial) -> Inputs:
        return inputs_like(self.table, self.study.examples(trial.recipe).inputs.layout)

    def _outcome(self, pipeline: Pipeline[Predictor], inputs: Inputs) -> Outcome:
        labelled, bootstrap = self.labelled, self._bootstrap
        assert labelled is not None
        forecast = pipeline.forecast(inputs, labelled.rows)
        if labelled.goal.classes > pipeline.classes:
            forecast = Forecast(np.pad(forecast.values, ((0, 0), (0, 1))), forecast.labels)
        scored = Scored(labelled.answers(labelled.rows, bootstrap.blocks(labelled.rows), bootstrap.count), forecast)

        def estimate(metric: Metric) -> Estimate:
            tallies = metric.tally(scored)
            value = float(metric.score(tallies.sum(axis=0), labelled.goal))
            return Estimate(value, lambda: metric.score(bootstrap.resample(tallies), labelled.goal))

        return Outcome(estimate(self.study.loss), estimate(self.study.metric))

    def _repaired(self, shift: Shift, pipeline: Pipeline[Predictor], inputs: Inputs) -> Shift:
        if shift.column not in self.table.positions:
            return shift
        training, values = self.study.table.values(shift.column), self.table.values(shift.column)
        if min(self.table.by_name[shift.column].distinct, self.study.table.by_name[shift.column].distinct) < 2:
            return shift
        numbers = inputs.numbers.copy()
        standard = (values - np.nanmean(values)) / np.nanstd(values)
        numbers[:, self.table.positions[shift.column]] = standard * np.nanstd(training) + np.nanmean(training)
        return replace(shift, repaired=self._outcome(pipeline, replace(inputs, numbers=numbers)))

    @lazy
    def _bootstrap(self) -> Bootstrap:
        assert self.labelled is not None
        return Bootstrap(self.labelled.rows, None, in_time=False, seed=(self.study.plan.spec.seed, 2))
