"""What the two ways to solve an SVM share."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from whyfit.arrays import Floats, Ints
from whyfit.budget import Budget
from whyfit.errors import DataError
from whyfit.families.svm.params import SvmParams
from whyfit.families.svm.vectors import SupportVectors
from whyfit.preprocess.sample import Sample


@dataclass
class Solver(ABC):
    """Of one sample. What it works out for all the rows also serves the machines that calibrate."""

    params: SvmParams
    gamma: float
    sample: Sample
    matrix: Any
    target: Floats

    @abstractmethod
    def solve(self, rows: Ints | slice, budget: Budget) -> SupportVectors: ...


def overflowed() -> DataError:
    return DataError("The SVM's numbers overflowed. Scale the columns, or lower C or the weights.")
