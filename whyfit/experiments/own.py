"""What a run's own fits show."""

from dataclasses import dataclass, replace

import numpy as np

from whyfit.diagnosis.evidence import Evidence, Fit, ModelFacts
from whyfit.diagnosis.records import Curves, Step
from whyfit.evaluation import crossval, luck
from whyfit.evaluation.metrics import METRICS
from whyfit.evaluation.scored import Scored
from whyfit.evaluation.search import Search
from whyfit.evaluation.study import Study
from whyfit.evaluation.summary import flat
from whyfit.evaluation.trial import Trial
from whyfit.experiments import curves
from whyfit.experiments.lab import measure
from whyfit.experiments.on_test import TestRows
from whyfit.families.protocol import Fitted
from whyfit.lazy import lazy
from whyfit.pipeline import Pipeline
from whyfit.preprocess.explain import columns_used, feature_names, unprojected

ROWS_SCORED_AT_ONCE = 1_000_000


@dataclass(frozen=True)
class Explored:
    """What `auto` found on its way."""

    trail: list[Step]
    rivals: list[tuple[str, Trial, float]]
    """On the run's own folds, with their titles and their seconds."""
    seconds: float
    """That the winner takes to cross-validate."""
    stand_in: Trial | None
    """A cheap model that can learn a leak by heart."""


def bare_evidence(study: Study, family: str, baseline: Fit, own: Fit) -> Evidence:
    return Evidence(
        family=family.replace("_", " "),
        metric=study.metric.title,
        higher_is_better=study.metric.higher_is_better,
        baseline=baseline,
        loss=study.loss.title,
        held_out_rows=sum(len(fold.held_out) for fold in study.folds if not fold.repeat),
        own=own,
    )


@dataclass(frozen=True)
class Run:
    found: Search
    pipeline: Pipeline[Fitted]
    test: TestRows | None
    explored: Explored | None

    @property
    def own(self) -> Trial:
        return self.found.best

    @lazy
    def baseline(self) -> Trial:
        return crossval.baseline(self.own.study)

    @lazy
    def evidence(self) -> Evidence:
        own, study, labelled = self.own, self.own.study, self.own.study.labelled
        counts = np.bincount(labelled.truth[labelled.rows]) if labelled.classes else np.empty(0)
        constant = measure(self.baseline)
        if study.metric.best_at_median:
            constant = replace(constant, score=measure(crossval.baseline(study, median=True)).score)
        drawn = {"epochs": curves.by_epoch(own), "periods": curves.by_period(own)}
        searched = bool(study.plan.spec.search or self.explored)
        return replace(
            bare_evidence(study, own.recipe.model.family, constant, measure(own)),
            experimented=False,
            test=self.test.evidence(own, self.pipeline) if self.test else None,
            class_shares=dict(zip(labelled.classes, (counts / len(labelled.rows)).tolist(), strict=True)),
            luck=luck.by_other_folds(self.found) if searched else None,
            model=self._facts(),
            curves=Curves(complexity=curves.complexity(own, self.found.tried), **drawn),
        )

    def refit_score(self) -> float:
        """The final model's, on its own rows."""
        study, recipe = self.own.study, self.own.recipe
        rows = study.thinned(study.everything, recipe.preprocess.max_rows).index
        inputs, parts = study.examples(recipe).inputs, np.array_split(rows, len(rows) // ROWS_SCORED_AT_ONCE + 1)
        return study.metric.pooled(
            Scored(study.labelled.answers(each), self.pipeline.forecast(inputs, each)) for each in parts
        )

    def _facts(self) -> ModelFacts:
        own, study, encoder = self.own, self.own.study, self.pipeline.encoder
        layout, equation = study.examples(own.recipe).inputs.layout, self.pipeline.predictor.equation()
        unused = (
            ()
            if own.recipe.preprocess.select
            else np.delete(np.arange(len(layout.names)), columns_used(encoder, layout))
        )
        zeroed = np.flatnonzero(~unprojected(encoder, equation).coefficients.any(axis=0)) if equation else ()
        names = feature_names(encoder, layout, study.labelled.classes) if len(zeroed) else []
        return ModelFacts(
            rows=len(study.thinned(study.everything, own.recipe.preprocess.max_rows)),
            features=encoder.width,
            unused_columns=np.array(layout.names, object)[list(unused)].tolist(),
            zeroed=[names[at] for at in zeroed],
            accuracy=METRICS["accuracy"].pooled(own.scored()) if study.labelled.classes else None,
            fold_losses=own.loss.validation_by_fold.tolist(),
            fold_scores=own.score.validation_by_fold.tolist(),
            at_edge=self._at_edge(),
            shortfalls=sorted(own.shortfalls),
            epochs=own.epochs,
        )

    def _at_edge(self) -> dict[str, float]:
        """The searched numbers whose best value is the lowest or the highest of several."""
        search, best = self.own.study.plan.spec.search, flat(self.own.recipe)
        settings, edges = [flat(each.recipe) for each in self.found.tried] if search else [], {}
        for path, value in best.items():
            values = {each[path] for each in settings if type(each.get(path)) in (int, float)}
            if len(values) > 2 and value and value in (min(values), max(values)):
                edges[path] = value
        return edges
