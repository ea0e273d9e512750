"""Gives each request an id, a line in the log and a place in the metrics."""

import logging
import re
import time

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.metrics import Metrics
from app.problems import problem
from db.tables import ID, new_id
from workers import logs

PROBES = ("/healthz", "/readyz", "/metrics")

log = logging.getLogger(__name__)


class Tracing:
    def __init__(self, app: ASGIApp, metrics: Metrics) -> None:
        self.app, self.metrics = app, metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        given = Headers(scope=scope).get("x-request-id", "")
        request_id, began, status = given if re.fullmatch(r"[!-~]{1,128}", given) else new_id(), time.monotonic(), 0

        async def answer(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message["headers"], (b"x-request-id", request_id.encode())]
            await send(message)

        run = re.match(f"/(?:runs|diagnose)/({ID})", scope["path"])
        with logs.about(request_id=request_id, **({"run_id": run[1]} if run else {})):
            try:
                await self.app(scope, receive, answer)
            except Exception:
                log.exception("The request failed")
                if status:
                    raise  # so that the connection is cut, and half a reply does not pass for a whole one
                detail = f"The service failed. Its log says why, under the request id {request_id}."
                await problem(500, "internal_error", detail)(scope, receive, answer)
            finally:
                self._record(scope, status, time.monotonic() - began)

    def _record(self, scope: Scope, status: int, seconds: float) -> None:
        """Without the query or the headers, where a secret may be."""
        method, path = scope["method"], scope["path"][:200]
        self.metrics.count(method, getattr(scope.get("route"), "path", "other"), status, seconds)
        fields = {"method": method, "status": status, "seconds": round(seconds, 4)}
        log.log(logging.DEBUG if path in PROBES else logging.INFO, "%s %s", method, path, extra={"fields": fields})
