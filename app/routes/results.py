"""What a run that has succeeded can answer."""

import re
from collections.abc import Iterator
from typing import Annotated, BinaryIO, Literal

from fastapi import APIRouter, Header, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import StreamingResponse

from app import exports
from app.bodies import FileBody, parse_json
from app.context import Context, Service
from app.problems import BadBodyError
from app.replies import DiagnosisReply
from app.routes.parameters import FILE_CONTENT, body_of
from app.waiting import Wait
from db import blobs, runs
from whyfit.data.options import ReadOptions
from whyfit.evaluation.held_out import HeldOut
from whyfit.figures import Metrics
from whyfit.model import Description, Model, Predictions

router = APIRouter(tags=["results"])

MOST_PREDICT_BYTES = 2**28
_JSON = re.compile(rb'(\xef\xbb\xbf)?\s*(\{|\[\s*[]\[{"\d])')
_ROWS = {"type": "object", "properties": {"rows": {"type": "array", "items": {"type": "object"}}}, "required": ["rows"]}


@router.get("/diagnose/{run_id}")
async def get_diagnosis(run_id: str, service: Service, wait: Wait) -> DiagnosisReply:
    if wait:
        await service.ended(await run_in_threadpool(service.run, run_id), wait)
    return await run_in_threadpool(_diagnosis, service, run_id)


@router.get("/runs/{run_id}/metrics")
def get_metrics(run_id: str, service: Service) -> Metrics:
    with service.database.read() as session:
        return Metrics(**runs.metrics(session, runs.succeeded(session, run_id)))


@router.get("/runs/{run_id}/predictions", responses={200: {"content": {"text/csv": {}}}})
def get_held_out_predictions(
    run_id: str, service: Service, format: Literal["json", "csv"] | None = None, accept: Annotated[str, Header()] = ""
) -> Response:
    """For each row of the dataset, what the fold that held it out predicted."""
    held_out = HeldOut.load(service.results(run_id) / blobs.HELD_OUT)
    if format == "csv" or (format is None and "text/csv" in accept):
        return Response(exports.as_csv(held_out), media_type="text/csv")
    return Response(exports.as_json(held_out), media_type="application/json")


@router.get("/runs/{run_id}/model", response_model_exclude_unset=True)
def get_model(run_id: str, service: Service) -> Description:
    return service.model(run_id).describe()


@router.get("/runs/{run_id}/model/file", response_class=Response, responses={200: {"content": {"application/zip": {}}}})
def get_model_file(run_id: str, service: Service) -> Response:
    """For `whyfit.load`."""
    file = (service.results(run_id) / blobs.MODEL).open("rb")  # once open, it outlasts the run's deletion
    headers = {"Content-Disposition": f'attachment; filename="whyfit-{run_id}.zip"'}
    return StreamingResponse(_blocks(file), headers=headers, media_type="application/zip")


@router.post(
    "/runs/{run_id}/predict",
    response_model=Predictions,
    openapi_extra=body_of({"application/json": {"schema": _ROWS}, **FILE_CONTENT}),
)
async def predict(
    run_id: str, request: Request, options: Annotated[ReadOptions, Query()], service: Service
) -> Response:
    body = b"".join([chunk async for chunk in FileBody(request, MOST_PREDICT_BYTES)])
    reply = await run_in_threadpool(lambda: _predict(service.model(run_id), body, options))
    return Response(reply, media_type="application/json")


def _blocks(file: BinaryIO) -> Iterator[bytes]:
    with file:
        while block := file.read(2**20):
            yield block


def _diagnosis(service: Context, run_id: str) -> DiagnosisReply:
    with service.database.read() as session:
        return DiagnosisReply(run_id=run_id, **runs.succeeded(session, run_id).diagnosis or {})


def _predict(model: Model, body: bytes, options: ReadOptions) -> str:
    return model.predict(_rows(body) if _JSON.match(body) else body, options).model_dump_json(exclude_none=True)


def _rows(body: bytes) -> list[dict[str, object]]:
    match parse_json(body, allow_inf_nan=True):  # Python's json writes a missing number as NaN
        case {"rows": list(rows), **others} if not others and all(isinstance(row, dict) for row in rows):
            return rows
    raise BadBodyError('Send {"rows": [{"column": value, ...}, ...]}, or a CSV or libsvm file.')
