"""Options that are checked against a closed form, or by their measured effect."""

import subprocess
import sys
from itertools import pairwise

import numpy as np
import polars as pl
import pytest
import torch

from tests.support.networks import SGD, STILL, blocks, epochs, first_blocks, net, normal, with_categories
from tests.support.tables import fit, mixed, outputs
from whyfit import model_file
from whyfit.families.mlp import sampling
from whyfit.families.mlp.family import DIVERGED
from whyfit.preprocess.rows import stratified


def score(result):
    return result.report.diagnosis.scores.validation


@pytest.mark.parametrize(
    ("model", "variance"),
    [
        ({"init": "lecun"}, 1 / 100),
        ({"init": "glorot"}, 2 / 500),
        ({"init": "he"}, 2 / 100),
        ({"init": "he", "init_scale": 3}, 18 / 100),
        ({"init": "zeros"}, 0),
        ({"activation": "relu"}, 2 / 100),
        ({"activation": "selu"}, 1 / 100),
        ({"activation": "tanh"}, 2 / 500),
    ],
    ids=str,
)
def test_each_init_has_its_variance(model, variance):
    weights = first_blocks(normal(), hidden=[100, 400], **{"init": "auto"} | model)[::2]
    assert [each.shape for each in weights] == [(3, 100), (100, 400), (400, 1)]
    assert weights[1].var() == pytest.approx(variance, rel=0.03, abs=1e-20)


@pytest.mark.parametrize("classes", [0, 2, 4])
@pytest.mark.parametrize("model", [{"init": "zeros"}, {"init": "auto"}, {"init": "auto", "hidden": []}], ids=str)
def test_the_output_starts_at_the_prior(classes, model):
    frame = normal(classes=classes)
    y, w = frame["y"].to_numpy(), frame["w"].to_numpy()
    prior = np.bincount(y, w) / w.sum() if classes else np.average(y, weights=w)
    assert outputs(net(frame, {"weight": "w"}, **model, **STILL).model, frame)[0] == pytest.approx(prior, abs=1e-5)


def rates(result):
    return np.array([each.rate for each in epochs(result)])


def test_the_bold_driver_speeds_up_while_the_loss_falls_and_brakes_when_it_rises():
    result = net(normal(), schedule="bold_driver", batch_size="full", epochs=60, learning_rate=0.1, **SGD)
    fell = np.diff([each.train for each in epochs(result)])[:-1] < 0
    assert 0 < fell.mean() < 1
    assert rates(result)[2:] / rates(result)[1:-1] == pytest.approx(np.where(fell, 1.1, 0.5))


def test_the_adaptive_rate_rises_on_a_steady_course_and_falls_when_the_weights_oscillate():
    """On standardised columns a linear model's curvature is about 1, so a rate over 2 diverges."""
    line = {"hidden": [], "batch_size": "full", "epochs": 30, **SGD}
    assert rates(net(normal(), schedule="adaptive", learning_rate=0.001, **line))[-1] == pytest.approx(
        0.001 * 1.1**28, 0.02
    )
    tamed, wild = (net(normal(), schedule=each, learning_rate=3, **line) for each in ("adaptive", "constant"))
    assert rates(tamed)[-1] < 2
    assert score(tamed) < 2 < 1000 < score(wild)


def test_a_plateau_halves_the_rate_as_torch_s_scheduler_does():
    result = net(normal(), schedule="plateau", epochs=60, learning_rate=0.1, sampling="shuffle")
    optimizer, expected = torch.optim.SGD([torch.zeros(1)], 0.1), []
    schedule = torch.optim.lr_scheduler.ReduceLROnPlateau(optimizer, factor=0.5, patience=3, eps=0)
    for epoch in epochs(result):
        expected.append(optimizer.param_groups[0]["lr"])
        schedule.step(epoch.train**2)
    assert expected[-1] < 0.1
    assert rates(result) == pytest.approx(expected)


def test_on_rows_sorted_by_class_only_ordered_sampling_forgets_the_first():
    frame, model = normal(600, classes=2).sort("y"), {"learning_rate": 0.3, "epochs": 2, **SGD}
    losses = {mode: score(net(frame, sampling=mode, **model)) for mode in ("ordered", "shuffle", "stratified")}
    assert losses["ordered"] > 1.3 * max(losses["shuffle"], losses["stratified"])


