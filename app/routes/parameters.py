"""Parameters and request bodies that several calls share."""

from typing import Annotated

from fastapi import Query

from whyfit.record import Json

Limit = Annotated[int, Query(ge=1, le=1000)]
Cursor = Annotated[int | None, Query(ge=0, lt=2**31, description="The `next` of the page before.")]

_FILE = {"type": "string", "format": "binary"}
FILE_CONTENT: Json = {
    "application/octet-stream": {"schema": _FILE},
    "multipart/form-data": {"schema": {"type": "object", "properties": {"file": _FILE}, "required": ["file"]}},
}


def body_of(content: Json) -> Json:
    """Documents a body that the route reads for itself, since curl's default Content-Type must not matter."""
    return {"requestBody": {"required": True, "content": content}}
