"""A run's events, as they happen."""

import asyncio
from collections.abc import AsyncIterable, Sequence
from typing import Annotated

from fastapi import APIRouter, Depends, Header
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse, ServerSentEvent

from app.context import Context, Service
from db import events
from db.errors import UnavailableError
from db.tables import Event, Run

router = APIRouter(tags=["runs"])

PAUSE_SECONDS, RETRY_SECONDS = 0.04, 1


def _stored(run_id: str, service: Service) -> Run:
    return service.run(run_id)


@router.get("/runs/{run_id}/events", response_class=EventSourceResponse)
async def get_events(
    run: Annotated[Run, Depends(_stored)], service: Service, last_event_id: Annotated[int, Header(ge=0, lt=2**63)] = 0
) -> AsyncIterable[ServerSentEvent]:
    """Server-sent `status`, `stage` and `epoch` events, from the first. The stream closes when the run has ended."""
    while not service.watcher.closed:
        try:
            found, more = await run_in_threadpool(_after, service, run.id, last_event_id)
        except UnavailableError:  # the reply has begun, so it is too late for a 503
            await asyncio.sleep(RETRY_SECONDS)
            continue
        for event in found:
            yield ServerSentEvent(id=str(last_event_id := event.number), event=event.type, data=event.data)
        if not more:
            return
        if len(found) < events.PAGE:
            await asyncio.sleep(PAUSE_SECONDS)
            await service.watcher.wait(run.id, None, last_event_id)


def _after(service: Context, run_id: str, number: int) -> tuple[Sequence[Event], bool]:
    with service.database.read() as session:
        return events.after(session, run_id, number)
