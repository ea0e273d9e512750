"""The process that trains. It reads a job a line, and answers with lines of events. It never sees the database."""

import gc
import logging
import shutil
import sys
import threading
import time
from pathlib import Path
from typing import Any, BinaryIO

from pydantic_core import from_json, to_json
from safetensors import SafetensorError

from db import blobs
from whyfit import model_file
from whyfit.checking import Checked, check
from whyfit.data.given import Source
from whyfit.data.options import ReadOptions
from whyfit.data.rows import table_from_rows
from whyfit.data.storage import load_table
from whyfit.errors import WhyfitError
from whyfit.families.registry import warm_up
from whyfit.figures import Epoch
from whyfit.host import hardware
from whyfit.keepsake import Keepsake
from whyfit.model import Model
from whyfit.parent import Parent
from whyfit.record import Json
from whyfit.result import Result
from whyfit.training import Listener, train
from workers import logs
from workers.process import give_way, jobs_and_replies

MOST_EPOCH_EVENTS = 50_000
SWITCH_SECONDS = 0.0005
"""A fold that comes back from a short call into C waits so long for one that is in Python. The default is 5 ms."""

log = logging.getLogger(__name__)


class _Events:
    def __init__(self, file: BinaryIO) -> None:
        self.file, self.lock = file, threading.Lock()

    def send(self, event: str, **details: object) -> None:
        line = to_json({"event": event, **details}) + b"\n"
        with self.lock:
            self.file.write(line)
            self.file.flush()


class _Reporter(Listener):
    def __init__(self, events: _Events, folder: Path) -> None:
        self.send, self.folder = events.send, folder
        self.saved: Model | None = None
        self.versions, self.epochs, self.told = 0, 0, ("", 0.0)

    def progress(self, stage: str, fraction: float) -> None:
        if self.told != (told := (stage, round(fraction, 2))):
            self.told = told
            self.send("progress", stage=stage, fraction=told[1])

    def epoch(self, candidate: Json, epoch: Epoch) -> None:
        self.epochs += 1
        if self.epochs <= MOST_EPOCH_EVENTS:
            self.send("epoch", data={"candidate": candidate, **epoch.model_dump(exclude={"kept"})})

    def usable(self, result: Result, event: str = "usable") -> None:
        # Each model has a folder of its own, so a kill in mid-write cannot spoil the one before.
        self.versions += result.model is not self.saved
        folder = self.folder / str(self.versions)
        if result.model is not self.saved:
            folder.mkdir(parents=True)
            model_file.save(result.model, folder / blobs.MODEL)
            try:
                result.held_out.save(folder / blobs.HELD_OUT)
                result.keepsake.save(folder / blobs.KEEPSAKE)
            except SafetensorError as error:  # which is how it reports a full disk
                raise OSError(str(error)) from error
            self.saved = result.model
        self.send(event, report=result.report, folder=folder)

    def checked(self, checked: Checked, files: dict[str, str], seconds: float) -> None:
        """A check has its own copy of the model, so that either run can be deleted."""
        (folder := self.folder / "1").mkdir(parents=True)
        for name, file in files.items():
            shutil.copyfile(file, folder / name)
        self.send("done", report={**checked.model_dump(), "timings": {"checking": round(seconds, 4)}}, folder=folder)


def main() -> None:
    jobs, replies = jobs_and_replies()
    events = _Events(replies)
    events.send("ready", hardware=hardware())
    _rehearse()
    give_way()
    gc.freeze()
    sys.setswitchinterval(SWITCH_SECONDS)
    while True:
        job = from_json(jobs.get())
        with logs.about(run_id=job["run_id"]):
            _run(job, _Reporter(events, Path(job["folder"])))
        gc.collect()  # a cycle would keep the table mapped until some later run


def _rehearse() -> None:
    """Loads what a first run would otherwise wait for."""
    warm_up()
    table = table_from_rows([{"x": x, "y": x % 7 + 0.5} for x in range(20)])
    for model in ({"family": "lasso"}, {"family": "mlp", "epochs": 1, "learning_rate": 0.01}):
        train(table, {"target": "y", "model": model, "diagnosis": {"depth": "quick"}}, gpu=False)
    import sklearn.neighbors  # noqa: F401


def _run(job: dict[str, Any], reporter: _Reporter) -> None:
    try:
        reporter.progress("preparing", 0)
        test = job["test"] and Source(Path(job["test"]["path"]), ReadOptions(**job["test"]["options"]))
        origin = job["origin"]
        parent = origin and Parent(model_file.load(origin[blobs.MODEL]), Keepsake.load(origin[blobs.KEEPSAKE]))
        if "check" in job["spec"]:
            start = time.perf_counter()
            reporter.checked(check(parent, test), origin, time.perf_counter() - start)
            return
        tables = [load_table(Path(folder)) for folder in job["tables"]]
        result = train(
            tables, job["spec"], test, reporter, parent=parent, checkpoints=job["checkpoints"], gpu=job["gpu"]
        )
        reporter.usable(result, "done")
    except WhyfitError as error:
        reporter.send("failed", code=error.code, message=str(error))
    except MemoryError:
        reporter.send(
            "failed", code="out_of_memory", message="The worker ran out of memory. Use fewer rows or features."
        )
    except OSError as error:
        log.exception("A run's files could not be read or written")
        reporter.send("failed", code="storage_failed", message=blobs.explain(error))
    except Exception as error:
        log.exception("A run failed")
        reporter.send("failed", code="training_failed", message=f"Training failed with {type(error).__name__}: {error}")
