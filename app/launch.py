"""Starting the API and the worker."""

import errno
import os
import signal
import socket
from contextlib import ExitStack
from pathlib import Path

from alembic.util import CommandError
from pydantic import ValidationError
from sqlalchemy.exc import ArgumentError, DBAPIError

from app.supervisor import supervised_worker
from db import roster
from db.database import Database
from db.settings import Settings
from db.store import Store
from whyfit.errors import WhyfitError
from whyfit.loopback import is_loopback
from workers import chores, logs
from workers.process import when_input_closes
from workers.queue import Queue

TRIM_SECONDS = 300
WELCOME = """\
whyfit is listening on {url}, with its data in {data_dir}. Ctrl-C stops it.

  curl --data-binary @table.csv {url}/datasets
  curl -H 'Prefer: wait=60' -d '{{"dataset": "ID", "target": "COLUMN"}}' {url}/runs
  curl {url}/diagnose/RUN_ID

Every call is described at {url}/docs
"""


def api(host: str, port: int, with_worker: bool) -> None:
    store = open_store()
    settings = store.settings
    if not is_loopback(host) and settings.key is None:
        raise WhyfitError(
            f"Anyone who can reach {host} could use the service. Set WHYFIT_API_KEY, or leave out --host."
        )
    listener = _listen(host, port)
    queue = Queue(settings)
    queue.prepare()
    # uvicorn raises the signal again once it has stopped, and the default action would skip stopping the worker.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with ExitStack() as stack:
        if with_worker:
            stack.enter_context(supervised_worker())
        from app.server import Server  # after the worker has been started, so that the two load side by side

        server = Server(store, queue)
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        print(WELCOME.format(url=url, data_dir=settings.data_dir), flush=True)
        server.run([listener])


def worker(queues: list[str] | None, attached: bool) -> None:
    from workers.worker import Worker

    if attached:
        when_input_closes(lambda: os.kill(os.getpid(), signal.SIGTERM))
    Worker(open_store(), queues).run()


def key() -> str:
    if (found := _settings().key) is None:
        raise WhyfitError("There is no key, so only this machine is served. Set WHYFIT_API_KEY or WHYFIT_API_KEY_FILE.")
    return found


def check_worker() -> None:
    """A container's health check."""
    url = _settings().database
    if url.get_backend_name() == "sqlite" and not Path(url.database or "").is_file():  # connecting would make it
        raise WhyfitError(f"There is no database at {url.database}, and so no worker. Check --data-dir.")
    with Database(url).read() as session:
        if socket.gethostname() not in (worker.host for worker in roster.alive(session)):
            raise WhyfitError("No worker on this host is alive.")


def open_store() -> Store:
    settings = _settings()
    try:
        logs.start(settings.log_level, settings.secrets)
        store = Store.open(settings)
    except (ArgumentError, ImportError):
        raise WhyfitError("WHYFIT_DATABASE_URL must look like postgresql://user:password@host/name.") from None
    except DBAPIError as error:
        raise WhyfitError(f"The database cannot be opened: {' '.join(str(error.orig).split())}") from None
    except CommandError as error:
        raise WhyfitError(f"The database was written by a newer whyfit ({error}). Upgrade this one.") from None
    except OSError as error:
        if settings.storage_url and error.errno == errno.EIO:
            advice = "Check that it exists, and the AWS_* variables."
            raise WhyfitError(f"The bucket {settings.storage_url} cannot be used: {error.strerror}. {advice}") from None
        raise WhyfitError(f"The data folder cannot be used: {error}. Choose another with --data-dir.") from None
    chores.repeat(store.blobs.trim, TRIM_SECONDS)
    return store


def _settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        raise WhyfitError("; ".join(f"WHYFIT_{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors())) from None


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise WhyfitError(f"Cannot listen on {host}:{port}: {error}. Choose another with --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it; without, replies lag 40 ms
    return listener
