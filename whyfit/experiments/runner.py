"""Tries proposals on the run's own folds, leaving out those that cannot change the verdict or the remedy."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from whyfit.diagnosis.evidence import MATERIAL, Experiment
from whyfit.evaluation.search import Search
from whyfit.evaluation.study import Study
from whyfit.evaluation.trial import Trial, Tried
from whyfit.experiments.blending import blend_of
from whyfit.experiments.lab import Lab, affordable, experiment_of, is_large, measure
from whyfit.experiments.proposals import Proposal, afresh, proposal, rebalancings
from whyfit.families.protocol import Direction, FoldByFold, When
from whyfit.families.registry import FAMILIES
from whyfit.preprocess.options import Preprocess
from whyfit.record import Json

SCREENING_ROWS = 8_000


@dataclass
class Runner:
    own: Trial
    baseline: Trial
    lab: Lab
    progress: Callable[[float], None]
    honest: Json
    """The change of validation, if any, that took a leak out of these folds."""
    done: list[tuple[Experiment, Trial]] = field(default_factory=list)
    screened: list[Experiment] = field(default_factory=list)
    tried: list[Tried] = field(default_factory=list)

    @property
    def best(self) -> Trial:
        return min(self._trials, key=lambda trial: trial.loss.validation)

    def run(self, proposals: list[Proposal]) -> None:
        study = self.own.study
        if is_large(study):
            proposals = self._screen(proposals)
        for at, each in enumerate(proposals):
            if self._could_help(each) and (found := self._try(study, each)):
                self.done.append((found[0], found[1].best))
                self.tried += found[1].tried
            self.progress((at + 1) / len(proposals))

    def adopt(self, title: str, trial: Trial) -> None:
        """One that the lab already knows."""
        seconds = self.lab.timed(self.own.study, trial.candidate)[1]
        self.done.append((experiment_of(title, trial, "probe", seconds), trial))

    def blend(self, lab: Lab) -> list[Experiment]:
        """Where the run's own model is beaten, as a remedy."""
        beaten = self.own.loss.validation - self.best.loss.validation > self._least_gain > 0
        # A network trained beside others does not round as it does alone, and a remedy's score must be exact.
        plain = [each for each in self._trials if isinstance(FAMILIES[each.recipe.model.family], FoldByFold)]
        plain = [
            each
            for each in plain
            if (each.recipe.preprocess, each.recipe.ignore) == (Preprocess(), self.own.recipe.ignore)
        ]
        by_family = {each.recipe.model.family: each for each in sorted(plain, key=lambda each: -each.loss.validation)}
        mix = blend_of([*by_family.values()]) if beaten and not is_large(self.own.study) else None
        if not (mix and (proposed := proposal(self.own, afresh(self.own, mix.change), "blend"))):
            return []
        if known := mix.trial(self.own.study, lab.budget, proposed.candidate):
            lab.remember(known)
        found = replace(self, lab=lab)._try(self.own.study, proposed)
        return [found[0]] if found else []

    def rebalance(self, lab: Lab) -> list[Experiment]:
        found = (replace(self, lab=lab)._try(self.own.study, each) for each in rebalancings(self.own))
        return [each[0] for each in found if each]

    @property
    def _trials(self) -> list[Trial]:
        return [self.own, *(trial for _, trial in self.done)]

    @property
    def _least_gain(self) -> float:
        """That is worth pursuing: half of what is material, going by the best so far."""
        return (self.baseline.loss.validation - self.best.loss.validation) * MATERIAL / 2

    def _could_help(self, proposal: Proposal) -> bool:
        if self.own.study.plan.spec.diagnosis.depth == "thorough":
            return True
        own, losses = self.own.loss, [(each.kind, each.fit.loss.value) for each, _ in self.done]
        best, least = self.best.loss.validation, self._least_gain
        better_solved = (
            each.fit for each, _ in self.done if each.kind == "optimisation" and each.fit.train_loss < own.train
        )
        solved = min([own.validation, *(fit.loss.value for fit in better_solved)])
        if proposal.when is When.THOROUGH or (proposal.when is When.BEATEN and solved - best <= least):
            return False
        if proposal.direction is Direction.RESTRAIN:  # it wins back no more than the gap, and raises the training loss
            return own.validation - own.train > least and own.train < best + least
        if proposal.when is When.BEATEN and proposal.direction is Direction.OPTIMISE:
            return min([own.train, *(loss for kind, loss in losses if kind == "optimisation")]) - best > 2 * least
        return True

    def _screen(self, proposals: list[Proposal]) -> list[Proposal]:
        """The best of each kind on a sample of the rows, if it beats the run's own model there."""
        sample = self.own.study.sampled(SCREENING_ROWS)
        if not sample.can_split:
            return proposals
        own = self.lab.guarded("The run's model on a sample", lambda: self.lab.trial(sample, self.own.candidate))
        if own is None:
            return []
        race = Runner(own, self.baseline, self.lab, lambda _: None, self.honest)
        race.run([each for each in proposals if each.direction is not Direction.RESTRAIN or self._could_help(each)])
        self.screened = [experiment for experiment, _ in race.done]
        best: dict[str, Proposal] = {}
        for experiment, trial in sorted(race.done, key=lambda done: done[1].loss.validation):
            if trial.loss.validation < 0.99 * own.loss.validation:
                best.setdefault(
                    experiment.kind, next(each for each in proposals if each.candidate.key == trial.candidate.key)
                )
        return [replace(each, when=When.ALWAYS) for each in best.values()]

    def _try(self, study: Study, proposal: Proposal) -> tuple[Experiment, Search] | None:
        candidate = affordable(study, proposal.candidate)
        if not (result := self.lab.guarded(proposal.title, lambda: self.lab.timed(study, candidate))):
            return None
        found, seconds = result
        asked, used = vars(candidate.recipe.model), vars(found.best.recipe.model)
        title = proposal.title + "".join(
            f" ({name} = {value:g})" for name, value in used.items() if value != asked[name]
        )
        if (most := candidate.recipe.preprocess.max_rows) != proposal.candidate.recipe.preprocess.max_rows:
            title += f", even on only {most:,} rows"
        elif candidate is not proposal.candidate:
            title += ", even in a quicker form"
        change, rows = study.plan.rerun_patch(candidate) | self.honest, len(study.labelled.rows)
        return Experiment(title, change, measure(found.best), proposal.kind, seconds, rows), found
