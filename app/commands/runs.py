"""`whyfit runs`."""

import json
from argparse import Namespace
from itertools import islice

from app.commands import remote
from app.commands.terminal import plain
from whyfit.diagnosis.claim import shown
from whyfit.replies import RunReply

HEADER = ("RUN", "MADE (UTC)", "STATUS", "VERDICT", "SCORE", "FAMILY", "NAME OR TARGET")


def run(arguments: Namespace) -> None:
    with remote.connect(arguments) as client:
        matching = client.runs(arguments.status, arguments.verdict, arguments.tag, arguments.dataset)
        found = list(islice(matching, arguments.limit))
    if arguments.json:
        print(json.dumps([each.model_dump(mode="json") for each in found]))
        return
    rows = [HEADER, *map(_cells, found)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print(plain("  ".join(map(str.ljust, row, widths)).rstrip()))


def _cells(run: RunReply) -> tuple[str, ...]:
    spec, is_check = run.resolved, "check" in run.resolved
    scored = "-" if run.score is None else f"{spec['metric']} {shown(run.score)}"
    made = f"{run.created_at:%Y-%m-%d %H:%M}"
    return (
        run.id,
        made,
        run.status,
        run.verdict or "-",
        scored,
        spec["model"]["family"] + " (check)" * is_check,
        run.name or spec["target"],
    )
