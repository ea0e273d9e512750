import pytest

from tests.support.networks import normal
from tests.support.tables import csv
from whyfit.data.read import read_table
from whyfit.errors import SpecError
from whyfit.spec import patch
from whyfit.spec.plan import Plan
from whyfit.spec.profile import Profile

COLUMNS = read_table(csv(normal())).columns
LARGE = {"hidden": [512, 512], "epochs": 50}


def plan(model, rows=100, gpu=False, **spec):
    return Plan.of({"target": "y", "model": {"family": "mlp", **model}, **spec}, Profile(COLUMNS, rows), lambda: gpu)


@pytest.mark.parametrize(
    ("model", "field", "words"),
    [
        *(({"optimizer": name, "batch_size": 32}, "batch_size", '"full"') for name in ("cg", "lbfgs", "rprop")),
        ({"optimizer": "cg", "batch_size": {"start": 2, "end": 4}}, "batch_size", '"full"'),
        ({"optimizer": "lbfgs", "dropout": 0.1}, "dropout", "exact gradient"),
        ({"optimizer": "rprop", "schedule": "cosine"}, "schedule", "its own steps"),
        ({"optimizer": "cg", "momentum": 0.9}, "momentum", "no momentum"),
        ({"optimizer": "cg", "layer_rates": "later_faster"}, "layer_rates", "one line"),
        ({"optimizer": "cg", "averaging": True}, "averaging", "no noise"),
        ({"optimizer": "cg", "precision": "bfloat16"}, "precision", "float32"),
        ({"batch_size": {"start": 64, "end": 8}}, "batch_size", "Swap"),
        ({"batch_size": {"start": 64, "stop": 8}}, "batch_size", '"end": 512'),
        ({"batch_size": 0}, "batch_size", "a number of rows"),
        ({"batch_size": "full", "sampling": "hard"}, "sampling", "every row once"),
        ({"sampling": "stratified"}, "sampling", "regression"),
        ({"twist": 0.1}, "twist", "twisted_tanh"),
        ({"hidden": [8], "layer_rates": [1, 1, 1]}, "layer_rates", "Give 2 multipliers"),
        ({"hidden": [8, 0]}, "hidden", "from 1 to 8,192"),
        ({"hidden": 64}, "hidden", "a list"),
        ({"hidden": [8192, 8192]}, "hidden", "the limit is 20,000,000"),
        ({"hidden": [], "dropout": 0.5}, "dropout", "there are none"),
        ({"dropout": 1}, "dropout", "less than 1"),
        ({"lr": 1}, "lr", "no parameter"),
    ],
    ids=str,
)
def test_what_makes_no_sense_is_refused_with_the_way_out(model, field, words):
    with pytest.raises(SpecError) as refusal:
        plan(model)
    ((detail, pointer),) = (vars(fault).values() for fault in refusal.value.faults)
    assert pointer == f"/model/{field}"
    assert words in detail


def test_stated_layers_make_a_plain_network():
    extras = ("bins", "clip", "averaging", "weight_decay")
    assert not any(plan({"hidden": [8]}).resolved()["model"][name] for name in extras)
    assert all(plan({}).resolved()["model"][name] for name in extras)


@pytest.mark.parametrize(
    ("model", "rows", "asked", "gpu", "device"),
    [
        (LARGE, 100_000, "auto", True, "gpu"),
        (LARGE, 100_000, "auto", False, "cpu"),
        (LARGE, 100_000, "cpu", True, "cpu"),
        (LARGE, 1_000, "auto", True, "cpu"),
        ({"hidden": [32], "batch_size": 8, "epochs": 10_000}, 100_000, "auto", True, "cpu"),
        ({"hidden": [2]}, 100, "gpu", True, "gpu"),
        ({"family": "boosting"}, 10**7, "auto", True, "cpu"),
    ],
)
def test_auto_takes_a_gpu_only_if_there_is_one_and_the_job_gains(model, rows, asked, gpu, device):
    assert plan(model, rows, gpu, device=asked).resolved()["device"] == device


def test_a_remedy_in_another_family_leaves_the_gpu():
    own = plan({}, gpu=True, device="gpu")
    change = own.rerun_patch(own.candidate({"model": {"family": "boosting"}}))
    assert Plan.of(patch.apply(own.sent, change), own.profile).device == "cpu"
