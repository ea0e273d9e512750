"""Facts worth knowing that are not the verdict."""

from collections.abc import Collection, Iterator

from whyfit.diagnosis.claim import shown
from whyfit.diagnosis.evidence import Evidence
from whyfit.diagnosis.records import Finding
from whyfit.errors import quoted

RARE = 0.2
"""Of an even share."""


def findings(evidence: Evidence, faults: Collection[str], has_remedy: bool) -> Iterator[Finding]:
    if columns := list(evidence.unused_columns):
        message = f"The model learns nothing from {quoted(columns)}: the same, or empty, in every row."
        yield Finding(code="constant_columns", severity="info", message=message, columns=columns)

    shares = evidence.class_shares
    if rare := [label for label, share in shares.items() if share < RARE / len(shares)]:
        message = (
            f"Few rows have {quoted(rare)} as their class, down to {min(shares.values()):.1%}. Always answering the "
            f"commonest class has an accuracy of {max(shares.values()):.1%}."
        )
        yield Finding(code="imbalanced_classes", severity="warning", message=message)

    if evidence.outliers:
        rows = ", ".join(str(row + 1) for row in sorted(evidence.outliers))
        message = f"Over half of the held-out loss is in a few rows ({rows}, counting from 1). Check their values."
        yield Finding(code="outliers", severity="warning", message=message)

    own = evidence.own
    if evidence.experiments and not (faults or has_remedy) and own.gap > max(evidence.material, own.train_loss):
        message = (
            f"{evidence.metric[0].upper()}{evidence.metric[1:]} is {shown(own.train_score)} on training rows and "
            f"{shown(own.score.value)} on held-out ones, but no restraint that was tried helps enough to matter."
        )
        yield Finding(code="harmless_gap", severity="info", message=message)

    test = evidence.test
    if test and test.shifts and "mismatch" not in faults:
        columns = [shift.column for shift in test.shifts]
        harm = "no harm from it was proved" if test.own else "without their target, the harm cannot be measured"
        message = f"The test rows differ from the training rows in {quoted(columns)}; {harm}."
        yield Finding(code="drift", severity="info" if test.own else "warning", message=message, columns=columns)

    for reason in evidence.untested:
        yield Finding(code="not_tested", severity="warning", message=reason)
