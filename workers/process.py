"""Child processes that end with their parent."""

import os
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

NICENESS = 8


def spawn(
    command: str, env: Mapping[str, str], stdout: int | None = None, files: Sequence[int] = ()
) -> "subprocess.Popen[bytes]":
    """Runs a `whyfit` command that ends when its input closes, as it does if this process is killed.

    Spawned, never forked, since OpenMP does not survive a fork. In its own session, so that Ctrl-C reaches the parent
    alone and things stop in order. With -P, so that nothing in the current folder can be imported by mistake."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "whyfit", *command.split()],
        stdin=subprocess.PIPE,
        stdout=stdout,
        bufsize=0,
        env=env,
        pass_fds=files,
        start_new_session=True,
    )


def environment_without_secrets() -> dict[str, str]:
    """For a child that only computes, on files that callers sent."""
    return {name: value for name, value in os.environ.items() if not name.startswith(("WHYFIT_", "AWS_"))}


def give_way() -> None:
    """For a child that computes. The API and the database then get a core first, so that calls stay prompt. And when
    memory runs out, Linux kills this process and not its parent, which can say what happened."""
    niceness = os.nice(NICENESS)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    with suppress(OSError):
        for thread in Path("/proc/self/task").iterdir():
            os.setpriority(os.PRIO_PROCESS, int(thread.name), niceness)
    with suppress(OSError):  # where Linux shares time out by session, this is the one that counts
        Path("/proc/self/autogroup").write_text(str(niceness))


def jobs_and_replies() -> tuple["queue.SimpleQueue[bytes]", BinaryIO]:
    """For a child that computes: the lines of its input, and its output. It exits at once when the input closes, since
    the parent is then gone and a solver may be deep in C. What a solver prints goes to standard error."""
    jobs, replies = queue.SimpleQueue[bytes](), os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    def listen() -> None:
        for line in sys.stdin.buffer:
            jobs.put(line)
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    return jobs, replies


def when_input_closes(end: Callable[[], object]) -> None:
    def watch() -> None:
        while os.read(sys.stdin.fileno(), 1024):
            pass
        end()

    threading.Thread(target=watch, daemon=True).start()