def test_stratified_batches_each_have_the_classes_shares():
    classes = np.repeat([0, 1, 2], [500, 250, 250])
    batches = classes[stratified(classes, np.random.default_rng(0))].reshape(-1, 20)
    assert {tuple(np.bincount(batch)) for batch in batches} == {(10, 5, 5)}
    # A bias that starts at the prior has no gradient on such a batch.
    frame, model = normal(400).with_columns(y=np.arange(400) < 100), {"init": "zeros", "batch_size": 20, **SGD}
    moved = {
        mode: abs(blocks(net(frame, sampling=mode, learning_rate=1, **model))[-1][0] + np.log(3))
        for mode in ("stratified", "shuffle")
    }
    assert moved["stratified"] < 1e-5 < 1e-2 < moved["shuffle"]


def test_hard_rows_come_more_often_up_to_a_cap_and_do_not_bias_the_model():
    losses = np.concatenate([np.full(900, 0.1), np.full(99, 3.0), [1000]])
    order, weights = sampling.hard(losses, np.random.default_rng(0))
    counts = np.bincount(order, minlength=1000)
    assert counts[900:999].mean() > 5 * counts[:900].mean()
    assert counts[-1] <= sampling.MOST_EMPHASIS**2
    assert np.average(order < 900, weights=weights) == pytest.approx(0.9, abs=0.01)


def test_hard_sampling_calms_the_gradient_where_a_few_rows_carry_the_loss():
    frame = normal(4000).with_columns(y=np.arange(4000) % 50 == 0)
    model = {"init": "zeros", "hidden": [], "batch_size": 50, "epochs": 60, "learning_rate": 1e-9, **SGD}
    noise = {
        mode: np.mean([each.gradient[0] ** 2 for each in epochs(net(frame, sampling=mode, **model))[1:]])
        for mode in ("hard", "shuffle")
    }
    assert noise["hard"] < noise["shuffle"] / 3


def test_early_stopping_waits_its_patience_and_restores_the_best_weights():
    frame, model = normal(150, columns=20), {"hidden": [64], "early_stopping": True, "patience": 7}
    stopped = net(frame, epochs=300, **model)
    best = min(epochs(stopped), key=lambda each: each.watched)
    assert [each for each in epochs(stopped) if each.kept] == [best]
    assert len(epochs(stopped)) == best.epoch + 7
    for ours, then in zip(blocks(stopped), blocks(net(frame, epochs=best.epoch, **model)), strict=True):
        assert (ours == then).all()
    unstopped = net(frame, epochs=100, **model | {"early_stopping": False})
    assert (len(epochs(unstopped)), epochs(unstopped)[-1].watched) == (100, None)
    assert unstopped.report.diagnosis.scores.train < stopped.report.diagnosis.scores.train / 3


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize("model", [{}, {"bins": 5, "clip": 2.0, "averaging": True, "dropout": 0.3}], ids=str)
def test_the_kept_epoch_s_held_out_loss_is_the_stored_model_s(classes, model):
    """The one comes from the stack and the other from NumPy, with the embeddings multiplied out."""
    frame = with_categories(normal(300, classes)).with_columns(pl.when(pl.nth(0) < 2.3).then(pl.col("small", "large")))
    result = net(frame, {"weight": "w", "validation": {"folds": 3}}, early_stopping=True, **model)
    kept = [each.validation for each in result.report.metrics.epochs if each.kept and each.fold is not None]
    assert kept == pytest.approx([fold.validation for fold in result.report.metrics.folds], rel=1e-4)


def test_dropout_adds_its_known_variance_in_training_only():
    frame, model = normal(4000), {"hidden": [50], "init": "he"}
    first, biases, last, _ = first_blocks(frame, **model)
    units = np.maximum(frame.drop("w", "y").to_numpy() @ first + biases, 0)
    plain, dropped = (net(frame, **model | STILL | {"dropout": share}) for share in (0, 0.4))
    extra = (epochs(dropped)[0].train ** 2 - epochs(plain)[0].train ** 2) / frame["y"].var(0)
    assert extra == pytest.approx(0.4 / 0.6 * (units**2 @ last**2).mean(), rel=0.15)
    assert score(dropped) == score(plain)


def test_a_dropped_unit_learns_nothing_from_that_row():
    frame, model = normal(10), {"hidden": [2000], "activation": "tanh"}
    trained = net(frame, dropout=0.8, epochs=1, learning_rate=0.01, **model, **SGD)
    unmoved = np.isclose(blocks(trained)[1], 0, atol=1e-20)
    assert unmoved.mean() == pytest.approx(0.8**10, abs=0.03)
    assert (blocks(trained)[2] == first_blocks(frame, **model)[2])[unmoved].all()


