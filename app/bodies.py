"""Request bodies, whatever their Content-Type says, and within their limits."""

from collections.abc import AsyncIterator
from typing import Any

from fastapi import Request
from pydantic_core import from_json
from starlette.datastructures import UploadFile
from starlette.types import Message

from app.problems import BadBodyError
from whyfit.errors import TooLargeError
from whyfit.record import Json

MOST_SPEC_BYTES = 2**21


class FileBody:
    """The body itself, or the `file` part of a form."""

    def __init__(self, request: Request, most: int) -> None:
        self.request = _limited(request, most)
        self.name: str | None = None

    async def __aiter__(self) -> AsyncIterator[bytes]:
        if not self.request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
            async for chunk in self.request.stream():
                yield chunk
            return
        async with self.request.form(max_files=1, max_fields=20) as form:
            if not isinstance(file := form.get("file"), UploadFile):
                raise BadBodyError('The form has no file named "file". With curl, use -F file=@table.csv.')
            self.name = file.filename
            while chunk := await file.read(2**20):
                yield chunk


async def json_object(request: Request) -> Json:
    """An empty body is an empty object."""
    body = await _limited(request, MOST_SPEC_BYTES).body()
    document = parse_json(body) if body.strip() else {}
    if not isinstance(document, dict):
        raise BadBodyError('The body must be a JSON object, such as {"dataset": "ID", "target": "COLUMN"}.')
    return document


def parse_json(body: bytes) -> Any:
    try:
        return from_json(body.removeprefix(b"\xef\xbb\xbf"), allow_inf_nan=False)
    except ValueError as error:
        raise BadBodyError(f"The body is not valid JSON: {error}.") from None


def _limited(request: Request, most: int) -> Request:
    error = TooLargeError(f"The body is past this call's limit of {most:,} bytes. Send less at a time.")
    if int(request.headers.get("content-length", 0)) > most:
        raise error
    received = 0

    async def receive() -> Message:
        nonlocal received
        message = await request.receive()
        received += len(message.get("body", b""))
        if received > most:
            raise error
        return message

    return Request(request.scope, receive)
