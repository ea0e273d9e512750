"""A blend of the models that have been tried, weighed on their held-out answers with no further fit."""

from collections.abc import Sequence

import numpy as np

from whyfit.arrays import Floats
from whyfit.evaluation.scored import Scored
from whyfit.evaluation.scoring import Answered, judged
from whyfit.evaluation.trial import Trial
from whyfit.experiments.lab import Lab
from whyfit.experiments.proposals import Proposal, afresh, proposal
from whyfit.families.protocol import Change, Direction
from whyfit.families.registry import BLEND
from whyfit.preprocess.options import Preprocess
from whyfit.spec.plan import Candidate
from whyfit.task import Forecast

PICKS = 5
"""Weights come in fifths. Finer ones would fit the held-out rows' noise."""
LEAST_GAIN = 0.005
"""Of the best member's loss."""


def blend(own: Trial, trials: Sequence[Trial], lab: Lab) -> Proposal | None:
    """Picks, again and again, the model that most improves the mean of those picked (Caruana et al., 2004)."""
    study, by_family = own.study, {}
    for trial in sorted(trials, key=lambda each: -each.loss.validation):
        recipe, family = trial.recipe, BLEND.families.get(trial.recipe.model.family)
        if family and (family.encoding(recipe.preprocess), recipe.ignore) == (Preprocess(), own.recipe.ignore):
            by_family[recipe.model.family] = trial
    if len(members := list(by_family.values())) < 2:
        return None
    answers = study.labelled.answers(own.held_out_losses[0])
    pooled = [Forecast(np.concatenate([each.values for each in trial.forecasts])) for trial in members]

    def loss(counts: Floats) -> float:
        scored = Scored(answers, Forecast.mean(pooled, counts / counts.sum()))
        return float(study.loss.score(study.loss.tally(scored)[0], study.labelled.goal))

    counts = np.zeros(len(members))
    for _ in range(PICKS):
        counts = min(counts + np.eye(len(members)), key=loss)
    if loss(counts) > (1 - LEAST_GAIN) * min(trial.loss.validation for trial in members):
        return None
    order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    picked = [(members[at].recipe.model, counts[at] / PICKS) for at in order]
    models = [{"family": model.family, **model.model_dump(exclude_defaults=True)} for model, _ in picked]
    *others, last = (model.family.replace("_", " ") for model, _ in picked)
    model = {"family": BLEND.name, "members": models, "weights": [float(share) for _, share in picked]}
    change = Change(f"Blend {', '.join(others)} and {last}", Direction.EITHER, {"model": model})
    if found := proposal(own, afresh(own, change), "blend"):
        # A penalty that was solved along a path is solved again on its own, as the blend's rerun will.
        alone = [_alone(members[at], lab) for at in order]
        if known := _blended(found.candidate, alone, counts[order] / PICKS):
            lab.remember(known)
    return found


def _alone(trial: Trial, lab: Lab) -> Trial:
    return trial if trial.recipe is trial.candidate.recipe else lab.trial(trial.study, Candidate({}, trial.recipe))


def _blended(candidate: Candidate, members: Sequence[Trial], shares: Floats) -> Trial | None:
    """What cross-validating a blend gives, from its members' answers. None if those were not all kept."""
    study, by_fold = members[0].study, []
    for at, fold in enumerate(study.folds):
        if len(seen := [*filter(None, (each.on_training_rows[at] for each in members))]) < len(members):
            return None
        held_out = Forecast.mean([each.forecasts[at] for each in members], shares)
        by_fold.append(Answered(held_out, fold.train.index, Forecast.mean(seen, shares)))
    scored, forecasts, adjustment = judged(study, candidate.recipe, by_fold)
    return Trial(study, candidate, candidate.recipe, *scored, frozenset(), [], forecasts.copy, None, (), adjustment)
