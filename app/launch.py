"""Starting the API and the worker."""

import os
import signal
import socket
import sys
import threading
from contextlib import ExitStack

from alembic.util import CommandError
from pydantic import ValidationError
from sqlalchemy.exc import ArgumentError, DBAPIError

from app.loopback import is_loopback
from app.supervisor import supervised_worker
from db.settings import Settings
from db.store import Store
from whyfit.errors import WhyfitError
from workers.queue import Queue

WELCOME = """\
whyfit is listening on {url}, with its data in {data_dir}. Ctrl-C stops it.

  curl --data-binary @table.csv {url}/datasets
  curl -H 'Prefer: wait=60' -d '{{"dataset": "ID", "target": "COLUMN"}}' {url}/runs
  curl {url}/diagnose/RUN_ID

Every call is described at {url}/docs
"""


def api(host: str, port: int, with_worker: bool) -> None:
    store = _open_store()
    settings = store.settings
    if not is_loopback(host) and settings.api_key is None:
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
        import uvicorn  # after the worker has been started, so that the two load side by side

        from app.api import create_app

        app = create_app(store, queue)
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        print(WELCOME.format(url=url, data_dir=settings.data_dir), flush=True)
        # Idle connections outlast clients' usual 5 s, so that one is not closed just as it is being reused.
        config = uvicorn.Config(app, log_level="warning", timeout_keep_alive=75, timeout_graceful_shutdown=2)
        uvicorn.Server(config).run([listener])


def worker(queues: list[str] | None, attached: bool) -> None:
    from workers.worker import Worker

    if attached:
        threading.Thread(target=_stop_with_parent, daemon=True).start()
    Worker(_open_store(), queues).run()


def _stop_with_parent() -> None:
    while os.read(sys.stdin.fileno(), 1024):
        pass
    os.kill(os.getpid(), signal.SIGTERM)


def _open_store() -> Store:
    try:
        return Store.open(Settings())
    except ValidationError as error:
        raise WhyfitError("; ".join(f"WHYFIT_{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors())) from None
    except (ArgumentError, ImportError):
        raise WhyfitError("WHYFIT_DATABASE_URL must look like postgresql://user:password@host/name.") from None
    except DBAPIError as error:
        raise WhyfitError(f"The database cannot be opened: {' '.join(str(error.orig).split())}") from None
    except CommandError as error:
        raise WhyfitError(f"The database was written by a newer whyfit ({error}). Upgrade this one.") from None
    except OSError as error:
        raise WhyfitError(f"The data folder cannot be used: {error}. Choose another with --data-dir.") from None


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise WhyfitError(f"Cannot listen on {host}:{port}: {error}. Choose another with --port.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # connections inherit it; without, replies lag 40 ms
    return listener
