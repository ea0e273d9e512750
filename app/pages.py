"""Pages as replies."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse

from whyfit.report.templating import Templates

HEADERS = {"X-Frame-Options": "DENY", "Vary": "Accept", "Cache-Control": "no-store"}

_TEMPLATES = Templates(Path(__file__).parent / "templates")


def is_wanted(request: HTTPConnection) -> bool:
    """Programs may list HTML too: beside JSON or, as Java does unasked, before `*/*; q=.2`."""
    accepted = request.headers.get("accept", "")
    is_program = "json" in accepted or accepted.endswith("q=.2")
    return request.scope["method"] == "GET" and "text/html" in accepted and not is_program


def page(template: str, status: int = 200, headers: Mapping[str, str] | None = None, **values: Any) -> HTMLResponse:
    return HTMLResponse(_TEMPLATES.render(template, is_served=True, **values), status, HEADERS | dict(headers or {}))
