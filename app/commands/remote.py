"""Calling a service."""

from argparse import Namespace
from pathlib import Path

from app.commands import verdicts
from app.commands.terminal import progress_bar
from whyfit.client import Client
from whyfit.replies import RunReply

FIRST_RETRIES, LATER_RETRIES = 2, 9
"""A wrong URL is soon told. Once a service has answered, a restart is waited out."""


def connect(arguments: Namespace) -> Client:
    return Client(arguments.url, retries=FIRST_RETRIES)


def see_through(client: Client, run: RunReply, arguments: Namespace, model: Path | None = None) -> None:
    """Waits, writes the files that were asked for, and tells the verdict."""
    client.retries = LATER_RETRIES
    if run.status != "succeeded":
        with progress_bar() as show:
            run = client.wait(run, watch=lambda run: show(run.progress.stage, run.progress.fraction))
    if model:
        client.download(run, model)
    if arguments.report:
        arguments.report.write_text(client.html(run), encoding="utf-8")
    verdicts.tell(client.diagnose(run), run.warnings, arguments)
