"""Making, finding and ending runs."""

from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Query, Response
from fastapi.concurrency import run_in_threadpool

from app import submission
from app.bodies import json_object
from app.context import Context, Service
from app.idempotency import Key
from app.parents import CheckBody
from app.replies import DryRunReply, of_run
from app.routes.parameters import Cursor, Limit, body_of
from app.waiting import Wait
from db import runs
from db.errors import UnavailableError
from whyfit.diagnosis.records import Verdict
from whyfit.record import Json
from whyfit.replies import Page, RunReply, Status
from whyfit.spec import patch
from whyfit.spec.fields import PRINTABLE

router = APIRouter(prefix="/runs", tags=["runs"])

Document = Annotated[Json, Depends(json_object)]
DryRun = Annotated[bool, Query(description="Check and resolve the spec, and answer 200 without training.")]
Filter = Annotated[str | None, Query(pattern=PRINTABLE)]

DRY: dict[int | str, Any] = {200: {"model": DryRunReply, "description": "A dry run."}}
SPEC = body_of({"application/json": {"schema": {"$ref": "#/components/schemas/RunSpec"}}})
CHECK = body_of({"application/json": {"schema": CheckBody.model_json_schema()}})
PATCH = body_of({"application/merge-patch+json": {"schema": {"type": "object"}}})


@router.post("", status_code=202, responses=DRY, openapi_extra=SPEC)
async def create_run(
    spec: Document, response: Response, service: Service, wait: Wait, key: Key, dry_run: DryRun = False
) -> RunReply | DryRunReply:
    return await _start(service, spec, None, key, dry_run, wait, response)


@router.post("/{run_id}/rerun", status_code=202, responses=DRY, openapi_extra=PATCH)
async def rerun(
    run_id: str, change: Document, response: Response, service: Service, wait: Wait, key: Key, dry_run: DryRun = False
) -> RunReply | DryRunReply:
    """Trains this run's spec under a JSON merge patch, such as a remedy's."""
    parent = await run_in_threadpool(service.run, run_id)
    return await _start(service, patch.apply(parent.spec, change), parent.id, key, dry_run, wait, response)


@router.post("/{run_id}/check", status_code=202, responses=DRY, openapi_extra=CHECK)
async def check_run(
    run_id: str, body: Document, response: Response, service: Service, wait: Wait, key: Key, dry_run: DryRun = False
) -> RunReply | DryRunReply:
    """A new run that takes this run's model as it is, and diagnoses mismatch on new rows."""
    return await _start(service, body | {"check": run_id}, None, key, dry_run, wait, response)


@router.get("")
def list_runs(
    service: Service,
    status: Status | None = None,
    verdict: Verdict | None = None,
    dataset: Filter = None,
    tag: Filter = None,
    parent: Filter = None,
    limit: Limit = 50,
    cursor: Cursor = None,
) -> Page[RunReply]:
    with service.database.read() as session:
        found, following = runs.page(
            session, limit, cursor, tag, dataset, status=status, verdict=verdict, parent=parent
        )
    return Page[RunReply](items=[of_run(run) for run in found], next=following)


@router.get("/{run_id}")
async def get_run(run_id: str, service: Service, wait: Wait) -> RunReply:
    return of_run(await service.ended(await run_in_threadpool(service.run, run_id), wait))


@router.post("/{run_id}/cancel")
def cancel_run(run_id: str, service: Service) -> RunReply:
    with service.database.write() as session:
        return of_run(runs.cancel(session, run_id))


@router.delete("/{run_id}", status_code=204)
def delete_run(run_id: str, service: Service) -> None:
    with service.database.write() as session:
        runs.delete(session, run_id)
    service.blobs.remove(service.blobs.run(run_id))
    service.blobs.discard(service.blobs.checkpoints(run_id))


async def _start(
    service: Context, spec: Json, parent: str | None, key: str | None, dry_run: bool, wait: float, response: Response
) -> RunReply | DryRunReply:
    if dry_run:
        response.status_code = 200
        return await run_in_threadpool(submission.dry_run, service, spec)
    run = await run_in_threadpool(submission.submit, service, spec, parent, key)
    response.headers["Location"] = f"/runs/{run.id}"
    with suppress(UnavailableError):  # it has been accepted, and a 503 would have it sent again
        run = await service.ended(run, wait)
    return of_run(run)
