"""Whether a spec's steps and family suit its target, and its device suits them."""

from collections.abc import Callable, Sequence
from typing import Any

from whyfit.data.table import Column
from whyfit.errors import SpecError, quoted
from whyfit.families.protocol import Family
from whyfit.families.registry import suited
from whyfit.preprocess.options import Preprocess
from whyfit.preprocess.target import MUST_EXCEED
from whyfit.spec.fields import Spec
from whyfit.task import Task


def check_steps(options: Preprocess, target: Column, task: Task) -> None:
    transform, lowest = options.target, target.min
    if transform != "none" and task != "regression":
        raise SpecError(f'"{transform}" is for regression, and this is {task}. Leave it out.', "/preprocess/target")
    if transform != "none" and lowest is not None and lowest <= MUST_EXCEED[transform]:
        raise SpecError(
            f'"{transform}" needs a target above {MUST_EXCEED[transform]}, and "{target.name}" goes down to '
            f'{lowest:g}. Use "{"log1p" if lowest > MUST_EXCEED["log1p"] else "none"}".',
            "/preprocess/target",
        )
    if options.balance != "none" and task != "classification":
        raise SpecError("Only classes can be balanced, and this is regression. Leave it out.", "/preprocess/balance")


def check_family(family: Family[Any], target: Column, task: Task, classes: int) -> None:
    if not family.suits(task, classes):
        fitting = [other.name for other in suited(task, classes)]
        kind = f"over {family.most_classes} classes" if task in family.tasks else task
        detail = f'The family "{family.name}" is not for {kind}, which "{target.name}" calls for.'
        raise SpecError(f"{detail} Choose from {quoted(fitting, 20)}.", "/model/family")


def device_for(spec: Spec, gains: Sequence[bool | None], has_gpu: Callable[[], bool]) -> str:
    """`gains` says, for each candidate, whether a GPU would train it faster: None if it cannot use one."""
    if spec.device != "gpu":
        return "gpu" if spec.device == "auto" and any(gains) and has_gpu() else "cpu"
    if all(each is None for each in gains):
        raise SpecError('Only networks train on a GPU, and this run has none. Use "auto" or "cpu".', "/device")
    if not has_gpu():
        detail = 'No GPU is available. Use "auto" or "cpu", or start "whyfit worker --queue gpu" where there is one.'
        raise SpecError(detail, "/device")
    return "gpu"
