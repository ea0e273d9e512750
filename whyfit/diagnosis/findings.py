"""Facts worth knowing that are not the verdict."""

from collections.abc import Collection, Iterator, Sequence
from typing import Literal

import numpy as np

from whyfit.diagnosis import fragility, leakage, luck
from whyfit.diagnosis.claim import shown
from whyfit.diagnosis.evidence import Evidence, Reliability
from whyfit.diagnosis.forgetting import forgetting
from whyfit.diagnosis.records import Finding
from whyfit.diagnosis.symptoms import symptoms
from whyfit.errors import quoted

RARE = 0.2
"""Of an even share."""
FEWEST_ROWS, FEWEST_ROWS_A_FEATURE, FEWEST_ROWS_A_CLASS = 50, 5, 10
MOSTLY_ZERO = 0.8
SURE = 5
"""Standard errors, for the worst of many slices."""
MOST_SLICES = 3
LEAST_MISCALIBRATION = 0.05


def findings(evidence: Evidence, faults: Collection[str], has_remedy: bool) -> Iterator[Finding]:
    yield from _of_columns(evidence)
    yield from _of_rows(evidence)
    yield from _of_the_fit(evidence, faults, has_remedy)
    yield from of_the_test(evidence, faults)
    for reason in (*evidence.untested, *evidence.unmeasured):
        yield _finding("not_tested", "warning", reason)


def _finding(code: str, severity: Literal["info", "warning"], message: str, columns: Sequence[str] = ()) -> Finding:
    return Finding(code=code, severity=severity, message=message, columns=list(columns))


def _of_columns(evidence: Evidence) -> Iterator[Finding]:
    if columns := evidence.model.unused_columns:
        message = f"The model learns nothing from {quoted(columns)}: the same, or empty, in every row."
        yield _finding("constant_columns", "info", message, columns)
    if (echo := evidence.echo) and echo.alone.loss.value < echo.baseline.loss.value / 3:
        message = (
            f"{quoted(echo.columns)} alone explains {1 - echo.unexplained:.0%} of the target. It does not behave like "
            "a leak, but check that it is known before the target is."
        )
        yield _finding("dominant_column", "info", message, echo.columns)
    if not (facts := evidence.columns):
        return
    if facts.ids:
        message = f"Nearly every row has its own {quoted(facts.ids)}, as with an id. New rows will not share it."
        yield _finding("id_like_columns", "warning", message, facts.ids)
    if facts.collinear:
        message = f"Other columns all but determine {quoted(facts.collinear)}, so do not trust their separate weights."
        yield _finding("collinear_columns", "info", message, facts.collinear)
    if facts.zeros > MOSTLY_ZERO:
        yield _finding("sparse_data", "info", f"{facts.zeros:.0%} of the numbers are zero or missing.")


def _of_rows(evidence: Evidence) -> Iterator[Finding]:
    model, shares = evidence.model, evidence.class_shares
    if rare := [label for label, share in shares.items() if share < RARE / len(shares)]:
        message = (
            f"Few rows have {quoted(rare)} as their class, down to {min(shares.values()):.1%}. Always answering the "
            f"commonest class has an accuracy of {max(shares.values()):.1%}."
        )
        yield _finding("imbalanced_classes", "warning", message)
    rarest = round(min(shares.values()) * model.rows) if shares else model.rows
    if model.rows < max(FEWEST_ROWS, FEWEST_ROWS_A_FEATURE * model.features) or rarest < FEWEST_ROWS_A_CLASS:
        classes = f", and {rarest:,} in the rarest class" if shares else ""
        yield _finding(
            "few_rows", "warning", f"There are {model.rows:,} rows for {model.features:,} features{classes}."
        )
    if evidence.outliers:
        rows = ", ".join(str(row + 1) for row in sorted(evidence.outliers))
        message = f"Over half of the held-out loss is in a few rows ({rows}, counting from 1). Check their values."
        yield _finding("outliers", "warning", message)
    repeats = evidence.repeats
    if repeats and leakage.beyond_chance(repeats) and all(leak.kind != "twins" for leak in evidence.leaks):
        message = (
            f"{repeats.share:.0%} of the rows have a twin. This run's score does not rest on them, but another's may."
        )
        yield _finding("repeated_rows", "info", message)
    if repeats and repeats.in_test and all(leak.kind != "test rows" for leak in evidence.leaks):
        message = f"{repeats.in_test:.0%} of the test rows are also training rows, so the test score says little more."
        yield _finding("repeated_test_rows", "warning", message)
    trifle = evidence.baseline.loss.value / 1000
    worst = [each for each in evidence.slices if each.surprise > SURE and each.inside > 2 * each.outside + trifle]
    for each in () if evidence.outliers else worst[:MOST_SLICES]:
        message = (
            f"Where {each.where} ({each.share:.0%} of the rows) the {evidence.loss} is {shown(each.inside)}, against "
            f"{shown(each.outside)} elsewhere."
        )
        yield _finding("weak_slice", "info", message, [each.column])


