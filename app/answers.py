"""Replies that are computed from a run's files. A large one is computed by `whyfit answer`: see `app.apart`."""

import errno
import json
import logging
from pathlib import Path

from pydantic import Field
from pydantic_core import from_json

from app import exports
from app.loading import load_solver
from whyfit import model_file
from whyfit.data.options import ReadOptions
from whyfit.errors import WhyfitError
from whyfit.evaluation.held_out import HeldOut
from whyfit.model import Model
from whyfit.record import Json
from whyfit.replies import Predictions
from whyfit.report import page
from whyfit.report.contents import Contents, Facts
from workers.process import give_way, jobs_and_replies

REFUSED, FAILED = 200, 201
"""A status, beside 0 and the system's error numbers. With the first, the reply holds an error's code and message."""

log = logging.getLogger(__name__)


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
    options = ReadOptions(**query.model_dump(exclude={"interval", "explain"}, exclude_none=True))
    return as_json(model.predict(body, options, interval=query.interval, explain=query.explain))


def as_json(answers: Predictions) -> str:
    return answers.model_dump_json(exclude_none=True)


def description(model: Model) -> str:
    return model.describe().model_dump_json(exclude_unset=True)


def held_out(file: Path, format: str) -> str:
    return (exports.as_csv if format == "csv" else exports.as_json)(HeldOut.load(file))


def report(facts: Facts, model: Model, held_out: Path) -> str:
    return page.render(Contents(facts, model.describe(), HeldOut.load(held_out)))


def main() -> None:
    """Reads a job a line, and answers each with a byte of status. The job names the open file that they share."""
    jobs, statuses = jobs_and_replies()
    give_way()
    while True:
        statuses.write(bytes([_see_through(from_json(jobs.get()))]))
        statuses.flush()


def _see_through(job: Json) -> int:
    try:
        status, text = 0, _answer(job)
    except WhyfitError as error:
        status, text = REFUSED, json.dumps([error.code, str(error)])
    except MemoryError:
        status, text = REFUSED, json.dumps(["too_large", "The answer ran out of memory. Send fewer rows at a time."])
    except FileNotFoundError:
        return errno.ENOENT
    except Exception:
        log.exception("An answer failed")
        return FAILED
    try:
        with open(job["shared"], "w", encoding="utf-8", newline="", closefd=False) as reply:
            reply.seek(0)
            reply.truncate()
            reply.write(text)
    except OSError as error:
        return error.errno or FAILED
    return status


def _answer(job: Json) -> str:
    file = Path(job["file"])
    if "facts" in job:
        return report(Facts(**job["facts"]), model_file.load(file), Path(job["held_out"]))
    if "format" in job:
        return held_out(file, job["format"])
    if "options" not in job:
        return description(model_file.load(file))
    with open(job["shared"], "rb", closefd=False) as body:
        body.seek(0)
        load_solver((model := model_file.load(file)).params.family)
        return predictions(model, body.read(), PredictQuery(**job["options"]))
