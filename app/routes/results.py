"""What a run that has succeeded can answer."""

from typing import Annotated, Literal

from fastapi import APIRouter, Header, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, StreamingResponse

from app import pages, reports
from app.answers import PredictQuery
from app.bodies import FileBody
from app.bounds import blocks
from app.context import Context, Service
from app.routes.parameters import FILE_CONTENT, body_of
from app.waiting import Wait
from db import blobs, runs
from whyfit.answers.description import Description
from whyfit.figures import Metrics
from whyfit.replies import DiagnosisReply, Predictions

router = APIRouter(tags=["results"])

MOST_PREDICT_BYTES = 2**28
_ZIP = dict.fromkeys(["application/octet-stream", "application/zip"], FILE_CONTENT["application/octet-stream"])
"""Generators of clients know only the first."""
_ROWS = {"type": "object", "properties": {"rows": {"type": "array", "items": {"type": "object"}}}, "required": ["rows"]}


@router.get("/diagnose/{run_id}", response_model=DiagnosisReply, responses={200: {"content": {"text/html": {}}}})
async def get_diagnosis(
    run_id: str, request: Request, response: Response, service: Service, wait: Wait
) -> DiagnosisReply | Response:
    """Why the model is not better, and the remedies that were tried. A browser gets the report."""
    if wait:
        await service.ended(await run_in_threadpool(service.run, run_id), wait)
    if pages.is_wanted(request):
        return await reports.report(service, run_id, is_served=True)
    response.headers["Vary"] = "Accept"
    return await run_in_threadpool(_diagnosis, service, run_id)


@router.get("/runs/{run_id}/report", response_class=HTMLResponse)
async def get_report(run_id: str, service: Service) -> Response:
    """The report as one file that needs nothing else."""
    reply = await reports.report(service, run_id, is_served=False)
    reply.headers["Content-Disposition"] = f'attachment; filename="whyfit-{run_id}.html"'
    return reply


@router.get("/runs/{run_id}/metrics")
def get_metrics(run_id: str, service: Service) -> Metrics:
    with service.database.read() as session:
        return Metrics(**runs.metrics(session, runs.succeeded(session, run_id)))


@router.get("/runs/{run_id}/predictions", responses={200: {"content": {"text/csv": {}}}})
async def get_held_out_predictions(
    run_id: str, service: Service, format: Literal["json", "csv"] | None = None, accept: Annotated[str, Header()] = ""
) -> Response:
    """For each row of the dataset, what the fold that held it out predicted."""
    file = await run_in_threadpool(service.result, run_id, blobs.HELD_OUT)
    return await service.bounded.held_out(file, format or ("csv" if "text/csv" in accept else "json"))


@router.get("/runs/{run_id}/model", response_model=Description)
async def get_model(run_id: str, service: Service) -> Response:
    return await service.bounded.description(await service.model(run_id))


@router.get("/runs/{run_id}/model/file", response_class=Response, responses={200: {"content": _ZIP}})
def get_model_file(run_id: str, service: Service) -> Response:
    """For `whyfit.load`."""
    file = service.result(run_id, blobs.MODEL).open("rb")  # once open, it outlasts the run's deletion
    headers = {"Content-Disposition": f'attachment; filename="whyfit-{run_id}.zip"'}
    return StreamingResponse(blocks(file), headers=headers, media_type="application/zip")


@router.post(
    "/runs/{run_id}/predict",
    response_model=Predictions,
    openapi_extra=body_of({"application/json": {"schema": _ROWS}, **FILE_CONTENT}),
)
async def predict(
    run_id: str, request: Request, options: Annotated[PredictQuery, Query()], service: Service
) -> Response:
    body = FileBody(request, MOST_PREDICT_BYTES)
    return await service.bounded.predictions(await service.model(run_id), body, options)


def _diagnosis(service: Context, run_id: str) -> DiagnosisReply:
    with service.database.read() as session:
        return DiagnosisReply(run_id=run_id, **runs.succeeded(session, run_id).diagnosis or {})
