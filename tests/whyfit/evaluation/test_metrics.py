import numpy as np
import polars as pl
import pytest
from sklearn import metrics

import whyfit
from tests.support.tables import QUICK, fit, mixed, outputs
from whyfit.evaluation import ranking

REGRESSION = {"rmse": metrics.root_mean_squared_error, "mae": metrics.mean_absolute_error, "r2": metrics.r2_score}
OF_LABELS = {"accuracy": metrics.accuracy_score, "balanced_accuracy": metrics.balanced_accuracy_score}
OF_A_CLASS = {"f1": metrics.f1_score, "precision": metrics.precision_score, "recall": metrics.recall_score}
OF_RANKS = {"roc_auc": metrics.roc_auc_score, "average_precision": metrics.average_precision_score}


def expected(name, truth, predictions, chances, weights):
    if name in REGRESSION | OF_LABELS:
        return (REGRESSION | OF_LABELS)[name](truth, predictions, sample_weight=weights)
    if name == "log_loss":
        return metrics.log_loss(truth, chances, sample_weight=weights)
    binary = chances.shape[1] == 2
    if name in OF_A_CLASS:
        how = {"pos_label": "a"} if binary else {"average": "macro"}
        return OF_A_CLASS[name](truth, predictions, sample_weight=weights, **how)
    against_the_rest = [
        OF_RANKS[name](truth == label, column, sample_weight=weights)
        for label, column in zip("abc", chances.T, strict=False)
    ]
    return against_the_rest[0] if binary else np.mean(against_the_rest)


def of_held_out(name, rows, weights):
    chances = rows["probabilities"].to_numpy() if "probabilities" in rows else None
    return expected(name, rows["actual"].to_numpy(), rows["prediction"].to_numpy(), chances, weights[rows["row"]])


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(
    ("name", "classes"),
    [(name, 0) for name in REGRESSION]
    + [(name, count) for name in ["log_loss", *OF_LABELS, *OF_A_CLASS, *OF_RANKS] for count in (2, 3)],
)
def test_every_metric_agrees_with_scikit_learn_on_folds_and_test_rows(name, classes, weighted, tmp_path):
    frame, test = (mixed(seed=seed, classes=classes) for seed in (0, 1))
    if not weighted:
        frame, test = (each.with_columns(w=1) for each in (frame, test))
    frame.write_csv(tmp_path / "train.csv")
    test.write_csv(tmp_path / "test.csv")
    model = {"family": "tree", "max_depth": 3} if classes else {"family": "ridge"}  # a tree's scores have ties
    spec = {"target": "y", "model": model, "metric": name, **QUICK, **({"weight": "w"} if weighted else {})}
    result = whyfit.train(
        tmp_path / "train.csv", spec | ({"positive": "a"} if classes == 2 else {}), tmp_path / "test.csv"
    )

    rows, weights, scores = result.held_out.frame(), frame["w"].to_numpy(), result.report.diagnosis.scores
    by_fold = [of_held_out(name, rows.filter(fold=fold), weights) for fold in range(5)]
    assert [fold.validation for fold in result.report.metrics.folds] == pytest.approx(by_fold)
    if name in OF_RANKS:  # the scores of different models do not rank against each other
        pooled = np.average(by_fold, weights=np.bincount(rows["fold"], weights))
    else:
        pooled = of_held_out(name, rows, weights)
    assert scores.validation == pytest.approx(pooled)
    predictions = result.model.predict(test.to_dicts()).predictions
    assert scores.test == pytest.approx(
        expected(name, test["y"].to_numpy(), predictions, outputs(result.model, test), test["w"].to_numpy())
    )


def test_the_confusion_matrix_and_each_class_s_figures_agree_with_scikit_learn():
    result = fit(mixed(classes=3), "logistic")
    rows, stored = result.held_out.frame(), result.report.metrics
    assert stored.confusion_matrix.matrix == metrics.confusion_matrix(rows["actual"], rows["prediction"]).tolist()
    figures = [[each.precision, each.recall, each.f1, each.support] for each in stored.per_class]
    np.testing.assert_allclose(
        np.transpose(figures), metrics.precision_recall_fscore_support(rows["actual"], rows["prediction"])
    )


def test_the_positive_class_is_the_rarer_and_a_threshold_moves_the_decision():
    frame = mixed().with_columns(y=pl.when(pl.col("y") < -1).then(pl.lit("ill")).otherwise(pl.lit("well")))
    result = fit(frame, "logistic", threshold=0.1)
    reply = result.model.predict(frame.to_dicts())
    assert result.report.resolved["positive"] == "ill"
    assert reply.predictions == ["ill" if ill >= 0.1 else "well" for ill, _ in reply.probabilities]
    assert result.report.metrics.validation["recall"] > fit(frame, "logistic").report.metrics.validation["recall"]


@pytest.mark.parametrize("influence", [ranking.roc_auc, ranking.average_precision])
def test_a_row_s_influence_on_a_ranking_metric_is_its_derivative(influence):
    weights = np.random.default_rng(0).uniform(0.1, 1, (2, 6))
    value, *derivatives = influence(*weights)
    for place in np.ndindex(weights.shape):
        nudged = weights.copy()
        nudged[place] += 1e-7
        assert (influence(*nudged)[0] - value) / 1e-7 == pytest.approx(np.array(derivatives)[place], abs=1e-5)


def test_rows_without_a_usable_target_are_left_out_and_counted():
    frame = mixed().with_columns(y=pl.Series([None, float("inf"), *mixed()["y"][2:]]))
    result = fit(frame, "ridge")
    assert result.report.warnings == ['2 rows were left out because the target "y" is missing or infinite.']
    assert result.held_out.frame()["prediction"].is_null().to_list() == [True] * 2 + [False] * 198
