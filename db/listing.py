"""Finding and paging, for datasets and runs alike."""

import re
from collections.abc import Sequence
from typing import TypeVar

from sqlalchemy import Select
from sqlalchemy.orm import Session

from db.errors import NotFoundError
from db.tables import Listed

L = TypeVar("L", bound=Listed)


def find(session: Session, table: type[L], query: Select[L], row_id: str) -> L:
    row = session.scalar(query.where(table.id == row_id)) if re.fullmatch("[0-9a-f]{24}", row_id) else None
    if row is None:
        kind = table.__name__.lower()
        raise NotFoundError(f'No {kind} "{row_id[:80]}". GET /{kind}s lists those there are.')
    return row


def page(
    session: Session, table: type[L], query: Select[L], limit: int, cursor: int | None
) -> tuple[Sequence[L], str | None]:
    """Newest first, and the cursor of the next page."""
    if cursor is not None:
        query = query.where(table.number < cursor)
    rows = session.scalars(query.order_by(table.number.desc()).limit(limit + 1)).all()
    return rows[:limit], str(rows[limit - 1].number) if len(rows) > limit else None
