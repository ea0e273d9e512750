"""Telling a diagnosis, and failing on it."""

import json
import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence

from app.commands.terminal import note, plain
from whyfit.diagnosis.records import Diagnosis

FAILED_ON = 3


def tell(diagnosis: Diagnosis, warnings: Sequence[str], arguments: Namespace) -> None:
    for warning in warnings:
        note(f"Warning: {warning}")
    print(json.dumps(diagnosis.model_dump(mode="json")) if arguments.json else "\n".join(map(plain, _lines(diagnosis))))
    if found := sorted({diagnosis.verdict, *(cause.kind for cause in diagnosis.causes)} & set(arguments.fail_on)):
        note(f"whyfit: failing on {', '.join(found)}.")
        sys.exit(FAILED_ON)


def _lines(diagnosis: Diagnosis) -> Iterator[str]:
    from whyfit.diagnosis.claim import shown  # and with it NumPy, which `train` must tune first

    others = "".join(f", and {cause.kind}" for cause in diagnosis.causes[1:])
    yield f"Verdict: {diagnosis.verdict} ({diagnosis.confidence} confidence){others}"
    yield diagnosis.summary
    scores = (f"{name} {shown(value)}" for name, value in diagnosis.scores if value is not None)
    yield f"Scores ({diagnosis.metric}): {', '.join(scores)}"
    for remedy in diagnosis.remedies[:1]:
        yield f"Remedy: {remedy.title}"
        if (measured := remedy.measured) and measured.before is not None and measured.after is not None:
            yield f"  Tried: {shown(measured.before)} -> {shown(measured.after)}"
        yield from (f"  {each}" for each in remedy.evidence)
        if remedy.patch is not None:
            yield f"  Patch: {json.dumps(remedy.patch, ensure_ascii=False)}"
