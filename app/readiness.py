"""Whether a run that was sent now would be trained."""

import logging

from db import roster
from db.errors import UnavailableError
from db.store import Store
from workers.queue import Queue

log = logging.getLogger(__name__)


def lacking(store: Store, queue: Queue) -> list[str]:
    """What cannot be reached."""
    away = []
    try:
        with store.database.read() as session:
            away += [] if roster.alive(session) else ["worker"]
    except UnavailableError:
        away.append("database")
    if not queue.is_reachable():
        away.append("broker")
    try:
        away += [] if store.blobs.folders_in(store.blobs.owners) else ["storage"]
    except OSError as error:
        log.warning("The storage cannot be reached (%s)", error.strerror)
        away.append("storage")
    return away
