"""What a model that went on training has lost on its parent's held-out rows, and what replaying some wins back."""

from dataclasses import replace

import numpy as np

from whyfit.diagnosis.evidence import Experiment, Forgetting, Outcome
from whyfit.evaluation import crossval
from whyfit.evaluation.bootstrap import Bootstrap
from whyfit.evaluation.scored import Answers, Scored
from whyfit.experiments.lab import Lab, changed, measure, outcome_of
from whyfit.experiments.own import Run
from whyfit.task import Forecast

FEWEST_ROWS = 10


def forgetting(run: Run, lab: Lab, with_remedy: bool) -> Forgetting | None:
    """On the half of the parent's kept rows that is never replayed."""
    own, study = run.own, run.own.study
    if not (parent := study.parent_of(own.recipe)):
        return None
    kept = parent.keepsake
    if len(rows := np.arange(1, len(kept.arrays["truth"]), 2)) < FEWEST_ROWS:
        return None
    inputs, bootstrap = kept.inputs(parent.model.layout), Bootstrap(rows, None, False, (study.plan.spec.seed, 19))
    weights, labelled = kept.arrays.get("weights"), study.labelled
    answers = Answers(
        kept.arrays["truth"][rows],
        None if weights is None else weights[rows],
        labelled.goal,
        labelled.centre,
        bootstrap.blocks(rows),
        bootstrap.count,
    )

    def outcome(forecast: Forecast) -> Outcome:
        return outcome_of(study, Scored(answers, forecast), bootstrap)

    skill = kept.facts.baseline[0] - kept.facts.own[0]
    found = Forgetting(outcome(kept.forecast.take(rows)), outcome(run.pipeline.forecast(inputs, rows)), skill)
    if not with_remedy or own.recipe.preprocess.replay:
        return found
    candidate = changed(own, {"preprocess": {"replay": True}})
    trial, seconds = lab.trial(study, candidate), lab.timed(study, candidate)[1]
    title, change = "Replay some of the old rows among the new", study.plan.rerun_patch(candidate)
    experiment = Experiment(title, change, measure(trial), "change", seconds, len(labelled.rows))
    return replace(found, replay=(experiment, outcome(crossval.refit(trial, lab.budget).forecast(inputs, rows))))
