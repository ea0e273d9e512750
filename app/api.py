"""The FastAPI application."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from pydantic.json_schema import models_json_schema
from threadpoolctl import threadpool_limits

from app import problems
from app.access import Access
from app.context import Context
from app.routes import datasets, events, results, runs, workers
from app.submission import RunSpec
from db.store import Store
from whyfit.record import Json
from workers.queue import Queue

_REFUSED: Json = {
    "description": "The request was refused.",
    "content": {problems.MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}},
}


def create_app(store: Store, queue: Queue) -> FastAPI:
    app = FastAPIOffline(
        title="whyfit",
        summary="Trains a model on a table and says why it is not better.",
        version=version("whyfit"),
        redoc_url=None,
        responses={"4XX": _REFUSED},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.context = Context(store, queue)
    key = store.settings.api_key
    app.add_middleware(Access, key=key.get_secret_value() if key else None)
    problems.install(app)
    for routes in (datasets, runs, events, results, workers):
        app.include_router(routes.router)

    @app.get("/healthz", tags=["service"])
    async def healthz() -> Json:
        return {"status": "ok"}

    _document_schemas(app)
    threadpool_limits(1, "blas")  # requests already run side by side
    return app


def _document_schemas(app: FastAPI) -> None:
    """Adds the schemas that routes refer to without declaring them."""
    generate = app.openapi

    def openapi() -> Json:
        document = generate()
        _, extra = models_json_schema(
            [(RunSpec, "validation"), (problems.Problem, "validation")], ref_template="#/components/schemas/{model}"
        )
        document["components"]["schemas"] |= extra["$defs"]
        return document

    app.openapi = openapi  # type: ignore[method-assign]
