"""The whole job: check the spec, cross-validate, refit, score the test rows and diagnose."""

import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from whyfit.auto.race import Race
from whyfit.budget import Budget
from whyfit.data.given import Source, source_of
from whyfit.data.read import read_table
from whyfit.data.stack import stack
from whyfit.data.table import Table
from whyfit.errors import DataError
from whyfit.evaluation.crossval import refit
from whyfit.evaluation.sampling import search_ranges
from whyfit.evaluation.search import Search, search
from whyfit.evaluation.study import Study
from whyfit.experiments.gather import with_experiments
from whyfit.experiments.importance import permutation_importances
from whyfit.experiments.on_test import TestRows
from whyfit.experiments.own import Explored
from whyfit.figures import Epoch
from whyfit.host import hardware
from whyfit.packing import read_as
from whyfit.parent import Parent
from whyfit.record import Json
from whyfit.result import Result, Winner
from whyfit.spec.plan import Candidate, Plan
from whyfit.spec.profile import Profile
from whyfit.spec.search import has_ranges
from whyfit.threads import blas_threads


class Listener:
    def progress(self, stage: str, fraction: float) -> None:
        """`fraction` is of the whole run."""

    def epoch(self, candidate: Json, epoch: Epoch) -> None:
        """Of one of the run's own networks, with its candidate's patch. This and `progress` come from any thread."""

    def usable(self, result: Result) -> None:
        """There is a model, and work that may never end is about to start. If it does not, this result stands."""


def train(
    table: Any,
    spec: Json,
    test: Any = None,
    listener: Listener | None = None,
    *,
    parent: Parent | None = None,
    checkpoints: Path | str | None = None,
    gpu: bool | None = None,
) -> Result:
    """Trains what the spec says on a table, a file or a data frame, or on a list of them stacked by column name.

    The spec's `dataset`, `test_dataset` and `continue_from` are not read: `parent` is the model to go on training.
    Networks that take long are saved in the folder `checkpoints`, and go on from there if the call is made again.
    `gpu` says whether there is one to use; left out, PyTorch is asked."""
    are_several = isinstance(table, list | tuple) and table and not isinstance(table[0], dict)
    tables = [*map(_read, table if are_several else [table])]
    table, notes = (tables[0], ()) if len(tables) == 1 else ((stacked := stack(tables)), stacked.notes)
    profile = Profile(table.columns, table.rows)
    inheritance = parent.inheritance(profile) if parent else None
    plan = Plan.of(spec, profile, lambda: bool(hardware().gpu) if gpu is None else gpu, inheritance)
    job = _Job(plan, listener or Listener(), Path(checkpoints) if checkpoints else None, notes)
    # A solver's shortfall is reported with the run, and a diverged model's overflow shows in its score.
    with warnings.catch_warnings(action="ignore"), blas_threads(1):
        return job.run(table, None if test is None else source_of(test), parent)


def _read(rows: Any) -> Table:
    return rows if isinstance(rows, Table) else read_table((source := source_of(rows)).rows, source.options)


class _Job:
    def __init__(self, plan: Plan, listener: Listener, checkpoints: Path | None, notes: Sequence[str]) -> None:
        self.plan, self.listener, self.budget = plan, listener, Budget.of(plan.time_limit)
        self.quick = plan.spec.diagnosis.depth == "quick"
        self.checkpoints, self.notes = checkpoints, notes
        self.timings: dict[str, float] = {}

    def run(self, table: Table, source: Source | None, parent: Parent | None) -> Result:
        trained = 0.9 if self.quick else 0.5
        with self._stage("preparing", 0, 0.02):
            study = Study.of(table, self.plan, self.checkpoints, parent)
            test = TestRows(study, self._read_test(source)) if source else None
        with self._stage("validating", 0.02, trained - 0.05) as progress:
            found, explored = self._search(study, progress, partial(self._secure, test))
        with self._stage("refitting", trained - 0.05, trained):
            final = refit(found.best, self.budget, lambda candidate, epoch, _: self._epoch(candidate, epoch))
        with self._stage("scoring", trained, trained):
            permutation = None if self.quick else permutation_importances(found.best, self.budget)
            winner = Winner(found, final, test, explored, self.notes, permutation)
            result = winner.result(winner.own_evidence, self.timings)
        if not self.quick:
            self.listener.usable(result)
            del result  # and with it a copy of every held-out prediction
            with self._stage("diagnosing", trained, 1) as progress:
                evidence = with_experiments(winner, sum(self.timings.values()), self.budget, progress)
                result = winner.result(evidence, self.timings)
        return replace(result, report=result.report.model_copy(update={"timings": self.timings}))

    def _search(
        self, study: Study, progress: Callable[[float], None], secure: Callable[[Search], None]
    ) -> tuple[Search, Explored | None]:
        if self.plan.is_auto:
            return Race(study, self.budget, progress, secure).run()
        if has_ranges(self.plan.spec.search):
            return search_ranges(study, self.budget, progress, secure), None
        return search(study, self.plan.candidates, self.budget, True, progress, secure, self._epoch), None

    def _epoch(self, candidate: Candidate, epoch: Epoch) -> None:
        self.listener.epoch(candidate.patch, epoch)

    def _secure(self, test: TestRows | None, so_far: Search) -> None:
        winner = Winner(so_far, refit(so_far.best, self.budget), test, None, self.notes)
        self.listener.usable(winner.result(winner.own_evidence, self.timings))

    def _read_test(self, source: Source) -> Table:
        needed = {self.plan.spec.target, self.plan.spec.weight, *self.plan.columns_in_use}
        try:
            # The diagnosis looks at the unused columns too, but nothing in them may fail the run.
            test = _read_whole(source, self.plan) or read_table(
                source.rows, source.options, like=read_as(self.plan, needed)
            )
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


def _read_whole(source: Source, plan: Plan) -> Table | None:
    try:
        return read_table(source.rows, source.options, like=plan.profile.columns)
    except DataError:
        return None
