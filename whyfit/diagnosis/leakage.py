"""Leakage: the held-out rows are easier than new rows will be."""

from whyfit.diagnosis.claim import Claim, is_real, shown
from whyfit.diagnosis.evidence import MATERIAL, Echo, Evidence, Leak, Outcome, Repeats
from whyfit.diagnosis.records import Measured, Remedy
from whyfit.errors import quoted
from whyfit.estimate import Estimate

MOST_UNEXPLAINED = 0.25
"""Of the target's variance, by a column that restates it."""
LEAST_RISE, LEAST_FALL = 2.5, 0.08
"""Without it: the factor on the loss, and the share of the baseline's loss."""
LEAST_SHARE_OF_TWINS = 0.05
LEAST_COST = {"twins": (2, 0.2), "test rows": (2, 0.2), "groups": (1, 1 / 3), "periods": (2, 0.5)}
"""So many times the material loss, or else this share of the honest one."""
LEAST_SKILL, EXACT = 0.2, 1e-4
"""Shares of the baseline's loss, which keep a trifle from mattering beside a model that is very poor or very good."""
CAVEAT = "The score stands only if that is truly known before the target is."


def restates(echo: Echo) -> bool:
    """The score collapses without the column, and the other columns, which do bear on the target, add to it no more
    than independent evidence would. That is what a column made from the target does. Beside a strong cause they add
    far more, since they explain what it leaves; and where they know nothing, the problem is simply easy."""
    fits = echo.alone, echo.together, echo.without
    alone, together, without = (max(each.loss.value / echo.baseline.loss.value, 1e-12) for each in fits)
    is_exact = echo.copies or (not echo.classifies and together < without / 1000)
    collapses = without > LEAST_RISE * min(alone, together) and (without - together > LEAST_FALL or is_exact)
    # Independent evidence multiplies a log loss's share, and adds to a squared error's inverse.
    expected = alone * min(without, 1) if echo.classifies else 1 / (1 / alone + max(1 / without - 1, 0))
    others_know = without < 0.97 and is_real(echo.baseline, echo.without)
    return collapses and together > 0.8 * expected - 0.003 and (others_know or echo.copies)


def beyond_chance(repeats: Repeats) -> bool:
    """Columns with few values repeat in new rows too, and with differing targets."""
    return repeats.share > max(2 * repeats.by_chance, LEAST_SHARE_OF_TWINS) and repeats.disagreement < 0.25


def matters(leak: Leak, baseline: float) -> bool:
    claimed, honest = leak.control or leak.claimed, leak.honest
    material = MATERIAL * max(baseline - leak.claimed.loss.value, LEAST_SKILL * baseline)
    times, share = LEAST_COST[leak.kind]
    # At most, repeated rows lose nothing. Any more is the chance of other folds.
    cost = min(honest.loss.value - claimed.loss.value, (leak.share or 1) * honest.loss.value)
    return cost > max(min(times * material, share * honest.loss.value), EXACT * baseline) and is_real(honest, claimed)


def leakage(evidence: Evidence) -> Claim | None:
    """Its cost is how much better the score looks than it is."""
    if not evidence.leaks:
        return None
    in_training = [leak for leak in evidence.leaks if leak.patch]
    first, last = (in_training[0], in_training[-1]) if in_training else (evidence.leaks[0],) * 2
    claimed = Outcome(first.claimed.loss, Estimate.exactly(first.claimed.score.value))
    cost = evidence.gain(last.honest, claimed)
    ordered = sorted(evidence.leaks, key=lambda leak: leak.patch is None)
    sentences = [sentence for leak in ordered for sentence in _told(evidence, leak)]
    remedy = Remedy(
        title=", and ".join(
            [_remedy(first), *(_remedy(leak)[0].lower() + _remedy(leak)[1:] for leak in in_training[1:])]
        ),
        patch=last.patch,
        measured=Measured(
            before=first.claimed.score.value,
            after=last.honest.score.value,
            gain_interval=evidence.gain(claimed, last.honest).reported(),
        ),
        evidence=["The score gets worse, and is then the one that new rows will get."],
    )
    sure = all(
        leak.kind in ("twins", "test rows") or (leak.kind == "column" and leak.share < 0.02) for leak in evidence.leaks
    )
    return Claim(
        "leakage",
        last.honest.loss - first.claimed.loss,
        cost,
        sentences,
        [remedy],
        sure=sure,
        aside=CAVEAT * (first.kind == "column"),
    )


def _told(evidence: Evidence, leak: Leak) -> list[str]:
    columns, metric, one = quoted(leak.columns), evidence.metric, len(leak.columns) == 1
    scores = f"{metric} is {shown(leak.honest.score.value)}, not {shown(leak.claimed.score.value)}."
    return {
        "column": [
            f"The score rests on {columns}, which {'alone explains' if one else 'each explain'} about "
            f"{1 - leak.share:.0%} of the target and {'seems' if one else 'seem'} to restate it.",
            f"Without {'it' if one else 'them'} the held-out {scores}",
            CAVEAT,
        ],
        "twins": [
            f"{leak.share:.0%} of the rows have a twin, so the model is scored on rows that it has seen.",
            f"With twins kept in the same fold, the held-out {scores}",
        ],
        "groups": [
            f"Rows with the same {columns} are on both sides of the split, and the model recognises them.",
            f"On a {columns} that it has not seen, {scores}",
        ],
        "periods": [
            f"The shuffled split lets the model learn from rows just before and after each held-out one, by {columns}.",
            f"Trained on the past alone, the held-out {scores}",
        ],
        "test rows": [
            f"{leak.share:.0%} of the test rows are also training rows.",
            f"On rows that the model has not seen, {scores}",
        ],
    }[leak.kind]


def _remedy(leak: Leak) -> str:
    columns = quoted(leak.columns)
    return {
        "column": f"Ignore {columns}",
        "twins": "Keep repeated rows in the same fold",
        "groups": f"Validate by {columns}",
        "periods": f"Validate in the order of {columns}",
        "test rows": "Take the training rows out of the test dataset",
    }[leak.kind]
