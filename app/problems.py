"""Errors as RFC 9457 problems."""

import logging
from collections.abc import Mapping, Sequence
from http import HTTPStatus

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from app import pages
from db import blobs
from db.errors import ConflictError, DiskFullError, NotFoundError, QueueFullError, UnavailableError
from whyfit.errors import Fault, SpecError, TooLargeError, WhyfitError
from whyfit.record import Record

MEDIA_TYPE = "application/problem+json"

log = logging.getLogger(__name__)


class Problem(Record):
    type: str = "about:blank"
    title: str
    status: int
    detail: str
    code: str
    errors: list[Fault] | None = None


class BadBodyError(WhyfitError):
    code = "invalid_body"


class BusyError(WhyfitError):
    code = "busy"


class NotReadyError(WhyfitError):
    code = "not_ready"


STATUSES = {
    NotFoundError: 404,
    ConflictError: 409,
    TooLargeError: 413,
    QueueFullError: 429,
    BusyError: 429,
    UnavailableError: 503,
    NotReadyError: 503,
    DiskFullError: 507,
}


def problem(
    status: int, code: str, detail: str, headers: Mapping[str, str] | None = None, errors: Sequence[Fault] = ()
) -> Response:
    body = Problem(title=HTTPStatus(status).phrase, status=status, detail=detail, code=code, errors=[*errors] or None)
    return Response(body.model_dump_json(exclude_none=True), status, headers, MEDIA_TYPE)


def install(app: FastAPI) -> None:
    @app.exception_handler(WhyfitError)
    async def refused(request: Request, error: WhyfitError) -> Response:
        if isinstance(error, UnavailableError):
            log.warning("The database failed: %s", error.__cause__)
        status = next((STATUSES[kind] for kind in type(error).__mro__ if kind in STATUSES), 422)
        pause = "1" if error.code == "run_unfinished" else "5" if status >= 429 else None
        faults = error.faults if isinstance(error, SpecError) else ()
        headers = {"Retry-After": pause} if pause else None
        if pages.is_wanted(request):
            run_id = request.path_params.get("run_id") if status == 409 else None
            return pages.page(
                "problem.html", status, headers, title=HTTPStatus(status).phrase, detail=error, run_id=run_id
            )
        return problem(status, error.code, str(error), headers, faults)

    @app.exception_handler(RequestValidationError)
    async def bad_parameter(request: Request, error: RequestValidationError) -> Response:
        details = (f'The parameter "{each["loc"][-1]}": {each["msg"]}.' for each in error.errors())
        return problem(422, "invalid_parameter", f"{' '.join(details)} See /docs.")

    @app.exception_handler(HTTPException)
    async def no_such_call(request: Request, error: HTTPException) -> Response:
        code = HTTPStatus(error.status_code).name.lower()
        return problem(error.status_code, code, f"{error.detail.rstrip('.')}. See /docs for the calls.", error.headers)

    @app.exception_handler(ClientDisconnect)
    async def gone(request: Request, error: ClientDisconnect) -> Response:
        return problem(400, "disconnected", "The connection closed before the body had come.")

    @app.exception_handler(FileNotFoundError)
    async def just_deleted(request: Request, error: FileNotFoundError) -> Response:
        log.warning("%s", error)
        return problem(
            404, "not_found", "Its files are gone. It has just been deleted, or the data folder has changed."
        )

    @app.exception_handler(OSError)
    async def no_storage(request: Request, error: OSError) -> Response:
        log.error("The storage failed", exc_info=error)
        status, code = (507, DiskFullError.code) if blobs.is_full(error) else (503, "storage_unavailable")
        return problem(status, code, blobs.explain(error), {"Retry-After": "5"})
