"""whyfit in Python. Each function readies a case, and gives the call to time."""

import tempfile
from pathlib import Path

import pandas as pd

import whyfit
from benchmarks.features.cases import PAGE


def upload(case, folder):
    from whyfit.data.options import ReadOptions
    from whyfit.data.read import store_table

    return lambda _: store_table(folder / f"table.{case.format}", ReadOptions(), Path(tempfile.mkdtemp(dir=folder)))


def train(case, folder):
    from whyfit.families.registry import FAMILIES

    frame, train = pd.read_csv(folder / "table.csv"), whyfit.train
    # As the peer's are, the libraries are loaded before the clock starts.
    models = case.spec["model"].get("members", [case.spec["model"]])
    families = [each["family"] for each in models] if case.spec["diagnosis"]["depth"] == "quick" else FAMILIES
    for library in (each for name in families for each in FAMILIES[name].libraries):
        __import__(library)
    return lambda _: train(frame, {"target": "y", **case.spec}).report.diagnosis.scores.validation


search = diagnose = train


def predict(case, folder):
    model = whyfit.load(folder / "model.zip")
    return lambda _: model.predict(folder / "table.csv", explain=case.kind == "explain")


explain = predict


def report(case, folder):
    result = whyfit.train(folder / "table.csv", {"target": "y", **case.spec})
    return lambda _: result.html()


def listing(case, folder):
    client = whyfit.Client((folder / "url").read_text())
    return lambda _: [run for run, _ in zip(client.runs(tag=str(case.rows)), range(PAGE), strict=False)]
