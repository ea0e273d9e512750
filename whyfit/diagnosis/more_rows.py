"""What more rows would buy, by extending the learning curve."""

from dataclasses import dataclass

import numpy as np

from whyfit.arrays import Floats
from whyfit.diagnosis.claim import shown
from whyfit.diagnosis.evidence import Evidence
from whyfit.estimate import Estimate
from whyfit.figures import finite
from whyfit.record import Json

FACTORS = (2, 10)
POWERS = np.geomspace(0.25, 1.25, 9)
LEAST_GAIN = 0.05
"""Of the loss, at ten times the rows."""


@dataclass(frozen=True)
class Outlook:
    scores: dict[int, Estimate]
    """By the factor on the rows."""
    refitted: float
    """What the final model gains on a fold's by having all the rows, in the metric's units."""
    helps: bool
    sentence: str


def outlook(evidence: Evidence) -> Outlook | None:
    if len(evidence.learning) < 3 or not np.isfinite([fit.score.value for fit in evidence.learning.values()]).all():
        return None
    own, sign = evidence.own, -1 if evidence.higher_is_better else 1
    sizes, fits = np.array(list(evidence.learning)), evidence.learning.values()

    # The training loss mostly rises with the rows, and so is a floor. Under a fixed penalty or epoch count it falls.
    first, floor, floor_score = next(iter(fits)), own.train_loss, own.train_score
    if first.train_loss - floor > (first.loss.value - own.loss.value) / 2 > 0 and evidence.reference.loss.value < floor:
        floor, floor_score = evidence.reference.loss.value, evidence.reference.score.value

    def extended(points: list[Estimate], floor: float, sign: int, factor: float) -> Estimate:
        def at(lines: Floats) -> Floats:
            return sign * _extend(sizes / sizes[-1], sign * lines, sign * floor, factor)

        value = float(at(np.array([[each.value] for each in points]))[0])
        return Estimate(value, lambda: at(np.array([each.draws for each in points])))

    scores = {factor: extended([fit.score for fit in fits], floor_score, sign, factor) for factor in FACTORS}
    whole = extended([fit.score for fit in fits], floor_score, sign, evidence.model.rows / sizes[-1])
    refitted = sign * (own.score.value - whole.value)
    gain = own.loss - extended([fit.loss for fit in fits], floor, 1, FACTORS[-1])
    if gain.value > LEAST_GAIN * own.loss.value and gain.interval()[0] > 0:
        twice, tenfold = (shown(each.value) for each in scores.values())
        told = f"Twice the rows would bring {evidence.metric} to about {twice}, and ten times as many to {tenfold}."
        return Outlook(scores, refitted, True, told)
    if gain.interval()[1] > 3 * LEAST_GAIN * own.loss.value:
        return Outlook(scores, refitted, False, "The learning curve is too noisy to say what more rows would buy.")
    return Outlook(scores, refitted, False, "The learning curve is flat: more rows will not help this model.")


def gain_of_refit(evidence: Evidence, ahead: Outlook | None) -> float:
    """How much better than a fold's the final model may be, in the metric's units: a fault can cost it that much less.

    With more rows it overfits less, and a fixed penalty or epoch count holds it back less."""
    sign, gains = -1 if evidence.higher_is_better else 1, [0.0, ahead.refitted if ahead else 0.0]
    if evidence.refit_score is not None:
        gains.append(sign * (evidence.own.train_score - evidence.refit_score))
    return float(np.nanmax(gains))


def learning_curve(evidence: Evidence, ahead: Outlook | None) -> Json:
    if len(evidence.learning) < 2:
        return {}
    fits, rows = evidence.learning.values(), list(evidence.learning)
    lines = {"train": [finite(f.train_score) for f in fits], "validation": [finite(f.score.value) for f in fits]}
    if ahead is None:
        return {"rows": rows, **lines}
    extended = [
        {"factor": k, "rows": k * rows[-1], "validation": finite(e.value), "interval": [*map(finite, e.reported())]}
        for k, e in ahead.scores.items()
    ]
    return {"rows": rows, **lines, "extrapolated": extended, "more_rows_help": ahead.helps, "summary": ahead.sentence}


def _extend(sizes: Floats, lines: Floats, floor: float, factor: float) -> Floats:
    """Each column of losses as a + b / rows^power, through its last point. The power is the best of a range."""
    shapes = sizes[:-1, None] ** -POWERS - 1
    rises = np.nan_to_num(lines[:-1] - lines[-1])
    # A point with fewer rows is noisier, and further from where the law holds.
    care = (sizes[:-1, None] / sizes[-2]) ** 6
    heights = ((care * shapes).T @ rises) / (care * shapes**2).sum(axis=0)[:, None]
    heights = heights.clip(0, np.maximum(lines[-1] - floor, 0))
    misfit = (care[..., None] * (shapes[..., None] * heights - rises[:, None]) ** 2).sum(axis=0)
    best = misfit.argmin(axis=0)
    return lines[-1] - heights[best, np.arange(len(best))] * (1 - factor ** -POWERS[best])
