"""The FastAPI application."""

from importlib.metadata import version

from fastapi import FastAPI
from fastapi_offline import FastAPIOffline

from app import openapi, problems
from app.access import Access
from app.context import Context
from app.routes import datasets, events, pages, results, runs, service
from app.tracing import Tracing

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
    for routes in (datasets, runs, events, results, service, pages):
        app.include_router(routes.router)
    openapi.complete(app, context.key is not None)
    return app
