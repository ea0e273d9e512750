"""Starts the command line, which lives with the service."""

import importlib
import sys
from pathlib import Path


def main() -> None:
    package = Path(__file__).parent
    installed = package / "_service"
    # First on the path, so that a user's own app.py or db.py is never taken for ours.
    sys.path.insert(0, str(installed if installed.is_dir() else package.parent))
    importlib.import_module("app.cli").main()


if __name__ == "__main__":
    main()
