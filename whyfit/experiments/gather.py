"""The order of the experiments: leaks, changes on the honest folds, the test rows, and last the curves."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from whyfit.budget import Budget
from whyfit.diagnosis.evidence import MATERIAL, Evidence, Luck, Slice
from whyfit.diagnosis.leakage import MOST_UNEXPLAINED, restates
from whyfit.diagnosis.luck import FEWEST_CANDIDATES
from whyfit.diagnosis.mismatch import is_harmed
from whyfit.diagnosis.optimization import better_solved
from whyfit.evaluation import crossval, luck
from whyfit.evaluation.search import Search
from whyfit.experiments import curves, slices
from whyfit.experiments.calibration import reliability
from whyfit.experiments.changes_in_test import explained, without_target
from whyfit.experiments.columns import column_facts
from whyfit.experiments.decomposition import bias_and_variance
from whyfit.experiments.echoes import find_echo, unexplained
from whyfit.experiments.forgetting import forgetting
from whyfit.experiments.lab import Lab, is_large
from whyfit.experiments.leaks import Leaks
from whyfit.experiments.learning import learning_curve
from whyfit.experiments.on_test import TestRows
from whyfit.experiments.own import Run
from whyfit.experiments.proposals import propose
from whyfit.experiments.runner import Runner
from whyfit.experiments.shaking import fragility
from whyfit.figures import finite
from whyfit.record import Json
from whyfit.spec.profile import is_id_like, is_named_like_an_id

MOST_OUTLIERS = 10
REFITS = 4
"""Of the run's own model, in a diagnosis."""
LEAST_SECONDS_ON_A_LARGE_TABLE = 30


def with_experiments(run: Run, seconds: float, budget: Budget, progress: Callable[[float], None]) -> Evidence:
    """`seconds` is what the run itself took. On a large table the experiments take no longer, or else half a minute.
    Repeating the run without a leak is extra, since nothing else can be judged before that is done."""
    lab, as_run, allowed = Lab(budget), run.evidence, 0.9 * max(seconds, LEAST_SECONDS_ON_A_LARGE_TABLE)
    for _, trial, spent in run.explored.rivals if run.explored else ():
        lab.remember(trial, spent)
    # `auto` leaves no time to fit a costly winner again, so leaks are looked for with a cheap model.
    suspect = (_is_costly(run, budget) and run.explored and run.explored.stand_in) or run.own
    allowance, leaks = Budget.of(allowed), Leaks(suspect, lab, run.test)
    leaks.search(run.pipeline, as_run.test.own if as_run.test else None)
    honest = run if leaks.honest is suspect else lab.guarded("The run without its leak", lambda: _redone(run, leaks))
    if is_large(run.own.study):
        lab.budget = Budget.of(min(max(allowance.left, allowed / 2) if honest is run else allowed, budget.left))
    evidence = honest and lab.guarded(
        "The experiments", lambda: _Inquiry(honest, lab, leaks.validation, suspect is not run.own).evidence(progress)
    )
    found = {"leaks": leaks.found, "repeats": leaks.repeats, "echo": leaks.echo, "untested": lab.untested}
    return replace(evidence or as_run, experimented=True, as_run=None if honest is run else as_run, **found)  # type: ignore[arg-type]


def _is_costly(run: Run, budget: Budget) -> bool:
    return bool(run.explored and REFITS * run.explored.seconds > budget.left)


def _redone(run: Run, leaks: Leaks) -> Run:
    own = leaks.honest
    test = run.test and TestRows(own.study, run.test.table)
    return Run(Search(own, [], 0, []), crossval.refit(own, leaks.lab.budget), test, None)


