"""The whole job: check the spec, cross-validate, refit, score the test rows and diagnose."""

import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from whyfit.budget import Budget
from whyfit.data.options import ReadOptions
from whyfit.data.read import read_table
from whyfit.data.table import Column, ColumnType, Table
from whyfit.diagnosis.records import Diagnosis
from whyfit.diagnosis.verdict import diagnose
from whyfit.errors import DataError, quoted
from whyfit.evaluation.crossval import baseline, refit
from whyfit.evaluation.held_out import HeldOut
from whyfit.evaluation.search import Search, search
from whyfit.evaluation.study import Study
from whyfit.evaluation.summary import summarise
from whyfit.evaluation.trial import Trial
from whyfit.experiments.gather import curves, own_evidence, with_experiments
from whyfit.experiments.on_test import TestRows
from whyfit.families.protocol import Fitted
from whyfit.figures import Metrics
from whyfit.model import Model, unseen_levels
from whyfit.pipeline import Pipeline
from whyfit.preprocess.explain import shares_by_column
from whyfit.record import Json, Record
from whyfit.spec.plan import Plan
from whyfit.spec.profile import Profile
from whyfit.threads import blas_threads

UNFINISHED = "The experiments did not finish, so only the run's own fits were judged."


class Report(Record):
    """All of a result that is JSON."""

    resolved: Json
    metrics: Metrics
    diagnosis: Diagnosis
    warnings: list[str]
    timings: dict[str, float]


@dataclass(frozen=True)
class Result:
    model: Model
    held_out: HeldOut
    report: Report


@dataclass(frozen=True)
class Source:
    """A file that is read once the training types are known, since types guessed anew could look like mismatch."""

    path: Path | str | bytes
    options: ReadOptions | None = None


class Listener:
    def progress(self, stage: str, fraction: float) -> None:
        """`fraction` is of the whole run."""

    def usable(self, result: Result) -> None:
        """There is a model, and the experiments are about to start. This result stands if they never end."""


def train(
    table: Table | Path | str, spec: Json, test: Source | Path | str | None = None, listener: Listener | None = None
) -> Result:
    """Trains what the spec says on a table or a file. The spec's `dataset` and `test_dataset` are not read."""
    if not isinstance(table, Table):
        table = read_table(table)
    plan = Plan.of(spec, Profile(table.columns, table.rows))
    # A solver's shortfall is reported with the run, and a diverged model's overflow shows in its score.
    with warnings.catch_warnings(action="ignore"), blas_threads(1):
        return _Job(plan, listener or Listener()).run(table, Source(test) if isinstance(test, Path | str) else test)


class _Job:
    def __init__(self, plan: Plan, listener: Listener) -> None:
        self.plan, self.listener, self.budget = plan, listener, Budget.of(plan.time_limit)
        self.quick = plan.spec.diagnosis.depth == "quick"
        self.timings: dict[str, float] = {}

    def run(self, table: Table, source: Source | None) -> Result:
        trained = 0.9 if self.quick else 0.5
        with self._stage("preparing", 0, 0.02):
            study = Study.of(table, self.plan)
            test = TestRows(study, self._read_test(source)) if source else None
        with self._stage("validating", 0.02, trained - 0.05) as progress:
            found = search(study, self.plan.candidates, self.budget, with_refit=True, progress=progress)
        with self._stage("refitting", trained - 0.05, trained):
            pipeline = refit(found.best, self.budget)
            model = _model(found.best, pipeline)
        with self._stage("scoring", trained, trained):
            metrics, constant = summarise(study, found), baseline(study)
            evidence = own_evidence(found.best, constant, pipeline, test)
            if not self.quick:
                evidence = replace(evidence, experimented=True, untested=[UNFINISHED])
            diagnosis = diagnose(evidence, self.plan.metric, curves(metrics))
            notes = list(_warnings(found, pipeline, model, test))
            held_out = HeldOut.of(found.best)

        resolved = self.plan.resolved(found.best.recipe)
        if (positive := study.labelled.goal.positive) is not None:
            resolved["positive"] = study.labelled.classes[positive]
        report = Report(resolved=resolved, metrics=metrics, diagnosis=diagnosis, warnings=notes, timings=self.timings)
        if self.quick:
            return Result(model, held_out, report)

        self.listener.usable(Result(model, held_out, report))
        with self._stage("diagnosing", trained, 1) as progress:
            evidence = with_experiments(evidence, found.best, constant, test, self.budget, progress)
            diagnosis = diagnose(evidence, self.plan.metric, diagnosis.curves)
        final = {"diagnosis": diagnosis, "timings": self.timings, "warnings": [*notes, *evidence.untested]}
        return Result(model, held_out, report.model_copy(update=final))

    def _read_test(self, source: Source) -> Table:
        spec = self.plan.spec
        needed = {
            spec.target,
            spec.weight,
            *(n for each in self.plan.candidates for n in self.plan.selection(each.recipe).names),
        }
        try:
            test = read_table(source.path, source.options, like=_read_as(self.plan, needed))
        except DataError as error:
            raise DataError(f"The test dataset cannot be read as the training one was. {error}") from error
        self.plan.check_test(Profile(test.columns, test.rows))
        return test

    @contextmanager
    def _stage(self, name: str, start: float, end: float) -> Iterator[Callable[[float], None]]:
        began = time.perf_counter()
        self.listener.progress(name, start)
        yield lambda fraction: self.listener.progress(name, start + fraction * (end - start))
        self.timings[name] = round(time.perf_counter() - began, 4)


def _read_as(plan: Plan, needed: set[str | None]) -> list[Column]:
    return [each if each.name in needed else Column(each.name, ColumnType.TEXT) for each in plan.profile.columns]


def _model(trial: Trial, pipeline: Pipeline[Fitted]) -> Model:
    study, labelled = trial.study, trial.study.labelled
    layout, encoder = study.examples(trial.recipe).inputs.layout, pipeline.encoder
    by_feature = pipeline.predictor.importances()
    shares = shares_by_column(encoder, layout, by_feature if len(by_feature) else np.zeros(encoder.width))
    about = {"seen": pipeline.seen, "importances": np.nan_to_num(shares)}
    return Model(
        _read_as(study.plan, set(layout.names)),
        layout,
        study.plan.spec.target,
        labelled.classes,
        labelled.goal,
        trial.recipe.model,
        trial.recipe.preprocess,
        {"encoder": encoder.save(), "predictor": pipeline.predictor.save(), "about": about},
    )


def _warnings(found: Search, pipeline: Pipeline[Fitted], model: Model, test: TestRows | None) -> Iterator[str]:
    best, study = found.best, found.best.study
    yield from study.labelled.warnings
    if unusable := study.plan.unusable(best.recipe):
        yield f"Left out as text or ids: {quoted(unusable)}. To use one, upload it with ?types={unusable[0]}:category."
    yield from sorted(filter(None, {*best.shortfalls, pipeline.predictor.shortfall}))
    if found.untried:
        yield f"There was no time for {found.untried:,} of the candidates. Raise time_limit."
    if np.isnan(best.score.validation):
        yield f"{study.metric.title} is not defined on folds this small or this uniform. Use fewer folds."
    if test:
        yield from test.labelled.warnings if test.labelled else ["The test dataset has no target, so it has no score."]
        yield from (f"In the test dataset, {warning}" for warning in unseen_levels(test.table, model.layout))
