"""`whyfit predict`."""

import json
import re
import sys
from argparse import Namespace
from pathlib import Path

from app import exports
from app.commands import given
from app.commands.terminal import note, plain
from app.loading import load_solver, loading
from whyfit.errors import WhyfitError
from whyfit.pipes import rereadable
from whyfit.replies import Predictions


def run(arguments: Namespace) -> None:
    answers = _answers(arguments)
    for warning in answers.warnings:
        note(f"Warning: {warning}")
    if arguments.json:
        print(json.dumps(answers.model_dump(exclude_none=True)))
    else:
        text = exports.predictions_as_csv(answers)
        print("\n".join(map(plain, text.split("\n"))) if sys.stdout.isatty() else text, end="")


def _answers(arguments: Namespace) -> Predictions:
    with loading():
        options, asked = given.options(arguments), {"interval": arguments.interval, "explain": arguments.explain}
    if Path(arguments.model).is_file():
        with loading():
            from whyfit.model_file import load

            model = load(arguments.model)
            load_solver(model.params.family)
        return model.predict(rereadable(arguments.file), options, **asked)
    if not re.fullmatch("[0-9a-f]+", arguments.model):
        raise WhyfitError(f'"{arguments.model}" is neither a model file nor the id of a run.')
    from app.commands import remote

    with remote.connect(arguments) as client:
        return client.predict(arguments.model, arguments.file, **asked, **options.model_dump())
