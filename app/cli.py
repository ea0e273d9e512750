"""The `whyfit` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import argparse
import logging
import os
import sys

from whyfit.errors import WhyfitError


def main() -> None:
    arguments = _parser().parse_args()
    logging.basicConfig(format="%(asctime)s %(levelname)s %(name)s: %(message)s")
    if getattr(arguments, "data_dir", None):
        os.environ["WHYFIT_DATA_DIR"] = arguments.data_dir
    try:
        _run(arguments)
    except WhyfitError as error:
        sys.exit(f"whyfit: {error}")
    except KeyboardInterrupt:
        pass


def _run(arguments: argparse.Namespace) -> None:
    if arguments.command == "trainer":
        from workers import child

        child.main()
        return

    from app import launch

    if arguments.command == "worker":
        launch.worker(arguments.queue, arguments.attached)
    else:
        launch.api(arguments.host, arguments.port, with_worker=arguments.command == "serve")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "whyfit", description="Train a model on a table and find out why it is not better."
    )
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    serve = commands.add_parser("serve", help="run the API and a worker")
    api = commands.add_parser("api", help="run the API alone")
    worker = commands.add_parser("worker", help="run a worker alone")
    commands.add_parser("trainer")  # a worker's child process
    for command in (serve, api):
        command.add_argument("--host", default="127.0.0.1", help="beyond loopback, WHYFIT_API_KEY must be set")
        command.add_argument("--port", type=int, default=8000, help="default: 8000; 0 takes any free one")
    for command in (serve, api, worker):
        command.add_argument("--data-dir", help="default: WHYFIT_DATA_DIR, or ./whyfit-data")
    worker.add_argument("--queue", choices=["cpu", "gpu"], action="append", help="default: both, if there is a GPU")
    worker.add_argument("--attached", action="store_true", help="stop when standard input closes")
    return parser
