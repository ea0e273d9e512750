"""A network is the same whatever it is stacked with, however its stack is cut, and wherever it was interrupted."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import whyfit
from tests.support import graphs
from tests.support.networks import PLAIN, VARIETY, blocks, net, normal, with_categories
from tests.support.tables import QUICK, csv
from whyfit.data.read import read_table
from whyfit.errors import OutOfMemoryError
from whyfit.families.mlp import checkpoints
from whyfit.families.mlp.engine import device, gauges, stacking
from whyfit.spec import patch
from whyfit.training import Listener

FOLDS = {"validation": {"folds": 3}}
ROUNDING = 2e-4
varied = pytest.mark.parametrize("model", VARIETY, ids=range(len(VARIETY)))


def frame(classes=3):
    return with_categories(normal(250, classes))


def same(one, other, within=0.0):
    np.testing.assert_allclose(*(each.held_out.arrays["prediction"] for each in (one, other)), 0, within)
    for ours, theirs in zip(blocks(one), blocks(other), strict=True):
        np.testing.assert_allclose(ours, theirs, 0, within)
    curves = ([(each.epoch, each.train, *each.update) for each in run.report.metrics.epochs] for run in (one, other))
    np.testing.assert_allclose(*curves, 1e-6, within)


@pytest.fixture
def stack_sizes(monkeypatch):
    sizes, run = [], stacking.run_epochs
    monkeypatch.setattr(
        stacking, "run_epochs", lambda members, *rest: (sizes.append(len(members)), run(members, *rest))
    )
    return sizes


@pytest.mark.parametrize("model", [*VARIETY, {"hidden": [128, 96], "batch_size": 100, "precision": "auto"}], ids=str)
@pytest.mark.parametrize("classes", [0, 3])
def test_a_network_in_a_stack_is_the_network_alone(model, classes, monkeypatch, stack_sizes):
    stacked = net(frame(classes), FOLDS, **model)
    assert max(stack_sizes) > 1
    stack_sizes.clear()
    monkeypatch.setattr(device, "CPU", replace(device.CPU, stack_cells=1))
    same(stacked, net(frame(classes), FOLDS, **model), ROUNDING)
    assert max(stack_sizes) == 1


@pytest.mark.parametrize("classes", [0, 2, 3])
def test_an_experiment_on_a_network_scores_exactly_what_its_rerun_does(classes):
    table, spec = read_table(csv(frame(classes))), {"target": "y", "model": PLAIN | {"learning_rate": 5.0}}
    remedy = next(
        each for each in whyfit.train(table, spec).report.diagnosis.experiments if "family" not in each.patch["model"]
    )
    rerun = whyfit.train(table, patch.apply(spec, remedy.patch | QUICK))
    assert rerun.report.diagnosis.scores.validation == remedy.validation


def test_candidates_share_a_stack_and_those_that_diverge_affect_no_other(stack_sizes):
    changes = [{}, {"learning_rate": 1e9}, {"dropout": 0.3, "l1": 0.01, "epochs": 2}, {"init_scale": 1e6}]
    changes += [{"layer_rates": "later_faster", "weight_decay": 0.1, "early_stopping": True, "sampling": "hard"}]
    found = net(frame(0), FOLDS | {"search": [{"model": each} for each in changes]}, optimizer="sgd")
    assert max(stack_sizes) == 15
    alone = [net(frame(0), FOLDS, optimizer="sgd", **each).report for each in changes]
    assert [each.validation for each in found.report.metrics.candidates] == pytest.approx(
        [each.diagnosis.scores.validation for each in alone], 1e-4
    )
    assert ["diverged" in " ".join(each.warnings) for each in alone] == [False, True, False, True, False]


@varied
def test_the_steps_can_be_replayed_from_a_recording_as_a_gpu_does(model, monkeypatch):
    eager = net(frame(), FOLDS, epochs=9, **model)
    monkeypatch.setattr(device, "CPU", replace(device.CPU, replays=True))
    replays = graphs.install(monkeypatch)
    same(eager, net(frame(), FOLDS, epochs=9, **model))
    assert replays


def test_out_of_memory_in_mid_run_it_stacks_fewer_and_goes_on(monkeypatch):
    whole, read = net(frame(), FOLDS), gauges.Gauges.read

    def scarce(self, *arguments):
        if len(self.stack.members) > most and self.stack.members[0].progress.epoch == 2:
            raise torch.OutOfMemoryError
        return read(self, *arguments)

    monkeypatch.setattr(gauges.Gauges, "read", scarce)
    most = 1
    same(whole, net(frame(), FOLDS), ROUNDING)
    most = 0
    with pytest.raises(OutOfMemoryError, match="one network"):
        net(frame(), FOLDS)


class Dies(Listener):
    def __init__(self, at=None):
        self.at, self.seen = at, []

    def epoch(self, candidate, epoch):
        if epoch.epoch == self.at and epoch.fold is None:
            raise KeyboardInterrupt
        self.seen.append(epoch.epoch)


@varied
def test_a_run_goes_on_from_its_checkpoint_to_the_same_result(model, monkeypatch, tmp_path):
    monkeypatch.setattr(checkpoints, "SHORTEST_PAUSE", 0)
    monkeypatch.setattr(checkpoints, "LONGEST_PAUSE", 0)
    table, spec = read_table(csv(frame())), {"target": "y", "model": PLAIN | {"epochs": 6} | model, **FOLDS, **QUICK}
    with pytest.raises(KeyboardInterrupt):
        whyfit.train(table, spec, listener=Dies(at=3), checkpoints=tmp_path)
    resumed, afresh = Dies(), Dies()
    same(
        whyfit.train(table, spec, listener=resumed, checkpoints=tmp_path),
        whyfit.train(table, spec, listener=afresh),
        ROUNDING,
    )
    assert 0 < len(resumed.seen) <= len(afresh.seen) - 2


def test_a_checkpoint_of_other_rows_or_a_spoiled_one_is_not_used(monkeypatch, tmp_path):
    monkeypatch.setattr(checkpoints, "SHORTEST_PAUSE", 0)
    spec, tables = {"target": "y", "model": PLAIN, **QUICK}, [read_table(csv(normal(seed=seed))) for seed in (0, 1)]
    for table in tables:
        same(whyfit.train(table, spec, checkpoints=tmp_path), whyfit.train(table, spec))
    for path in tmp_path.iterdir():
        path.write_bytes(path.read_bytes()[:100])
    same(whyfit.train(tables[0], spec, checkpoints=tmp_path), whyfit.train(tables[0], spec))


def test_repeats_draw_the_first_weights_again():
    spec = {"validation": {"scheme": "time", "column": "w", "folds": 2, "repeats": 2}, "ignore": []}
    first, _, again, _ = (fold.validation for fold in net(normal(), spec).report.metrics.folds)
    assert not np.isclose(first, again)
