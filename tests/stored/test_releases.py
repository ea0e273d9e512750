"""What each release stored opens whole under this code. `record.py` made the folders."""

import json
import shutil
from pathlib import Path

import pytest

import whyfit
from tests.support.service import Service

RELEASES = {file.parent: json.loads(file.read_text()) for file in sorted(Path(__file__).parent.glob("*/recorded.json"))}
MODELS = [
    pytest.param(folder / "models" / f"{name}.zip", model, id=f"{folder.name}-{name}")
    for folder, recorded in RELEASES.items()
    for name, model in recorded["models"].items()
]


def assert_holds(now, then, where=""):
    """Fields may have been added since. Sums in single precision differ a little between processors."""
    if isinstance(then, dict):
        for name, value in then.items():
            assert name in now, f"{where}/{name}"
            assert_holds(now[name], value, f"{where}/{name}")
    elif isinstance(then, list):
        assert len(now) == len(then), where
        for at, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{where}/{at}")
    else:
        assert type(now) is type(then), where
        assert now == (pytest.approx(then, rel=1e-5, abs=1e-9) if isinstance(then, float) else then), where


def answers(reply):
    """A warning's words may change."""
    return {name: value for name, value in reply.items() if name != "warnings"}


@pytest.mark.parametrize(("file", "recorded"), MODELS)
def test_a_model_file_gives_its_recorded_predictions(file, recorded):
    model = whyfit.load(file)
    assert_holds(model.predict(recorded["rows"].encode()).model_dump(), answers(recorded["reply"]))
    assert_holds(model.describe().model_dump(mode="json"), recorded["description"])


@pytest.mark.parametrize("folder", RELEASES, ids=lambda folder: folder.name)
def test_a_data_folder_answers_as_it_did_and_its_queued_run_is_trained(folder, tmp_path):
    recorded = RELEASES[folder]
    shutil.unpack_archive(folder / "data.zip", tmp_path / "whyfit-data")
    with Service(tmp_path) as service:
        for call, reply in recorded["replies"].items():
            assert_holds(service.get(call), reply, call)
        for run_id, reply in recorded["predictions"].items():
            assert_holds(service.predict({"id": run_id}, recorded["rows"]), answers(reply))
            assert "How the verdict was reached" in service.http.get(f"/runs/{run_id}/report").text
        run = service.finish({"id": recorded["queued"]})
        assert run["status"] == "succeeded", run
        assert run["scores"]["test"] < run["scores"]["baseline"] / 2
        listed = service.get("/runs", params={"dataset": run["spec"]["dataset"], "tag": "kept"})["items"]
        assert {each["id"] for each in listed} == {run["id"], *recorded["predictions"]}
        for call in (call for call in recorded["replies"] if call.startswith("/datasets/")):
            dataset = service.get(call)
            target = "label" if dataset["format"] == "libsvm" else "price"
            service.train(
                run["spec"] | {"dataset": dataset["id"], "target": target, "test_dataset": None, "ignore": []}
            )
