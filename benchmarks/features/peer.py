"""What a user would otherwise run. Each function readies a case, and gives the call to time.

Calls take turns at the two ways to use the cores: folds in threads with one BLAS thread each, or one after another."""

import json
import os
import pickle
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import pandas as pd

from benchmarks.features.cases import PAGE


def upload(case, folder):
    """Typed, profiled and safely on the disk."""
    file = folder / f"table.{case.format}"
    if case.format == "libsvm":
        from sklearn.datasets import load_svmlight_file

    def read():
        if case.format == "libsvm":
            features, target = load_svmlight_file(file)
            return pd.DataFrame(features.toarray()).rename(columns=str).assign(label=target)
        if case.format == "jsonl":
            return pd.read_json(file, lines=True)
        return getattr(pd, f"read_{case.format.replace('xlsx', 'excel')}")(file)

    def work(_):
        frame = read()
        if "day" in frame:
            frame["day"] = pd.to_datetime(frame["day"])
        frame.describe(include="all", percentiles=[]), frame.nunique()
        with (folder / "stored.parquet").open("wb") as stored:
            frame.to_parquet(stored, compression=None)
            os.fsync(stored)

    def then_train():
        """No command only uploads, so the script too goes on to train a line."""
        from benchmarks.features.estimators import pipeline_of

        frame = pd.read_parquet(folder / "stored.parquet").drop(columns="day", errors="ignore").fillna(0)
        target, table = frame.pop(frame.columns[-1]).to_numpy(), "categories" if "c0" in frame else "numbers"
        with _cores(0):
            _validated(case, pipeline_of(replace(case, table=table)), frame, target, refit=True)

    work.then = then_train
    return work


def train(case, folder):
    from benchmarks.features.estimators import pipeline_of

    (rows, target), pipeline = _table(case, folder / "table.csv"), pipeline_of(case)

    def work(turn):
        with _cores(turn):
            if type(pipeline[-1]).__name__ in ("RidgeCV", "ElasticNetCV", "LogisticRegressionCV"):
                pipeline.fit(rows, target)  # it validates by itself
                return None
            return _validated(case, pipeline, rows, target, refit=True)

    return work


def search(case, folder):
    from sklearn.base import clone
    from sklearn.model_selection import GridSearchCV

    from benchmarks.features.estimators import model_of

    (rows, target), model = _table(case, folder / "table.csv"), model_of(case.spec["model"], False)
    axes = {path[6:].replace("max_leaf_nodes", "num_leaves"): each for path, each in case.spec["search"].items()}
    if "trials" in case.spec:
        import optuna

        optuna.logging.set_verbosity(optuna.logging.ERROR)

    def loss(trial):
        point = {name: trial.suggest_float(name, **each) for name, each in axes.items()}
        return _validated(case, clone(model).set_params(**point), rows, target)

    def work(turn):
        with _cores(turn):
            if "trials" not in case.spec:
                options = {"scoring": "neg_root_mean_squared_error", "cv": _folds(case), "return_train_score": True}
                return -GridSearchCV(model, axes, **options).fit(rows, target).best_score_
            study = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=0))
            study.optimize(loss, case.spec["trials"])
            clone(model).set_params(**study.best_params).fit(rows, target)
            return study.best_value

    return work


