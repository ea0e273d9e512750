"""Checks on the columns that have a role: the target, the weight, and the column that validation splits by."""

from typing import get_args

from whyfit.data.preview import json_value
from whyfit.data.table import Column, ColumnType
from whyfit.errors import SpecError, quoted
from whyfit.families.registry import FAMILIES
from whyfit.preprocess.target import LARGEST
from whyfit.record import Label
from whyfit.spec.fields import (
    ByGroup,
    ByTime,
    ByTwins,
    ClassificationMetric,
    Holdout,
    MetricName,
    RegressionMetric,
    Spec,
)
from whyfit.spec.profile import Profile
from whyfit.task import Task

MOST_CLASSES = 1000
MOST_INFERRED_CLASSES = 10
METRICS: dict[Task, tuple[MetricName, ...]] = {
    "regression": get_args(RegressionMetric),
    "classification": get_args(ClassificationMetric),
}


def infer_task(spec: Spec, target: Column, rows: int) -> Task:
    if spec.task:
        return spec.task
    if not target.type.is_numeric:
        return "classification"
    if (family := FAMILIES.get(spec.model.family)) and len(family.tasks) == 1:
        return family.tasks[0]
    if spec.metric:
        return "regression" if spec.metric in METRICS["regression"] else "classification"
    if spec.preprocess.target != "none":
        return "regression"
    few = target.distinct <= min(MOST_INFERRED_CLASSES, (rows - target.missing) / 5)
    whole = target.whole or (target.min, target.max) in ((0, target.distinct - 1), (1, target.distinct))
    return "classification" if target.distinct == 2 or (few and whole) else "regression"


def check_target(target: Column, task: Task, stated: bool, rows: int) -> None:
    name, present = f'The target "{target.name}"', rows - target.missing
    if not present:
        raise SpecError(f"{name} is missing in every row. Choose another column, or fill it in.", "/target")
    if target.distinct < 2:
        raise SpecError(f"{name} is the same in every row, so there is nothing to learn. Choose another.", "/target")
    if target.type is ColumnType.DATETIME:
        raise SpecError(f"{name} holds dates. Predict a number instead, such as the days until then.", "/target")
    if task == "regression" and not target.type.is_numeric:
        raise SpecError(
            f'{name} holds words, such as {quoted(target.top[:3])}, so the task cannot be regression. Use "task": '
            f'"classification", or upload it with ?types={target.name}:number.',
            "/task",
        )
    if task == "classification" and (target.distinct > MOST_CLASSES or target.distinct > max(present * 0.8, 10)):
        limit = f"the limit is {MOST_CLASSES:,}" if target.distinct > MOST_CLASSES else "classes must repeat"
        way_out = "Use a regression family and metric" if target.type.is_numeric else "Choose another column"
        raise SpecError(f"{name} has {target.distinct:,} classes in {present:,} rows; {limit}. {way_out}.", "/target")
    if task == "classification" and not stated and target.type.is_numeric and target.distinct > max(present / 10, 20):
        detail = f"{name} has {target.distinct:,} different numbers in {present:,} rows, which looks like regression."
        raise SpecError(f'{detail} Use a regression family and metric, or state "task": "classification".', "/task")
    check_size(target, "/target")


def check_size(column: Column, where: str) -> None:
    if column.max is not None and column.min is not None and max(column.max, -column.min) > LARGEST:
        raise SpecError(f'"{column.name}" holds a number beyond ±{LARGEST:g}. Rescale it or leave it out.', where)


def metric_for(spec: Spec, task: Task) -> MetricName:
    if spec.metric and spec.metric not in METRICS[task]:
        detail = f'The metric "{spec.metric}" does not fit {task}. Choose from {quoted(METRICS[task], 10)}.'
        raise SpecError(detail, "/metric")
    return spec.metric or METRICS[task][0]


