"""Replies that are computed from a run's files. A large one is computed by `whyfit answer`: see `app.bounds`."""

import json
import os
import sys
from pathlib import Path

from pydantic import Field
from pydantic_core import from_json

from app import exports
from whyfit import model_file
from whyfit.data.options import ReadOptions
from whyfit.errors import WhyfitError
from whyfit.evaluation.held_out import HeldOut
from whyfit.model import Model
from whyfit.record import Json
from whyfit.report import page
from whyfit.report.contents import Contents, Facts
from workers.process import give_way, when_input_closes

REFUSED = 3
"""The exit status when the reply holds an error's code and message."""


class RefusedError(WhyfitError):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class PredictQuery(ReadOptions):
    interval: float | None = Field(
        None, gt=0, lt=1, description="For regression: the share of rows to cover, such as 0.9."
    )
    explain: bool = Field(False, description="Also give each column's contribution to each prediction.")


def predictions(model: Model, body: bytes, query: PredictQuery) -> str:
    return model.predict(body, query, interval=query.interval, explain=query.explain).model_dump_json(exclude_none=True)


def description(model: Model) -> str:
    return model.describe().model_dump_json(exclude_unset=True)


def held_out(file: Path, format: str) -> str:
    return (exports.as_csv if format == "csv" else exports.as_json)(HeldOut.load(file))


def report(facts: Facts, model: Model, held_out: Path) -> str:
    return page.render(Contents(facts, model.describe(), HeldOut.load(held_out)))


def main() -> None:
    """Reads a job from standard input. The job names the open files of its body and of its reply."""
    job = from_json(sys.stdin.buffer.readline())
    give_way()
    when_input_closes(lambda: os._exit(1))
    try:
        status, text = 0, _answer(job)
    except WhyfitError as error:
        status, text = REFUSED, json.dumps([error.code, str(error)])
    except MemoryError:
        status, text = REFUSED, json.dumps(["too_large", "The answer ran out of memory. Send fewer rows at a time."])
    try:
        with os.fdopen(job["reply"], "w", encoding="utf-8", newline="") as reply:
            reply.write(text)
    except OSError as error:
        status = error.errno or 1
    os._exit(status)


def _answer(job: Json) -> str:
    file = Path(job["file"])
    if "facts" in job:
        return report(Facts(**job["facts"]), model_file.load(file), Path(job["held_out"]))
    if "format" in job:
        return held_out(file, job["format"])
    if "body" not in job:
        return description(model_file.load(file))
    with os.fdopen(job["body"], "rb") as body:
        return predictions(model_file.load(file), body.read(), PredictQuery(**job["options"]))