def diagnose(case, folder):
    """The run against a constant; then other models, a learning curve and importances; then more, and resampling."""
    from sklearn.dummy import DummyRegressor
    from sklearn.inspection import permutation_importance
    from sklearn.model_selection import learning_curve
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import PolynomialFeatures, StandardScaler

    from benchmarks.features.estimators import model_of, pipeline_of

    (rows, target), own, depth = _table(case, folder / "table.csv"), pipeline_of(case), case.spec["diagnosis"]["depth"]
    rivals = [] if depth == "quick" else [{"family": "boosting", "n_estimators": 100}, {"family": "lasso"}]
    rivals += [{"family": "svm"}] * (depth != "quick" and len(rows) <= 3000)
    if depth == "thorough":
        rivals += [{"family": "forest", "min_samples_leaf": 3, "max_features": 0.33}]
        rivals += [{"family": "mlp", "hidden": [100], "epochs": 200}]
    models = [make_pipeline(StandardScaler(), model_of(each, False)) for each in rivals]
    models += [make_pipeline(StandardScaler(), PolynomialFeatures(2), *own)] * (depth != "quick")

    def work(turn):
        with _cores(turn):
            loss = _validated(case, own, rows, target, refit=True)
            for model in (DummyRegressor(), *models):
                _validated(case, model, rows, target)
            if depth != "quick":
                shares = [1 / 16, 1 / 8, 1 / 4, 1 / 2][-4 if depth == "thorough" else -2 :]
                learning_curve(own, rows, target, train_sizes=shares, cv=_folds(case))
                permutation_importance(own.fit(rows, target), rows[:2000], target[:2000], n_repeats=1)
            for seed in range(20 * (depth == "thorough")):
                half = np.random.default_rng(seed).random(len(rows)) < 0.4
                own.fit(rows[half], target[half]).predict(rows[: len(rows) // 5])
            return loss

    return work


def save_model(case, folder):
    from benchmarks.features.estimators import pipeline_of

    rows, target = _table(case, folder / "training.csv")
    (folder / "model.pickle").write_bytes(pickle.dumps((pipeline_of(case).fit(rows, target), rows.mean(axis=0))))


def save_served(case, folder):
    """With no signature, since checking one would slow it."""
    import mlflow.sklearn

    save_model(case, folder)
    model = pickle.loads((folder / "model.pickle").read_bytes())[0]
    mlflow.sklearn.save_model(model, folder / "served", serialization_format="pickle", pip_requirements=[])


def predict(case, folder):
    model = pickle.loads((folder / "model.pickle").read_bytes())[0]
    if case.spec["model"]["family"] in ("boosting", "forest"):
        model[-1].set_params(n_jobs=-1 if case.rows > 1000 else 1)
    return lambda _: json.dumps(model.predict(pd.read_csv(folder / "table.csv").to_numpy()).tolist())


def explain(case, folder):
    """Against a typical row, by the quickest explainer that suits the model."""
    import shap

    model, typical = pickle.loads((folder / "model.pickle").read_bytes())
    scaled, family = model[0].transform, case.spec["model"]["family"]
    background = scaled(typical[None])
    if family == "mlp":
        explainer = shap.PermutationExplainer(model[-1].predict, background)
        options = {"max_evals": 4 * (2 * len(typical) + 1), "silent": True}
        explainer(background + 1, **options)  # it is compiled on its first call
    else:
        explainer, options = (
            shap.Explainer(model[-1], background),
            {"check_additivity": False} if family == "boosting" else {},
        )

    def work(_):
        rows = pd.read_csv(folder / "table.csv")
        parts = pd.DataFrame(explainer(scaled(rows.to_numpy()), **options).values, columns=rows.columns)
        return parts.to_json(orient="records")

    return work


def report(case, folder):
    """Four charts of a model's held-out predictions, in a page that needs nothing else."""
    import plotly.express as px
    from sklearn.model_selection import cross_val_predict

    from benchmarks.features.estimators import pipeline_of

    (rows, target), model = _table(case, folder / "table.csv"), pipeline_of(case)
    held_out, weights = cross_val_predict(model, rows, target), model.fit(rows, target)[-1].coef_

    def work(_):
        some = slice(None, None, len(rows) // 2000 + 1)
        charts = px.scatter(x=target[some], y=held_out[some]), px.histogram(x=(target - held_out)[some])
        charts += px.bar(x=weights), px.bar(x=np.abs(weights))
        return "".join(chart.to_html(include_plotlyjs=not at, full_html=False) for at, chart in enumerate(charts))

    return work


def store_runs(case, folder):
    """Copies of one run, since logging thousands takes minutes."""
    import sqlite3

    client = _tracking(folder)
    run = client.create_run("0", tags={"size": "this"}).info.run_id
    for at in range(10):
        client.log_param(run, f"p{at}", at), client.log_metric(run, f"m{at}", at)
    with sqlite3.connect(folder / "mlflow.db") as database:
        for table in ("runs", "tags", "params", "latest_metrics"):
            one = pd.read_sql(f"SELECT * FROM {table}", database)
            copies = pd.concat(one.assign(run_uuid=f"{at:032x}") for at in range(case.rows - 1))
            copies.to_sql(table, database, if_exists="append", index=False)


def listing(case, folder):
    client = _tracking(folder)
    return lambda _: client.search_runs(["0"], "tags.size = 'this'", max_results=PAGE)


def _tracking(folder):
    from mlflow import MlflowClient

    return MlflowClient(f"sqlite:///{folder}/mlflow.db")


def _table(case, file):
    frame = pd.read_csv(file)
    target = frame.pop("y").to_numpy()
    return frame.to_numpy() if case.table in ("numbers", "gaps") else frame, target


def _folds(case):
    from sklearn.model_selection import KFold, StratifiedKFold

    return (StratifiedKFold if case.classes else KFold)(5, shuffle=True, random_state=0)


def _validated(case, model, rows, target, refit=False):
    """The held-out loss of five folds, with their training scores. The refit is one more job beside them."""
    from sklearn.model_selection import cross_validate

    splits = [(np.arange(len(rows)), np.arange(100))] * refit + [*_folds(case).split(rows, target)]
    scoring = "neg_log_loss" if case.classes else "neg_mean_squared_error"
    found = cross_validate(
        model, rows, target, cv=splits, scoring=scoring, return_train_score=True, error_score="raise"
    )
    loss = -found["test_score"][refit:].mean()
    return float(loss if case.classes else loss**0.5)


@contextmanager
def _cores(turn):
    from joblib import parallel_config
    from threadpoolctl import threadpool_limits

    in_threads = turn != 2
    with (
        parallel_config("threading", n_jobs=-1 if in_threads else 1),
        threadpool_limits(1 if in_threads else None, "blas"),
    ):
        yield
