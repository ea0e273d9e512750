"""The FastAPI application."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline
from pydantic.json_schema import models_json_schema

from app import problems
from app.access import Access
from app.context import Context
from app.routes import datasets, events, results, runs, service
from app.submission import RunSpec
from app.tracing import Tracing
from whyfit.record import Json

_PROBLEM = {problems.MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
_FAILURES = {
    "4XX": "The request was refused.",
    "503": "Something that the service needs cannot be reached.",
    "507": "A disk is full.",
}


def create_app(context: Context) -> FastAPI:
    app = FastAPIOffline(
        title="whyfit",
        summary="Trains a model on a table and says why it is not better.",
        version=version("whyfit"),
        redoc_url=None,
        responses={status: {"description": words, "content": _PROBLEM} for status, words in _FAILURES.items()},
        generate_unique_id_function=lambda route: route.name,
    )
    app.state.context = context
    app.add_middleware(Access, key=context.key)
    app.add_middleware(Tracing, metrics=context.metrics)
    problems.install(app)
    for routes in (datasets, runs, events, results, service):
        app.include_router(routes.router)
    _document_schemas(app)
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
        if app.state.context.key is not None:
            document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
            document["security"] = [{"key": []}]
        return document

    app.openapi = openapi  # type: ignore[method-assign]
