"""Pages for people. Their forms call the API."""

from collections.abc import Iterator

from fastapi import APIRouter, Response
from fastapi.responses import FileResponse, RedirectResponse

from app.context import Service
from app.pages import page
from app.replies import of_run
from app.routes.parameters import Cursor
from db import datasets, runs
from whyfit.data.options import ReadOptions
from whyfit.families.registry import BLEND, PARAMS
from whyfit.report.templating import PLOTLY_FILE, PLOTLY_PATH

router = APIRouter(include_in_schema=False)

RUNS, DATASETS, MOST_COLUMNS = 30, 5, 1000


@router.get("/")
def home(service: Service, cursor: Cursor = None) -> Response:
    with service.database.read() as session:
        found, following = runs.page(session, RUNS, cursor, None, None)
        latest = datasets.latest(session, DATASETS)
    return page(
        "home.html", runs=[*map(of_run, found)], following=following, datasets=latest, options=_reading_options()
    )


@router.get("/pages/datasets/{dataset_id}")
def dataset_page(dataset_id: str, service: Service) -> Response:
    with service.database.read() as session:
        dataset = datasets.get(session, dataset_id)
    columns = dataset.columns
    if len(columns) > MOST_COLUMNS:
        columns = [*columns[: MOST_COLUMNS // 2], *columns[-MOST_COLUMNS // 2 :]]
    return page("dataset.html", dataset=dataset, columns=columns, families=[n for n in PARAMS if n != BLEND.name])


@router.get("/pages/runs/{run_id}")
def run_page(run_id: str, service: Service) -> Response:
    """Its progress, its failure, or on to its report."""
    run = service.run(run_id)
    return RedirectResponse(f"/diagnose/{run.id}", 303) if run.status == "succeeded" else page("run.html", run=run)


@router.get(PLOTLY_PATH)
def plotly() -> Response:
    return FileResponse(PLOTLY_FILE, headers={"Cache-Control": "private, max-age=31536000, immutable"})


def _reading_options() -> Iterator[tuple[str, str, list[str]]]:
    for name, field in _OPTIONS.items():
        form = field["anyOf"][0]
        yield name, field["description"], ["true", "false"] if form["type"] == "boolean" else form.get("enum", [])


_OPTIONS = ReadOptions.model_json_schema()["properties"]
