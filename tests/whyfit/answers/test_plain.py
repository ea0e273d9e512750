"""The shortcut for plain rows gives just what the typing pass would."""

import json
import random

import numpy as np
import polars as pl
import pytest

import whyfit
from tests.support.tables import QUICK
from whyfit.data.options import ReadOptions
from whyfit.errors import DataError

ODD = [None, "", "NA", "1,5", " red", "RED", "new", True, 1, 2.0, 1e9, 10**400, float("nan"), [1], {"a": 1}]
ODD += ["20240105", "2024-W01-1", "2024-01-05T10:00", "1900-01-01"]


@pytest.fixture(scope="module", params=[0, 3])
def trained(request):
    draw = np.random.default_rng(0)
    columns = {
        "size": draw.normal(1000, 300, 400).round(3),
        "count": draw.integers(9, size=400),
        "ok": draw.random(400) < 0.5,
        "colour": draw.choice(["red", "blue", "1"], 400),
        "day": pl.Series(draw.integers(19_500, 20_000, 400)).cast(pl.Date).cast(pl.String),
    }
    frame = pl.DataFrame(columns | {"y": draw.integers(request.param, size=400) if request.param else draw.random(400)})
    model = {"family": "logistic", "C": 10} if request.param else {"family": "linear"}
    return whyfit.train(frame, {"target": "y", "model": model, **QUICK}).model, frame.to_dicts()


def outcome(model, body, *options):
    try:
        return model.predict(body, *options, explain=True)
    except DataError as error:
        return str(error)


def test_it_agrees_with_the_typing_pass_whatever_the_rows_hold(trained):
    (model, rows), draw, taken = trained, random.Random(0), 0
    for _ in range(250):
        some = [dict(row) for row in draw.sample(rows, draw.choice([1, 3]))]
        name = draw.choice([*some[0]])
        match draw.randrange(6):
            case 0 | 1 | 2:
                some[0][name] = draw.choice(ODD)
            case 3:
                some[0][draw.choice([name.upper(), f" {name}", "other"])] = some[0].pop(name)
        body = json.dumps(draw.choice([some, {"rows": some}])).encode()
        if not isinstance(some[0].get("y"), dict):
            assert outcome(model, body) == outcome(model, body, ReadOptions(format="json")), body
        taken += model.predict_plain(body) is not None
    assert 70 < taken < 200
