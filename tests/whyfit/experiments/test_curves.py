"""Curves and corrections, on problems whose answers are known."""

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import Lasso
from sklearn.preprocessing import scale

from tests.support.planted import noise_search
from tests.support.tables import diagnose, fit, mixed


def diagnosed(frame, model, depth="standard", **spec):
    return diagnose(frame, {"model": model, "diagnosis": {"depth": depth}, **spec})


def line(rows, columns, seed, bend=0.0):
    """Noise of variance 1, and a bend of variance `bend` that no line can follow."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns))
    y = x[:, :5].sum(axis=1) + (bend / 2) ** 0.5 * (x[:, 0] ** 2 - 1) + random.normal(size=rows)
    return pl.DataFrame(x, orient="row").with_columns(y=y)


def test_the_learning_curve_foretells_what_least_squares_gains_from_more_rows():
    """On n rows and p columns its squared error is 1 + p / (n - p - 1)."""
    curves = [diagnosed(line(500, 60, seed), {"family": "linear"}).curves.learning for seed in range(4)]
    assert all(curve["rows"] == [100, 200, 400] and curve["more_rows_help"] for curve in curves)
    for at, rows in enumerate((800, 4000)):
        ratios = [curve["extrapolated"][at]["validation"] / curve["validation"][-1] for curve in curves]
        assert np.mean(ratios) == pytest.approx(((1 + 60 / (rows - 61)) / (1 + 60 / 339)) ** 0.5, abs=0.025)


@pytest.mark.parametrize("validation", [{}, {"scheme": "holdout", "repeats": 5}])
def test_an_unbeaten_model_s_curve_from_its_first_folds_is_near_the_true_one(validation):
    curve = diagnosed(line(2000, 40, 0), {"family": "linear"}, validation=validation).curves.learning
    truth = np.array([(1 + 40 / (rows - 41)) ** 0.5 for rows in curve["rows"]])
    assert np.divide(curve["validation"], curve["validation"][-1]) == pytest.approx(truth / truth[-1], abs=0.02)


def test_more_rows_will_not_help_a_model_that_has_enough():
    curve = diagnosed(line(3000, 5, 0), {"family": "linear"}).curves.learning
    assert (curve["more_rows_help"], "will not help" in curve["summary"]) == (False, True)


def test_a_fixed_penalty_costs_the_final_model_less_than_it_costs_a_fold_s():
    """Ridge shrinks by alpha / (rows + alpha), and that share of the signal is left as error."""
    diagnosis = diagnosed(line(8000, 5, 0), {"family": "ridge", "alpha": 8000})
    cost = (1 + 5 * 0.5**2) ** 0.5 - 1
    for low, high in (diagnosis.causes[0].interval, diagnosis.remedies[0].measured.gain_interval):
        assert low < cost < high < cost + 0.2
    assert diagnosis.curves.learning["more_rows_help"]


def test_bias_and_variance_are_those_of_least_squares_on_a_bent_line():
    found = diagnosed(line(2000, 40, 2, bend=1.5), {"family": "linear"}, "thorough").curves.bias_variance
    assert found.rows == 800
    assert found.variance == pytest.approx(2.5 * 41 / (800 - 42), rel=0.3)
    assert found.bias_and_noise == pytest.approx(2.5, rel=0.12)
    assert 0.9 < found.noise_at_most < 1.7
    assert 0.8 < found.bias_at_least < 1.7


def test_as_a_network_trains_its_bias_falls_and_its_variance_rises():
    model = {"family": "mlp", "hidden": [32], "epochs": 40, "learning_rate": 0.01, "early_stopping": False}
    first, *_, last = diagnosed(line(200, 10, 0), model, "thorough").curves.bias_variance.by_epoch.values()
    assert last.bias_and_noise < first.bias_and_noise / 2
    assert last.variance > 1.3 * first.variance


def test_the_coefficient_path_is_scikit_learn_s_and_the_zeroed_features_are_named():
    frame = line(200, 8, 0)
    diagnosis, inputs = diagnosed(frame, {"family": "lasso", "alpha": 0.3}), scale(frame.drop("y").to_numpy())
    path = diagnosis.curves.coefficients
    for at in (5, 20):
        ours = [path["features"][name][at] for name in frame.columns[:-1]]
        assert ours == pytest.approx(Lasso(path["values"][at], tol=1e-8).fit(inputs, frame["y"]).coef_, abs=1e-3)
    assert {each.code: each.columns for each in diagnosis.findings}["zeroed_features"] == frame.columns[5:-1]
    assert (diagnosis.curves.complexity["parameter"], 0.3 in diagnosis.curves.complexity["values"]) == (
        "model.alpha",
        True,
    )


def test_the_loss_by_period_shows_when_the_relation_changed():
    frame = (
        line(600, 5, 0).with_row_index("t").with_columns(y=pl.when(pl.col("t") < 500).then("y").otherwise(-pl.col("y")))
    )
    diagnosis = diagnosed(frame, {"family": "ridge"}, "quick", validation={"scheme": "time", "column": "t"})
    periods = diagnosis.curves.periods
    assert (periods["from"], periods["to"][-1]) == ([100, 200, 300, 400, 500], 599)
    assert periods["validation"][-1] > 2 * max(periods["validation"][:-1])
    assert "unstable_folds" in [finding.code for finding in diagnosis.findings]


def test_searches_on_noise_have_no_signal_and_no_skill_once_corrected():
    found, raw, corrected = np.array([noise_search(seed) for seed in (0, 2, 4)]).T
    assert found.all()
    assert corrected.mean() < min(raw.mean(), 0)


def test_a_lucky_score_is_replaced_and_an_earned_one_is_kept():
    search = {"model.max_depth": list(range(1, 9)), "model.min_samples_leaf": [2, 5, 10, 20, 40]}
    noise, signal = (
        fit(frame, "tree", search=search, metric="accuracy").report
        for frame in (mixed(classes=2).with_columns(pl.col("y").shuffle(0)), mixed(2000, classes=2))
    )
    best = [max(each.validation for each in report.metrics.candidates) for report in (noise, signal)]
    assert noise.diagnosis.scores.validation == noise.diagnosis.scores.corrected < best[0]
    assert "lucky_search" in [finding.code for finding in noise.diagnosis.findings]
    assert signal.diagnosis.scores.validation == best[1] == pytest.approx(signal.diagnosis.scores.corrected, abs=0.02)
