"""Schemathesis, against the service's own OpenAPI document. FUZZ_EXAMPLES=200 makes it the long form."""

import os
import subprocess
import sys
from pathlib import Path

from tests.support.tables import QUICK, csv, mixed

CONFORMING = ("status_code", "content_type", "response_schema", "response_headers")
CHECKS = ",".join(["not_a_server_error", *(f"{each}_conformance" for each in CONFORMING)])
EXAMPLES = os.environ.get("FUZZ_EXAMPLES", "8")
CONFIG = """
[parameters]
"path.run_id" = "{run}"
"path.dataset_id" = "{dataset}"

[[operations]]
include-name = "POST /runs"
parameters = {{"query.dry_run" = true, "body.dataset" = "{dataset}", "body.target" = "y"}}

[[operations]]
include-method = "DELETE"
parameters = {{"path.run_id" = "{spare[id]}", "path.dataset_id" = "{spare[spec][dataset]}"}}
"""


def test_no_request_gets_a_500_or_a_reply_outside_the_document(embedded, tmp_path):
    spec = {"target": "y", "model": {"family": "logistic"}, **QUICK}
    run, spare = (embedded.train({"dataset": embedded.upload(csv(mixed(classes=3))), **spec}) for _ in range(2))
    config = CONFIG.format(run=run["id"], dataset=run["spec"]["dataset"], spare=spare)
    (tmp_path / "schemathesis.toml").write_text(config)
    command = [
        Path(sys.executable).with_name("schemathesis"),
        "run",
        f"{embedded.url}/openapi.json",
        "--checks",
        CHECKS,
    ]
    phases = "coverage,fuzzing,stateful" if "FUZZ_EXAMPLES" in os.environ else "fuzzing"
    command += ["--phases", phases, "--max-examples", EXAMPLES, "--seed", "0", "--suppress-health-check", "all"]
    ended = subprocess.run(
        command, cwd=tmp_path, env=os.environ | {"no_proxy": "127.0.0.1"}, capture_output=True, text=True
    )
    print(ended.stdout, ended.stderr)
    assert ended.returncode == 0
    assert 'method="POST",route="/runs",status="200"' in embedded.http.get("/metrics").text  # some specs were sound
