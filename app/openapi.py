"""What the OpenAPI document has beyond what FastAPI finds by itself."""

import json
from pathlib import Path

from fastapi import FastAPI
from pydantic.json_schema import models_json_schema

from app.problems import Problem
from app.submission import RunSpec
from whyfit.record import Json

EXAMPLES = Path(__file__).with_name("examples.json")
"""Real calls and their replies, by operation. `python -m tests.support.examples` records them."""


def complete(app: FastAPI, has_key: bool) -> None:
    generate = app.openapi

    def openapi() -> Json:
        document = generate()
        _, extra = models_json_schema(
            [(RunSpec, "validation"), (Problem, "validation")], ref_template="#/components/schemas/{model}"
        )
        for field in extra["$defs"]["RunSpec"]["properties"].values():
            if isinstance(field.get("default"), dict):  # generators stumble on it, and its fields have their own
                del field["default"]
        document["components"]["schemas"] |= extra["$defs"]
        if has_key:
            document["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
            document["security"] = [{"key": []}]
        _add_examples(document)
        return document

    app.openapi = openapi  # type: ignore[method-assign]


def _add_examples(document: Json) -> None:
    operations = {each["operationId"]: each for path in document["paths"].values() for each in path.values()}
    for name, example in json.loads(EXAMPLES.read_bytes()).items():
        if "request" in example:
            next(iter(operations[name]["requestBody"]["content"].values()))["example"] = example["request"]
        operations[name]["responses"][str(example["status"])]["content"]["application/json"]["example"] = example[
            "reply"
        ]
