"""The broker is a doorbell: a message names a run, may be lost, and may come twice. The database is the truth."""

import logging
import sqlite3
from contextlib import closing

from celery import Celery
from sqlalchemy import URL

from db.settings import Settings
from db.tables import CPU, GPU
from workers import embedded_broker

TRAIN = "whyfit.train"

log = logging.getLogger(__name__)


class Queue:
    def __init__(self, settings: Settings) -> None:
        self.celery = Celery("whyfit", set_as_current=False, fixups=[])
        self.celery.conf.update(
            task_default_queue=CPU,
            task_ignore_result=True,
            task_publish_retry=False,
            # No limit: the solo pool asks for a message only when it is free anyway. With a limit, an acknowledgement
            # that Redis was not there to take would count against it for good, and the worker would take no more.
            worker_prefetch_multiplier=0,
            worker_hijack_root_logger=False,
            worker_enable_remote_control=False,
            broker_connection_max_retries=None,
            **(_external(url) if (url := settings.broker) else _embedded(settings)),
        )

    def enqueue(self, run_id: str, queue: str) -> bool:
        """Call it after the commit. False if the broker failed."""
        try:
            self.celery.send_task(TRAIN, args=[run_id], queue=queue)
        except Exception as error:
            log.warning("Run %s stays queued until a worker's sweep finds it: the broker failed (%s)", run_id, error)
            return False
        return True

    def is_reachable(self) -> bool:
        try:
            with self.celery.connection_for_write() as connection:
                connection.ensure_connection(max_retries=0).channel().close()
        except Exception as error:
            log.warning("The broker cannot be reached (%s)", error)
            return False
        return True

    def prepare(self) -> None:
        """Connects and declares the queues, so that the first run does not wait for that."""
        try:
            with self.celery.producer_or_acquire() as producer:
                for queue in (CPU, GPU):
                    producer.maybe_declare(self.celery.amqp.queues[queue])
        except Exception as error:
            log.warning("The broker is not reachable yet (%s)", error)


def _external(url: str) -> dict[str, object]:
    # Without these, a frozen Redis holds up a submission for half a minute.
    options = {"socket_timeout": 2, "socket_connect_timeout": 1, "max_retries": 0}
    return {"broker_url": url, "broker_transport_options": options}


def _embedded(settings: Settings) -> dict[str, object]:
    path = settings.data_dir / "broker.db"
    with closing(sqlite3.connect(path, timeout=10)) as database:
        database.execute("PRAGMA journal_mode = WAL")
    url = str(URL.create("sqlite", database=str(path)))
    return {"broker_url": url, "broker_transport": f"{embedded_broker.__name__}:Transport"}
