"""`whyfit train`."""

import os
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from app.commands import given, verdicts
from app.commands.terminal import note, progress_bar
from app.loading import load_solver, loading
from whyfit.errors import DataError, WhyfitError
from whyfit.pipes import rereadable
from whyfit.record import Json
from workers import tuning

T = TypeVar("T")


def run(arguments: Namespace) -> None:
    inputs = [*arguments.files, *filter(None, [arguments.test, arguments.spec])]
    outputs = [*filter(None, [arguments.report, arguments.save])]
    for at, output in enumerate(outputs):
        if output.resolve() in (each.resolve() for each in (*inputs, *outputs[:at])):
            raise WhyfitError(f"{output} is named twice, and would be overwritten. Choose another name.")
    spec = given.spec(arguments)
    if "mismatch" in arguments.fail_on and not (arguments.test or spec.keys() & {"test_dataset", "continue_from"}):
        note("Warning: mismatch cannot be found without --test.")
    (_on_a_service if arguments.url or os.environ.get("WHYFIT_URL") else _here)(arguments, spec)


def _here(arguments: Namespace, spec: Json) -> None:
    tuning.apply_here()
    with loading():
        from whyfit import model_file
        from whyfit.data.given import Source
        from whyfit.data.read import read_table
        from whyfit.training import Listener, train

        load_solver((spec.get("model") or {}).get("family"))

    for name in ("continue_from", "webhook", *(() if arguments.test else ("test_dataset",))):
        if spec.get(name):
            raise WhyfitError(f"The spec's {name} needs a service. Give its --url, or leave {name} out.")
    options = given.options(arguments)
    tables = [_of_file(file, lambda file: read_table(rereadable(file), options)) for file in arguments.files]
    for file, table in zip(arguments.files, tables, strict=True):
        for each in table.notes:
            note(f"{file}: {each}")
    with progress_bar() as show:

        class Watching(Listener):
            def progress(self, stage: str, fraction: float) -> None:
                show(stage, fraction)

        result = train(tables, spec, arguments.test and Source(rereadable(arguments.test), options), Watching())
    if arguments.save:
        model_file.save(result.model, arguments.save)
    if arguments.report:
        arguments.report.write_text(result.html(), encoding="utf-8")
    verdicts.tell(result.report.diagnosis, result.report.warnings, arguments)


def _on_a_service(arguments: Namespace, spec: Json) -> None:
    from app.commands import remote

    options = given.options(arguments).model_dump() if arguments.read else {}
    with remote.connect(arguments) as client:

        def upload(file: Path) -> str:
            dataset = _of_file(file, lambda file: client.upload(file, **options))
            for each in dataset.notes:
                note(f"{file}: {each}")
            return dataset.id

        ids = [*map(upload, arguments.files)]
        spec["dataset"] = ids if ids[1:] else ids[0]
        if arguments.test:
            spec["test_dataset"] = upload(arguments.test)
        started = client.submit(spec)
        note(f"Run {started.id}: {client.url}/pages/runs/{started.id}")
        remote.see_through(client, started, arguments, arguments.save)


def _of_file(file: Path, read: Callable[[Path], T]) -> T:
    try:
        return read(file)
    except WhyfitError as error:
        if error.code != DataError.code:
            raise
        raise DataError(f"{file}: {error}{' Options go in --read NAME=VALUE.' * ('`' in str(error))}") from None
