"""Small networks, and the same ones in PyTorch's own terms."""

import numpy as np
import polars as pl
import torch

from tests.support.tables import fit

PLAIN = {"family": "mlp", "hidden": [6, 5], "epochs": 4, "batch_size": 16, "learning_rate": 0.02, "init": "lecun"}
PLAIN |= {"schedule": "constant", "early_stopping": False, "sampling": "ordered", "precision": "float32"}
SGD = {"optimizer": "sgd", "momentum": 0}
STILL = {"optimizer": "sgd", "learning_rate": 1e-30, "epochs": 1, "schedule": "constant", "dropout": 0}

VARIETY = [
    {},
    {"activation": "gelu", "dropout": 0.2, "sampling": "hard", "schedule": "cosine", "l1": 1e-3},
    {"optimizer": "sgd", "batch_size": {"start": 4, "end": 300}, "layer_rates": "later_faster", "weight_decay": 0.01},
    {"optimizer": "rmsprop", "learning_rate": None, "schedule": "adaptive", "early_stopping": True, "patience": 2},
    {"optimizer": "rprop", "batch_size": "full", "activation": "twisted_tanh"},
    {"optimizer": "lbfgs", "batch_size": "full", "learning_rate": None, "activation": "tanh"},
    {"optimizer": "cg", "batch_size": "full", "learning_rate": None, "activation": "selu"},
    {"bins": 4, "clip": 3.0, "averaging": True, "sampling": "shuffle", "schedule": "bold_driver"},
]
"""Between them, they take every path through the training loop."""


def normal(rows=100, classes=0, columns=3, seed=0):
    """Standard normal columns, a weight `w`, and a target `y` that is curved in them."""
    random = np.random.default_rng(seed)
    numbers = random.normal(size=(rows, columns))
    y = np.sin(2 * numbers[:, 0]) + numbers[:, 1] * numbers[:, 2] + random.normal(0, 0.2, rows)
    if classes:
        y = np.digitize(y, np.quantile(y, np.arange(1, classes) ** 1.5 / classes**1.5))
    return pl.DataFrame(numbers, orient="row").with_columns(w=random.uniform(0.2, 3, rows), y=y)


def with_categories(frame):
    """One small category, and one large enough to be embedded."""
    random = np.random.default_rng(1)
    return frame.with_columns(
        small=random.choice(list("abc"), len(frame)), large=np.char.add("k", (np.arange(len(frame)) % 60).astype(str))
    )


def net(frame, spec=None, **model):
    """A quick run of a plain network on unscaled columns."""
    params = {name: value for name, value in (PLAIN | model).items() if value is not None}
    return fit(frame, params, **{"preprocess": {"scale": "none"}, "validation": {"scheme": "holdout"}} | (spec or {}))


def blocks(result):
    """The final model's weights and biases, layer by layer."""
    network = result.model.pipeline.predictor
    return [block for pair in zip(network.weights, network.biases, strict=True) for block in pair]


def first_blocks(frame, spec=None, **model):
    return blocks(net(frame, spec, **model | STILL))


def epochs(result, fold=None):
    return [each for each in result.report.metrics.epochs if each.fold == fold]


class Twin:
    """The network under autograd, in double precision, from the same first weights."""

    def __init__(self, frame, spec=None, act=torch.relu, **model):
        self.blocks = [torch.tensor(each, requires_grad=True) for each in first_blocks(frame, spec, **model)]
        self.act, self.inputs = act, torch.tensor(frame.drop("w", "y").to_numpy())
        self.weights = torch.tensor(frame["w"].to_numpy() if spec and "weight" in spec else np.ones(len(frame)))
        self.weights /= self.weights.mean()
        self.target = torch.tensor(frame["y"].to_numpy())
        if self.target.is_floating_point():
            self.target -= self.mean(self.target)
            self.target /= self.mean(self.target**2).sqrt()

    def mean(self, values, rows=slice(None)):
        return (values * self.weights[rows]).mean()

    def outputs(self, rows=slice(None)):
        signal = self.inputs[rows]
        for at in range(0, len(self.blocks), 2):
            signal = (self.act(signal) if at else signal) @ self.blocks[at] + self.blocks[at + 1]
        return signal

    def loss(self, rows=slice(None), l1=0, decay=0):
        outputs, target, functional = self.outputs(rows), self.target[rows], torch.nn.functional
        if target.is_floating_point():
            losses = (outputs[:, 0] - target) ** 2 / 2
        elif outputs.shape[1] == 1:
            losses = functional.binary_cross_entropy_with_logits(outputs[:, 0], target.double(), reduction="none")
        else:
            losses = functional.cross_entropy(outputs, target, reduction="none")
        return self.mean(losses, rows) + sum(l1 * w.abs().sum() + decay * (w**2).sum() / 2 for w in self.blocks[::2])

    def descend(self, optimizer, batches=(16,) * 4, after_step=lambda: None, **penalties):
        """An epoch for each batch size."""
        for batch in batches:
            for start in range(0, len(self.inputs), batch):
                optimizer.zero_grad()
                self.loss(slice(start, start + batch), **penalties).backward()
                optimizer.step()
                after_step()
        return self

    def check(self, result, tolerance=2e-5):
        for ours, theirs in zip(blocks(result), self.blocks, strict=True):
            np.testing.assert_allclose(ours, theirs.detach(), atol=tolerance)