def test_dead_and_saturated_units_are_counted():
    frame = normal(256).with_columns(pl.nth(0, 1, 2) + 3)
    inputs, model = frame.drop("w", "y").to_numpy(), {"hidden": [200], "init": "he", "init_scale": 2}
    sums = inputs @ first_blocks(frame, **model)[0]
    (relu,), (tanh,) = (epochs(net(frame, activation=name, **model, **STILL)) for name in ("relu", "tanh"))
    assert (relu.dead, relu.saturated) == ([pytest.approx((sums <= 0).all(axis=0).mean())], [0])
    assert (tanh.dead, tanh.saturated) == ([0], [pytest.approx((1 - np.tanh(sums) ** 2 < 0.05).mean(), abs=1e-3)])
    assert min(relu.dead[0], tanh.saturated[0]) > 0.1


def test_a_large_category_is_learned_through_vectors_of_the_stated_size():
    random = np.random.default_rng(0)
    level = random.integers(200, size=4000)
    frame = pl.DataFrame({"k": np.char.add("k", level.astype(str)), "y": random.normal(size=200)[level]})
    for size, rank in ((3, 3), (0, 12)):
        result = net(frame, hidden=[12], embedding=size, epochs=10, batch_size=64, schedule="cosine")
        assert np.linalg.matrix_rank(blocks(result)[0], tol=1e-4) == rank
        assert score(result) < frame["y"].std() / 4


def test_ramps_let_even_a_linear_network_follow_a_curve():
    frame = normal(2000).select(x=pl.nth(0), y=pl.nth(0).abs())
    with_ramps, without = (score(net(frame, hidden=[], bins=bins, epochs=20, schedule="cosine")) for bins in (16, 0))
    assert with_ramps < without / 5


def test_clip_bends_numbers_by_its_formula():
    result, x = net(normal().select(x=pl.nth(0), y=pl.nth(0)), hidden=[], clip=2.0), np.array([0, 1, 1e9])
    predicted = outputs(result.model, {"x": x}) - outputs(result.model, {"x": [0.0]})
    assert predicted / predicted[1] == pytest.approx(x / np.hypot(1, x / 2) * np.hypot(1, 1 / 2))


def test_bfloat16_rounds_and_learns_as_much():
    single, half = (score(net(normal(500), precision=each, **SGD)) for each in ("float32", "bfloat16"))
    assert single != half == pytest.approx(single, rel=0.02)


@pytest.mark.parametrize("optimizer", ["adam", "sgd", "rmsprop"])
def test_the_rate_that_is_found_is_reported_and_is_near_the_best(optimizer):
    model = {"hidden": [32], "optimizer": optimizer, "schedule": "cosine", "sampling": "shuffle", "epochs": 20}
    found = net(frame := normal(1000), learning_rate=None, **model)
    rate = found.report.resolved["model"]["learning_rate"]
    assert rate == epochs(found)[0].rate == found.model.describe().params["learning_rate"]
    assert score(found) < 1.3 * score(net(frame, {"search": {"model.learning_rate": [1e-3, 1e-2, 0.1, 1]}}, **model))


def test_the_rate_that_is_found_follows_the_steepness_of_the_loss():
    model = {"hidden": [32], "init": "he", "learning_rate": None, "epochs": 10, **SGD}
    gentle, steep = (net(normal(1000), init_scale=scale, **model) for scale in (1, 10))
    assert steep.model.params.learning_rate < gentle.model.params.learning_rate / 10
    assert DIVERGED not in steep.report.warnings


@pytest.mark.parametrize("rate", [0.6, 1e9])
def test_a_run_that_diverges_keeps_its_last_finite_weights_and_says_so(rate):
    result = net(frame := normal(), hidden=[], learning_rate=rate, batch_size=1, epochs=200, **SGD)
    assert DIVERGED in result.report.warnings
    assert np.isfinite([score(result), *outputs(result.model, frame)]).all()
    assert [each.epoch for each in epochs(result) if each.kept] == [each.epoch for each in epochs(result)[-2:-1]]


def test_a_long_history_is_thinned_evenly():
    listed = [each.epoch for each in epochs(net(normal(20), hidden=[], batch_size="full", epochs=2301))]
    assert 500 <= len(listed) <= 1002
    assert (listed[-1], max(later - each for each, later in pairwise(listed))) == (2301, 4)


def test_the_default_network_beats_a_line_on_a_curve_and_its_resolved_form_is_accepted():
    result = fit(frame := normal(1000), "mlp")
    assert score(result) < score(fit(frame, "linear")) / 2.5
    assert fit(frame, result.report.resolved["model"]).model.params == result.model.params
    assert len(result.report.diagnosis.curves.epochs["validation"]) > 10


def test_a_network_predicts_without_torch(tmp_path):
    model_file.save(net(mixed(), {"preprocess": {}}).model, tmp_path / "model.zip")
    script = (
        f"import sys, whyfit; whyfit.load('model.zip').predict({mixed(1).to_dicts()}); exit('torch' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
