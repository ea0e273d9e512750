"""One round of the race: models tried on the same rows and folds."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace

from whyfit.budget import Budget
from whyfit.diagnosis.evidence import Evidence
from whyfit.diagnosis.records import Step
from whyfit.diagnosis.trail import step
from whyfit.errors import DataError, SpecError
from whyfit.evaluation import crossval
from whyfit.evaluation.study import Study
from whyfit.evaluation.trial import Trial, Tried
from whyfit.experiments.lab import experiment_of, measure
from whyfit.experiments.own import bare_evidence
from whyfit.families.protocol import Change, was_hurried
from whyfit.lazy import lazy
from whyfit.record import Json
from whyfit.spec import patch
from whyfit.threads import cores

CLOSE_IN_SKILL, CLOSE_IN_LOSS = 0.2, 1.7


@dataclass(frozen=True)
class Entry:
    title: str
    trial: Trial
    seconds: float
    turns: float
    """How many fits one core did in that time."""

    @property
    def loss(self) -> float:
        loss = self.trial.loss.validation
        return math.inf if math.isnan(loss) else loss

    @property
    def family(self) -> str:
        return self.trial.recipe.model.family

    @property
    def patch(self) -> Json:
        return self.trial.candidate.patch

    def seconds_on(self, heat: "Heat") -> float:
        """If its time grows as its rows do."""
        rows = heat.study.training_rows(self.trial.recipe) / self.trial.study.training_rows(self.trial.recipe)
        return self.seconds / self.turns * heat.turns * rows


@dataclass
class Heat:
    study: Study
    trail: list[Step]
    tick: Callable[[], None]
    is_final: bool
    """It has the run's own rows and folds, and a model of all the rows is fitted beside them."""
    entries: list[Entry] = field(default_factory=list)
    tried: list[Tried] = field(default_factory=list)
    failures: list[DataError] = field(default_factory=list)

    @property
    def turns(self) -> float:
        return math.ceil((len(self.study.folds) + self.is_final) / cores()) + self.is_final / 4

    @property
    def leader(self) -> Entry:
        return min(self.entries, key=lambda each: each.loss)

    @lazy
    def evidence(self) -> Evidence:
        constant = measure(crossval.baseline(self.study))
        return bare_evidence(self.study, "constant", constant, constant)

    def is_close(self, entry: Entry) -> bool:
        """Enough to win once it is tuned, or to help in a blend."""
        best = self.leader.loss
        skill = self.evidence.baseline.loss.value - best
        return entry.loss <= min(best + CLOSE_IN_SKILL * max(skill, 0), CLOSE_IN_LOSS * best)

    def run(self, change: Change, budget: Budget, on: Entry | None = None) -> Entry | None:
        """A change to one entry, or else to the spec. None if it is not allowed, or fails."""
        start = time.monotonic()
        try:
            candidate = self.study.plan.candidate(patch.compose(on.patch if on else {}, change.patch))
            if known := [each for each in self.entries if each.trial.candidate.key == candidate.key]:
                return known[0]
            trials = crossval.cross_validate(self.study, [candidate], budget, self.is_final)
        except SpecError:
            return None
        except DataError as error:
            self.failures.append(error)
            return None
        self.tick()
        self.tried += [each.as_tried() for each in trials if not was_hurried(each.shortfalls)]
        best = min(trials, key=lambda each: each.rank if self.is_final else each.loss.validation)
        return self.enter(Entry(change.title, best, time.monotonic() - start, self.turns))

    def enter(self, entry: Entry) -> Entry:
        self.entries.append(entry)
        return entry

    def note(self, before: Entry | None, after: Entry, title: str | None = None) -> None:
        """Adds a step to the trail. With nothing `before`, it is measured against a constant."""
        evidence = self.evidence
        if before:
            evidence = replace(evidence, own=measure(before.trial), family=before.family.replace("_", " "))
        experiment = experiment_of(title or after.title, after.trial, "change", after.seconds)
        self.trail.append(step(evidence, experiment, len(self.study.folds)))


def is_whole(entry: Entry) -> bool:
    return not was_hurried(entry.trial.shortfalls)
