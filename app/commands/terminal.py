"""What is printed for a person."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def plain(text: object) -> str:
    """One line with nothing that a terminal would obey."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in str(text))


def note(text: str) -> None:
    print(plain(text), file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[Callable[[str, float], None]]:
    """Drawn only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda stage, fraction: None
        return
    from tqdm import tqdm

    tqdm.set_lock(threading.RLock())  # its own is a semaphore between processes, which an abrupt exit would leave
    with tqdm(total=1, leave=False, bar_format="{desc:<11} {percentage:3.0f}% {bar} {elapsed}") as bar:

        def show(stage: str, fraction: float) -> None:
            if (stage, round(fraction, 2)) != (bar.desc, bar.n):
                bar.n = round(fraction, 2)
                bar.set_description_str(stage)

        yield show
