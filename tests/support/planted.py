"""Faults planted in generated tables, in other ways than in the public cases."""

from dataclasses import dataclass, field
from datetime import date, timedelta

import numpy as np
import polars as pl

import whyfit
from tests.support.tables import csv, diagnose
from whyfit.data.read import read_table

ROWS = 600


@dataclass
class Planted:
    verdict: str
    train: pl.DataFrame
    model: dict
    spec: dict = field(default_factory=dict)
    test: pl.DataFrame | None = None

    @property
    def whole_spec(self):
        return {"target": "y", "model": self.model, **self.spec}

    def diagnose(self, spec=None):
        return diagnose(self.train, spec or self.whole_spec, self.test)


def table(seed, rows=ROWS, classes=False, noise=0.6):
    """Columns on different scales, two of them correlated, and a target that is mostly linear in four."""
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, 6))
    x[:, 1] = 0.6 * x[:, 0] + 0.8 * x[:, 1]
    y = x[:, 0] - x[:, 1] + 0.7 * x[:, 2] + 0.7 * np.tanh(2 * x[:, 3]) + random.normal(0, noise, rows)
    frame = pl.DataFrame(x * [1, 10, 0.1, 3, 500, 40] + [0, 5, 1, 0, 2000, 0], list("abcdef"), orient="row")
    return frame.with_columns(y=np.where(y > 0, "yes", "no") if classes else y)


