"""Starts cheap, and gives more rows and more time to the models that are still in the running."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import groupby, islice, pairwise
from typing import Any

from whyfit.auto.heat import Entry, Heat, is_whole
from whyfit.auto.tuning import tuned
from whyfit.budget import Budget
from whyfit.diagnosis.no_signal import LEAST_SKILL
from whyfit.diagnosis.records import Step
from whyfit.evaluation.search import Search
from whyfit.evaluation.study import Study
from whyfit.experiments.blending import Mix, blend_of
from whyfit.experiments.own import Explored
from whyfit.families.protocol import Change, Direction, Family
from whyfit.families.registry import FAMILIES
from whyfit.spec import patch

FEW_ROWS = 2500
"""Up to this, every model meets all the folds. Past it, the first heat has this many rows."""
RACING_FOLDS = 2
SCOUTS = 2
"""The cheapest entrants, which alone run in the first heat. The last of them shows how many rows there is time for."""
MOST_TRAINING_ROWS_SCORED = 2000
AMPLE = 2
ONE_TRY, TUNING, DIAGNOSING, SPARE = 0.04, 0.27, 0.05, 0.04
"""Shares of the time limit."""


class Race:
    def __init__(
        self, study: Study, budget: Budget, progress: Callable[[float], None], secure: Callable[[Search], None]
    ) -> None:
        self.limit, self.secure, self.trail = study.plan.time_limit, secure, list[Step]()
        reserve = SPARE + DIAGNOSING * (study.plan.spec.diagnosis.depth != "quick")
        self.budget = Budget(budget.deadline - reserve * self.limit)
        self.tick = lambda: progress(min(1 - self.budget.left / self.limit, 1))
        self.final = Heat(replace(study, most_scored=MOST_TRAINING_ROWS_SCORED), self.trail, self.tick, is_final=True)
        self.stand_in: Entry | None = None
        self.rows = len(study.labelled.rows)

    def run(self) -> tuple[Search, Explored]:
        plan = self.final.study.plan
        heat = self.final if self.rows <= FEW_ROWS else self._heat(FEW_ROWS)
        entries = self._enter(heat, plan.entrants(self.rows)[: None if heat is self.final else SCOUTS])
        if scouts := entries[1:SCOUTS]:
            self._stand_in(scouts[-1])
        if heat is not self.final and entries:
            # A small table's time is mostly overhead, so a model can take more rows than its time there suggests.
            rows = min(round(2 * FEW_ROWS * ONE_TRY * self.limit / entries[-1].seconds), self.rows)
            out = {each.family for each in entries[:-1] if not heat.is_close(each)}
            heat = self._heat(rows) if rows > min(1.5 * FEW_ROWS, self.rows - 1) else heat
            entries = self._enter(heat, [each for each in plan.entrants(self.rows) if _family(each).name not in out])
        if entries and heat.leader.loss < (1 - LEAST_SKILL) * heat.evidence.baseline.loss.value:
            self._finish(heat, self._tune(heat, entries))
        elif entries and heat is not self.final:
            self._grown(heat, heat.leader, self.budget.left / 4)
        return self._outcome()

    def _heat(self, rows: int) -> Heat:
        study = self.final.study if rows == self.rows else self.final.study.sampled(rows)
        if not study.can_split:
            study = self.final.study
        return Heat(study.on_folds(study.folds[-RACING_FOLDS:]), self.trail, self.tick, is_final=False)

    def _enter(self, heat: Heat, changes: list[Change]) -> list[Entry]:
        entries: list[Entry] = []
        for change in changes:
            if (entries or self.final.entries) and self.budget.spent:
                break
            if self.final.entries and not _family(change).keeps_time:
                self.secure(self._search())
            before = heat.leader if heat.entries else None
            if entry := heat.run(change, self.budget.share(0.3)):
                entries.append(entry)
                gains = entry.loss < (1 - LEAST_SKILL) * heat.evidence.baseline.loss.value
                if gains and heat.leader is entry and entry is not before and (before or not self.trail):
                    heat.note(before, entry)
        return entries

    def _stand_in(self, entry: Entry) -> None:
        """A cheap model on the run's own folds: the answer if time runs out, and what leaks are looked for with."""
        cheap, work = FAMILIES[entry.family].sketch(entry.trial.recipe.model, entry.trial.steps)
        change = Change(entry.title, Direction.EITHER, cheap)
        change = self._within(change, entry.seconds_on(self.final) * work / 2, ONE_TRY * self.limit)
        self.stand_in = self.final.run(change, self.budget, entry)
        if self.stand_in and self.rows > FEW_ROWS:
            self.secure(self._search())

    def _tune(self, heat: Heat, entries: list[Entry]) -> list[Entry]:
        """Those that are close to the leader. What one does not use of its time goes to the next."""
        close = [*filter(heat.is_close, entries)] or [min(entries, key=lambda each: each.loss)]  # the stand-in may lead
        close.sort(key=lambda each: FAMILIES[each.family].elasticity)
        allowed = Budget.of(min(TUNING * self.limit, 0.4 * self.budget.left))
        shares = [1 if each is close[-1] else 0.3 for each in close]
        return [tuned(heat, each, allowed.share(share), self.budget) for each, share in zip(close, shares, strict=True)]

    def _finish(self, heat: Heat, entries: list[Entry]) -> None:
        """The members of the best blend share the time that is left, and are then weighed again."""
        found = blend_of([each.trial for each in heat.entries if is_whole(each)])
        best = min(entries, key=lambda each: each.loss)
        chosen = _fewest([each for each in heat.entries if found and found.share_of(each.trial)] or [best], found)
        # A second model of one family is worth having only where each can take several times what it took in the heat.
        while (
            len(chosen) > len({e.family for e in chosen})
            and AMPLE * sum(e.seconds_on(self.final) for e in chosen) > self.budget.left
        ):
            chosen.remove(next(e for before, e in reversed([*pairwise(chosen)]) if e.family == before.family))
        finalists = []
        for at, entry in enumerate(chosen):
            shares = [found.share_of(each.trial) + 0.2 if found else 1 for each in chosen[at:]]
            finalists.append(self._grown(heat, entry, self.budget.left * shares[0] / sum(shares)))
        trials = [each.trial for each in (*finalists, self.stand_in) if each]
        if (found := blend_of(trials)) and (trial := found.trial(self.final.study, self.budget)):
            leader, seconds = self.final.leader, sum(each.seconds for each in finalists if each)
            blended = self.final.enter(Entry(found.title, trial, seconds, self.final.turns))
            self.final.tried.append(trial.as_tried())
            if trial.rank < leader.trial.rank:
                self.final.note(leader, blended)

    def _grown(self, heat: Heat, entry: Entry, seconds: float) -> Entry | None:
        """On the run's own folds, with as much more training as so many seconds allow."""
        family, trial, needed = FAMILIES[entry.family], entry.trial, entry.seconds_on(self.final)
        more_rows = self.final.study.training_rows(trial.recipe) / heat.study.training_rows(trial.recipe)
        change, work = family.grown(trial.recipe.model, trial.steps, more_rows, seconds / needed, self.rows)
        if heat is self.final and not change.patch:
            return entry
        before = entry if heat is self.final else self.final.leader if self.final.entries else None
        if grown := self.final.run(self._within(change, needed * work, seconds), self.budget.share(1), entry):
            if not before or grown.loss < before.loss:
                self.final.note(before, grown, change.title)
            elif heat is self.final:
                return entry
        return grown

    def _within(self, change: Change, needed: float, seconds: float) -> Change:
        """On fewer rows, if it would take too long on them all."""
        if needed <= 1.15 * seconds:
            return change
        most = self.final.study.training_rows(self.final.study.plan.spec)
        rows = max(float(f"{most * seconds / needed:.1g}"), 500)
        return replace(
            change,
            patch=patch.compose(change.patch, {"preprocess": {"max_rows": max(min(math.floor(rows), most), 10)}}),
        )

    def _search(self) -> Search:
        best = min(self.final.entries, key=lambda each: each.trial.rank)
        is_listed = any(each.score is best.trial.score for each in self.final.tried)
        return Search(best.trial, self.final.tried + [best.trial.as_tried()] * (not is_listed), 0, self.final.failures)

    def _outcome(self) -> tuple[Search, Explored]:
        if not self.final.entries:  # every model failed, and the first says why
            self.final.run(self.final.study.plan.probes[0], self.budget)
        if not self.final.entries:
            raise self.final.failures[0]
        found, whole = self._search(), [each for each in self.final.entries if is_whole(each)]
        rivals = [(each.title, each.trial, each.seconds) for each in whole]
        seconds = next(each.seconds for each in self.final.entries if each.trial is found.best)
        return found, Explored(self.trail, rivals, seconds, self.stand_in.trial if self.stand_in else None)


def _fewest(entries: list[Entry], mix: Mix | None) -> list[Entry]:
    """Those of each family that count for most, in the order in which to train them."""
    ranked = sorted(entries, key=lambda each: (-(mix.share_of(each.trial) if mix else 0), each.loss))
    by_family = groupby(
        sorted(ranked, key=lambda each: (FAMILIES[each.family].elasticity, each.family)), lambda each: each.family
    )
    return [each for name, some in by_family for each in islice(some, max(FAMILIES[name].elasticity, 1))]


def _family(change: Change) -> Family[Any]:
    return FAMILIES[change.patch["model"]["family"]]
