"""Work that comes round for as long as the process lives."""

import logging
import threading
import time
from collections.abc import Callable

from db.errors import UnavailableError

log = logging.getLogger(__name__)


def repeat(chore: Callable[[], None], seconds: float) -> None:
    """At once and then after each pause, in a thread. A chore must bear being cut off at any moment."""

    def loop() -> None:
        while True:
            try:
                chore()
            except UnavailableError as error:
                log.debug("%s waits for the database (%s)", chore.__qualname__, error.__cause__)
            except Exception:
                log.exception("%s failed", chore.__qualname__)
            time.sleep(seconds)

    threading.Thread(target=loop, daemon=True).start()
