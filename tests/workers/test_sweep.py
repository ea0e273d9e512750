import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from db import leases, runs
from db.settings import Settings
from db.store import Store
from db.tables import Worker, now
from workers.queue import Queue
from workers.sweep import sweep


def test_a_sweep_that_the_database_held_up_takes_no_run_from_its_worker(tmp_path):
    store = Store.open(Settings(data_dir=tmp_path, lease_seconds=1))
    worker = Worker(id="w", host="here", queues=["cpu"], cores=1, memory=1, started_at=now(), alive_until=now())
    swept = partial(sweep, store, Queue(store.settings), worker, now())
    resolved = {"dataset": "d", "test_dataset": None, "tags": [], "device": "cpu"}

    def status():
        with store.database.read() as session:
            return runs.get(session, "a" * 24).status

    with ThreadPoolExecutor(1) as pool:
        with store.database.write() as session:
            leases.claim(session, runs.create(session, "a" * 24, {}, resolved, None).id, 0.1)
            held_up = pool.submit(swept)
            time.sleep(1)
        held_up.result()
    assert status() == "running"
    swept()
    assert status() == "queued"
