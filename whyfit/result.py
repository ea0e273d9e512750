"""What a run gives, put together from the winner of its search."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from html import escape

import numpy as np

from whyfit.answers.strangers import warnings_of
from whyfit.arrays import Floats
from whyfit.diagnosis.evidence import Evidence
from whyfit.diagnosis.records import Diagnosis
from whyfit.diagnosis.verdict import diagnose
from whyfit.errors import quoted
from whyfit.evaluation.crossval import baseline
from whyfit.evaluation.held_out import HeldOut
from whyfit.evaluation.summary import summarise
from whyfit.experiments.own import Run
from whyfit.figures import Metrics
from whyfit.keepsake import Keepsake
from whyfit.lazy import lazy
from whyfit.model import Model
from whyfit.packing import keepsake_of, model_of
from whyfit.parent import Parent
from whyfit.record import Json, Record

NO_EXPERIMENTS = "The experiments did not finish, so only the run's own fits were judged."


class Report(Record):
    """All of a result that is JSON."""

    resolved: Json
    metrics: Metrics
    diagnosis: Diagnosis
    warnings: list[str]
    timings: dict[str, float]


@dataclass(frozen=True)
class Result:
    model: Model
    held_out: HeldOut
    report: Report
    keepsake: Keepsake

    @property
    def parent(self) -> Parent:
        """For `whyfit.check`, or for `whyfit.train` to go on from."""
        return Parent(self.model, self.keepsake)

    def html(self) -> str:
        """The report, as a page that needs nothing else."""
        from whyfit.report import page
        from whyfit.report.contents import Contents, Facts

        return page.render(Contents(Facts(**dict(self.report)), self.model.describe(), self.held_out))

    def _repr_html_(self) -> str:
        """For a notebook. The frame keeps the page's style and scripts apart from the notebook's."""
        look = 'title="whyfit report" style="width: 100%; height: 44rem; border: 0"'
        return f'<iframe sandbox="allow-scripts" {look} srcdoc="{escape(self.html())}"></iframe>'

    def __repr__(self) -> str:
        return f"<whyfit result, {self.report.diagnosis.verdict}: {self.report.diagnosis.summary!r}>"


@dataclass(frozen=True)
class Winner(Run):
    notes: Sequence[str]
    """On how several tables were stacked."""
    permutation: Floats | None = None

    def result(self, evidence: Evidence, timings: dict[str, float]) -> Result:
        best = self.found.best
        plan, labelled = best.study.plan, best.study.labelled
        resolved = plan.resolved(best.recipe.model_copy(update={"model": self._model.params}))
        if labelled.goal.positive is not None:
            resolved["positive"] = labelled.classes[labelled.goal.positive]
            resolved["threshold"] = self._model.goal.threshold
        report = Report(
            resolved=resolved,
            metrics=self._metrics,
            diagnosis=diagnose(evidence, plan.metric).model_copy(
                update={"trail": self.explored.trail if self.explored else []}
            ),
            warnings=[*self._warnings(), *evidence.untested, *evidence.unmeasured],
            timings=timings,
        )
        return Result(self._model, HeldOut.of(best), report, self._keepsake)

    @lazy
    def own_evidence(self) -> Evidence:
        quick = self.found.best.study.plan.spec.diagnosis.depth == "quick"
        return self.evidence if quick else replace(self.evidence, experimented=True, untested=[NO_EXPERIMENTS])

    @lazy
    def _metrics(self) -> Metrics:
        return summarise(self.found.best.study, self.found, self.pipeline.predictor.epochs)

    @lazy
    def _model(self) -> Model:
        return model_of(self.found.best, self.pipeline, self.permutation)

    @lazy
    def _keepsake(self) -> Keepsake:
        baseline = self.evidence.baseline
        return keepsake_of(self.found.best, self.pipeline, (baseline.loss.value, baseline.score.value))

    def _warnings(self) -> Iterator[str]:
        best, study, test = self.found.best, self.found.best.study, self.test
        yield from study.labelled.warnings
        yield from self.notes
        if ids := study.plan.selection(best.recipe).ids:
            yield f"Left out as ids: {quoted(ids)}. To use one, name it in `include`."
        yield from sorted(filter(None, {*best.shortfalls, self.pipeline.predictor.shortfall}))
        if (
            best.loss.train > 2 * self.baseline.loss.train
            and best.loss.train > 2 * baseline(study, on_training_rows=True).loss.train
        ):
            yield "The fit diverged or has hardly begun: on its own training rows it is far worse than a constant."
        if self.found.untried:
            yield f"There was no time for {self.found.untried:,} of the candidates. Raise time_limit."
        yield from dict.fromkeys(f"A candidate was left out. {error}" for error in self.found.failures)
        if np.isnan(best.score.validation):
            yield f"{study.metric.title} is not defined, as the held-out rows all have the same target. Hold out more."
        if test:
            yield from test.labelled.warnings if test.labelled else ["The test dataset has no target, and so no score."]
            yield from (f"In the test dataset, {warning}" for warning in warnings_of(test.table, self._model.layout))
