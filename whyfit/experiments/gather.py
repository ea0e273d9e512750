"""Collects the evidence about a run: first what its own fits show, then what experiments add."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from whyfit.budget import Budget
from whyfit.diagnosis.evidence import Evidence
from whyfit.diagnosis.records import Curves
from whyfit.evaluation import crossval
from whyfit.evaluation.search import Search
from whyfit.evaluation.trial import Trial
from whyfit.experiments.on_test import TestRows
from whyfit.experiments.proposals import propose
from whyfit.experiments.runner import Runner, measure
from whyfit.families.protocol import Predictor
from whyfit.figures import Epoch, Metrics
from whyfit.pipeline import Pipeline
from whyfit.record import Json

MOST_OUTLIERS = 10


def own_evidence(own: Trial, baseline: Trial, pipeline: Pipeline[Predictor], test: TestRows | None) -> Evidence:
    study, labelled = own.study, own.study.labelled
    layout, encoder = study.examples(own.recipe).inputs.layout, pipeline.encoder
    used = np.append(encoder.columns, layout.columns_of(encoder.slots))
    names = layout.names
    counts = np.bincount(labelled.truth[labelled.rows]) if labelled.classes else np.empty(0)
    constant = measure(baseline)
    if study.metric.best_at_median:
        constant = replace(constant, score=measure(crossval.baseline(study, median=True)).score)
    return Evidence(
        family=own.recipe.model.family.replace("_", " "),
        metric=study.metric.title,
        higher_is_better=study.metric.higher_is_better,
        baseline=constant,
        loss=study.loss.title,
        held_out_rows=sum(len(fold.held_out) for fold in study.folds if not fold.repeat),
        own=measure(own),
        experimented=False,
        test=test.evidence(own, pipeline) if test else None,
        unused_columns=[names[at] for at in np.delete(np.arange(len(names)), used)],
        class_shares=dict(zip(labelled.classes, (counts / len(labelled.rows)).tolist(), strict=True)),
    )


def with_experiments(
    evidence: Evidence,
    found: Search,
    baseline: Trial,
    test: TestRows | None,
    budget: Budget,
    progress: Callable[[float], None],
) -> Evidence:
    own = found.best
    runner = Runner(own, baseline, budget, progress)
    runner.run(propose(own, found.untried))
    experiments = [experiment for experiment, _ in runner.done]
    evidence = replace(
        evidence,
        experiments=experiments,
        screened=runner.screened,
        untested=runner.untested,
        outliers=_outliers(own),
        experimented=True,
    )
    on_test = evidence.test
    if not (test and on_test and on_test.own and runner.done):
        return evidence
    best, trial = min(runner.done, key=lambda done: done[0].fit.loss.value)
    is_poor = own.loss.validation - best.fit.loss.value > evidence.material
    if not (is_poor and on_test.own.loss.value > own.loss.validation):
        return evidence
    outcome = runner.guarded(
        f"{best.title}, on the test rows", lambda: test.outcome(trial, crossval.refit(trial, budget))
    )
    return replace(evidence, test=replace(on_test, sound=(best, outcome))) if outcome else evidence


def _outliers(own: Trial) -> list[int]:
    """The few rows, if there are any, that carry most of the held-out loss."""
    rows = np.concatenate([fold.held_out.index for fold in own.study.folds])
    losses = np.bincount(rows, own.losses_by_row[:, 1])
    worst = np.argsort(-losses)[: min(np.count_nonzero(losses) // 100 + 1, MOST_OUTLIERS)]
    needed = np.searchsorted(losses[worst].cumsum(), losses.sum() / 2, side="right") + 1
    return worst[:needed].tolist() if needed <= len(worst) and len(rows) >= 50 else []


def curves(metrics: Metrics) -> Curves:
    return Curves(complexity=_complexity(metrics), epochs=_by_epoch(metrics))


def _by_epoch(metrics: Metrics) -> Json:
    """The folds' mean losses, for as long as all of them trained."""
    folds: dict[int, list[Epoch]] = {}
    for epoch in metrics.epochs:
        if epoch.fold is not None:
            folds.setdefault(epoch.epoch, []).append(epoch)
    whole = {number: folds[number] for number in sorted(folds) if len(folds[number]) == len(metrics.folds)}

    def line(name: str) -> list[float | None]:
        losses = ([getattr(epoch, name) for epoch in each] for each in whole.values())
        return [None if None in each else sum(each) / len(each) for each in losses]

    return {"epoch": list(whole), "train": line("train"), "validation": line("validation")} if whole else {}


def _complexity(metrics: Metrics) -> Json:
    """Candidates that differ in one number trace a complexity curve at no extra cost."""
    paths = {path for candidate in metrics.candidates for path in candidate.params}
    if len(paths) != 1:
        return {}
    (path,) = paths
    if not all(isinstance(candidate.params.get(path), int | float) for candidate in metrics.candidates):
        return {}
    ordered = sorted(metrics.candidates, key=lambda candidate: candidate.params[path])
    lines = {name: [getattr(candidate, name) for candidate in ordered] for name in ("train", "validation")}
    return {"parameter": path, "values": [each.params[path] for each in ordered], **lines}
