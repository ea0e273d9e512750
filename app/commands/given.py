"""The spec and the reading options that a command was given."""

import json
from argparse import Namespace
from typing import TYPE_CHECKING, Any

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
        if document.get("search"):
            document["search"] = _within(document["search"], arguments.family) or None
    if arguments.target is not None:
        document["target"] = arguments.target
    if not document.keys() & {"target", "continue_from"}:
        raise WhyfitError("Name the column to predict with --target.")
    return document


def _within(search: Any, family: str) -> Any:
    """A search without its models of other families. What is malformed is left for the spec's own checks."""

    def suits(model: object) -> bool:
        return not isinstance(model, dict) or model.get("family", family) == family

    if isinstance(search, dict):
        rest = {path: values for path, values in search.items() if path != "model.family"}
        if isinstance(models := rest.get("model"), list) and models:
            rest["model"] = [*filter(suits, models)]
            if not rest["model"]:
                del rest["model"]
        return rest
    if isinstance(search, list) and all(isinstance(each, dict) for each in search):
        if own := [each for each in search if suits(each.get("model"))]:
            return own
        rests = ({name: value for name, value in each.items() if name != "model"} for each in search)
        return [*filter(None, {json.dumps(each, sort_keys=True): each for each in rests}.values())]
    return search


def options(arguments: Namespace) -> "ReadOptions":
    from pydantic import ValidationError

    from whyfit.data.options import ReadOptions

    for name in dict(arguments.read).keys() - ReadOptions.model_fields.keys():
        raise WhyfitError(f'--read has no option "{name}". {suggest(name, ReadOptions.model_fields)}')
    try:
        return ReadOptions.model_validate(dict(arguments.read))
    except ValidationError as error:
        raise WhyfitError(" ".join(f"--read {each['loc'][0]}: {each['msg']}." for each in error.errors())) from None