def planted(seed):
    random = np.random.default_rng([seed, 1])
    numbers, classes = table(seed), table(seed, classes=True)
    new, new_classes = table(seed + 500), table(seed + 500, 3000, classes=True)
    ridge, logistic, boosting = ({"family": name} for name in ("ridge", "logistic", "boosting"))
    forest, net = {"family": "forest", "n_estimators": 20}, {"family": "mlp", "hidden": [32]}
    raw, unstopped = {"preprocess": {"scale": "none"}}, boosting | {"early_stopping": False}
    jitter = random.normal(0, 1, ROWS)

    people = table(seed, 60, noise=1.2).with_row_index("patient_id")
    visits = pl.concat([people] * 10).with_columns(
        pl.col(name) + random.normal(0, 0.25 * people[name].std(), 600) for name in "abcdefy"
    )
    days = [date(2020, 1, 1) + timedelta(days=at) for at in range(ROWS)]
    wandering = numbers.with_columns(
        day=pl.Series(days), y=pl.col("y") / 4 + np.cumsum(jitter) / 3 + np.linspace(0, 25, ROWS)
    )
    noisy = table(seed, 200, noise=1.2)
    nudged = pl.concat([noisy] * 3).with_columns(
        pl.col(c) + random.normal(0, noisy[c].std() / 200, 600) for c in "abcdef"
    )
    few_values = pl.DataFrame(random.integers(3, size=(ROWS, 3)), list("abc"), orient="row")
    skewed = table(seed, 1200, True, noise=1.2)
    skewed = pl.concat([skewed.filter(y="no"), skewed.filter(y="yes").head(100)])

    return {
        "an SVM stopped too soon": Planted("optimization", classes, {"family": "svm", "max_iter": 10}),
        "an SVM on raw columns": Planted("optimization", numbers, {"family": "svm"}, raw),
        "boosting that crawls": Planted("optimization", numbers, unstopped | {"learning_rate": 0.0005}),
        "boosting that overshoots": Planted("optimization", numbers, unstopped | {"learning_rate": 3}),
        "a network of zeros": Planted("optimization", classes, net | {"init": "zeros"}),
        "a network of saturated units": Planted(
            "optimization", numbers, net | {"activation": "tanh", "init_scale": 300, "epochs": 10}
        ),
        "a network stopped too soon": Planted(
            "optimization", classes, net | {"batch_size": "full", "epochs": 2, "learning_rate": 0.001}
        ),
        "a network with frozen layers": Planted("optimization", numbers, net | {"layer_rates": [0, 0]}),
        "a forest of stumps": Planted("underfit", numbers, forest | {"max_depth": 1}),
        "an SVM with a tiny C": Planted("underfit", numbers, {"family": "svm", "C": 0.003}),
        "a network under heavy decay": Planted("underfit", classes, net | {"weight_decay": 1.0}),
        "useful columns ignored": Planted("underfit", numbers, ridge, {"ignore": ["c", "d"]}),
        "one feature kept": Planted("underfit", classes, logistic, {"preprocess": {"select": 1}}),
        "an SVM with a narrow kernel": Planted("overfit", numbers, {"family": "svm", "gamma": 5, "C": 100}),
        "boosting never stopped": Planted("overfit", classes, unstopped | {"n_estimators": 200, "learning_rate": 0.5}),
        "a network never stopped": Planted(
            "overfit",
            classes.head(200),
            net | {"hidden": [64, 64], "early_stopping": False, "epochs": 150, "learning_rate": 0.01},
        ),
        "a column gone empty": Planted("mismatch", numbers, ridge, test=new.with_columns(a=None)),
        "a column gone empty, unlabelled": Planted("mismatch", numbers, ridge, test=new.drop("y").with_columns(a=None)),
        "other units, unlabelled": Planted(
            "mismatch", numbers, ridge, test=new.drop("y").with_columns(pl.col("b") * 3.28)
        ),
        "two columns swapped": Planted("mismatch", numbers, ridge, test=new.rename({"a": "d", "d": "a"})),
        "a coefficient changed": Planted(
            "mismatch", numbers, ridge, test=new.with_columns(y=pl.col("y") - 0.1 * pl.col("b") + 0.5)
        ),
        "the rare class turned common": Planted(
            "mismatch", skewed, logistic, test=table(seed + 500, ROWS, True, noise=1.2)
        ),
        "a region never seen": Planted(
            "mismatch", table(seed, 1500).filter(pl.col("c") < 1), boosting, test=new.filter(pl.col("c") > 1.08)
        ),
        "a noisy echo": Planted("leakage", numbers.with_columns(g=pl.col("y") * 40 + 12 * jitter), ridge),
        "an echo in bands": Planted(
            "leakage", numbers.with_columns(g="band" + pl.col("y").floor().cast(pl.String)), boosting
        ),
        "an echo in what is missing": Planted(
            "leakage", classes.with_columns(g=pl.when(y="yes").then(pl.Series(jitter))), boosting
        ),
        "an echo with some errors": Planted(
            "leakage", classes.with_columns(g=(pl.col("y") == "yes") ^ pl.Series(jitter > 1.9)), logistic
        ),
        "a copy beside columns that nearly suffice": Planted(
            "leakage", table(seed, noise=0.1).with_columns(g="y"), ridge
        ),
        "a column gone to zero, unlabelled": Planted("mismatch", numbers, ridge, test=new.drop("y").with_columns(b=0)),
        "a column moved far, unlabelled": Planted(
            "mismatch", numbers, ridge, test=new.drop("y").with_columns(pl.col("a") + 273)
        ),
        "other rows, unlabelled": Planted(
            "inconclusive", numbers, ridge, test=new.drop("y").with_columns(pl.col("a", "d") + 20)
        ),
        "two echoes": Planted("leakage", numbers.with_columns(g=pl.col("y").exp(), h=pl.col("y") + jitter / 50), ridge),
        "rows that nearly repeat": Planted("leakage", nudged.with_row_index("n"), forest),
        "patients on both sides": Planted("leakage", visits, forest, {"ignore": ["patient_id"]}),
        "patients on both sides, and new ones in the test": Planted(
            "leakage", visits, forest, {"ignore": ["patient_id"]}, new.with_row_index("patient_id", 100)
        ),
        "useful columns ignored, with test rows": Planted("underfit", numbers, ridge, {"ignore": ["c", "d"]}, new),
        "two leaks that are already ignored": Planted(
            "healthy",
            numbers.with_columns(g=pl.col("y") + jitter / 3, h=pl.col("y") + jitter[::-1] / 3),
            ridge,
            {"ignore": ["g", "h"]},
        ),
        "days on both sides": Planted("leakage", wandering, forest),
        "training rows in the test": Planted(
            "leakage", noisy, forest, test=pl.concat([noisy, table(seed + 500, 100, noise=1.2)])
        ),
        "a target of noise": Planted("no_signal", numbers.with_columns(y=jitter), net),
        "one column that says it all": Planted("healthy", numbers.with_columns(y=3 * pl.col("c") + jitter / 50), ridge),
        "a strong cause among weak ones": Planted(
            "healthy", numbers.with_columns(y=pl.col("y") / 3 + pl.col("f") / 20), ridge
        ),
        "classes that one column separates": Planted("healthy", classes.with_columns(y=pl.col("c") > 1), boosting),
        "columns with few values": Planted(
            "healthy", few_values.with_columns(y=(pl.col("a") + pl.col("b")) % 3 * 1.5 + pl.col("c")), forest
        ),
        "a leak that is already ignored": Planted(
            "healthy", numbers.with_columns(g=pl.col("y") + jitter / 9), ridge, {"ignore": ["g"]}
        ),
        "dates that do not matter": Planted("healthy", numbers.with_columns(day=pl.Series(days)), ridge),
        "drift in a column that does not matter": Planted(
            "healthy", numbers, ridge, test=new.with_columns(pl.col("e") + 400)
        ),
        "a slight change on many test rows": Planted(
            "healthy", classes, logistic, test=new_classes.with_columns(pl.col("a") + 0.15)
        ),
        "a handful of rows": Planted("inconclusive", numbers.head(30), ridge),
    }


def noise_search(seed):
    """200 candidates. Searching over columns is the hardest case: a chance correlation is there in every fold."""
    random, names = np.random.default_rng(seed), [f"x{at}" for at in range(20)]
    frame, classifies = pl.DataFrame(random.normal(size=(300, 20)), names, orient="row"), seed % 2
    frame = frame.with_columns(y=random.random(300) > 0.5 if classifies else random.normal(size=300))
    if seed % 4 < 2:
        model = {"family": "logistic", "C": 1} if classifies else {"family": "linear"}
        search = {"ignore": [random.choice(names, 17, replace=False).tolist() for _ in range(200)]}
    else:
        model = {"family": "tree"}
        search = {"model.max_depth": list(range(1, 11)), "model.min_samples_leaf": list(range(5, 105, 5))}
    spec = {"target": "y", "model": model, "search": search, "metric": "accuracy" if classifies else "rmse"}
    report = whyfit.train(read_table(csv(frame)), spec).report
    scores, best = report.diagnosis.scores, next(each for each in report.metrics.candidates if each.best)
    skills = (np.array([best.validation, scores.corrected]) / scores.baseline - 1) * (1 if classifies else -1)
    return report.diagnosis.verdict == "no_signal", *skills
