"""The order of the experiments: leaks, changes on the honest folds, the test rows, and last the curves."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from whyfit.budget import Budget
from whyfit.diagnosis.evidence import MATERIAL, Evidence, Luck
from whyfit.diagnosis.luck import FEWEST_CANDIDATES
from whyfit.diagnosis.mismatch import is_harmed
from whyfit.diagnosis.optimization import better_solved
from whyfit.evaluation import crossval, luck
from whyfit.evaluation.search import Search
from whyfit.experiments import curves
from whyfit.experiments.calibration import reliability
from whyfit.experiments.changes_in_test import explained, without_target
from whyfit.experiments.columns import column_facts
from whyfit.experiments.decomposition import bias_and_variance
from whyfit.experiments.forgetting import forgetting
from whyfit.experiments.ignored import usable_ignored
from whyfit.experiments.lab import Lab, is_large
from whyfit.experiments.leaks import Leaks
from whyfit.experiments.learning import learning_curve
from whyfit.experiments.on_test import TestRows
from whyfit.experiments.own import Run
from whyfit.experiments.proposals import propose
from whyfit.experiments.runner import Runner
from whyfit.experiments.shaking import fragility
from whyfit.experiments.weak_spots import outliers, weak_slices
from whyfit.figures import finite
from whyfit.record import Json
from whyfit.spec.fields import LEAST_SECONDS_ON_A_LARGE_TABLE

REFITS = 4
"""Of the run's own model, in a diagnosis."""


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
        most = 0.9 * budget.left  # the last experiment is scored after its time is up
        lab.budget = Budget.of(min(max(allowance.left, allowed / 2) if honest is run else allowed, most))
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
    """The change of validation, if any, that took a leak out of the run's folds."""
    frugal: bool
    """It makes do with the models that have been fitted."""

    def evidence(self, progress: Callable[[float], None]) -> Evidence:
        run, guarded, runner = self.run, self.lab.guarded, self._try_changes(progress)
        experiments = [experiment for experiment, _ in runner.done]
        evidence = replace(run.evidence, experiments=experiments, screened=runner.screened, outliers=outliers(run.own))
        extras = replace(self.lab, untested=[])  # for what the verdict can do without
        evidence = replace(evidence, luck=self._luck(evidence, extras))
        if run.test:
            evidence = guarded("Explaining the test loss", lambda: self._on_test(evidence, runner)) or evidence
        if run.own.study.parent:
            forgotten = guarded("Looking for forgetting", lambda: forgetting(run, self.lab))
            evidence = replace(evidence, forgetting=forgotten)
        evidence = self._with_curves(self._with_extras(evidence, runner, extras), runner, extras)
        return replace(evidence, unmeasured=extras.untested)

    def _try_changes(self, progress: Callable[[float], None]) -> Runner:
        run, own, lab = self.run, self.run.own, self.lab
        runner = Runner(own, run.baseline, lab, lambda done: progress(0.8 * done), self.honest)
        for title, trial, _ in run.explored.rivals if run.explored else ():
            if trial is not own and (self.frugal or trial.recipe.model.family != own.recipe.model.family):
                runner.adopt(title, trial)
        if not self.frugal:
            left_out = None
            if own.recipe.ignore and not own.study.parent:
                left_out = lab.guarded("Looking at the ignored columns", lambda: usable_ignored(own, lab, run.test))
            runner.run(propose(own, run.found.tried, left_out or [], with_probes=not run.explored))
        return runner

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

    def _with_extras(self, evidence: Evidence, runner: Runner, lab: Lab) -> Evidence:
        """What adds remedies and findings."""
        run, own = self.run, self.run.own
        return replace(
            evidence,
            rebalanced=() if self.frugal else runner.rebalance(lab),
            blends=lab.guarded("Blending", lambda: () if run.explored else runner.blend(lab)) or (),
            refit_score=None if runner.best is own else lab.guarded("Scoring the final model", run.refit_score),
            columns=lab.guarded("Looking at the columns", lambda: column_facts(own)),
            slices=lab.guarded("Slicing the loss", lambda: weak_slices(own)) or (),
        )

    def _with_curves(self, evidence: Evidence, runner: Runner, lab: Lab) -> Evidence:
        own, best = self.run.own, runner.best
        failed = better_solved(evidence) or self.frugal  # a failed fit's learning curve says nothing
        is_beaten = own.loss.validation - best.loss.validation > evidence.material / 2
        learning = lab.guarded("The learning curve", lambda: {} if failed else learning_curve(own, lab, is_beaten))
        evidence = replace(evidence, learning=learning or {})
        drawn: Json = {
            "complexity": curves.complexity(own, [*self.run.found.tried, *runner.tried]),
            "coefficients": lab.guarded("The coefficient path", lambda: curves.coefficient_path(own, lab.budget)) or {},
        }
        if bands := reliability(own):
            evidence, drawn["calibration"] = replace(evidence, reliability=bands), vars(bands)
        if own.study.plan.spec.diagnosis.depth == "thorough":
            if shaken := lab.guarded("Fragility", lambda: fragility(own, lab)):
                losses = {name: finite(loss) for name, loss in vars(shaken.own).items()}
                evidence, drawn["fragility"] = replace(evidence, fragility=shaken), {"step": shaken.step, **losses}
            drawn["bias_variance"] = lab.guarded("Bias and variance", lambda: bias_and_variance(own, best, lab))
        return replace(evidence, curves=evidence.curves.model_copy(update=drawn))
