"""One-row `/predict` beside `mlflow models serve`, on equal models, with the same client."""

import asyncio
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.features.cases import CASES, TRAINING_ROWS
from benchmarks.features.inputs import orders, write
from benchmarks.measure import PEERS, PEERS_ENVIRONMENT, as_peer, memory_of, print_head, print_row
from benchmarks.service import seconds_until
from tests.support import servers
from tests.support.service import Process, Service

LEAST_RATIO = 2
MODELS = ("ridge", "boosting", "mlp")
SECONDS, CLIENTS = 3, 8


async def calls(port, path, bodies, seconds):
    """The time of each call on one connection. A fuller client would take as long as the server does."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    head, times, end = (
        f"POST {path} HTTP/1.1\r\nHost: localhost:{port}\r\nContent-Type: application/json",
        [],
        time.time() + seconds,
    )
    while time.time() < end:
        body, start = bodies[len(times) % len(bodies)], time.perf_counter()
        writer.write(f"{head}\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
        reply = await reader.readuntil(b"\r\n\r\n")
        answer = await reader.readexactly(int(re.search(rb"(?i)content-length: (\d+)", reply)[1]))
        times.append(time.perf_counter() - start)
        assert b"predictions" in answer, answer
    writer.close()
    return times


async def load(*call):
    """The median seconds of a lone caller, and the calls a second of several."""
    await calls(*call, SECONDS / 6)
    alone, together = (
        await calls(*call, SECONDS),
        await asyncio.gather(*(calls(*call, SECONDS) for _ in range(CLIENTS))),
    )
    return statistics.median(alone), sum(map(len, together)) / SECONDS


def of_mlflow(case, folder, rows):
    as_peer("benchmarks.features.side", "peer", CASES.index(case), folder, "save_served")
    port, settings = servers.free_port(), PEERS_ENVIRONMENT | {"PATH": f"{PEERS}:{os.environ['PATH']}"}
    command = [PEERS / "mlflow", "models", "serve", "-m", "served", "--env-manager", "local", "--port", str(port)]
    with Process(folder, command, subprocess.DEVNULL, subprocess.DEVNULL, **settings) as server:
        seconds_until(f"http://127.0.0.1:{port}/ping", 0)
        figures = asyncio.run(load(port, "/invocations", [json.dumps({"dataframe_records": [row]}) for row in rows]))
        return *figures, max(memory_of(process, "VmHWM") for process in server.processes())


def main():
    titles = "whyfit, ms", "MLflow, ms", "Ratio", "whyfit, calls/s", "MLflow, calls/s", "Ratio", "Peak MB"
    print_head("Model", *titles)
    rows, met = orders(500, "numbers", False, seed=1).drop("y").to_dicts(), True
    # Both log each call, as they do unless told otherwise.
    with (
        tempfile.TemporaryDirectory() as home,
        Service(home, stderr=subprocess.DEVNULL, WHYFIT_LOG_LEVEL="") as service,
    ):
        for name in MODELS:
            case, folder = (
                next(each for each in CASES if each.name == f"predict {name}"),
                Path(tempfile.mkdtemp(dir=home)),
            )
            file = write(orders(TRAINING_ROWS, "numbers", False, seed=2), folder / "training.csv")
            run = service.train({"dataset": service.upload(file.read_bytes()), "target": "y", **case.spec})
            theirs, their_rate, their_peak = of_mlflow(case, folder, rows)
            bodies = [json.dumps({"rows": [row]}) for row in rows]
            ours, rate = asyncio.run(load(service.http.base_url.port, f"/runs/{run['id']}/predict", bodies))
            latencies = f"{1000 * ours:.2f}", f"{1000 * theirs:.2f}", f"{theirs / ours:.1f}×"
            peaks = f"{memory_of(service.process, 'VmHWM') / 1e6:.0f} / {their_peak / 1e6:.0f}"
            print_row(name, *latencies, f"{rate:,.0f}", f"{their_rate:,.0f}", f"{rate / their_rate:.1f}×", peaks)
            met &= min(theirs / ours, rate / their_rate) >= LEAST_RATIO
    sys.exit(not met)


if __name__ == "__main__":
    main()
