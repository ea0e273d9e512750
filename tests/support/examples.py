"""Records the OpenAPI document's examples from a real service: python -m tests.support.examples"""

import json
import subprocess
import sys
import tempfile
from functools import cache

from app.openapi import EXAMPLES
from tests.support.service import ROOT, Service


@cache
def diabetes(form="whole"):
    return subprocess.check_output([sys.executable, ROOT / "examples/diabetes.py", form], text=True)


def record(service):
    examples = {}

    def call(operation, path, status=200, request=None):
        body = {"content" if isinstance(request, str) else "json": request}
        reply = service.json("POST" if request else "GET", path, status, headers={"Prefer": "wait=60"}, **body)
        examples[operation] = {"status": status, "reply": reply} | ({"request": request} if request else {})
        return reply

    table = diabetes()
    row = call("upload_dataset", "/datasets", 201, "".join(table.splitlines(True)[:4]))["preview"][0]
    spec = {"dataset": service.upload(table), "target": "progression", "model": {"family": "tree"}}
    run = call("create_run", "/runs", 202, spec)["id"]
    call("get_run", f"/runs/{run}")
    call("get_metrics", f"/runs/{run}/metrics")
    call("get_model", f"/runs/{run}/model")
    patch = call("get_diagnosis", f"/diagnose/{run}")["remedies"][0]["patch"]
    better = call("rerun", f"/runs/{run}/rerun", 202, patch)["id"]
    call("predict", f"/runs/{better}/predict", 200, {"rows": [{k: v for k, v in row.items() if k != "progression"}]})
    call("check_run", f"/runs/{better}/check", 202, {"dataset": service.upload(diabetes("rest-in-other-units"))})
    return examples


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Service(folder) as running:
        lines = (f"{json.dumps(name)}: {json.dumps(each)}" for name, each in record(running).items())
        EXAMPLES.write_text("{\n" + ",\n".join(lines) + "\n}\n")
