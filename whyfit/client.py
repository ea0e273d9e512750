"""A client for a running service."""

import json
import os
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from itertools import count
from pathlib import Path
from typing import Any, Self, TypeAlias, TypeVar
from urllib.parse import quote

import httpx
from pydantic import BaseModel, ValidationError
from pydantic_core import to_json

from whyfit.diagnosis.records import Remedy, Verdict
from whyfit.errors import Fault, WhyfitError
from whyfit.figures import Metrics
from whyfit.loopback import LOCAL_URL, is_loopback
from whyfit.pipes import rereadable
from whyfit.record import Json
from whyfit.replies import DatasetReply, DiagnosisReply, Page, Predictions, RunReply, Status

R = TypeVar("R", bound=BaseModel)
RunOrId: TypeAlias = RunReply | str

PASSING = (429, 502, 503, 504)
LONGEST_PAUSE_SECONDS, LONGEST_WAIT_SECONDS = 30, 30
TIMEOUT = httpx.Timeout(600, connect=10)


class ServiceError(WhyfitError):
    """A call was refused or got no answer, or a run did not succeed. `code` is the service's, or `unreachable`."""

    def __init__(self, code: str, message: str, status: int | None = None, faults: Sequence[Fault] = ()) -> None:
        super().__init__(message)
        self.code, self.status, self.faults = code, status, faults


