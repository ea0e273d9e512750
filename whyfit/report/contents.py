"""What a report is made from."""

from dataclasses import dataclass
from typing import cast

from whyfit.answers.description import Description
from whyfit.diagnosis.records import Diagnosis
from whyfit.evaluation.held_out import HeldOut
from whyfit.evaluation.metrics import METRICS
from whyfit.figures import Metrics
from whyfit.record import Json, Record
from whyfit.spec.fields import MetricName


class Relative(Record):
    """The run itself, or one that it shares a first run with."""

    id: str
    name: str | None
    parent: str | None
    change: Json
    """The patch from its parent's spec to its own."""
    status: str
    verdict: str | None
    metric: str
    is_comparable: bool
    """It has the rows, the target and the metric of the run that is reported."""
    train: float | None = None
    validation: float | None = None
    test: float | None = None


class Facts(Record):
    resolved: Json
    diagnosis: Diagnosis
    metrics: Metrics
    warnings: list[str]
    run_id: str | None = None
    relatives: list[Relative] = []  # noqa: RUF012
    is_served: bool = False
    """The page can call the service, and load the charting library from it."""

    @property
    def metric(self) -> str:
        return metric_title(self.diagnosis.metric)

    @property
    def causes(self) -> set[str]:
        return {cause.kind for cause in self.diagnosis.causes}

    @property
    def parts(self) -> set[str]:
        """Of a mismatch."""
        return {part.kind for cause in self.diagnosis.causes for part in cause.parts}

    @property
    def is_check(self) -> bool:
        return "check" in self.resolved


@dataclass(frozen=True)
class Contents:
    facts: Facts
    model: Description
    held_out: HeldOut


def metric_title(name: str) -> str:
    return METRICS[cast(MetricName, name)].title
