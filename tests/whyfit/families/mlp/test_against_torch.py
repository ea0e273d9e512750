"""The final weights, beside those that autograd and `torch.optim` reach from the same start."""

from functools import partial
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
import torch
from scipy.optimize import minimize_scalar
from torch import optim

from tests.support.networks import SGD, Twin, blocks, epochs, net, normal
from tests.support.tables import outputs

ACTIVATIONS = {
    "relu": torch.relu,
    "logistic": torch.sigmoid,
    "tanh": torch.tanh,
    "lecun_tanh": lambda x: 1.7159 * torch.tanh(2 * x / 3),
    "twisted_tanh": lambda x: torch.tanh(x) + 0.3 * x,
    "gelu": torch.nn.functional.gelu,
    "selu": torch.selu,
}


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_each_activation_trains_and_predicts_as_its_formula_does(name):
    frame, model = normal(), {"activation": name, "twist": 0.3 if name == "twisted_tanh" else None}
    twin, result = Twin(frame, act=ACTIVATIONS[name], **model), net(frame, **model, **SGD)
    twin.descend(optim.SGD(twin.blocks, 0.02)).check(result)
    expected = twin.outputs()[:, 0].detach().numpy() * frame["y"].std(0) + frame["y"].mean()
    np.testing.assert_allclose(outputs(result.model, frame), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("model", "optimizer"),
    [
        ({"optimizer": "adam"}, optim.Adam),
        ({"optimizer": "adam", "momentum": 0.5}, partial(optim.Adam, betas=(0.5, 0.999))),
        ({"optimizer": "sgd"}, partial(optim.SGD, momentum=0.9)),
        ({"optimizer": "sgd", "momentum": 0.5}, partial(optim.SGD, momentum=0.5)),
        ({"optimizer": "rmsprop"}, optim.RMSprop),
        ({"optimizer": "rmsprop", "momentum": 0.5}, partial(optim.RMSprop, momentum=0.5)),
        ({"optimizer": "rprop", "batch_size": "full", "epochs": 15}, optim.Rprop),
    ],
    ids=str,
)
def test_each_optimizer_takes_torch_s_steps(model, optimizer):
    twin = Twin(normal(), act=torch.tanh, activation="tanh")
    twin.descend(optimizer(twin.blocks, lr=0.02), [100] * 15 if "batch_size" in model else [16] * 4)
    twin.check(net(normal(), activation="tanh", **model), tolerance=2e-4)


@pytest.mark.parametrize("classes", [0, 2, 3, 6])
@pytest.mark.parametrize("spec", [None, {"weight": "w"}], ids=["plain", "weighted"])
def test_each_task_has_its_loss_and_counts_rows_by_weight(classes, spec):
    twin, result = Twin(frame := normal(classes=classes), spec), net(frame, spec, **SGD)
    twin.descend(optim.SGD(twin.blocks, 0.02)).check(result)
    if classes:
        logits = twin.outputs().detach()
        expected = (torch.cat([0 * logits, logits], 1) if classes == 2 else logits).softmax(1)
        np.testing.assert_allclose(outputs(result.model, frame), expected, atol=1e-4)


@pytest.mark.parametrize(
    ("size", "batches"),
    [
        (1, [1]),
        (700, [700] * 2),
        ("full", [1500] * 3),
        (5000, [1500]),
        ({"start": 100, "end": 800}, [100, 200, 400, 800]),
    ],
    ids=str,
)
def test_each_batch_size_cuts_the_epoch_as_stated(size, batches):
    twin = Twin(frame := normal(1500))
    result = net(frame, batch_size=size, epochs=len(batches), learning_rate=0.005, **SGD)
    twin.descend(optim.SGD(twin.blocks, 0.005), batches).check(result)
    assert [each.batch_size for each in epochs(result)] == batches


@pytest.mark.parametrize(("l1", "decay"), [(0.05, 0), (0, 0.3)])
def test_penalties_are_added_to_the_loss_and_spare_the_biases(l1, decay):
    twin = Twin(normal())
    twin.descend(optim.SGD(twin.blocks, 0.02), l1=l1, decay=decay).check(
        net(normal(), l1=l1, weight_decay=decay, **SGD)
    )


