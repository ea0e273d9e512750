"""What each idempotency key has made."""

from datetime import timedelta

from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from db.tables import Receipt, now

KEPT = timedelta(days=1)


def find(session: Session, key: str) -> Receipt | None:
    return session.scalar(select(Receipt).where(Receipt.key == key, Receipt.created_at >= now() - KEPT))


def add(session: Session, key: str, request: str, made: str) -> None:
    """Of transactions that add one key, all but the first fail with an IntegrityError."""
    session.execute(delete(Receipt).where(Receipt.key == key, Receipt.created_at < now() - KEPT))
    session.add(Receipt(key=key, request=request, made=made))
    session.flush()


def forget_the_old(session: Session) -> None:
    session.execute(delete(Receipt).where(Receipt.created_at < now() - KEPT))
