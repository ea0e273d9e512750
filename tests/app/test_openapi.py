"""The OpenAPI document, as a generator of clients reads it."""

import os
import subprocess

from tests.support.examples import diabetes, record
from tests.support.service import ROOT

OPERATIONS = {
    *("upload_dataset", "list_datasets", "get_dataset", "delete_dataset"),
    *("create_run", "list_runs", "get_run", "rerun", "check_run", "cancel_run", "delete_run", "get_events"),
    *(
        "get_diagnosis",
        "get_report",
        "get_metrics",
        "get_held_out_predictions",
        "get_model",
        "get_model_file",
        "predict",
    ),
    *("list_workers", "healthz", "readyz", "get_service_metrics", "sign_in"),
}
PROGRAM = """
import sys
from generated import Client, models, types
from generated.api.datasets import upload_dataset
from generated.api.results import get_diagnosis, predict
from generated.api.runs import create_run, get_run, rerun

client = Client(sys.argv[1], raise_on_unexpected_status=True)
dataset = upload_dataset.sync(client=client, body=types.File(open("table.csv", "rb")))
spec = models.RunSpec(dataset=dataset.id, target="progression", model=models.TreeParams())
run = create_run.sync(client=client, body=spec, prefer="wait=60")
diagnosis = get_diagnosis.sync(run.id, client=client)
patch = models.RerunBody.from_dict(diagnosis.remedies[0].patch.to_dict())
better = rerun.sync(run.id, client=client, body=patch, prefer="wait=60")
answers = predict.sync(better.id, client=client, body=types.File(open("table.csv", "rb")))
is_better = get_run.sync(better.id, client=client).scores.validation < run.scores.validation
print(diagnosis.verdict, is_better, len(answers.predictions))
"""


def operations(service):
    return {
        each["operationId"]: each for path in service.get("/openapi.json")["paths"].values() for each in path.values()
    }


def test_operation_ids_stay_as_they_are(embedded):
    assert operations(embedded).keys() == OPERATIONS


def test_the_examples_are_what_the_service_answers(embedded):
    documented = operations(embedded)
    for name, fresh in record(embedded).items():
        reply = documented[name]["responses"][str(fresh["status"])]["content"]["application/json"]["example"]
        assert (reply.keys(), reply.get("verdict")) == (fresh["reply"].keys(), fresh["reply"].get("verdict")), name
        if "request" in fresh:
            assert any("example" in each for each in documented[name]["requestBody"]["content"].values())


def test_a_generated_client_goes_from_a_file_to_a_remedy_and_a_prediction(embedded, require, tmp_path):
    tools = ROOT / ".tools/generator/bin"
    require((tools / "openapi-python-client").exists(), "openapi-python-client")
    (tmp_path / "openapi.json").write_bytes(embedded.http.get("/openapi.json").content)
    (tmp_path / "table.csv").write_text(diabetes())
    here = {"cwd": tmp_path, "env": {"PATH": f"{tools}{os.pathsep}{os.defpath}"}, "text": True}
    options = ["--path", "openapi.json", "--meta", "none", "--output-path", "generated", "--fail-on-warning"]
    subprocess.run([tools / "openapi-python-client", "generate", *options], check=True, **here)
    assert subprocess.check_output([tools / "python", "-c", PROGRAM, embedded.url], **here) == "overfit True 442\n"