@dataclass(frozen=True)
class _Inquiry:
    run: Run
    lab: Lab
    honest: Json
    frugal: bool
    """It makes do with the models that have been fitted."""

    def evidence(self, progress: Callable[[float], None]) -> Evidence:
        run, own, guarded = self.run, self.run.own, self.lab.guarded
        runner = Runner(own, run.baseline, self.lab, lambda done: progress(0.8 * done), self.honest)
        for title, trial, _ in run.explored.rivals if run.explored else ():
            if trial is not own and (self.frugal or trial.recipe.model.family != own.recipe.model.family):
                runner.adopt(title, trial)
        if not self.frugal:
            left_out = (
                guarded("Looking at the ignored columns", self._left_out)
                if own.recipe.ignore and not own.study.parent
                else None
            )
            runner.run(propose(own, run.found.tried, left_out or [], with_probes=not run.explored))
        best = min([own, *(trial for _, trial in runner.done)], key=lambda trial: trial.loss.validation)
        evidence = replace(
            run.evidence,
            experiments=[experiment for experiment, _ in runner.done],
            screened=runner.screened,
            outliers=self._outliers(),
        )
        extras = replace(self.lab, untested=[])  # for what the verdict can do without
        evidence = replace(evidence, luck=self._luck(evidence, extras))
        if run.test:
            evidence = guarded("Explaining the test loss", lambda: self._on_test(evidence, runner)) or evidence

        if own.study.parent:
            evidence = replace(
                evidence, forgetting=guarded("Looking for forgetting", lambda: forgetting(run, self.lab))
            )
        failed = better_solved(evidence) or self.frugal  # a failed fit's learning curve says nothing
        is_beaten = own.loss.validation - best.loss.validation > evidence.material / 2
        drawn: Json = {"complexity": curves.complexity(own, [*run.found.tried, *runner.tried])}
        evidence = replace(
            evidence,
            rebalanced=() if self.frugal else runner.rebalance(extras),
            blends=extras.guarded("Blending", lambda: () if run.explored else runner.blend(extras)) or (),
            refit_score=None if best is own else extras.guarded("Scoring the final model", run.refit_score),
            columns=extras.guarded("Looking at the columns", lambda: column_facts(own)),
            slices=extras.guarded("Slicing the loss", self._slices) or (),
            learning=extras.guarded(
                "The learning curve", lambda: {} if failed else learning_curve(own, extras, is_beaten)
            )
            or {},
        )
        drawn["coefficients"] = (
            extras.guarded("The coefficient path", lambda: curves.coefficient_path(own, extras.budget)) or {}
        )
        if bands := reliability(own):
            evidence, drawn["calibration"] = replace(evidence, reliability=bands), vars(bands)
        if own.study.plan.spec.diagnosis.depth == "thorough":
            if shaken := extras.guarded("Fragility", lambda: fragility(own, extras)):
                evidence = replace(evidence, fragility=shaken)
                drawn["fragility"] = {
                    "step": shaken.step,
                    **{name: finite(loss) for name, loss in vars(shaken.own).items()},
                }
            drawn["bias_variance"] = extras.guarded("Bias and variance", lambda: bias_and_variance(own, best, extras))
        return replace(evidence, curves=evidence.curves.model_copy(update=drawn), unmeasured=extras.untested)

    def _left_out(self) -> list[str]:
        """The ignored columns that are fit to learn from: no id, no leak, and none that the test rows lack."""
        own, test = self.run.own, self.run.test
        study, ignore = own.study, own.recipe.ignore
        usable = study.plan.selection(own.recipe.model_copy(update={"ignore": []})).names
        names = [
            name
            for name in usable
            if name in ignore
            and not (is_named_like_an_id(name) or is_id_like(study.table.by_name[name], study.table.rows))
            and (test is None or test.holds(name))
        ]
        shares = unexplained(study, names) if names else {}

        def leaks(name: str) -> bool:
            """With the others still ignored, since two leaks would hide each other."""
            echo = find_echo(own, self.lab, [other for other in ignore if other != name], among=[name])
            return bool(echo and restates(echo))

        return [name for name in names if shares[name] > MOST_UNEXPLAINED or not leaks(name)]

    def _luck(self, evidence: Evidence, lab: Lab) -> Luck | None:
        """Nested folds take longer than the search did, so they are for where luck could be much of the score."""
        found, rough = self.run.found, evidence.luck
        is_grid = not (self.run.explored or found.steered or found.untried)
        if rough is None or not is_grid or len(found.best.study.plan.candidates) < FEWEST_CANDIDATES:
            return rough
        baseline, own = evidence.baseline.loss, evidence.own.loss
        doubt = max(rough.loss - own.value, 4 * float((baseline - own).draws.std()) * MATERIAL)
        if doubt < MATERIAL * (baseline.value - own.value):
            return rough
        return lab.guarded("Nested folds", lambda: luck.by_nested_folds(found, lab.budget.share(0.8))) or rough

    def _on_test(self, evidence: Evidence, runner: Runner) -> Evidence:
        run, test, on_test = self.run, self.run.test, evidence.test
        if not (test and on_test):
            return evidence
        if not on_test.own:
            return replace(evidence, test=without_target(test, on_test, run.own, run.pipeline))
        if on_test.own.loss.value <= run.own.loss.validation + evidence.material / 4:
            return evidence
        if runner.done:
            best, trial = min(runner.done, key=lambda done: done[0].fit.loss.value)
            if run.own.loss.validation - best.fit.loss.value > evidence.material:
                on_test = replace(on_test, sound=(best, test.outcome(trial, crossval.refit(trial, self.lab.budget))))
        evidence = replace(evidence, test=on_test)
        return (
            replace(evidence, test=explained(test, on_test, run.own, run.pipeline)) if is_harmed(evidence) else evidence
        )

    def _slices(self) -> list[Slice]:
        own = self.run.own
        rows, losses = own.held_out_losses
        return slices.highest(own.study.table, own.study.plan.selection(own.recipe).plain, rows, losses)

    def _outliers(self) -> list[int]:
        """The few rows, if there are any, that carry most of the held-out loss."""
        own = self.run.own
        rows = own.held_out_losses[0]
        losses = np.bincount(rows, own.losses_by_row[:, 1])
        worst = np.argsort(-losses)[: min(np.count_nonzero(losses) // 100 + 1, MOST_OUTLIERS)]
        needed = np.searchsorted(losses[worst].cumsum(), losses.sum() / 2, side="right") + 1
        return worst[:needed].tolist() if needed <= len(worst) and len(rows) >= 50 else []
