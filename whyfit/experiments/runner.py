"""Runs experiments on the run's own folds. One that fails or is cut short is reported, and never fails the run."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from whyfit.budget import Budget
from whyfit.diagnosis.evidence import MATERIAL, Experiment, Fit
from whyfit.errors import SpecError
from whyfit.evaluation.search import search
from whyfit.evaluation.study import Study
from whyfit.evaluation.trial import Trial
from whyfit.experiments.proposals import Proposal
from whyfit.families.protocol import OUT_OF_TIME, Direction

T = TypeVar("T")

MOST_ROWS_UNSCREENED = 20_000
SCREENING_ROWS = 8_000

log = logging.getLogger(__name__)


def measure(trial: Trial) -> Fit:
    study = trial.study
    loss, score = (
        trial.estimate(study.loss, trial.loss.validation),
        trial.estimate(study.metric, trial.score.validation),
    )
    return Fit(loss, score, trial.loss.train, trial.score.train)


@dataclass
class Runner:
    own: Trial
    baseline: Trial
    budget: Budget
    progress: Callable[[float], None]
    done: list[tuple[Experiment, Trial]] = field(default_factory=list)
    screened: list[Experiment] = field(default_factory=list)
    untested: list[str] = field(default_factory=list)

    def run(self, proposals: list[Proposal]) -> None:
        study = self.own.study
        if len(study.labelled.rows) > MOST_ROWS_UNSCREENED and study.plan.spec.diagnosis.depth != "thorough":
            proposals = self._screen(proposals)
        for at, proposal in enumerate(proposals):
            if self._could_help(proposal) and (result := self._try(study, proposal)):
                self.done.append(result)
            self.progress((at + 1) / len(proposals))

    def guarded(self, title: str, experiment: Callable[[], T]) -> T | None:
        try:
            if self.budget.spent:
                raise TimeoutError
            return experiment()
        except TimeoutError:
            self.untested.append(f'There was no time for the experiment "{title}". Raise time_limit.')
        except Exception as error:
            log.exception("The experiment %r failed", title)
            self.untested.append(f'The experiment "{title}" failed: {error}')
        return None

    def _cross_validate(self, study: Study, proposal: Proposal) -> Trial:
        trial = search(study, [proposal.candidate], self.budget.share(0.7)).best
        if OUT_OF_TIME in trial.shortfalls:  # a rerun would not be cut short at the same point
            raise TimeoutError
        return trial

    def _could_help(self, proposal: Proposal) -> bool:
        """Restraint cannot win back more than the gap between the training loss and the held-out one."""
        own = self.own.loss
        best = min([own.validation, *(trial.loss.validation for _, trial in self.done)])
        least = (self.baseline.loss.validation - best) * MATERIAL / 2
        return proposal.direction is not Direction.RESTRAIN or own.validation - own.train > least

    def _screen(self, proposals: list[Proposal]) -> list[Proposal]:
        """The best of each kind on a sample of the rows, if it beats the run's own model there."""
        sample = self.own.study.sampled(SCREENING_ROWS)
        try:
            to_beat = search(sample, [self.own.candidate], self.budget.share(0.2)).best.loss.validation
        except SpecError:  # the sample has too few groups or periods
            return proposals
        best: dict[str, tuple[float, Proposal]] = {}
        for proposal in filter(self._could_help, proposals):
            if result := self._try(sample, proposal):
                self.screened.append(result[0])
                if (loss := result[0].fit.loss.value) < best.get(proposal.kind, (to_beat * 0.99,))[0]:
                    best[proposal.kind] = loss, proposal
        return [proposal for _, proposal in best.values()]

    def _try(self, study: Study, proposal: Proposal) -> tuple[Experiment, Trial] | None:
        start = time.perf_counter()
        trial = self.guarded(proposal.title, lambda: self._cross_validate(study, proposal))
        if trial is None:
            return None
        asked, used = vars(proposal.candidate.recipe.model), vars(trial.recipe.model)
        chosen = "".join(f" ({name} = {value:g})" for name, value in used.items() if value != asked[name])
        change, seconds = study.plan.rerun_patch(proposal.candidate), time.perf_counter() - start
        rows = len(study.labelled.rows)
        return Experiment(proposal.title + chosen, change, measure(trial), proposal.kind, seconds, rows), trial
