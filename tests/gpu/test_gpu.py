"""These need a CUDA GPU and the library, and no server. `make gpu` runs them."""

import numpy as np
import pytest
import torch

from tests.support.networks import VARIETY, net, normal, with_categories
from tests.support.tables import fit, outputs

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="PyTorch sees no GPU")

ON_GPU = {"device": "gpu", "validation": {"folds": 3}}


def scores(result):
    return [each.validation for each in result.report.metrics.candidates]


@pytest.mark.parametrize("model", VARIETY, ids=range(len(VARIETY)))
@pytest.mark.parametrize("classes", [0, 2, 3])
def test_the_gpu_agrees_with_the_cpu_and_with_itself(model, classes):
    frame = with_categories(normal(400, classes))
    gpu, again, cpu = (net(frame, ON_GPU | {"device": each, "weight": "w"}, **model) for each in ("gpu", "gpu", "cpu"))
    assert gpu.report.resolved["device"] == "gpu"
    assert (outputs(gpu.model, frame) == outputs(again.model, frame)).all()
    assert np.abs(outputs(gpu.model, frame) - outputs(cpu.model, frame)).mean() < 0.01
    assert scores(gpu) == pytest.approx(scores(cpu), rel=0.01)


@pytest.mark.parametrize("model", [{}, {"precision": "bfloat16"}, {"batch_size": "full", "epochs": 200}], ids=str)
def test_the_default_network_is_as_good_on_the_gpu(model):
    gpu, cpu = (fit(normal(20_000), {"family": "mlp", **model}, device=each) for each in ("gpu", "cpu"))
    assert scores(gpu) == pytest.approx(scores(cpu), rel=0.03)


def test_a_diverged_candidate_affects_no_other():
    search = {"search": {"model.learning_rate": [0.02, 1e9]}}
    together, alone = (net(normal(), ON_GPU | extra, optimizer="sgd") for extra in (search, {}))
    assert scores(together)[0] == pytest.approx(scores(alone)[0], rel=1e-4)


def test_with_too_little_memory_it_stacks_fewer_and_goes_on():
    spec = ON_GPU | {"search": {"model.learning_rate": [1e-4, 2e-4, 3e-4, 4e-4]}}
    torch.cuda.reset_peak_memory_stats()
    whole = net(normal(), spec, hidden=[2048, 2048])
    allowed, failures = torch.cuda.max_memory_reserved() / 2, torch.cuda.memory_stats()["num_ooms"]
    torch.cuda.empty_cache()
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.get_device_properties(0).total_memory)
    try:
        assert scores(net(normal(), spec, hidden=[2048, 2048])) == pytest.approx(scores(whole), rel=0.01)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert torch.cuda.memory_stats()["num_ooms"] > failures
