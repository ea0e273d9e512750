"""The run's model on fewer rows."""

from whyfit.diagnosis.evidence import Fit
from whyfit.evaluation.trial import Trial
from whyfit.experiments.lab import Lab, changed, is_large, measure

FEWEST_ROWS = 10


def learning_curve(own: Trial, lab: Lab) -> dict[int, Fit]:
    """By the number of training rows, on the same held-out rows. It costs less than the run itself."""
    study, rows = own.study, own.study.training_rows(own.recipe)
    thorough = study.plan.spec.diagnosis.depth == "thorough"
    shares = (1 / 16, 1 / 8, 1 / 4, 1 / 2) if thorough else (1 / 64, 1 / 8) if is_large(study) else (1 / 4, 1 / 2)
    sizes = [size for share in shares if (size := int(rows * share)) >= FEWEST_ROWS]
    curve = {size: measure(lab.trial(study, changed(own, {"preprocess": {"max_rows": size}}))) for size in sizes}
    return curve | {rows: measure(own)}
