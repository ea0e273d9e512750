"""A blend of models that have been tried, weighed on their held-out answers with no further fit."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from whyfit.arrays import Floats
from whyfit.budget import Budget
from whyfit.evaluation import crossval
from whyfit.evaluation.scored import Scored
from whyfit.evaluation.scoring import Answered, judged
from whyfit.evaluation.study import Study
from whyfit.evaluation.trial import Seen, Trial
from whyfit.families.blend import Blended
from whyfit.families.protocol import Change, Direction, Fitted
from whyfit.families.registry import BLEND
from whyfit.pipeline import Pipeline
from whyfit.spec import patch
from whyfit.spec.plan import Candidate
from whyfit.task import Forecast

FEWEST_PICKS, MOST_PICKS, MANY_ROWS = 5, 10, 2000
"""Weights come in fifths or, with many rows, in tenths. Finer ones would fit the held-out rows' noise."""
LEAST_GAIN = 0.003
"""Of the best member's loss."""


@dataclass(frozen=True)
class Mix:
    members: list[Trial]
    shares: Floats

    @property
    def title(self) -> str:
        *others, last = (each.recipe.model.family.replace("_", " ") for each in self.members)
        return f"Blend {', '.join(others)} and {last}"

    @property
    def change(self) -> Change:
        models = [each.recipe.model for each in self.members]
        members = [{"family": model.family, **model.model_dump(exclude_defaults=True)} for model in models]
        model = {"family": BLEND.name, "members": members, "weights": self.shares.tolist()}
        return Change(self.title, Direction.EITHER, {"model": model})

    def share_of(self, trial: Trial) -> float:
        return sum(float(share) for each, share in zip(self.members, self.shares, strict=True) if each is trial)

    def trial(self, study: Study, budget: Budget, candidate: Candidate | None = None) -> Trial | None:
        """What cross-validating the blend gives, from its members' answers. None if those were not all kept."""
        candidate = candidate or study.plan.candidate(patch.compose(self.members[0].candidate.patch, self.change.patch))
        # A penalty that was solved along a path is solved again on its own, as the blend's rerun will.
        members, by_fold = [_alone(each, budget) for each in self.members], []
        for at in range(len(study.folds)):
            if len(seen := [*filter(None, (each.on_training_rows[at] for each in members))]) < len(members):
                return None
            training = Seen(seen[0].rows, Forecast.mean([each.forecast for each in seen], self.shares))
            by_fold.append(Answered(Forecast.mean([each.forecasts[at] for each in members], self.shares), training))
        scored, forecasts, adjustment = judged(study, candidate.recipe, by_fold)
        shortfalls = frozenset[str]().union(*(each.shortfalls for each in members))
        trial = Trial(study, candidate, candidate.recipe, *scored, shortfalls, [], forecasts.copy, None, (), adjustment)
        if not all(each.refit for each in members):
            return trial
        of_last_fold = self._joined([crossval.of_last_fold(each, budget) for each in members])
        return replace(
            trial,
            refit=lambda: self._joined([crossval.refit(each, budget) for each in members]),
            of_last_fold=of_last_fold,
        )

    def _joined(self, pipelines: Sequence[Pipeline[Fitted]]) -> Pipeline[Fitted]:
        return replace(pipelines[0], predictor=Blended([each.predictor for each in pipelines], self.shares))


def blend_of(trials: Sequence[Trial]) -> Mix | None:
    """Picks, again and again, the model that most improves the mean of those picked (Caruana et al., 2004).

    The members of a blend share their features, so only those that have the best one's can join."""
    able = sorted((each for each in trials if _can_join(each)), key=lambda each: each.loss.validation)
    members = [each for each in able if _features(each) == _features(able[0])]
    if len(members) < 2:
        return None
    study, rows = members[0].study, members[0].study.held_out
    answers, pooled = study.labelled.answers(rows), [Forecast.joined(each.forecasts) for each in members]

    def loss(counts: Floats) -> float:
        return study.loss.pooled([Scored(answers, Forecast.mean(pooled, counts / counts.sum()))])

    counts = np.zeros(len(members))
    for _ in range(MOST_PICKS if len(rows) >= MANY_ROWS else FEWEST_PICKS):
        counts = min(counts + np.eye(len(members)), key=loss)
    if loss(counts) > (1 - LEAST_GAIN) * members[0].loss.validation:
        return None
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    return Mix([members[at] for at in order], counts[order] / counts.sum())


def _can_join(trial: Trial) -> bool:
    recipe, family = trial.recipe, BLEND.families.get(trial.recipe.model.family)
    if not family or family.encoding(recipe.preprocess) != recipe.preprocess:
        return False
    as_it_answers = recipe.preprocess.balance == "none" and recipe.preprocess.target == "none"
    return as_it_answers and not (family.needs_dense and trial.study.plan.selection(recipe).terms)


def _features(trial: Trial) -> object:
    return trial.recipe.preprocess, trial.recipe.ignore


def _alone(trial: Trial, budget: Budget) -> Trial:
    if trial.recipe is trial.candidate.recipe:
        return trial
    return crossval.cross_validate(trial.study, [Candidate({}, trial.recipe)], budget, bool(trial.refit))[0]
