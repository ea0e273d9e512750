"""What each worker does every few seconds, whether or not it is training."""

import time
from datetime import datetime, timedelta

from db import leases, roster, runs
from db.store import Store
from db.tables import Worker, now
from workers.queue import Queue

SWEEP_SECONDS = 2.0
OVERDUE = timedelta(seconds=4)


def sweep(store: Store, queue: Queue, worker: Worker, reached: datetime, reclaims: bool = True) -> None:
    """`reached` is when the latest message to come was sent. They come in order, so one well before it was lost."""
    lease, saved = store.settings.lease_seconds, store.blobs.checkpointed()
    asked = time.monotonic()
    with store.database.write() as session:
        roster.report(session, worker, max(lease, 2 * SWEEP_SECONDS))
        roster.forget_the_long_dead(session)
        reclaims &= time.monotonic() - asked < lease / 2  # what held this up held up the heartbeats too
        due = leases.reclaim(session) if reclaims else []
        due += leases.overdue(session, worker.queues, reached - OVERDUE)
        if reclaims and not roster.has_gpu(session, since=now() - timedelta(seconds=lease)):  # a restart has this long
            due += leases.leave_gpu_queue(session)
        waiting, going = runs.waiting(session, due), runs.unfinished(session, saved)
    for run_id, name in waiting:
        if not queue.enqueue(run_id, name):
            break  # they will all be overdue again
    for run_id in saved - going.keys():
        store.blobs.discard(store.blobs.checkpoints(run_id))
