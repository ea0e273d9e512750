import polars as pl
import pytest

from tests.support.tables import csv, mixed
from whyfit.data.read import read_table
from whyfit.errors import SpecError
from whyfit.spec.plan import Plan
from whyfit.spec.profile import Profile

FRAME = mixed().with_columns(
    price=pl.col("y") * 10,
    grade=pl.int_range(200) % 5,
    flag=pl.col("y") > 0,
    seven=7,
    empty=pl.lit(None, pl.Float64),
    key=pl.format("id-{}", pl.int_range(200)),
)
TABLE = read_table(csv(FRAME))


def plan(**spec):
    return Plan.of({"target": "y"} | spec, Profile(TABLE.columns, TABLE.rows))


@pytest.mark.parametrize(
    ("spec", "pointer", "words"),
    [
        ({"target": "prize"}, "/target", 'No column "prize". Did you mean "price"?'),
        ({"target": "seven"}, "/target", "the same in every row"),
        ({"target": "empty"}, "/target", "missing in every row"),
        ({"target": "key"}, "/target", "classes must repeat"),
        ({"target": "colour", "task": "regression"}, "/task", "holds words"),
        ({"target": "colour", "model": {"family": "ridge"}}, "/model/family", '"logistic"'),
        ({"model": {"family": "logistic"}}, "/target", "Use a regression family"),
        ({"modle": {}}, "/modle", 'Did you mean "model"?'),
        ({"model": "ridge"}, "/model", "must be a JSON object"),
        ({"model": {"family": "rigde"}}, "/model/family", 'Did you mean "ridge"?'),
        ({"model": {"family": "ridge", "alfa": 1}}, "/model/alfa", 'Did you mean "alpha"?'),
        ({"model": {"alpha": 1}}, "/model/alpha", "set model.family"),
        ({"model": {"family": "ridge", "alpha": -1}}, "/model/alpha", "greater than or equal to 0, not -1"),
        ({"model": {"family": "ridge", "alpha": True}}, "/model/alpha", "valid number"),
        ({"model": {"family": "ridge", "l1_ratio": 0.5}}, "/model/l1_ratio", "use elastic_net"),
        ({"model": {"family": "svm", "gamma": "big"}}, "/model/gamma", "'scale' or 'auto'"),
        ({"metric": "f1", "task": "regression"}, "/metric", '"rmse", "mae", "r2"'),
        ({"ignore": ["x0", "nope"]}, "/ignore/1", 'No column "nope"'),
        ({"ignore": FRAME.columns}, "/ignore", "No column is left"),
        ({"weight": "x0"}, "/weight", "None may be negative"),
        ({"weight": "colour"}, "/weight", "must hold numbers"),
        ({"threshold": 0.3}, "/threshold", "for two classes"),
        ({"target": "flag", "positive": "maybe"}, "/positive", 'no class "maybe"'),
        ({"preprocess": {"target": "log"}}, "/preprocess/target", "needs a target above 0"),
        ({"preprocess": {"scale": "zscore"}}, "/preprocess/scale", "'standard'"),
        ({"preprocess": {"polynomial": 12}}, "/preprocess/polynomial", "the limit"),
        ({"validation": {"folds": 1}}, "/validation/folds", "greater than or equal to 2"),
        ({"validation": {"scheme": "group"}}, "/validation/column", "required"),
        ({"validation": {"scheme": "group", "column": "colour"}}, "/validation/folds", "there are 3"),
        ({"validation": {"scheme": "time", "column": "colour"}}, "/validation/column", "no order in time"),
        ({"validation": {"scheme": "time", "column": "x0", "gap": 99}}, "/validation/gap", "nothing to train on"),
        ({"validation": {"scheme": "holdout", "fraction": 0.001}}, "/validation/fraction", "too few"),
        ({"model": {"family": "ridge"}, "search": {"model.alpha": [1, -1]}}, "/search/model.alpha", "not -1"),
        ({"search": [{"model": {"family": "nope"}}]}, "/search/0/model/family", 'No family "nope"'),
        ({"search": {"seed": [1, 2]}}, "/search/seed", "cannot be searched"),
        ({"search": {"model.alpha": []}}, "/search/model.alpha", "a list such as"),
        ({"search": {"model.a": [0] * 50, "model.b": [0] * 50}}, "/search", "2,500 candidates"),
        (
            {"search": {"model": ["ridge"], "model.family": ["ridge"], "model.x": [1]}},
            "/search/model.x",
            "no parameter",
        ),
        ({"device": "gpu"}, "/device", "Only networks"),
        ({"name": "a\0b"}, "/name", "control characters"),
    ],
)
def test_a_bad_spec_is_refused_with_its_place_its_cause_and_the_way_out(spec, pointer, words):
    with pytest.raises(SpecError) as caught:
        plan(**spec)
    assert [fault.pointer for fault in caught.value.faults] == [pointer]
    assert words in str(caught.value)


@pytest.mark.parametrize(
    ("spec", "task"),
    [
        ({}, "regression"),
        ({"target": "colour"}, "classification"),
        ({"target": "flag"}, "classification"),
        ({"target": "grade"}, "classification"),
        ({"target": "grade", "task": "regression"}, "regression"),
        ({"target": "grade", "model": {"family": "ridge"}}, "regression"),
        ({"target": "grade", "metric": "mae"}, "regression"),
    ],
)
def test_the_task_is_inferred_unless_it_is_stated(spec, task):
    assert plan(**spec).task == task


def test_the_resolved_spec_has_every_default_and_is_itself_a_spec():
    resolved = plan(target="flag", model={"family": "forest"}).resolved()
    assert (resolved["metric"], resolved["time_limit"], resolved["ignore"]) == ("log_loss", 3600, ["key"])
    assert resolved["model"]["max_features"] == "sqrt"
    assert plan(**resolved).resolved() == resolved
