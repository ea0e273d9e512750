"""Time that is left."""

import math
import time
from dataclasses import dataclass


@dataclass(frozen=True)
class Budget:
    deadline: float = math.inf

    @classmethod
    def of(cls, seconds: float) -> "Budget":
        return cls(time.monotonic() + seconds)

    @property
    def left(self) -> float:
        return max(self.deadline - time.monotonic(), 0.0)

    @property
    def spent(self) -> bool:
        return time.monotonic() >= self.deadline

    def share(self, fraction: float) -> "Budget":
        return Budget.of(self.left * fraction)
