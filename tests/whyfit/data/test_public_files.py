"""Files as others published them. They are kept outside the repository, and the tests skip without them."""

import json

import numpy as np
import pytest

from tests.support.service import SHARED
from whyfit.data.read import read_table
from whyfit.training import train

INDEX = SHARED / "files" / "index.json"
ENTRIES = json.loads(INDEX.read_text(encoding="utf-8")) if INDEX.exists() else []


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry["file"])
def test_a_published_file_has_its_known_shape_and_sums(entry):
    table = read_table(INDEX.parent / entry["file"])
    assert (table.rows, len(table.columns)) == (entry["rows"], entry["columns"])
    for key, total in entry["numeric_sums"].items():
        column = table.by_name[key] if entry["has_header"] and key else table.columns[int(key or 0)]
        assert column.type == "number"
        assert np.nansum(table.values(column.name)) == pytest.approx(total)


@pytest.mark.parametrize("entry", ENTRIES, ids=lambda entry: entry["file"])
def test_a_published_file_trains_and_predicts_on_itself(entry):
    table = read_table(path := INDEX.parent / entry["file"])
    target = [column for column in table.columns if column.type == "number" and column.distinct > 1][-1]
    spec = {"target": target.name, "task": "regression", "model": {"family": "ridge", "alpha": 1}}
    model = train(table, spec | {"diagnosis": {"depth": "quick"}}).model
    assert len(model.predict(path).predictions) == entry["rows"]


def test_a_libsvm_test_set_takes_the_width_of_its_training_set(shared):
    training = read_table(shared / "papers" / "a1a_train.libsvm")
    test = read_table(shared / "papers" / "a1a_test.libsvm.gz", like=training.columns)
    assert (training.numbers.shape, test.numbers.shape) == ((1605, 120), (30956, 120))
