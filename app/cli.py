"""The `whyfit` command. Each command imports what it needs when it runs, so that `--help` is instant."""

import argparse
import importlib
import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from app.commands import arguments as user
from app.commands.terminal import plain
from app.loading import hide, loading
from whyfit.errors import WhyfitError
from whyfit.loopback import LOCAL_HOST, LOCAL_PORT

CHILDREN = {"trainer": "workers.child", "answer": "app.answers"}
"""Commands that only a worker or the API runs."""


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"whyfit: {plain(message)}. See `{self.prog} --help`.\n")


def main() -> None:
    arguments = _parser().parse_args()
    hide("pandas")
    is_service = arguments.command not in user.NAMES
    try:
        if is_service:
            _run_service(arguments)
        else:
            _run_command(arguments)
    except WhyfitError as error:
        sys.exit(f"whyfit: {plain(error)}")
    except BrokenPipeError:
        os._exit(128 + signal.SIGPIPE)
    except (OSError, MemoryError) as error:
        if is_service:
            raise
        sys.exit(f"whyfit: {plain(error) or 'The memory ran out. Use fewer rows or features.'}")
    except KeyboardInterrupt:
        if not is_service:
            os._exit(128 + signal.SIGINT)  # without waiting for the solvers' threads


def _run_command(arguments: argparse.Namespace) -> NoReturn:
    with loading():
        command = importlib.import_module(f"app.commands.{arguments.command}")
    command.run(arguments)
    sys.stdout.flush()
    os._exit(0)  # its files are closed, and taking the libraries apart would be a sixth of a short command's time


def _run_service(arguments: argparse.Namespace) -> None:
    from workers import logs

    logs.start()
    if getattr(arguments, "data_dir", None):
        os.environ["WHYFIT_DATA_DIR"] = arguments.data_dir
    if module := CHILDREN.get(arguments.command):
        importlib.import_module(module).main()
        return

    from app import launch
    from db import secret_files

    match arguments.command:
        case "worker":
            launch.worker(arguments.queue, arguments.attached)
        case "migrate":
            launch.open_store()
        case "key":
            print(launch.key())
        case "secrets":
            for file in arguments.files:
                secret_files.make(file)
        case "health":
            launch.check_worker()
        case _:
            launch.api(arguments.host, arguments.port, with_worker=arguments.command == "serve")


def _parser() -> argparse.ArgumentParser:
    parser = _Parser("whyfit", description="Train a model on a table and find out why it is not better.")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    user.add(commands)
    serve = commands.add_parser("serve", help="run the API and a worker")
    api = commands.add_parser("api", help="run the API alone")
    worker = commands.add_parser("worker", help="run a worker alone")
    migrate = commands.add_parser("migrate", help="bring the database up to date")
    commands.add_parser("key", help="print the API key")
    secrets = commands.add_parser("secrets", help="write a random secret to each file that does not exist")
    secrets.add_argument("files", nargs="+", type=Path, metavar="FILE")
    health = commands.add_parser("health", help="fail unless a worker on this host is alive")
    for name in CHILDREN:
        commands.add_parser(name)
    for command in (serve, api):
        command.add_argument("--host", default=LOCAL_HOST, help="beyond loopback, WHYFIT_API_KEY must be set")
        command.add_argument("--port", type=int, default=LOCAL_PORT, help="default: %(default)s; 0 takes any free one")
    for command in (serve, api, worker, migrate, health):
        command.add_argument("--data-dir", help="default: WHYFIT_DATA_DIR, or ./whyfit-data")
    worker.add_argument("--queue", choices=["cpu", "gpu"], action="append", help="default: both, if there is a GPU")
    worker.add_argument("--attached", action="store_true", help="stop when standard input closes")
    return parser
