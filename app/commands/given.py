"""The spec and the reading options that a command was given."""

import json
from argparse import Namespace
from typing import TYPE_CHECKING

from whyfit.errors import WhyfitError, suggest
from whyfit.record import Json

if TYPE_CHECKING:
    from whyfit.data.options import ReadOptions


def spec(arguments: Namespace) -> Json:
    """Flags win over the file."""
    try:
        document = json.loads(arguments.spec.read_bytes()) if arguments.spec else {}
    except (ValueError, RecursionError) as error:
        raise WhyfitError(f"{arguments.spec} is not valid JSON: {error}.") from None
    if not isinstance(document, dict) or not isinstance(model := document.get("model") or {}, dict):
        raise WhyfitError(f'{arguments.spec} must hold an object, such as {{"model": {{"family": "ridge"}}}}.')
    if arguments.family:
        # Not `patch.apply`, which would drop the parameters of a spec that leaves its family to this flag.
        is_same = model.get("family", arguments.family) == arguments.family
        document["model"] = (model if is_same else {}) | {"family": arguments.family}
    if arguments.target is not None:
        document["target"] = arguments.target
    if not document.keys() & {"target", "continue_from"}:
        raise WhyfitError("Name the column to predict with --target.")
    return document


def options(arguments: Namespace) -> "ReadOptions":
    from pydantic import ValidationError

    from whyfit.data.options import ReadOptions

    for name in dict(arguments.read).keys() - ReadOptions.model_fields.keys():
        raise WhyfitError(f'--read has no option "{name}". {suggest(name, ReadOptions.model_fields)}')
    try:
        return ReadOptions.model_validate(dict(arguments.read))
    except ValidationError as error:
        raise WhyfitError(" ".join(f"--read {each['loc'][0]}: {each['msg']}." for each in error.errors())) from None
