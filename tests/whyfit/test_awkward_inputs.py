"""Inputs that have broken other training tools, each for every family."""

import json

import numpy as np
import polars as pl
import pytest

import whyfit
from tests.support.tables import (
    CLASSIFIERS,
    PENALTIES,
    QUICK,
    REGRESSORS,
    csv,
    every_family,
    fit,
    mixed,
    outputs,
    small,
)
from whyfit.data.read import read_table
from whyfit.errors import DataError, SpecError

every_classifier = pytest.mark.parametrize("family", CLASSIFIERS)
every_regressor = pytest.mark.parametrize("family", REGRESSORS)
ROWS = 100


def train(data, family, **spec):
    table = read_table(data)
    return table, whyfit.train(table, {"target": "y", "model": small(family), **QUICK, **spec})


def cycled(*values):
    return pl.Series([values[at % len(values)] for at in range(ROWS)])


@every_classifier
@pytest.mark.parametrize("labels", [["a"] * 60 + ["b"] * 39 + ["c"], ["a"] * 99 + ["c"]], ids=["three", "two"])
def test_a_class_with_one_row_is_kept_and_named(family, labels):
    result = fit(mixed(ROWS).with_columns(y=pl.Series(labels)), small(family))
    assert '"c"' in result.report.warnings[0]
    assert result.model.classes == sorted(set(labels))
    assert outputs(result.model, mixed(5)).shape == (5, len(set(labels)))


@every_family
def test_new_rows_may_be_reordered_incomplete_and_strange(family, classes):
    names = {"x0": "size[cm]", "x1": "a:b", "x2": "x, y", "x3": "größe"}
    frame = mixed(ROWS, classes=classes).rename(names).with_columns(rooms=cycled(1, 2, 3))
    model, row = fit(frame, small(family)).model, frame.row(0, named=True)
    assert set(model.describe().importances) == {*names.values(), "colour", "rooms"}
    assert model.predict([dict(reversed(row.items())) | {"extra": 1, "y": "junk"}]) == model.predict([row])
    assert model.predict(json.loads(frame.write_json())) == model.predict(csv(frame))
    strange = model.predict([row | {"colour": "mauve"}, row | {"rooms": None}, row | {"rooms": 2.5}])
    assert np.isfinite(strange.probabilities or strange.predictions).all(axis=None)
    assert len(strange.predictions) == 3
    assert '"colour" holds "mauve"' in strange.warnings[0]
    with pytest.raises(DataError, match='no column "a:b"'):
        model.predict([{name: value for name, value in row.items() if name != "a:b"}])


@every_family
def test_a_name_that_comes_twice_keeps_both_columns(family, classes):
    data = csv(mixed(ROWS, classes=classes).select("x1", "x0", "y")).replace(b"x1,x0", b"x,x", 1)
    table, result = train(data, family)
    assert '"x_2"' in table.notes[0]
    assert list(result.model.describe().importances) == ["x_2", "x"]
    assert len(result.model.predict(data).predictions) == ROWS


@every_classifier
@pytest.mark.parametrize("labels", [[False, True], [-1, 1], [0.5, 1.5], ["no", "yes"], ["01", "02"]], ids=str)
def test_labels_come_back_in_the_type_that_they_came_in(family, labels):
    frame = mixed(40, classes=2).with_columns(pl.col("y").replace_strict(["a", "b"], labels))
    _, result = train(frame.write_json().encode(), family, validation={"scheme": "holdout"})
    reply = json.loads(result.model.predict(frame.head().to_dicts()).model_dump_json())
    assert [(type(label), label) for label in reply["classes"]] == [(type(label), label) for label in labels]
    assert {type(label) for label in reply["predictions"]} == {type(labels[0])}


@every_regressor
def test_rows_with_no_usable_target_are_left_out_and_counted(family):
    frame = mixed(ROWS).with_columns(pl.col("y").cast(str))
    spoilt = pl.concat([frame, frame.head(2).with_columns(y=pl.Series([None, "inf"]))])
    result = fit(spoilt, small(family))
    assert "2 rows were left out" in result.report.warnings[0]
    assert result.held_out.frame()["prediction"].null_count() == 2
    with pytest.raises(SpecError, match="missing in every row"):
        fit(frame.with_columns(y=cycled(None, "inf")), small(family))


@every_family
def test_constant_and_empty_columns_change_nothing_and_are_named(family, classes):
    frame = mixed(ROWS, classes=classes)
    padded = frame.select(
        pl.lit(7).alias("seven"), pl.lit(None, pl.Float64).alias("empty"), pl.lit("k").alias("same"), pl.all()
    )
    model = small(family) | PENALTIES.get(family, {})
    result, plain = fit(padded, model), fit(frame, model)
    np.testing.assert_allclose(outputs(result.model, padded), outputs(plain.model, frame), atol=1e-6)
    assert result.report.diagnosis.findings[0].columns == ["seven", "empty", "same"]

    # Only the last fold's held-out rows have it, so that fold has nothing to learn from it.
    last = plain.held_out.frame()["fold"] == 4
    patchy = fit(frame.with_columns(rare=pl.when(last).then(pl.col("w"))), model)
    answer = "probabilities" if classes else "prediction"
    ours, theirs = (each.held_out.frame().filter(last)[answer].to_numpy() for each in (patchy, plain))
    np.testing.assert_allclose(ours, theirs, atol=1e-5)


@every_family
def test_words_for_missing_and_leading_zeros_stay_categories(family, classes):
    frame = mixed(ROWS, classes=classes).with_columns(
        region=cycled("NA", "EU", "None", "APAC"), zip=cycled("02139", "2139", "10001"), size=cycled("1.5", "NA", "4")
    )
    table, result = train(csv(frame), family)
    assert result.model.layout.categories["region"] == ["APAC", "EU", "NA", "None"]
    assert result.model.layout.categories["zip"] == ["02139", "10001", "2139"]
    assert (table.by_name["region"].missing, table.by_name["size"].missing) == (0, 33)
    alone = [result.model.predict(csv(frame[at])) for at in range(3)]
    assert [each.warnings for each in alone] == [[]] * 3
    np.testing.assert_allclose([(e.probabilities or e.predictions)[0] for e in alone], outputs(result.model, frame)[:3])


@every_regressor
def test_a_stated_task_wins(family):
    frame = mixed(ROWS).with_columns(pl.col("y").rank().sub(1).floordiv(20).cast(int))
    result = fit(frame, small(family), task="regression")
    reply = result.model.predict(csv(frame))
    assert (result.report.metrics.metric, result.report.metrics.confusion_matrix, reply.classes) == ("rmse", None, None)
    assert {type(each) for each in reply.predictions} == {float}
    assert result.held_out.frame().group_by("fold", "actual").len()["len"].n_unique() > 1  # not stratified
