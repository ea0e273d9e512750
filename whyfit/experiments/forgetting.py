"""What a model that went on training has lost on its parent's held-out rows, and what replaying some wins back."""

from dataclasses import replace

from whyfit.diagnosis.evidence import Forgetting, Outcome
from whyfit.diagnosis.forgetting import has_forgotten
from whyfit.evaluation import crossval
from whyfit.evaluation.bootstrap import Bootstrap
from whyfit.evaluation.scored import Answers, Scored
from whyfit.evaluation.trial import Trial
from whyfit.experiments.lab import Lab, outcome_of
from whyfit.experiments.own import Run
from whyfit.families.protocol import Fitted
from whyfit.pipeline import Pipeline
from whyfit.task import Forecast

FEWEST_ROWS = 10


def forgetting(run: Run, lab: Lab) -> Forgetting | None:
    """The parent's final model has seen all its rows. So the training is repeated from one of its folds' models, and
    measured on rows that this one held out. A repeat may go another way, so the real model counts if it does worse."""
    own, study = run.own, run.own.study
    if not (parent := (final := study.parent_of(own.recipe)) and final.of_a_fold()):
        return None
    if len(rows := (kept := parent.keepsake).arrays["unseen"]) < FEWEST_ROWS:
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

    def gone_on(trial: Trial, real: Pipeline[Fitted]) -> Outcome:
        repeated = replace(trial, study=replace(study, parent=parent), refit=None)
        both = (outcome(each.forecast(inputs, rows)) for each in (real, crossval.refit(repeated, lab.budget)))
        return max(both, key=lambda each: each.loss.value)

    found = Forgetting(
        outcome(kept.forecast.take(rows)), gone_on(own, run.pipeline), kept.facts.baseline[0] - kept.facts.own[0]
    )
    if not has_forgotten(found) or own.recipe.preprocess.replay:
        return found
    experiment, trial = lab.experiment(
        "Replay some of the old rows among the new", own, {"preprocess": {"replay": True}}
    )
    return replace(found, replay=(experiment, gone_on(trial, crossval.refit(trial, lab.budget))))
