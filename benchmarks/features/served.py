"""whyfit over HTTP and on the command line. Each function readies a case, and gives its call and its command."""

import json

from benchmarks.features.cases import PAGE, TRAINING_ROWS
from benchmarks.features.inputs import orders, write
from benchmarks.load import store_copies


def upload(case, folder, service):
    """No command only uploads, so the command also trains a line."""
    body = (file := folder / f"table.{case.format}").read_bytes()
    return lambda _: service.upload(body), _training(case, folder, file)


def train(case, folder, service):
    spec = {"dataset": service.upload((folder / "table.csv").read_bytes()), "target": "y", **case.spec}
    return lambda _: service.train(spec), _training(case, folder, folder / "table.csv")


search = diagnose = train


def predict(case, folder, service):
    file = write(orders(TRAINING_ROWS, case.table, case.classes, seed=2), folder / "training.csv")
    run = service.train({"dataset": service.upload(file.read_bytes()), "target": "y", **case.spec})["id"]
    (folder / "model.zip").write_bytes(service.http.get(f"/runs/{run}/model/file").content)
    body, explains = (folder / "table.csv").read_bytes(), case.kind == "explain"

    def call(_):
        service.http.post(f"/runs/{run}/predict", content=body, params={"explain": explains}).raise_for_status()

    return call, ["predict", folder / "model.zip", folder / "table.csv", *["--explain"] * explains]


explain = predict


def report(case, folder, service):
    run = service.train({"dataset": service.upload((folder / "table.csv").read_bytes()), "target": "y", **case.spec})
    command = [*_training(case, folder, folder / "table.csv"), "--report", folder / "report.html"]
    return lambda _: service.http.get(f"/runs/{run['id']}/report").raise_for_status(), command


def listing(case, folder, service):
    dataset, tag = service.upload(orders(100, "numbers", False, seed=2).write_csv()), str(case.rows)
    run = service.train({"dataset": dataset, "target": "y", "model": {"family": "ridge"}})
    store_copies(service.store, run["id"], case.rows, dataset, tag)
    (folder / "url").write_text(service.url)
    command = ["runs", "--url", service.url, "--tag", tag, "--limit", str(PAGE)]
    return lambda _: service.get("/runs", params={"tag": tag, "limit": PAGE}), command


def _training(case, folder, file):
    (folder / "spec.json").write_text(json.dumps(case.spec))
    return ["train", file, "--target", "label" if case.format == "libsvm" else "y", "--spec", folder / "spec.json"]
