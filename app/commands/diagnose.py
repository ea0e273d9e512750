"""`whyfit diagnose`."""

from argparse import Namespace

from app.commands import remote


def run(arguments: Namespace) -> None:
    with remote.connect(arguments) as client:
        remote.see_through(client, client.run(arguments.run), arguments)
