"""The application under uvicorn, with the work that goes on beside it."""

import gc
import socket

import uvicorn
from threadpoolctl import threadpool_limits

from app.api import create_app
from app.context import Context
from db.store import Store
from workers import chores
from workers.queue import Queue


class Server(uvicorn.Server):
    def __init__(self, store: Store, queue: Queue) -> None:
        self.context = Context(store, queue)
        threadpool_limits(1, "blas")  # requests already run side by side
        if store.settings.webhook_hosts:
            from app import webhooks

            chores.repeat(webhooks.Sender(store.database, store.settings).send_those_due, webhooks.POLL_SECONDS)
        # Idle connections outlast clients' usual 5 s, so that one is not closed just as it is being reused.
        super().__init__(
            uvicorn.Config(
                create_app(self.context),
                log_config=None,
                access_log=False,
                timeout_keep_alive=75,
                timeout_graceful_shutdown=2,
            )
        )

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        gc.freeze()  # or each full collection would go through all that was imported, in the middle of some call

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self.context.watcher.closed = True
        await super().shutdown(sockets)
