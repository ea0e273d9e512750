"""Child processes that end with their parent."""

import os
import subprocess
import sys
from collections.abc import Mapping


def spawn(command: str, env: Mapping[str, str], stdout: int | None = None) -> "subprocess.Popen[bytes]":
    """Runs a `whyfit` command that ends when its input closes, as it does if this process is killed.

    Spawned, never forked, since OpenMP does not survive a fork. In its own session, so that Ctrl-C reaches the parent
    alone and things stop in order. With -P, so that nothing in the current folder can be imported by mistake."""
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "whyfit", *command.split()],
        stdin=subprocess.PIPE,
        stdout=stdout,
        bufsize=0,
        env={**os.environ, **env},
        start_new_session=True,
    )
