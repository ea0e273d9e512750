"""Runs experiments within one budget. One that fails or is cut short is reported, and never fails the run."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import TypeVar

from whyfit.budget import Budget
from whyfit.diagnosis.evidence import Experiment, Fit, Kind, Outcome
from whyfit.estimate import Estimate
from whyfit.evaluation.bootstrap import Bootstrap
from whyfit.evaluation.metrics import Metric
from whyfit.evaluation.scored import Scored
from whyfit.evaluation.search import Search, search
from whyfit.evaluation.study import Study
from whyfit.evaluation.trial import Trial
from whyfit.families.protocol import was_hurried
from whyfit.families.registry import FAMILIES
from whyfit.record import Json
from whyfit.spec import patch
from whyfit.spec.fields import MOST_ROWS_UNSCREENED
from whyfit.spec.plan import Candidate

T = TypeVar("T")

MOST_CELLS_TO_LEARN_FROM = 2_000_000
"""For a model that is not linear, in an experiment on a large table."""
CHEAPER = 25
"""A line can afford so many times more."""

log = logging.getLogger(__name__)


def measure(trial: Trial, paired_with: Study | None = None) -> Fit:
    study = trial.study
    loss, score = (
        trial.estimate(study.loss, trial.loss.validation, paired_with),
        trial.estimate(study.metric, trial.score.validation, paired_with),
    )
    return Fit(loss, score, trial.loss.train, trial.score.train)


def experiment_of(title: str, trial: Trial, kind: Kind, seconds: float) -> Experiment:
    study = trial.study
    rerun, rows = study.plan.rerun_patch(trial.candidate), len(study.labelled.rows)
    return Experiment(title, rerun, measure(trial), kind, seconds, rows)


def outcome_of(study: Study, scored: Scored, bootstrap: Bootstrap) -> Outcome:
    """Of rows that are tallied in the bootstrap's blocks."""

    def estimate(metric: Metric) -> Estimate:
        tallies, goal = metric.tally(scored), scored.answers.goal
        value = float(metric.score(tallies.sum(axis=0), goal))
        return Estimate(value, lambda: metric.score(bootstrap.resample(tallies), goal))

    return Outcome(estimate(study.loss), estimate(study.metric))


def is_large(study: Study) -> bool:
    return len(study.labelled.rows) > MOST_ROWS_UNSCREENED and study.plan.spec.diagnosis.depth != "thorough"


def changed(trial: Trial, change: Json) -> Candidate:
    return trial.study.plan.candidate(patch.compose(trial.candidate.patch, change))


def affordable(study: Study, candidate: Candidate) -> Candidate:
    """On a large table a costly model learns from fewer rows or takes a quicker form, and its patch says so."""
    recipe = candidate.recipe
    most = max(round(MOST_CELLS_TO_LEARN_FROM // study.plan.selection(recipe).values, -3), MOST_ROWS_UNSCREENED)
    steps, family = recipe.preprocess, FAMILIES[recipe.model.family]
    is_cheap = family.linear and steps.polynomial == 1
    if steps.changes_rows or steps.select or steps.reduce:  # each fold then reads its rows for itself, several times
        is_cheap &= study.training_rows(recipe) <= CHEAPER * most
    if is_cheap or not is_large(study):
        return candidate
    if study.training_rows(recipe) > most:
        candidate = study.plan.candidate(patch.compose(candidate.patch, {"preprocess": {"max_rows": most}}))
    elif family.keeps_time:
        return candidate
    hurried = family.hurried(candidate.recipe.model)
    return study.plan.candidate(patch.compose(candidate.patch, {"model": hurried})) if hurried else candidate


@dataclass
class Lab:
    budget: Budget
    untested: list[str] = field(default_factory=list)
    _known: dict[tuple[int, str], tuple[Search, float]] = field(default_factory=dict)

    def guarded(self, title: str, experiment: Callable[[], T]) -> T | None:
        try:
            if self.budget.spent:
                raise TimeoutError
            return experiment()
        except TimeoutError:
            self.untested.append(f'There was no time for "{title}". Raise time_limit or, on a large table, the depth.')
        except Exception as error:
            log.exception("The experiment %r failed", title)
            self.untested.append(f'The experiment "{title}" failed: {error}')
        return None

    def timed(self, study: Study, candidate: Candidate) -> tuple[Search, float]:
        """Cross-validated on the study's folds, once, with the seconds that it took."""
        key, start = (id(study), candidate.key), time.perf_counter()
        if key not in self._known:
            found = search(study, [candidate], self.budget.share(0.9))
            if was_hurried(found.best.shortfalls):
                raise TimeoutError
            self._known[key] = found, time.perf_counter() - start
        return self._known[key]

    def experiment(self, title: str, own: Trial, change: Json) -> tuple[Experiment, Trial]:
        study, candidate = own.study, changed(own, change)
        trial, seconds = self.trial(study, candidate), self.timed(study, candidate)[1]
        return experiment_of(title, trial, "change", seconds), trial

    def remember(self, trial: Trial, seconds: float = 0.0) -> None:
        self._known[id(trial.study), trial.candidate.key] = Search(trial, [], 0, []), seconds

    def trial(self, study: Study, candidate: Candidate) -> Trial:
        found = self.timed(study, candidate)[0].best
        return found if found.candidate.patch == candidate.patch else replace(found, candidate=candidate)
