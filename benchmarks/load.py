"""Listing and polling under load, against a quiet service; and a batch on one worker, against two.

`python -m benchmarks.load [embedded] [external] [workers]` runs only those parts."""

import os
import socket
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from sqlalchemy import insert, select, text

from benchmarks.measure import print_head, print_row
from db.tables import Event, Run, RunDataset, Tag, new_id
from tests.support.crashes import Stack
from tests.support.servers import frozen
from tests.support.service import eventually
from tests.support.tables import QUICK_RIDGE, csv, mixed

STORED, WAITING, CALLS = 100_000, 200, 300
PAGE = 50
MOST_SLOWDOWN, LEAST_SPEEDUP = 2, 1.7
BATCH = 24
ENDLESS = {"family": "mlp", "hidden": [256, 256], "epochs": 10**6, "early_stopping": False}


def store_copies(store, run_id, count, dataset, tag):
    """Of a real run, with its diagnosis, metrics and events."""
    with store.database.write() as session:
        row = dict(session.execute(select(Run.__table__).filter_by(id=run_id)).mappings().one())
        events = (
            session.execute(select(Event.type, Event.data).filter_by(run_number=row.pop("number"))).mappings().all()
        )
    for start in range(0, count, 2000):
        with store.database.write() as session:
            write, copies = session.connection(), [row | {"id": new_id()} for _ in range(min(2000, count - start))]
            numbers = write.scalars(insert(Run).returning(Run.number), copies).all()
            write.execute(insert(Tag), [{"run_number": each, "tag": tag} for each in numbers])
            write.execute(insert(RunDataset), [{"run_number": each, "dataset_id": dataset} for each in numbers])
            write.execute(insert(Event), [{"run_number": each, **event} for each in numbers for event in events[-2:]])
    if store.settings.database_url:
        # What the server would otherwise do by itself, for so many rows at once, while it is being timed.
        with store.database.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            for statement in ("VACUUM ANALYZE", "CHECKPOINT"):
                connection.execute(text(statement))
    os.sync()


def milliseconds(api, paths):
    times = {name: [] for name in paths}
    for _ in range(CALLS):
        for name, path in paths.items():
            start = time.perf_counter()
            reply = api.http.get(path)
            times[name].append(1000 * (time.perf_counter() - start))
            assert reply.status_code == 200, reply.text
    return {name: statistics.median(each) for name, each in times.items()}


def under_load(folder, external):
    with Stack(folder, external, lease_seconds=15) as stack, ExitStack() as clients:
        api = stack.api
        spec = {"dataset": api.upload(csv(mixed(2000))), **QUICK_RIDGE}
        run = [api.finish(each) for each in [api.submit(spec) for _ in range(20)]][-1]  # both workers are now warm
        store_copies(stack.store, run["id"], PAGE, spec["dataset"], "old")
        paths = {
            "List": "/runs",
            "List by status": "/runs?status=succeeded",
            "List by tag": "/runs?tag=old",
            "List by dataset": f"/runs?dataset={spec['dataset']}",
            "Poll": f"/runs/{run['id']}",
        }
        quiet = milliseconds(api, paths)

        store_copies(stack.store, run["id"], STORED, spec["dataset"], "new")
        awaited, waiting = [api.submit(spec | {"model": ENDLESS}) for _ in range(WAITING)], []
        eventually(lambda: stack.count(Run.status == "running") == len(stack.workers))
        for at, each in enumerate(awaited):
            path = f"/runs/{each['id']}{'/events' if at % 2 else ''}"
            waiting.append(client := clients.enter_context(socket.create_connection(("127.0.0.1", stack.port))))
            client.sendall(f"GET {path} HTTP/1.1\r\nHost: localhost\r\nPrefer: wait=120\r\n\r\n".encode())
        time.sleep(3)
        loaded = milliseconds(api, paths)
        with frozen([worker.child("trainer") for worker in stack.workers]):  # to tell the load from the shared cores
            paused = milliseconds(api, paths)
        assert stack.count(Run.status == "running", Run.attempt == 1) == len(stack.workers)
        for each in reversed(awaited):
            api.json("POST", f"/runs/{each['id']}/cancel")
        assert {client.recv(12) for client in waiting} == {b"HTTP/1.1 200"}

    name = "PostgreSQL" if external else "SQLite"
    for call in paths:
        ratios = (f"{times[call] / quiet[call]:.2f}" for times in (loaded, paused))
        print_row(name, call, f"{quiet[call]:.1f}", f"{loaded[call]:.1f}", *ratios)
    return max(loaded[call] / quiet[call] for call in paths) <= MOST_SLOWDOWN


def two_workers(folder):
    with Stack(folder, external=True, workers=0, lease_seconds=15) as stack:
        api, seconds = stack.api, []
        spec = {"dataset": api.upload(csv(mixed(1000))), "target": "y", "model": {"family": "boosting"}}
        for count, core in enumerate(sorted(os.sched_getaffinity(0))[:2], 1):
            stack.start_worker("taskset", "--cpu-list", str(core))
            eventually(lambda count=count: len(api.get("/workers")["items"]) == count, seconds=120)
            for runs in (8, BATCH):  # the first warms the new worker
                start = time.perf_counter()
                batch = [api.submit(spec | {"seed": seed}) for seed in range(runs)]
                assert {api.finish(run)["status"] for run in reversed(batch)} == {"succeeded"}
            seconds.append(time.perf_counter() - start)
    one, two = seconds
    print(
        f"\n{BATCH} runs take {one:.1f} s on one one-core worker and {two:.1f} s on two: {one / two:.2f} times as fast."
    )
    return one / two >= LEAST_SPEEDUP


def main():
    parts = {
        "embedded": lambda folder: under_load(folder, external=False),
        "external": lambda folder: under_load(folder, external=True),
        "workers": two_workers,
    }
    print_head("Database", "Call", "Quiet, ms", "Loaded, ms", "Ratio", "With training paused")
    met = []
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            met.append(parts[name](Path(folder)))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
