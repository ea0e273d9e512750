"""The workers that are alive."""

from fastapi import APIRouter

from app.context import Service
from app.replies import Page, WorkerReply
from db import roster

router = APIRouter(tags=["service"])


@router.get("/workers")
def list_workers(service: Service) -> Page[WorkerReply]:
    with service.database.read() as session:
        found = [WorkerReply.model_validate(each, from_attributes=True) for each in reversed(roster.alive(session))]
    return Page[WorkerReply](items=found, next=None)
