"""The service itself."""

import time

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse

from app import access
from app.context import Service
from app.problems import NotReadyError
from app.replies import Health, WorkerReply
from db import roster
from whyfit.replies import Page

router = APIRouter(tags=["service"])

_OPEN: dict[str, object] = {"security": []}


@router.get("/workers")
def list_workers(service: Service) -> Page[WorkerReply]:
    with service.database.read() as session:
        found = [WorkerReply.model_validate(each, from_attributes=True) for each in reversed(roster.alive(session))]
    return Page[WorkerReply](items=found, next=None)


@router.get("/healthz", openapi_extra=_OPEN)
async def healthz() -> Health:
    """The API is alive."""
    return Health()


@router.get("/readyz", openapi_extra=_OPEN)
async def readyz(service: Service) -> Health:
    """The database, the broker, the storage and a worker can all be reached."""
    if lacking := await service.lacking():
        raise NotReadyError(f"No {' and no '.join(lacking)} can be reached.")
    return Health()


@router.get("/metrics", response_class=PlainTextResponse)
def get_service_metrics(service: Service) -> Response:
    """For Prometheus."""
    return Response(service.metrics.text(), media_type="text/plain; version=0.0.4; charset=utf-8")


@router.post("/session", status_code=204)
async def sign_in(request: Request, response: Response, service: Service) -> None:
    """Exchanges the key for a cookie, so that a browser can open the service's pages."""
    if service.key is not None and access.bears(request, service.key):  # a cookie renews nothing
        value = access.session(service.key, int(time.time()) + access.COOKIE_SECONDS)
        is_tls = request.headers.get("origin", "").startswith("https:")
        response.set_cookie(
            access.COOKIE, value, access.COOKIE_SECONDS, secure=is_tls, httponly=True, samesite="strict"
        )
