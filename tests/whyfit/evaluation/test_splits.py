import numpy as np
import polars as pl
import pytest
from sklearn.model_selection import TimeSeriesSplit

from tests.support.tables import fit, mixed
from whyfit.errors import SpecError
from whyfit.evaluation.splits import split
from whyfit.spec.fields import ByGroup, ByTime, Holdout, KFold


def pairs(validation, rows, classes=None, units=None, seed=0):
    return [
        (fold.train.index, fold.held_out.index) for fold in split(validation, np.arange(rows), classes, units, seed)
    ]


@pytest.mark.parametrize("seed", range(5))
def test_folds_hold_each_row_out_once_with_a_fair_share_of_each_class(seed):
    classes = np.random.default_rng(seed).choice(3, 103, p=[0.7, 0.2, 0.1])
    folds = pairs(KFold(folds=4), 103, classes, seed=seed)
    assert sorted(np.concatenate([held_out for _, held_out in folds])) == list(range(103))
    assert all(sorted([*train, *held_out]) == list(range(103)) for train, held_out in folds)
    assert np.ptp([np.bincount(classes[held_out], minlength=3) for _, held_out in folds], axis=0).max() <= 1


def test_a_holdout_takes_its_fraction_of_each_class():
    classes = np.repeat([0, 1], [80, 20])
    ((train, held_out),) = pairs(Holdout(fraction=0.25), 100, classes)
    assert np.bincount(classes[held_out]).tolist() == [20, 5]
    assert sorted([*train, *held_out]) == list(range(100))


@pytest.mark.parametrize("seed", range(5))
def test_no_group_is_on_both_sides(seed):
    groups = np.unique(np.random.default_rng(seed).geometric(0.15, 200), return_inverse=True)[1]
    folds = pairs(ByGroup(column="g"), 200, units=groups, seed=seed)
    assert all(len(held_out) and not set(groups[train]) & set(groups[held_out]) for train, held_out in folds)
    assert sum(len(held_out) for _, held_out in folds) == 200


@pytest.mark.parametrize(("rows", "gap"), [(60, 0), (103, 0), (103, 7), (103, 17)])
def test_time_windows_are_scikit_learn_s_when_no_time_repeats(rows, gap):
    ours = pairs(ByTime(column="t", gap=gap), rows, units=np.arange(rows))
    for mine, theirs in zip(ours, TimeSeriesSplit(5, gap=gap).split(range(rows)), strict=True):
        assert [part.tolist() for part in mine] == [part.tolist() for part in theirs]


@pytest.mark.parametrize("seed", range(10))
def test_time_windows_never_split_a_timestamp_or_look_ahead(seed):
    times = np.unique(np.random.default_rng(seed).geometric(0.2, 150), return_inverse=True)[1]
    folds = pairs(ByTime(column="t"), 150, units=times)
    for train, held_out in folds:
        assert times[train].max() < times[held_out].min()
        assert np.isin(times, times[held_out]).sum() == len(held_out)
    assert len(folds) == 5


def test_a_gap_that_swallows_the_first_window_is_refused():
    with pytest.raises(SpecError, match="Lower the gap"):
        pairs(ByTime(column="t", gap=2), 60, units=np.repeat(np.arange(6), 10))


def test_a_gap_skips_whole_timestamps_and_moves_the_first_window_if_it_must():
    times = np.repeat(np.arange(7), 10)
    folds = pairs(ByTime(column="t", gap=2), 70, units=times)
    assert [(times[train].max(), times[held_out].min()) for train, held_out in folds] == [
        (at, at + 2) for at in range(5)
    ]


def test_repeats_draw_other_folds_and_each_has_its_predictions():
    rows = fit(mixed(), "ridge", validation={"repeats": 2}).held_out.frame()
    assert len(rows) == 400
    assert rows.filter(repeat=0)["fold"].to_list() != rows.filter(repeat=1)["fold"].to_list()


def test_dates_order_the_rows_and_the_refit_uses_them_all():
    days = pl.date(2024, 1, 1) + pl.duration(days=pl.int_range(200).shuffle(0))
    frame = mixed().with_columns(day=days)
    result = fit(frame, "linear", validation={"scheme": "time", "column": "day", "gap": 5})
    by_day = result.held_out.frame()["fold"].gather(frame["day"].arg_sort()).fill_null(-1)
    assert by_day.is_sorted()
    assert result.model.describe().coefficients == pytest.approx(fit(frame, "linear").model.describe().coefficients)


def test_the_group_column_is_not_a_feature():
    result = fit(
        mixed().with_columns(g=pl.int_range(200) // 10), "ridge", validation={"scheme": "group", "column": "g"}
    )
    assert "g" not in result.model.describe().importances


def test_twins_stay_in_one_fold_even_where_an_ignored_column_differs():
    frame = pl.concat([mixed(100).with_row_index("first")] * 3).with_columns(stamp=np.random.default_rng(0).random(300))
    folds = fit(frame, "ridge", validation={"scheme": "twins", "ignore": ["stamp"]}).held_out.frame()["fold"].to_numpy()
    assert (folds.reshape(3, 100) == folds[:100]).all()
    assert np.bincount(folds).tolist() == [60] * 5
