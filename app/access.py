"""Who may call: anyone with the key or, if there is none, programs on this machine but not the pages it shows."""

import hmac
import re
import time

from starlette.requests import HTTPConnection
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from app import pages
from app.problems import problem
from whyfit.loopback import is_loopback

OPEN_PATHS = ("/healthz", "/readyz")
COOKIE, COOKIE_SECONDS = "whyfit_session", 12 * 3600


class Access:
    def __init__(self, app: ASGIApp, key: str | None) -> None:
        self.app, self.key = app, key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None
        if scope["type"] == "http" and scope["path"] not in OPEN_PATHS:
            request = HTTPConnection(scope)
            refusal = _unless_local(request) if self.key is None else _unless_keyed(request, self.key)
        await (refusal or self.app)(scope, receive, send)


def session(key: str, until: int) -> str:
    """A cookie's value. It does not give the key away, and a new key ends it."""
    return f"{until}.{hmac.digest(key.encode(), f'session until {until}'.encode(), 'sha256').hex()}"


def bears(request: HTTPConnection, key: str) -> bool:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    return scheme.lower() == "bearer" and hmac.compare_digest(given.encode("latin-1"), key.encode())


def _unless_local(request: HTTPConnection) -> Response | None:
    if not is_loopback(re.sub(r":\d+$", "", request.headers.get("host", "").lower()).strip("[]")):
        return problem(403, "host_refused", "Call the service as localhost, or start it with WHYFIT_API_KEY set.")
    return _unless_own_page(request, "http")


def _unless_keyed(request: HTTPConnection, key: str) -> Response | None:
    if bears(request, key):
        return None
    cookie = re.fullmatch(r"([0-9]{1,12})\.[0-9a-f]+", request.cookies.get(COOKIE, ""))
    if cookie and int(cookie[1]) > time.time() and hmac.compare_digest(cookie[0], session(key, int(cookie[1]))):
        return _unless_own_page(request, "http", "https")  # SameSite lets in a page on another port of this host
    challenge = {"WWW-Authenticate": "Bearer"}
    if pages.is_wanted(request):
        return pages.page("sign_in.html", 401, challenge)
    return problem(401, "unauthorized", 'Send "Authorization: Bearer KEY".', challenge)


def _unless_own_page(request: HTTPConnection, *schemes: str) -> Response | None:
    own = [f"{scheme}://{request.headers.get('host', '')}".lower() for scheme in schemes]
    if request.headers.get("origin", own[0]).lower() not in own:
        return problem(403, "origin_refused", "Pages from other sites may not call the service.")
    return None
