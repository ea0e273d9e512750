"""Tells a caller that its run has ended, in the Standard Webhooks format.

The API sends them, not the workers: a run can be cancelled with no worker alive, and only the API need hold the secret
or reach the receivers."""

import logging
import ssl
import threading
from contextlib import suppress
from datetime import timedelta
from http.cookiejar import CookieJar, DefaultCookiePolicy

import httpx
from pydantic_core import to_json
from standardwebhooks import Webhook

from app.replies import of_run
from db import deliveries
from db.database import Database
from db.errors import UnavailableError
from db.settings import Settings
from db.tables import Run, now
from whyfit.errors import SpecError
from workers import logs

POLL_SECONDS = 0.5
TIMEOUT_SECONDS = 15
CLAIM_SECONDS = 2 * TIMEOUT_SECONDS
MOST_AT_ONCE = 32
LONGEST_PAUSE_SECONDS = 3600
GIVEN_UP_AFTER = timedelta(days=3)

log = logging.getLogger(__name__)


def allowed(text: str, settings: Settings) -> httpx.URL:
    """The URL as the client that calls it reads it, so that no spelling can pass here and lead elsewhere."""
    try:
        url = httpx.URL(text)
        name = url.raw_host.decode("ascii")
    except (httpx.InvalidURL, ValueError):
        url, name = httpx.URL(), ""
    if url.scheme not in ("http", "https") or not name or url.userinfo or not 0 <= (url.port or 0) < 2**16:
        raise SpecError("webhook must be an http or https URL, with no user or password in it.", "/webhook")
    host = f"[{name}]" if ":" in name else name
    place = f"{host}:{url.port if url.port is not None else (443 if url.scheme == 'https' else 80)}"
    if not {host, place}.intersection(settings.webhook_hosts):
        detail = f'Webhooks may not go to "{place}". The operator must list it in WHYFIT_WEBHOOK_HOSTS.'
        raise SpecError(detail, "/webhook")
    return url


class Sender:
    def __init__(self, database: Database, settings: Settings) -> None:
        assert settings.webhook_secret
        self._database, self._settings = database, settings
        self._signer = Webhook(settings.webhook_secret.get_secret_value())
        self._client = httpx.Client(
            verify=ssl.create_default_context(),
            cookies=CookieJar(DefaultCookiePolicy(allowed_domains=[])),
            follow_redirects=False,
            trust_env=False,
            timeout=TIMEOUT_SECONDS,
        )
        self._slots = threading.Semaphore(MOST_AT_ONCE)

    def send_those_due(self) -> None:
        """Each in a thread of its own, so that a slow receiver does not hold up the others."""
        with self._database.read() as session:
            due = deliveries.due(session, 1000)
        for run_number in due:
            with self._slots, self._database.write() as session:  # claimed only once it can start
                claimed = deliveries.claim(session, run_number, CLAIM_SECONDS)
            if claimed and self._slots.acquire():
                threading.Thread(target=self._deliver, args=claimed, daemon=True).start()

    def _deliver(self, run: Run, tries: int) -> None:
        try:
            with logs.about(run_id=run.id), suppress(UnavailableError):  # the claim lapses, and it is sent again
                is_over = self._try(run)
                if not is_over and (is_over := now() - (run.finished_at or now()) > GIVEN_UP_AFTER):
                    log.error("The webhook was given up on after %d tries", tries)
                with self._database.write() as session:
                    if is_over:
                        deliveries.close(session, run.number)
                    else:
                        deliveries.postpone(session, run.number, min(2 ** (tries - 1), LONGEST_PAUSE_SECONDS))
        finally:
            self._slots.release()

    def _try(self, run: Run) -> bool:
        """False if it is worth trying again. The URL is never logged, as it may hold a token."""
        message_id, sent_at = f"msg_{run.id}", now()
        body = to_json({"type": f"run.{run.status}", "timestamp": run.finished_at, "data": of_run(run)})
        headers = {
            "content-type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": str(int(sent_at.timestamp())),
            "webhook-signature": self._signer.sign(message_id, sent_at, body.decode()),
        }
        try:
            url = allowed(run.resolved["webhook"], self._settings)  # the list may have changed since
            with self._client.stream("POST", url, content=body, headers=headers) as reply:
                status = reply.status_code
        except (httpx.HTTPError, SpecError) as error:
            log.warning("The webhook was not delivered (%s: %s)", type(error).__name__, error)
            return False
        log.log(logging.INFO if reply.is_success else logging.WARNING, "The webhook's receiver answered %s", status)
        return reply.is_success or status == 410
