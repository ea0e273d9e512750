"""Who may call: anyone with the key or, if there is none, programs on this machine but not the pages it shows."""

import re
import secrets

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from app.loopback import is_loopback
from app.problems import problem

OPEN_PATHS = ("/healthz",)


class Access:
    def __init__(self, app: ASGIApp, key: str | None) -> None:
        self.app, self.key = app, key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        guarded = scope["type"] == "http" and scope["path"] not in OPEN_PATHS
        refusal = self._refusal(Headers(scope=scope)) if guarded else None
        await (refusal or self.app)(scope, receive, send)

    def _refusal(self, headers: Headers) -> Response | None:
        if self.key is not None:
            scheme, _, given = headers.get("authorization", "").partition(" ")
            if scheme.lower() == "bearer" and secrets.compare_digest(given.encode("latin-1"), self.key.encode()):
                return None
            return problem(401, "unauthorized", 'Send "Authorization: Bearer KEY".', {"WWW-Authenticate": "Bearer"})
        host = headers.get("host", "").lower()
        if not is_loopback(re.sub(r":\d+$", "", host).strip("[]")):
            return problem(403, "host_refused", "Call the service as localhost, or start it with WHYFIT_API_KEY set.")
        if headers.get("origin", f"http://{host}").lower() != f"http://{host}":
            return problem(403, "origin_refused", "Pages from other sites may not call the service.")
        return None
