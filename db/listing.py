"""Finding and paging, for datasets and runs alike."""

import re
from collections.abc import Sequence
from typing import TypeVar

from sqlalchemy import Select
from sqlalchemy.orm import InstrumentedAttribute, Session

from db.errors import NotFoundError
from db.tables import ID, Listed

L = TypeVar("L", bound=Listed)


def find(session: Session, table: type[L], query: Select[L], row_id: str) -> L:
    row = session.scalar(query.where(table.id == row_id)) if re.fullmatch(ID, row_id) else None
    if row is None:
        kind = table.__name__.lower()
        raise NotFoundError(f'No {kind} "{row_id[:80]}". GET /{kind}s lists those there are.')
    return row


def page(
    session: Session,
    table: type[L],
    query: Select[L],
    limit: int,
    cursor: int | None,
    order: InstrumentedAttribute[int] | None = None,
) -> tuple[Sequence[L], str | None]:
    """Newest first, and the cursor of the next page. `order` is a joined table's indexed copy of the number."""
    order = table.number if order is None else order
    if cursor is not None:
        query = query.where(order < cursor)
    rows = session.scalars(query.order_by(order.desc()).limit(limit + 1)).all()
    return rows[:limit], str(rows[limit - 1].number) if len(rows) > limit else None
