"""The `svm` family."""

from collections.abc import Iterator, Sequence
from typing import Any

from scipy import sparse

from whyfit.arrays import Arrays
from whyfit.families.protocol import HURRIED, Change, Direction, Fits, FoldByFold, Predictor, Problem, more_steps
from whyfit.families.svm.approximate import Approximate
from whyfit.families.svm.calibration import calibrate
from whyfit.families.svm.exact import Exact
from whyfit.families.svm.params import SvmParams
from whyfit.families.svm.solver import Solver
from whyfit.families.svm.vectors import SupportVectors
from whyfit.preprocess.features import squared
from whyfit.preprocess.sample import Sample
from whyfit.record import Json

MOST_ROWS_TO_PROBE = 3000
USUAL_COMPONENTS = 500
SHARE_FOR_NUMBERS, SHARE_FOR_CLASSES = 0.85, 0.65
"""Of a fit's time. The rest is to calibrate, or to fall back."""
APPROXIMATED = (
    f"{HURRIED} The exact SVM could not finish, so the kernel was approximated. Raise time_limit, or set components."
)


class Svm(FoldByFold[SvmParams]):
    params = SvmParams
    libraries = ("sklearn.svm", "scipy.optimize")
    keeps_time = False
    most_classes = 100  # it has a machine for each pair

    def fit(self, sample: Sample, settings: Sequence[SvmParams]) -> Fits:
        (params,) = settings
        matrix = sample.features.csr() if sample.encoder.is_sparse else sample.features.array()
        variance = (_variance(matrix) or 1) if params.gamma == "scale" else 1
        gamma = 1 / (matrix.shape[1] * variance) if isinstance(params.gamma, str) else params.gamma
        given = gamma, sample, matrix, sample.target if len(sample.classes) else sample.standard_target()[0]
        if params.components:
            return Fits([_finished(Approximate(params, *given))])
        try:
            return Fits([_finished(Exact(params, *given))])
        except TimeoutError:
            chosen = self.hurried(params)
            machine = _finished(Approximate(params.model_copy(update=chosen), *given))
            machine.shortfall, machine.chosen = APPROXIMATED, chosen
            return Fits([machine])

    def load(self, arrays: Arrays, params: SvmParams) -> Predictor:
        return SupportVectors.load(params.kernel, arrays)

    def changes(self, params: SvmParams, rows: int) -> Iterator[Change]:
        yield from more_steps(params.max_iter)
        if (params.kernel, params.C, params.gamma) != ("rbf", 1.0, "scale"):
            defaults = {"model": {"kernel": None, "C": None, "gamma": None}}
            yield Change("Use the RBF kernel with C = 1 and gamma scaled to the data", Direction.EITHER, defaults)
        if params.components and params.components < min(rows / 2, 1000):
            more = {"model": {"components": min(4 * params.components, 2000)}}
            yield Change(f"Approximate the kernel from {more['model']['components']:,} rows", Direction.FREE, more)
        yield Change(f"Lower C to {params.C / 10:g}", Direction.RESTRAIN, {"model": {"C": params.C / 10}})
        if params.C <= 100 and params.kernel == "rbf":  # the other kernels crawl at a large C
            yield Change(f"Raise C to {params.C * 10:g}", Direction.FREE, {"model": {"C": params.C * 10}})

    def short_of_time(self, params: SvmParams) -> str:
        if params.components:
            return "Fewer components take less." if params.components > USUAL_COMPONENTS else ""
        outcome = "the run fails" if params.max_iter else "the kernel is approximated"
        return (
            f"An exact SVM's time grows with the square of its rows, and if it cannot finish, {outcome}. To "
            "approximate it from the start, set its components."
        )

    def hurried(self, params: SvmParams) -> Json:
        return {} if params.components else {"components": USUAL_COMPONENTS}

    def seconds(self, params: SvmParams, problem: Problem) -> float:
        """The exact solver's time grows with the square of the rows."""
        if count := min(params.components or 0, problem.rows):
            passes = 2 + 1.5 * max(problem.classes - 1, 1)
            return (
                0.005
                + 4e-10 * count**3
                + problem.rows * count * (2e-8 + 1e-10 * problem.width + 3e-11 * count * passes)
            )
        crawl = max(params.C, 1) ** (0.4 if params.kernel == "rbf" else 0.8)
        return 0.003 + problem.rows**2 * (1e-8 + 3e-10 * problem.width) * crawl * (0.6 if problem.classes else 1.4)

    def entrant(self, rows: int, mean_weight: float) -> Change | None:
        return self.probe(rows // 2, mean_weight)

    def knobs(self, params: SvmParams, problem: Problem, steps: float) -> Iterator[Change]:
        scaled = 1 / (problem.numeric + problem.categories + bool(problem.terms))
        gamma = scaled if isinstance(params.gamma, str) else params.gamma
        for direction, factor, verb in ((Direction.FREE, 3, "Raise"), (Direction.RESTRAIN, 1 / 3, "Lower")):
            for name, value in (("gamma", gamma * factor), ("C", params.C * factor)):
                if 1e-4 < (value := float(f"{value:.2g}")) < 100:
                    yield Change(f"{verb} {name} to {value:g}", direction, {"model": {name: value}})

    def probe(self, rows: int, mean_weight: float) -> Change | None:
        if rows > MOST_ROWS_TO_PROBE:
            return None
        # Weights multiply C, and at a huge one the solver never ends.
        model = {"family": self.name, "C": float(f"{3 / mean_weight:.3g}")}
        return Change("Use a kernel SVM", Direction.EITHER, {"model": model})


def _variance(matrix: Any) -> float:
    return squared(matrix).mean() - matrix.mean() ** 2 if sparse.issparse(matrix) else matrix.var()


def _finished(solver: Solver) -> SupportVectors:
    """Calibrated, or in the target's own units."""
    sample = solver.sample
    machine = solver.solve(
        slice(None), sample.budget.share(SHARE_FOR_CLASSES if len(sample.classes) else SHARE_FOR_NUMBERS)
    )
    if len(sample.classes):
        machine.calibration, hurried = calibrate(solver)
        machine.shortfall = hurried or machine.shortfall
    else:
        mean, deviation = sample.standard_target()[1]
        machine.coefficients, machine.intercepts = (
            machine.coefficients * deviation,
            machine.intercepts * deviation + mean,
        )
    return machine
