"""Repeats the run without each thing that may leak. Those that did are left out of all later experiments."""

from dataclasses import dataclass, field, replace

from whyfit.diagnosis import leakage
from whyfit.diagnosis.evidence import Echo, Leak, LeakKind, Outcome, Repeats
from whyfit.evaluation.crossval import baseline
from whyfit.evaluation.trial import Trial
from whyfit.experiments.echoes import find_echo
from whyfit.experiments.lab import Lab, affordable, changed, measure
from whyfit.experiments.mixing import Mixing
from whyfit.experiments.on_test import TestRows
from whyfit.experiments.proposals import afresh
from whyfit.families.protocol import Predictor
from whyfit.pipeline import Pipeline
from whyfit.record import Json
from whyfit.spec.fields import Holdout, KFold

MOST_ECHOES = 3


@dataclass
class Leaks:
    honest: Trial
    """The run's model with the leaks that have been found taken out."""
    lab: Lab
    test: TestRows | None
    found: list[Leak] = field(default_factory=list)
    validation: Json = field(default_factory=dict)
    """The patch that gives the honest folds."""
    repeats: Repeats | None = None
    echo: Echo | None = None
    """A column that says nearly everything, and is not a leak."""

    def search(self, pipeline: Pipeline[Predictor], on_test: Outcome | None) -> None:
        run, guarded = self.honest, self.lab.guarded
        mixing = Mixing(run, self.test.table if self.test else None)
        self.repeats = guarded("Looking for repeated rows", lambda: mixing.repeats)
        if on_test and self.repeats:
            guarded("Looking for test rows among the training rows", lambda: self._into_test(mixing, pipeline, on_test))
        self._by_columns()
        if isinstance(run.study.plan.spec.validation, KFold | Holdout):
            unmasked = mixing if self.honest is run else replace(mixing, own=self.honest)
            guarded("Splitting by twins, groups and time", lambda: self._across_folds(unmasked))
        if self.validation:  # twins make every column look telling
            self._by_columns()

    def _by_columns(self) -> None:
        for _ in range(MOST_ECHOES):
            if not self.lab.guarded("Looking for a column that restates the target", self._by_column):
                break

    def _into_test(self, mixing: Mixing, pipeline: Pipeline[Predictor], claimed: Outcome) -> None:
        test, own = self.test, self.honest
        assert test and test.labelled and self.repeats
        flatters = claimed.loss.value < own.loss.validation
        seen = mixing.twins_in_test(test.labelled.rows, near_too=flatters)
        if leakage.beyond_chance(replace(self.repeats, share=float(seen.mean()), disagreement=0)):
            self.repeats = replace(self.repeats, in_test=float(seen.mean()))
            fresh = test.labelled.rows[~seen]
            honest = test.only(fresh).outcome(own, pipeline) if len(fresh) >= 30 else measure(own)
            flat = baseline(own.study).loss.validation
            self._judge(Leak("test rows", [], None, claimed, honest, share=float(seen.mean())), flat)

    def _across_folds(self, mixing: Mixing) -> None:
        repeats = self.repeats
        if repeats and leakage.beyond_chance(repeats) and self._split("twins", [], mixing.twins_apart(), repeats.share):
            return
        if any(self._split("groups", [name], {"scheme": "group", "column": name}) for name in mixing.groups()):
            return
        if name := mixing.period():
            self._split("periods", [name], {"scheme": "time", "column": name})

    def _split(self, kind: LeakKind, columns: list[str], scheme: Json, share: float = 0.0) -> bool:
        run, study = self.honest, self.honest.study
        change = {"validation": scheme}
        if kind == "groups" and list(study.plan.selection(run.recipe).names) == columns:
            return False
        split = study.validated_by(scheme)
        honest = self.lab.trial(split, split.plan.candidate(run.candidate.patch))
        rerun = split.plan.rerun_patch(honest.candidate) | change
        claimed = measure(run, None if kind == "periods" else honest.study)
        leak, flat = Leak(kind, columns, rerun, claimed, measure(honest), share=share), baseline(study).loss.validation
        if kind == "periods" and leakage.matters(leak, flat):
            half = changed(run, {"preprocess": {"max_rows": max(len(study.labelled.rows) // 2, 10)}})
            leak = replace(leak, control=measure(self.lab.trial(study, half)))
        if proved := self._judge(leak, flat):
            self.honest, self.validation = honest, change
        return proved

    def _by_column(self) -> bool:
        run = self.honest
        self.echo = echo = find_echo(run, self.lab, run.recipe.ignore)
        if echo is None or not leakage.restates(echo):
            return False
        without, plan = {"ignore": [*run.recipe.ignore, *echo.columns]}, run.study.plan
        # The family that `auto` chose won by the leak, and may be the worst without it.
        others = (changed(run, afresh(run, probe).patch | without) for probe in plan.probes if plan.is_auto)
        candidates = [changed(run, without), *(affordable(run.study, each) for each in others)]
        trials = (self.lab.trial(run.study, each) for each in candidates)
        honest = min(trials, key=lambda each: each.loss.validation)
        rerun = run.study.plan.rerun_patch(honest.candidate) | self.validation
        leak = Leak("column", echo.columns, rerun, measure(run), measure(honest), share=echo.unexplained)
        self.found.append(leak)
        self.honest, self.echo = honest, None
        return True

    def _judge(self, leak: Leak, flat: float) -> bool:
        """`flat` is a constant's held-out loss."""
        if proved := leakage.matters(leak, flat):
            self.found.append(leak)
        return proved