def positive_class(spec: Spec, target: Column, task: Task) -> Label | None:
    """The stated positive class, as the target's own label."""
    for field in ("positive", "threshold"):
        if getattr(spec, field) is not None and (task != "classification" or target.distinct != 2):
            has = "is regression" if task == "regression" else f"has {target.distinct} classes"
            raise SpecError(f'"{field}" is for two classes, and this {has}. Leave it out.', f"/{field}")
    if spec.positive is None:
        return None
    labels: list[Label] = list(target.top)
    if target.min is not None and target.max is not None:
        labels = [json_value(target, target.min), json_value(target, target.max)]
    same = [known for known in labels if known == spec.positive]
    spelt_alike = [known for known in labels if str(known).casefold() == str(spec.positive).casefold()]
    if not (same or spelt_alike):
        raise SpecError(f'"{target.name}" has no class "{spec.positive}". Choose from {quoted(labels)}.', "/positive")
    return (same or spelt_alike)[0]


def check_weight(spec: Spec, profile: Profile) -> None:
    if spec.weight is None:
        return
    column = profile.column(spec.weight, "/weight")
    if column.name == spec.target:
        raise SpecError("The weight cannot be the target. Choose another column.", "/weight")
    if column.type not in (ColumnType.NUMBER, ColumnType.BOOLEAN):
        raise SpecError(f'The weight "{column.name}" is of type {column.type}. It must hold numbers.', "/weight")
    if column.min is not None and column.min < 0:
        raise SpecError(f'The weight "{column.name}" goes down to {column.min:g}. None may be negative.', "/weight")
    if not column.max:
        raise SpecError(f'The weight "{column.name}" is zero or missing in every row. Leave it out.', "/weight")
    if column.max < 1 / LARGEST:
        raise SpecError(f'The weight "{column.name}" is below {1 / LARGEST:g} in every row. Rescale it.', "/weight")
    check_size(column, "/weight")


def check_validation(spec: Spec, profile: Profile, usable: int) -> None:
    validation = spec.validation
    if isinstance(validation, ByGroup | ByTime):
        column = profile.column(validation.column, "/validation/column")
        if column.name == spec.target:
            raise SpecError("Rows cannot be split by the target. Choose another column.", "/validation/column")
        if isinstance(validation, ByTime) and column.type not in (ColumnType.NUMBER, ColumnType.DATETIME):
            raise SpecError(
                f'"{column.name}" is of type {column.type}, which has no order in time. Choose a column of dates or '
                f"numbers, or upload it with ?types={column.name}:datetime.",
                "/validation/column",
            )
        check_folds(validation, column.distinct + (isinstance(validation, ByGroup) and column.missing > 0), usable)
    else:
        for at, name in enumerate(validation.ignore if isinstance(validation, ByTwins) else ()):
            profile.column(name, f"/validation/ignore/{at}")
        check_folds(validation, usable, usable)


def check_folds(validation: object, units: int, rows: int) -> None:
    """`units` are what the scheme keeps whole: groups, timestamps or rows."""
    if isinstance(validation, Holdout):
        if not 1 <= round(rows * validation.fraction) <= rows - 2:
            detail = f"Holding out {validation.fraction:g} of {rows:,} usable rows leaves too few on one side."
            raise SpecError(f"{detail} Change the fraction, or add rows.", "/validation/fraction")
        return
    folds = vars(validation)["folds"]
    kind = {ByGroup: "groups", ByTwins: "different rows", ByTime: "different times"}.get(
        type(validation), "usable rows"
    )  # type: ignore[call-overload]
    needed = folds + isinstance(validation, ByTime)
    if isinstance(validation, ByTime) and validation.gap and units == needed:
        detail = f"{folds} folds and a gap need more than {units} different times."
        raise SpecError(f"{detail} Lower the gap or the folds.", "/validation/gap")
    if units < needed:
        detail = f"{folds} folds need at least {needed} {kind}, and there are {units:,}."
        raise SpecError(f"{detail} Lower validation.folds, or add rows.", "/validation/folds")
    if isinstance(validation, ByTime) and validation.gap >= rows / needed + rows % needed:
        detail = f"A gap of {validation.gap:,} rows leaves the first of {folds} folds nothing to train on."
        raise SpecError(f"{detail} Lower the gap or the folds.", "/validation/gap")
