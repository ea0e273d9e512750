"""The advice of "Efficient BackProp" (LeCun, Bottou, Orr and Müller, 1998), put to the test through the API.

    python examples/backprop.py [URL]

Each side of a comparison gets the best learning rate from one grid, so that none loses for want of tuning."""

import sys
from dataclasses import dataclass, field

import httpx
import numpy as np
import polars as pl
from sklearn.datasets import load_breast_cancer, load_digits

RATES = [1e-4, 1e-3, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3]
SGD = {"family": "mlp", "hidden": [32], "activation": "tanh", "optimizer": "sgd", "momentum": 0, "batch_size": 32}
SGD |= {"epochs": 5, "schedule": "constant", "early_stopping": False}
ADAM = SGD | {"activation": "relu", "optimizer": "adam", "momentum": 0.9, "epochs": 20, "schedule": "cosine"}


def tables():
    """scikit-learn's copies of two public tables, and three that are generated."""
    random = np.random.default_rng(0)
    plane, signal, inputs = (
        random.uniform(-1, 1, (2000, 2)),
        random.normal(size=(300, 3)),
        random.normal(size=(1500, 2)),
    )
    angle = np.linspace(0, np.pi, 1500)
    found = {
        "tumours": load_breast_cancer(return_X_y=True),
        "digits": load_digits(return_X_y=True),
        "ripples": (plane, np.cos(10 * np.hypot(*plane.T))),
        # A hundred columns in the same unit as the three that matter, which hold only a faint hiss.
        "hiss": (np.hstack([signal, random.normal(0, 0.01, (300, 100))]), np.sin(signal).sum(axis=1)),
        # The target's direction turns half a circle from the first row to the last.
        "drift": (inputs, inputs[:, 0] * np.cos(angle) + inputs[:, 1] * np.sin(angle)),
    }
    return {
        name: pl.DataFrame(x, orient="row").with_columns(y=y).with_row_index("time") for name, (x, y) in found.items()
    }


@dataclass
class Side:
    name: str
    model: dict = field(default_factory=dict)
    scale: str = "standard"


@dataclass
class Comparison:
    question: str
    table: str
    model: dict
    sides: tuple
    validation: dict = field(default_factory=lambda: {"folds": 3})


SCALES = Side("standard"), Side("none", scale="none")
SQUASHERS = Side("tanh"), Side("logistic", {"activation": "logistic"})
BATCHES = Side("stochastic", {"batch_size": 1}), Side("full batch", {"batch_size": "full"})
DEPTHS = Side("3 layers", {"hidden": [16] * 3}), Side("30 layers", {"hidden": [16] * 30})
RANGES = Side("standard"), Side("minmax", scale="minmax")
SHAPES = Side("3 layers of 20", {"hidden": [20] * 3}), Side("1 layer of 230", {"hidden": [230]})
COMPARISONS = [
    Comparison("Scaled or raw inputs", "tumours", SGD, SCALES),
    Comparison("Where scaling hurts", "hiss", ADAM, SCALES),
    Comparison("Standard or minmax", "tumours", SGD, RANGES),
    Comparison("Standard or minmax, on pixels", "digits", ADAM, RANGES),
    Comparison("tanh or logistic", "digits", SGD | {"hidden": [32] * 3}, SQUASHERS),
    Comparison("tanh or logistic, with Adam", "digits", ADAM | {"activation": "tanh"}, SQUASHERS),
    Comparison("Stochastic or batch", "digits", SGD | {"epochs": 2}, BATCHES),
    Comparison("Matched or zero init", "digits", SGD, (Side("auto"), Side("zeros", {"init": "zeros"}))),
    Comparison("Depth or width, at equal size", "ripples", ADAM, SHAPES),
    Comparison("Shallow or very deep", "digits", ADAM | {"epochs": 8}, DEPTHS),
    Comparison(
        "Tracking a drifting target",
        "drift",
        SGD | {"hidden": [], "sampling": "ordered"},
        (Side("stochastic", {"batch_size": 1, "epochs": 1}), Side("full batch", {"batch_size": "full", "epochs": 100})),
        {"scheme": "time", "column": "time", "folds": 9},
    ),
]


def compare(service):
    """For each question: the scores of each side, by its name."""

    def post(path, **request):
        return service.post(path, headers={"Prefer": "wait=120"}, **request).raise_for_status().json()

    datasets = {name: post("/datasets", content=table.write_csv())["id"] for name, table in tables().items()}

    def scores(comparison, side):
        spec = {"dataset": datasets[comparison.table], "target": "y", "ignore": ["time"]}
        spec |= {"model": comparison.model | side.model, "preprocess": {"scale": side.scale}}
        spec |= {"search": {"model.learning_rate": RATES}, "validation": comparison.validation}
        return post("/runs", json=spec | {"diagnosis": {"depth": "quick"}})["scores"]

    return {each.question: {side.name: scores(each, side) for side in each.sides} for each in COMPARISONS}


if __name__ == "__main__":
    with httpx.Client(base_url=sys.argv[1] if sys.argv[1:] else "http://127.0.0.1:8000", timeout=150) as client:
        answers = compare(client)
    print("| Question | Table | One side | The other |\n|---|---|---|---|")
    for comparison in COMPARISONS:
        sides = answers[comparison.question].items()
        cells = (f"{name}: {each['validation']:.3f} ({each['train']:.3f})" for name, each in sides)
        print(f"| {comparison.question} | {comparison.table} | {' | '.join(cells)} |")
