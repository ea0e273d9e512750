"""Small generated tables, and a quick way to train on them."""

import io

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import dump_svmlight_file

import whyfit
from whyfit import model_file
from whyfit.data.given import Source
from whyfit.data.read import read_table

REGRESSORS = ["linear", "ridge", "lasso", "elastic_net", "svm", "tree", "forest", "boosting", "mlp", "blend"]
CLASSIFIERS = ["logistic", "svm", "tree", "forest", "boosting", "mlp", "blend"]
EVERY = [(family, 0) for family in REGRESSORS] + [(family, 3) for family in CLASSIFIERS]
every_family = pytest.mark.parametrize(("family", "classes"), EVERY)
PENALTIES = {"ridge": {"alpha": 1}, "lasso": {"alpha": 0.01}, "elastic_net": {"alpha": 0.01}, "logistic": {"C": 1}}
QUICK = {"diagnosis": {"depth": "quick"}}
QUICK_RIDGE = {"target": "y", "model": {"family": "ridge"}, **QUICK}
ENDLESS_NETWORK = {"family": "mlp", "hidden": [2], "epochs": 10**6, "early_stopping": False}
WORDS = [f"w{at}" for at in range(400)]


def csv(frame):
    return pl.DataFrame(frame, nan_to_null=True).write_csv().encode()


def libsvm(matrix, target):
    dump_svmlight_file(matrix, target, file := io.BytesIO(), zero_based=False)
    return file.getvalue()


def classes_of(signal, classes):
    """Equally many of each. With no classes, the signal itself."""
    if not classes:
        return signal
    return np.array(list("abcdefgh"))[np.digitize(signal, np.quantile(signal, np.arange(1, classes) / classes))]


def skill(result):
    """The share of a constant's held-out error that the model takes off."""
    if result.model.classes:
        counts = np.array(result.report.metrics.confusion_matrix.matrix)
        return 1 - (counts.sum() - counts.trace()) / (counts.sum() - counts.sum(axis=1).max())
    scores = result.report.diagnosis.scores
    return 1 - scores.validation / scores.baseline


def mixed(rows=200, seed=0, classes=0, numeric=4, categories=True):
    """Numbers on different scales, a category, a weight `w` and a target `y` that is linear in the rest."""
    random = np.random.default_rng(seed)
    plain = random.normal(size=(rows, numeric))
    scales = 10.0 ** (np.arange(numeric) % 3)
    columns = {f"x{at}": plain[:, at] * scale + scale for at, scale in enumerate(scales)}
    signal = plain[:, :3] @ [2, -1, 0.5] + random.normal(0, 0.7, rows)
    if categories:
        colour = random.integers(3, size=rows)
        columns["colour"], signal = np.array(["blue", "green", "red"])[colour], signal + colour
    return pl.DataFrame({**columns, "w": random.uniform(0.2, 3, rows), "y": classes_of(signal, classes)})


def fit(frame, model, **spec):
    """A quick run on `y`. The column `w` is not a feature."""
    unused = ["w"] if "w" in frame and "weight" not in spec else []
    model = {"family": model} if isinstance(model, str) else model
    return whyfit.train(read_table(csv(frame)), {"target": "y", "model": model, "ignore": unused, **QUICK, **spec})


def diagnose(frame, spec, test=None):
    """Of `y`, with the tables read from CSV."""
    source = None if test is None else Source(csv(test))
    return whyfit.train(read_table(csv(frame)), {"target": "y", **spec}, source).report.diagnosis


def reloaded(model, folder):
    """The model as its file gives it back."""
    model_file.save(model, folder / "model.zip")
    return whyfit.load(folder / "model.zip")


def small(family):
    """The family, sized to train in a few milliseconds."""
    sizes = {"forest": {"n_estimators": 8}, "boosting": {"n_estimators": 8}, "mlp": {"epochs": 8, "batch_size": 32}}
    sizes["blend"] = {"members": [{"family": "svm"}, {"family": "boosting", "n_estimators": 8}], "weights": [3, 1]}
    return {"family": family, **sizes.get(family, {})}


def outputs(model, frame):
    """Predicted numbers, or probabilities."""
    reply = model.predict(csv(frame))
    return np.array(reply.probabilities or reply.predictions)


def noisy_curve(seed, rows=30):
    random = np.random.default_rng(seed)
    x = random.uniform(0, 1, rows)
    return pl.DataFrame({"x": x, "y": np.sin(2 * np.pi * x) + random.normal(0, 0.25, rows)})


def reviews(rows, seed=0, classes=0):
    """The target counts some words, and "not good" takes back what "good" gives."""
    random = np.random.default_rng(seed)
    moods = random.choice(["Good", "not good", "BAD", "plain"], rows)
    texts = [f"{' '.join(random.choice(WORDS, 4))}, {mood}! {' '.join(random.choice(WORDS, 3))}" for mood in moods]
    signal = (moods == "Good") * 2.0 - (moods == "BAD") * 2 + random.normal(0, 0.2, rows)
    return pl.DataFrame({"review": texts, "y": classes_of(signal, classes)})
