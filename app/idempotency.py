"""`Idempotency-Key`: a call that is sent again gets what it made the first time."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated

from fastapi import Depends, Header, Request
from sqlalchemy.exc import IntegrityError
from sqlalchemy.orm import Session

from db import receipts
from db.database import Database
from whyfit.errors import WhyfitError


class KeyReusedError(WhyfitError):
    code = "idempotency_key_reused"


async def _key(
    request: Request,
    idempotency_key: Annotated[
        str | None, Header(min_length=1, max_length=255, description="For a day, the same call makes nothing new.")
    ] = None,
) -> str | None:
    return idempotency_key and _digest([request.scope["path"], idempotency_key])


Key = Annotated[str | None, Depends(_key)]


@dataclass(frozen=True)
class Once:
    database: Database
    key: str | None
    asked: object
    """All that the call said, as JSON."""

    def earlier(self) -> str | None:
        """The id of what this call has made before."""
        if self.key is None:
            return None
        with self.database.read() as session:
            receipt = receipts.find(session, self.key)
        if receipt and receipt.request != _digest(self.asked):
            raise KeyReusedError("This Idempotency-Key was sent with another body. Use a new key for a new request.")
        return receipt.made if receipt else None

    def make(self, made: str, write: Callable[[Session], object]) -> str:
        """`made`, once it is written; or else the id from a call that was first."""
        try:
            with self.database.write() as session:
                if self.key is not None:
                    receipts.add(session, self.key, _digest(self.asked), made)
                write(session)
        except IntegrityError:
            if earlier := self.earlier():
                return earlier
            raise
        return made


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()
