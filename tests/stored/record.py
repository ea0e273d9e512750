"""Records what a release stores, for every later one to open: `python -m tests.stored.record CHECKOUT`.

CHECKOUT is a folder with the released source. The new folder is named after its version, and is never edited."""

import json
import shutil
import sqlite3
import sys
import tempfile
import tomllib
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from tests.support.service import API_ALONE, Service
from tests.support.tables import CLASSIFIERS, QUICK, REGRESSORS, csv, small

RUN_CALLS = ["/runs/{}", "/runs/{}/metrics", "/runs/{}/predictions", "/runs/{}/model", "/diagnose/{}"]
STEPS = {
    **{scale: {"scale": scale} for scale in ("minmax", "robust", "quantile", "whiten", "none")},
    "polynomial": {"polynomial": 2},
    "select": {"select": 3},
    "log": {"target": "log"},
}


def table(rows, seed):
    random = np.random.default_rng(seed)
    size, age, colour, day = (
        *random.normal(size=(2, rows)),
        random.integers(3, size=rows),
        random.integers(400, size=rows),
    )
    signal = 2 * size - age + colour + day / 200 + random.normal(0, 0.5, rows)
    columns = {
        "size": (10 * size + 50).round(2),
        "age": np.where(random.random(rows) < 0.15, np.nan, age.round(3)),
        "colour": [None if random.random() < 0.1 else ["blue", "green", "red"][at] for at in colour],
        "day": [str(date(2024, 1, 1) + timedelta(int(at))) for at in day],
        "member": random.random(rows) < 0.4,
        "price": (signal + 20).round(3),
        "sold": np.where(signal > 2, "yes", "no"),
        "grade": np.digitize(signal, [1, 3]),
    }
    return pl.DataFrame(columns, nan_to_null=True)


def libsvm(frame):
    cells = frame.select("price", "size", pl.col("age").fill_null(0), "grade").rows()
    return "".join(f"{y} {' '.join(f'{at + 1}:{x}' for at, x in enumerate(row) if x)}\n" for y, *row in cells)


def spec_for(target, family, **more):
    others = [name for name in ("price", "sold", "grade") if name != target]
    return {"target": target, "ignore": others, "model": small(family), **QUICK, **more}


def specs():
    for target, families in {"price": REGRESSORS, "sold": CLASSIFIERS, "grade": CLASSIFIERS}.items():
        task = "regression" if target == "price" else "classification"
        for family in families:
            spec = spec_for(target, family, task=task)
            spec["model"] |= {"mlp": {"hidden": [6, 4]}, "forest": {"n_estimators": 3}}.get(family, {})
            yield f"{family}-{target}", spec
    for name, preprocess in STEPS.items():
        yield f"ridge-{name}", spec_for("price", "ridge", preprocess=preprocess)


def record(service, folder):
    new = table(12, seed=1).with_columns(pl.col("colour").replace("red", "pink"))
    dataset, test = service.upload(csv(table(80, seed=0)), name="sales"), service.upload(csv(table(40, seed=2)))
    sparse, models = service.upload(libsvm(table(80, seed=0))), {}
    each = [(name, {"dataset": dataset, **spec}, csv(new).decode()) for name, spec in specs()]
    each.append(("ridge-libsvm", {"dataset": sparse, "target": "label", "model": small("ridge"), **QUICK}, libsvm(new)))
    for name, spec, rows in each:
        path = f"/runs/{service.train(spec)['id']}"
        (folder / "models" / f"{name}.zip").write_bytes(service.http.get(f"{path}/model/file").content)
        reply = service.json("POST", f"{path}/predict", content=rows)
        models[name] = {"rows": rows, "reply": reply, "description": service.get(f"{path}/model")}
        service.http.delete(path)

    whole = {"dataset": dataset, "test_dataset": test, "tags": ["kept"], "diagnosis": {"depth": "standard"}}
    runs = [service.train(spec_for(*what, **whole))["id"] for what in (("price", "ridge"), ("sold", "boosting"))]
    calls = [f"/datasets/{each}" for each in (dataset, test, sparse)]
    calls += [call.format(run) for run in runs for call in RUN_CALLS]
    return {
        "models": models,
        "replies": {call: service.get(call) for call in calls},
        "rows": new.to_dicts(),
        "predictions": {run: service.predict({"id": run}, new.to_dicts()) for run in runs},
    }


def main():
    checkout = Path(sys.argv[1]).resolve()
    folder = Path(__file__).parent / tomllib.loads((checkout / "pyproject.toml").read_text())["project"]["version"]
    (folder / "models").mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        with Service(scratch, PYTHONPATH=str(checkout)) as service:
            recorded = record(service, folder)
            service.stop()
        with Service(scratch, API_ALONE, PYTHONPATH=str(checkout)) as api:
            recorded["queued"] = api.submit(QUICK, f"/runs/{next(iter(recorded['predictions']))}/rerun")["id"]
        data = Path(scratch) / "whyfit-data"
        for file in data.glob("*.db"):
            with closing(sqlite3.connect(file)) as database:
                database.execute("VACUUM")
        shutil.make_archive(folder / "data", "zip", data)
    (folder / "recorded.json").write_text(json.dumps(recorded) + "\n")


if __name__ == "__main__":
    main()