class Client:
    """`url` and `key` default to WHYFIT_URL and WHYFIT_API_KEY.

    A call that meets a broken connection or a busy service is sent again, up to `retries` times. One that makes
    something keeps its idempotency key, so it makes it once."""

    def __init__(self, url: str | None = None, key: str | None = None, retries: int = 5) -> None:
        url, key = url or os.environ.get("WHYFIT_URL") or LOCAL_URL, key or os.environ.get("WHYFIT_API_KEY")
        try:
            host = (base := httpx.URL(url)).host
        except (httpx.InvalidURL, ValueError):
            base, host = httpx.URL(), ""
        if base.scheme not in ("http", "https") or not host:
            raise WhyfitError(f"The service's URL must look like {LOCAL_URL}.")
        if key and not (key.isascii() and key.strip().isprintable()):
            raise WhyfitError("The API key must be plain ASCII on one line.")
        self.url, self.retries = str(base.copy_with(userinfo=b"")).rstrip("/"), retries
        headers = {"Authorization": f"Bearer {key.strip()}"} if key else {}
        is_far = not is_loopback(host)  # a proxy's loopback is not ours
        try:
            self._http = httpx.Client(base_url=base, headers=headers, timeout=TIMEOUT, trust_env=is_far)
        except (ImportError, ValueError) as error:
            raise WhyfitError("The environment's proxy cannot be used. Name an HTTP one, or none.") from error

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._http.close()

    def upload(self, rows: Any, name: str | None = None, **options: Any) -> DatasetReply:
        """A path, a file's bytes, a data frame or a list of dicts. `options` say how to read a file."""
        body = _body(rows)
        name = name or (body.name[-200:] if isinstance(body, Path) and body.name.isprintable() else None)
        return _read(DatasetReply, self._send("POST", "/datasets", body, name=name, **options))

    def submit(self, spec: Json) -> RunReply:
        return self._start("/runs", spec)

    def train(self, spec: Json) -> RunReply:
        """Submits, and waits."""
        return self.wait(self.submit(spec))

    def rerun(self, run: RunOrId, patch: Json) -> RunReply:
        return self._start(f"/runs/{_id(run)}/rerun", patch)

    def apply(self, run: RunOrId, remedy: Remedy | None = None) -> RunReply:
        """Reruns with a remedy, by default the best that has a patch, and waits."""
        remedies = [remedy] if remedy else self.diagnose(run).remedies
        if (patch := next((each.patch for each in remedies if each.patch is not None), None)) is None:
            advice = "".join(f" {each.title}." for each in remedies)
            raise WhyfitError(f"There is no remedy that a rerun can carry out.{advice}")
        return self.wait(self.rerun(run, patch))

    def check(self, run: RunOrId, dataset: DatasetReply | str) -> RunReply:
        return self._start(f"/runs/{_id(run)}/check", {"dataset": dataset if isinstance(dataset, str) else dataset.id})

    def wait(
        self, run: RunOrId, timeout: float | None = None, watch: Callable[[RunReply], object] | None = None
    ) -> RunReply:
        """Until it has succeeded. `watch` sees it every second. After a `TimeoutError` the run goes on."""
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        while True:
            seconds = round(max(min(deadline - time.monotonic(), 1 if watch else LONGEST_WAIT_SECONDS), 0) + 0.49)
            run = _read(RunReply, self._send("GET", f"/runs/{_id(run)}", headers={"Prefer": f"wait={seconds}"}))
            if watch:
                watch(run)
            if run.status == "succeeded":
                return run
            if run.status == "cancelled":
                raise ServiceError("run_cancelled", f"The run {run.id} was cancelled.")
            if run.error:
                raise ServiceError(run.error.code, run.error.message)
            if time.monotonic() >= deadline:
                raise TimeoutError(f"The run {run.id} is still {run.status}.")

    def run(self, run: RunOrId) -> RunReply:
        return _read(RunReply, self._send("GET", f"/runs/{_id(run)}"))

    def runs(
        self,
        status: Status | None = None,
        verdict: Verdict | None = None,
        tag: str | None = None,
        dataset: str | None = None,
    ) -> Iterator[RunReply]:
        """All that match, newest first, fetched a page at a time."""
        query: Json = {"status": status, "verdict": verdict, "tag": tag, "dataset": dataset}
        while True:
            page = _read(Page[RunReply], self._send("GET", "/runs", **query))
            yield from page.items
            if page.next is None:
                return
            query["cursor"] = page.next

    def cancel(self, run: RunOrId) -> RunReply:
        return _read(RunReply, self._send("POST", f"/runs/{_id(run)}/cancel"))

    def diagnose(self, run: RunOrId) -> DiagnosisReply:
        """Waits for the run, if need be."""
        return _read(DiagnosisReply, self._send("GET", f"/diagnose/{self._ended(run)}"))

    def metrics(self, run: RunOrId) -> Metrics:
        return _read(Metrics, self._send("GET", f"/runs/{self._ended(run)}/metrics"))

    def html(self, run: RunOrId) -> str:
        """The report, as a page that needs nothing else."""
        return self._send("GET", f"/runs/{self._ended(run)}/report").text

    def download(self, run: RunOrId, path: Path | str) -> None:
        """Saves the model, for `whyfit.load`."""
        Path(path).write_bytes(self._send("GET", f"/runs/{self._ended(run)}/model/file").content)

    def predict(
        self, run: RunOrId, rows: Any, *, interval: float | None = None, explain: bool = False, **options: Any
    ) -> Predictions:
        """On what `upload` takes."""
        query = {"interval": interval, "explain": explain or None, **options}
        return _read(Predictions, self._send("POST", f"/runs/{_id(run)}/predict", _body(rows), **query))

    def _ended(self, run: RunOrId) -> str:
        return _id(run if isinstance(run, RunReply) and run.status == "succeeded" else self.wait(run))

    def _start(self, path: str, document: Json) -> RunReply:
        return _read(RunReply, self._send("POST", path, to_json(document, fallback=lambda number: number.item())))

    def _send(
        self, method: str, path: str, body: Path | bytes | None = None, /, headers: Json | None = None, **query: Any
    ) -> httpx.Response:
        headers = {"Idempotency-Key": str(uuid.uuid4())} if method == "POST" else headers
        query = {name: value for name, value in query.items() if value is not None}
        for tried in count():
            pause = min(0.25 * 2**tried, LONGEST_PAUSE_SECONDS)
            try:
                with ExitStack() as stack:
                    content = stack.enter_context(body.open("rb")) if isinstance(body, Path) else body
                    reply = self._http.request(method, path, content=content, params=query, headers=headers)
            except httpx.TransportError as error:
                if isinstance(error, httpx.ReadTimeout):  # it may still be at work, and more would slow it
                    raise ServiceError(
                        "unreachable", f"{self.url}{path} gave no answer in {TIMEOUT.read} s."
                    ) from error
                if tried >= self.retries:
                    message = f"No service answers at {self.url}{path} ({error}). Check the URL, or run `whyfit serve`."
                    raise ServiceError("unreachable", message) from error
            else:
                if reply.is_success or reply.status_code not in PASSING or tried >= self.retries:
                    break
                if (asked := reply.headers.get("retry-after", "")).isdecimal():
                    pause = min(int(asked), LONGEST_PAUSE_SECONDS)
            time.sleep(pause)
        if not reply.is_success:
            raise _refusal(reply)
        return reply


def _id(run: RunOrId) -> str:
    return quote(run or " ", safe="") if isinstance(run, str) else run.id


def _body(rows: Any) -> Path | bytes:
    if not isinstance(rows, Path | str | bytes):
        from whyfit.data.given import as_bytes  # and with it Polars

        rows = as_bytes(rows)
    return rows if isinstance(rows, bytes) else rereadable(Path(rows))


def _read(shape: type[R], reply: httpx.Response) -> R:
    try:
        return shape.model_validate_json(reply.content)
    except ValidationError as error:
        raise _stranger(reply) from error


def _refusal(reply: httpx.Response) -> ServiceError:
    try:
        problem = json.loads(reply.content)
        faults = [Fault(each["detail"], each["pointer"]) for each in problem.get("errors", ())]
        detail = (
            "The API key is missing or wrong. Check WHYFIT_API_KEY." if reply.status_code == 401 else problem["detail"]
        )
        return ServiceError(problem["code"], detail, reply.status_code, faults)
    except (ValueError, KeyError, TypeError, AttributeError):
        return _stranger(reply)


def _stranger(reply: httpx.Response) -> ServiceError:
    message = f"{reply.url.host} answered {reply.status_code}, and not as whyfit does. Check the URL."
    return ServiceError("unexpected_reply", message, reply.status_code)
