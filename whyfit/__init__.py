"""Train a model on a table and find out why it is not better."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from whyfit.checking import check
    from whyfit.client import Client
    from whyfit.model_file import load
    from whyfit.training import train

__all__ = ["Client", "check", "load", "train"]

_HOMES = {
    "Client": "whyfit.client",
    "check": "whyfit.checking",
    "load": "whyfit.model_file",
    "train": "whyfit.training",
}


def __getattr__(name: str) -> Any:
    # Imported on first use, so that the command line starts without NumPy.
    if name not in _HOMES:
        raise AttributeError(f"module 'whyfit' has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