def _of_the_fit(evidence: Evidence, faults: Collection[str], has_remedy: bool) -> Iterator[Finding]:
    own, model, metric = evidence.own, evidence.model, evidence.metric
    if "optimization" in faults:
        yield from (_finding(code, "warning", message) for code, message in symptoms(evidence).items())
    majority = max(evidence.class_shares.values(), default=1)
    if model.accuracy is not None and majority > 0.6 and model.accuracy < majority + (1 - majority) / 20:
        message = f"Accuracy is {model.accuracy:.1%}, where always answering the commonest class gets {majority:.1%}."
        yield _finding("majority_accuracy", "warning", message)
    if len(model.fold_losses) > 2 and np.std(model.fold_losses) > max(2 * evidence.material, own.loss.value / 4):
        low, high = shown(np.nanmin(model.fold_scores)), shown(np.nanmax(model.fold_scores))
        yield _finding("unstable_folds", "warning", f"From fold to fold, {metric} runs from {low} to {high}.")
    for path, value in model.at_edge.items():
        yield _finding(
            "search_edge", "warning", f"The best {path}, {value:g}, is at the edge of those tried. Try beyond it."
        )
    if lucky := luck.told(evidence):
        yield _finding("lucky_search", "warning", lucky)
    if evidence.reliability and (wrong := _miscalibration(evidence.reliability)):
        yield _finding("miscalibrated", "warning", wrong)
    if fragility.is_fragile(evidence):
        yield _finding("fragile", "warning", fragility.told(evidence))
    if forgot := forgetting(evidence):
        yield _finding("forgetting", "warning", " ".join(forgot.evidence))
    if model.zeroed:
        message = (
            f"The penalty set {len(model.zeroed):,} of {model.features:,} coefficients to zero: {quoted(model.zeroed)}."
        )
        yield _finding("zeroed_features", "info", message, model.zeroed)
    if evidence.experiments and not (faults or has_remedy) and own.gap > max(evidence.material, own.train_loss):
        message = (
            f"{metric[0].upper()}{metric[1:]} is {shown(own.train_score)} on training rows and "
            f"{shown(own.score.value)} on held-out ones, but no restraint that was tried helps enough to matter."
        )
        yield _finding("harmless_gap", "info", message)


def _miscalibration(found: Reliability) -> str | None:
    """The probabilities are off by a twentieth on average, beyond what chance would give."""
    said, seen, rows = map(np.array, (found.said, found.seen, found.rows))
    chance = np.sqrt(np.maximum(said * (1 - said), seen * (1 - seen)) / rows)
    excess = np.maximum(np.abs(said - seen) - 2 * chance, 0) * rows / rows.sum()
    if (
        error := np.abs(said - seen) @ rows / rows.sum()
    ) < LEAST_MISCALIBRATION or excess.sum() < LEAST_MISCALIBRATION / 3:
        return None
    worst = excess.argmax()
    return (
        f"The probabilities are off by {error:.0%} on average. What the model gives {said[worst]:.0%} happens "
        f"{seen[worst]:.0%} of the time."
    )


def of_the_test(evidence: Evidence, faults: Collection[str]) -> Iterator[Finding]:
    if not (test := evidence.test):
        return
    if test.shifts and "mismatch" not in faults:
        columns = [shift.column for shift in test.shifts]
        harm = "no harm from it was proved" if test.own else "without their target, the harm cannot be measured"
        message = f"The test rows differ from the training rows in {quoted(columns)}; {harm}."
        yield _finding("drift", "info" if test.own else "warning", message, columns)
    if test.target_shift and "mismatch" not in faults:
        yield _finding("target_drift", "info", test.target_shift)
    if test.own is None:
        known = ""
        if test.expected is not None:
            like, every = shown(test.expected), shown(evidence.own.loss.value)
            known = f" On held-out rows like them the {evidence.loss} is {like}, against {every} on all."
        if test.unlike > 0.1:
            known += f" {test.unlike:.0%} of them are unlike any training row, and nothing is known of those."
        message = f"The test rows have no target, so a change in its relation to the columns cannot be seen.{known}"
        yield _finding("unlabelled_test", "info", message)
