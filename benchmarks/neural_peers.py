"""scikit-learn's MLP and a plain PyTorch loop, cross-validated and refitted on all the cores."""

import time
import warnings
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl
import torch
from joblib import Parallel, cpu_count, delayed, parallel_config
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler


@dataclass(frozen=True)
class Work:
    hidden: tuple
    batch: int
    epochs: int
    rate: float = 0.001

    @property
    def spec(self):
        fixed = {"optimizer": "adam", "learning_rate": self.rate, "schedule": "constant", "early_stopping": False}
        return {"family": "mlp", "hidden": list(self.hidden), "batch_size": self.batch, "epochs": self.epochs, **fixed}


def shapes(epochs):
    return Work((32,), 32, epochs), Work((64, 64), 128, epochs), Work((256, 256), 256, epochs)


@dataclass(frozen=True)
class Rows:
    """The numeric columns come first, and then each category's codes."""

    columns: np.ndarray
    numeric: int
    target: np.ndarray
    classes: int

    @classmethod
    def of(cls, frame, target, classifies):
        inputs = frame.drop(target)
        numbers = inputs.select(pl.selectors.numeric())
        codes = [column.rank("dense").to_numpy() for column in inputs.drop(numbers.columns)]
        labels = frame[target].rank("dense").to_numpy().astype(int) - 1
        truth = labels if classifies else frame[target].to_numpy().astype(float)
        columns = np.column_stack([numbers.to_numpy(), *codes]).astype(np.float32)
        return cls(columns, numbers.width, truth, int(labels.max()) + 1 if classifies else 0)


def scikit_learn(work, inputs, target, classes):
    """With no work stated, its defaults."""
    options = {}
    if work:
        options = {"hidden_layer_sizes": work.hidden, "batch_size": work.batch, "learning_rate_init": work.rate}
        options |= {"max_iter": work.epochs, "n_iter_no_change": work.epochs, "alpha": 0}
    model = (MLPClassifier if classes else MLPRegressor)(random_state=0, **options).fit(inputs, target)
    return model.predict_proba if classes else model.predict


def pytorch(work, inputs, target, classes, device="cpu"):
    """With the data in tensors and the fused optimiser: no DataLoader."""
    torch.manual_seed(0)
    layers = [torch.nn.Linear(*pair) for pair in pairwise([inputs.shape[1], *work.hidden, classes or 1])]
    model = torch.nn.Sequential(*[part for layer in layers for part in (layer, torch.nn.ReLU())][:-1]).to(device)
    optimizer = torch.optim.Adam(model.parameters(), work.rate, fused=True)
    loss = torch.nn.CrossEntropyLoss() if classes else torch.nn.MSELoss()
    inputs, target = (torch.from_numpy(each).to(device) for each in (inputs, target if classes else target[:, None]))
    for _ in range(work.epochs):
        order = torch.randperm(len(inputs), device=device)
        for batch, wanted in zip(inputs[order].split(work.batch), target[order].split(work.batch), strict=True):
            optimizer.zero_grad()
            loss(model(batch), wanted).backward()
            optimizer.step()

    @torch.no_grad()
    def predict(rows):
        outputs = model(torch.from_numpy(rows).to(device))
        return (outputs.softmax(1) if classes else outputs[:, 0]).cpu().numpy()

    return predict


def fold_losses(peer, work, rows, held_out):
    """For each held-out row. The columns and a regression target are scaled on the others, all in float32."""
    encoder = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), slice(0, rows.numeric)),
        remainder=OneHotEncoder(sparse_output=False, dtype=np.float32, handle_unknown="ignore"),
    )
    inputs, target, truth = (
        encoder.fit_transform(rows.columns[~held_out]),
        rows.target[~held_out],
        rows.target[held_out],
    )
    mean, deviation = target.mean(), target.std()
    with warnings.catch_warnings(action="ignore"):
        learned = target if rows.classes else ((target - mean) / deviation).astype(np.float32)
        predict = peer(work, np.ascontiguousarray(inputs), learned, rows.classes)
    if not held_out.any():
        return np.empty(0)
    answers = predict(encoder.transform(rows.columns[held_out])).astype(float)
    if rows.classes:
        return -np.log(np.maximum(answers[np.arange(len(truth)), truth], np.finfo(float).eps))
    return (answers * deviation + mean - truth) ** 2


def cross_validate(peer, work, rows, folds, side_by_side=True):
    """The seconds for the refit and the folds, and the held-out RMSE or log loss.

    Side by side there is a process with one thread for each core. Otherwise each fit has all the threads."""
    jobs = [delayed(fold_losses)(peer, work, rows, folds == fold) for fold in range(-1, folds.max() + 1)]
    with parallel_config("loky", n_jobs=cpu_count() if side_by_side else 1, inner_max_num_threads=1):
        start = time.perf_counter()
        loss = np.concatenate(Parallel()(jobs)).mean()
        return time.perf_counter() - start, loss if rows.classes else np.sqrt(loss)


def warm_up(peers, rows, side_by_side=True):
    """Starts the processes and loads the libraries, as whyfit's worker has."""
    for peer in peers:
        cross_validate(peer, Work((8,), 512, 1), rows, np.arange(len(rows.target)) % 8, side_by_side)