@pytest.mark.parametrize(
    ("stated", "multipliers"),
    [
        ([3, 0, 0.5], [3, 0, 0.5]),
        ("later_faster", [0.5, 1, 2]),
        ("earlier_faster", [2, 1, 0.5]),
        ("sqrt_fan_in", np.sqrt([3, 6, 5]) / 90 ** (1 / 6)),
    ],
)
def test_each_layer_moves_at_its_own_rate(stated, multipliers):
    twin = Twin(normal())
    groups = [{"params": twin.blocks[2 * at : 2 * at + 2], "lr": 0.02 * each} for at, each in enumerate(multipliers)]
    twin.descend(optim.SGD(groups)).check(net(normal(), layer_rates=stated, **SGD))


def test_the_cosine_schedule_falls_with_every_step():
    twin = Twin(normal())
    schedule = optim.lr_scheduler.CosineAnnealingLR(optimizer := optim.SGD(twin.blocks, 0.02), 4 * 7)
    twin.descend(optimizer, after_step=schedule.step).check(net(normal(), schedule="cosine", **SGD))


def test_averaging_keeps_a_running_mean_of_the_weights():
    twin, steps = Twin(normal()), []
    twin.descend(
        optim.SGD(twin.blocks, 0.02), after_step=lambda: steps.append([b.detach().clone() for b in twin.blocks])
    )
    for count, step in enumerate(steps, 1):
        twin.blocks = [mean.lerp(block, 9 / (8 + count)) for mean, block in zip(twin.blocks, step, strict=True)]
    twin.check(net(normal(), averaging=True, **SGD))


def test_an_epoch_reports_its_loss_its_gradient_and_its_update():
    twin, (epoch,) = Twin(frame := normal()), epochs(net(normal(), batch_size="full", epochs=1, **SGD))
    (loss := twin.loss()).backward()
    lengths = np.array([block.grad.norm() for block in twin.blocks[::2]])
    assert epoch.train == pytest.approx((2 * loss.item()) ** 0.5 * frame["y"].std(0), rel=1e-5)
    assert (epoch.gradient, epoch.update) == (pytest.approx(lengths, rel=1e-4), pytest.approx(0.02 * lengths, rel=1e-3))


@pytest.mark.parametrize("optimizer", ["lbfgs", "cg"])
def test_a_line_search_solves_ridge_regression_where_gradient_descent_crawls(optimizer):
    frame = normal(columns=6).with_columns(column_0=pl.col("column_0") * 10, column_1=pl.nth(1) + pl.nth(2))
    twin, model = Twin(frame, hidden=[]), {"hidden": [], "batch_size": "full", "epochs": 25, "weight_decay": 0.1}
    inputs = (twin.inputs - twin.inputs.mean(0)).numpy()
    exact = np.linalg.solve(inputs.T @ inputs / 100 + 0.1 * np.eye(6), inputs.T @ twin.target.numpy() / 100)
    np.testing.assert_allclose(
        blocks(net(frame, optimizer=optimizer, learning_rate=None, **model))[0][:, 0], exact, atol=2e-3
    )
    assert np.abs(blocks(net(frame, learning_rate=0.01, **model, **SGD))[0][:, 0] - exact).max() > 0.05


def test_conjugate_gradient_s_first_step_goes_to_the_bottom_of_the_line():
    twin = Twin(normal(), hidden=[])
    twin.loss().backward()
    start, gradients = [block.detach() for block in twin.blocks], [block.grad for block in twin.blocks]

    def along(step):
        twin.blocks = [block - step * gradient for block, gradient in zip(start, gradients, strict=True)]
        return twin.loss().item()

    (epoch,) = epochs(net(normal(), hidden=[], optimizer="cg", batch_size="full", epochs=1, learning_rate=0.05))
    assert epoch.rate == pytest.approx(minimize_scalar(along).x, rel=0.1)


def test_lbfgs_keeps_up_with_torch_s_and_is_not_conjugate_gradient():
    twin = Twin(normal(), act=torch.tanh, activation="tanh")
    optimizer = optim.LBFGS(twin.blocks, max_iter=60, max_eval=999, history_size=10, line_search_fn="strong_wolfe")

    def closure():
        optimizer.zero_grad()
        (loss := twin.loss()).backward()
        return loss

    optimizer.step(closure)
    model = {"activation": "tanh", "batch_size": "full", "epochs": 60, "learning_rate": None}
    ours, conjugate = (epochs(net(normal(), optimizer=name, **model)) for name in ("lbfgs", "cg"))
    assert ours[-1].train < 1.3 * (2 * twin.loss().item()) ** 0.5 * normal()["y"].std(0)
    assert all(later.train <= each.train for run in (ours, conjugate) for each, later in pairwise(run))
    # Knowing the curvature, L-BFGS mostly takes its first guess.
    assert sum(each.rate == 1 for each in ours) > 30 > sum(each.rate == 1 for each in conjugate)
