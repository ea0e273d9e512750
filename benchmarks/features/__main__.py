"""Prints the table. It fails if whyfit is slower than a peer by more than the service's fixed cost for a run."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.features import served
from benchmarks.features.cases import CASES
from benchmarks.features.inputs import orders, write
from benchmarks.features.side import least_seconds
from benchmarks.measure import PEERS, PEERS_ENVIRONMENT, as_peer, fixed_cost, print_head, print_row, watch_rise
from db.settings import Settings
from db.store import Store
from tests.support.service import ROOT, WHYFIT, Service, clean_environment

PREPARATIONS = {"predict": "save_model", "explain": "save_model", "listing": "store_runs"}


def in_a_process(side, case, folder):
    """Its warm `seconds`, `peak` and `loss`; and the `script`'s seconds, from its start to the first call's end."""
    python = PEERS / "python" if side == "peer" else sys.executable
    command = [python, "-m", "benchmarks.features.side", side, str(CASES.index(case)), folder]
    start, options = time.perf_counter(), {"cwd": ROOT, "env": clean_environment(**PEERS_ENVIRONMENT)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, **options) as process:
        assert process.stdout.readline() == b"done\n", f"{side} failed on {case.name}"
        return {"script": time.perf_counter() - start} | json.loads(process.stdout.readline())


def on_the_command_line(arguments):
    start = time.perf_counter()
    process = subprocess.Popen(
        [WHYFIT, *arguments], env=clean_environment(), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    peak = 0
    while not (ended := os.waitpid(process.pid, os.WNOHANG))[0]:  # its rusage would start from this process's size
        found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        peak = 1024 * int(found[1]) if found else peak
        time.sleep(0.005)
    assert ended[1] == 0, process.stderr.read()
    return {"seconds": time.perf_counter() - start, "peak": peak}


def over_http(call, service):
    rise, start = watch_rise(service.processes()), time.perf_counter()
    call(0)
    return {"seconds": least_seconds(call, time.perf_counter() - start), "peak": rise()}


def paired(sides):
    """Each of whyfit's interfaces, with the peer's seconds to set against it."""
    against = {"Python": "seconds", "HTTP": "seconds", "command": "script"}
    return {name: (sides[name], sides["peer"][against[name]]) for name in against if name in sides}


def behind(sides, allowed):
    return [name for name, (own, theirs) in paired(sides).items() if own["seconds"] > theirs + allowed]


def best_of(first, second):
    return first | {name: min(first[name], second[name]) for name in ("seconds", "script") if name in first}


def compare(case, folder, service, allowed, commands):
    frame = orders(case.rows, case.table, case.classes, seed=1)
    write(frame.drop("y") if case.kind in ("predict", "explain") else frame, folder / f"table.{case.format}")
    call, command = getattr(served, case.kind)(case, folder, service)
    if case.kind in PREPARATIONS:
        as_peer("benchmarks.features.side", "peer", CASES.index(case), folder, PREPARATIONS[case.kind])

    def each_side():
        sides = {"HTTP": over_http(call, service), "peer": in_a_process("peer", case, folder)}
        sides["Python"] = in_a_process("library", case, folder)
        return sides | ({"command": on_the_command_line(command)} if commands else {})

    sides = each_side()
    if behind(sides, allowed):  # noise can be as large as what is allowed
        sides = {name: best_of(sides[name], again) for name, again in each_side().items()}
    peer, python, pairs, slower = sides["peer"], sides["Python"], paired(sides), behind(sides, allowed)
    ours = [f"{_time(own['seconds'])} ({theirs / own['seconds']:.1f}×)" for own, theirs in pairs.values()]
    peaks = " / ".join(f"{each['peak'] / 1e6:.0f}" for each in (peer, *(own for own, _ in pairs.values())))
    losses = f"{python['loss'] / peer['loss']:.2f}" if python["loss"] and peer["loss"] else ""
    notes = [f"{case.bound_by} on both sides"] if case.bound_by else []
    notes += [f"**Slower: {', '.join(slower)}**"] if slower else []
    named = case.name, f"{case.rows:,}", case.peer, _time(peer["seconds"])
    print_row(*named, *ours[:2], _time(peer["script"]), "".join(ours[2:]), peaks, losses, ". ".join(notes))
    return not slower


def _time(seconds):
    return f"{1000 * seconds:,.{0 if seconds > 0.01 else 1}f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help='a pattern for the name and the size, such as "svm.*large"')
    parser.add_argument("--no-commands", action="store_true")
    arguments, met = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as home, Service(home) as service:
        service.store, allowed = Store.open(Settings(data_dir=Path(home) / "whyfit-data")), fixed_cost(service)
        print(f"The fixed cost is {1000 * allowed:.0f} ms.\n")
        titles = "Peer, ms", "Python, ms", "HTTP, ms", "Script, ms", "Command, ms", "Peak MB", "Loss", "Notes"
        print_head("Feature", "Rows", "Peer", *titles)
        for case in CASES:
            if re.search(arguments.only, f"{case.name} {'small' if case.rows == case.small else 'large'}"):
                with tempfile.TemporaryDirectory(dir=home) as folder:
                    met.append(compare(case, Path(folder), service, allowed, not arguments.no_commands))
    sys.exit(not all(met))


if __name__ == "__main__":
    main()
