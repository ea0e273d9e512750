"""Turns each fault up from nothing to severe, and holds the diagnosis to what many fresh rows show."""

import argparse
import sys
from collections import defaultdict
from dataclasses import dataclass
from itertools import product

import numpy as np
from joblib import Parallel, delayed
from sklearn.metrics import log_loss, root_mean_squared_error

import whyfit
from benchmarks.faults import DIALS
from benchmarks.measure import print_head, print_row
from tests.support.tables import QUICK, csv, outputs
from whyfit import threads
from whyfit.data.given import Source
from whyfit.data.read import read_table
from whyfit.spec import patch

LEAST_COVERAGE, MOST_FALSE_CLAIMS = 0.85, 0.05
NOTHING, SEVERE = 0.02, 0.4
"""A true cost, as a share of all that the sound model gains on a constant."""
TOO_FEW_ROWS = 30


@dataclass(frozen=True)
class Outcome:
    dial: str
    rows: int
    size: float
    """The true cost, as a share of the sound model's gain on a constant."""
    verdict: str
    claimed: bool
    holds_cost: bool | None
    holds_gain: list[bool]
    kept_promise: list[bool]


def diagnose(dial, rows, degree, seed):
    threads.cpu_count = lambda: 1  # the cases run side by side instead
    case = dial.case(seed, classifies := bool(seed % 2), rows, degree)
    table, spec = read_table(csv(case.train)), {"target": "y", "seed": seed, **case.faulty}

    def trained(spec):
        return whyfit.train(table, {"target": "y", "seed": seed} | spec | QUICK)

    def score(result, fresh):
        return (log_loss if classifies else root_mean_squared_error)(fresh["y"], outputs(result.model, fresh))

    run = whyfit.train(table, spec, None if case.test is None else Source(csv(case.test)))
    diagnosis, faulty = run.report.diagnosis, score(run, case.fresh)
    sound = score(trained(case.sound), case.fresh if case.like_training is None else case.like_training)
    cost = faulty - (diagnosis.scores.validation if dial.fault == "leakage" else sound)
    cause = next((each for each in diagnosis.causes if each.kind == dial.fault), None)

    holds_gain, kept_promise = [], []
    for remedy in (each for each in diagnosis.remedies if each.patch and diagnosis.verdict != "leakage"):
        rerun, own_rows = (
            trained(patch.apply(spec, remedy.patch)),
            case.fresh if case.test is None else case.like_training,
        )
        low, high = remedy.measured.gain_interval
        holds_gain.append(low <= score(run, own_rows) - score(rerun, own_rows) <= high)
        kept_promise.append(bool(np.isclose(rerun.report.diagnosis.scores.validation, remedy.measured.after, 1e-9)))
    holds = cause and cause.interval[0] <= cost <= cause.interval[1]
    size = cost / max(diagnosis.scores.baseline - sound, 1e-9)
    return Outcome(dial.name, rows, size, diagnosis.verdict, bool(cause), holds, holds_gain, kept_promise)


def share(flags):
    flags = list(flags)
    return f"{sum(flags)} of {len(flags)}"


def report(title, outcomes):
    nothing, severe = [o for o in outcomes if o.size < NOTHING], [o for o in outcomes if o.size > SEVERE]
    print_row(
        title,
        share(each.holds_cost for each in outcomes if each.claimed),
        share(each.claimed for each in nothing),
        share(each.claimed for each in severe),
        share(each.verdict == "healthy" for each in severe),
        share(flag for each in outcomes for flag in each.holds_gain),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[TOO_FEW_ROWS, 200, 2000, 20_000])
    parser.add_argument("--seeds", type=int, nargs="+", default=[101, 102], help="odd ones classify")
    arguments = parser.parse_args()
    jobs = [
        delayed(diagnose)(dial, rows, degree, seed + 1000 * at)
        for rows, dial in product(arguments.rows, DIALS)
        for seed, (at, degree) in product(arguments.seeds, enumerate(dial.degrees))
    ]
    outcomes, groups = Parallel(-1)(jobs), defaultdict(list)
    few, outcomes = [o for o in outcomes if o.rows == TOO_FEW_ROWS], [o for o in outcomes if o.rows != TOO_FEW_ROWS]
    for title, each in [(f"{o.rows:,} rows", o) for o in outcomes] + [(o.dial, o) for o in outcomes]:
        groups[title].append(each)
    print_head(
        "Cases",
        "Interval holds the cost",
        "Claimed, costs nothing",
        "Claimed, severe",
        "Healthy, severe",
        "Gain interval holds",
    )
    for title, some in (groups | {"all": outcomes}).items():
        report(title, some)
    promises = [flag for each in (*outcomes, *few) for flag in each.kept_promise]
    print(f"\nReruns got the promised score: {share(promises)}.")
    print(f"With {TOO_FEW_ROWS} rows, healthy: {share(each.verdict == 'healthy' for each in few)}.")
    covered = np.mean([each.holds_cost for each in outcomes if each.claimed])
    false = np.mean([each.claimed for each in outcomes if each.size < NOTHING])
    sys.exit(
        bool(
            covered < LEAST_COVERAGE
            or false > MOST_FALSE_CLAIMS
            or not all(promises)
            or any(o.verdict == "healthy" for o in few)
        )
    )


if __name__ == "__main__":
    main()
