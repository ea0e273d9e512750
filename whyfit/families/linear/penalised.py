"""What the families with a penalty strength have in common."""

from abc import abstractmethod
from collections.abc import Hashable, Iterator
from typing import ClassVar

from whyfit.arrays import Floats
from whyfit.families.protocol import Change, Direction, FoldByFold, P, more_steps
from whyfit.preprocess.sample import Sample


class Penalised(FoldByFold[P]):
    strength: ClassVar[str]
    linear = True

    @abstractmethod
    def grid(self, params: P, everything: Sample) -> Floats:
        """Values of the strength, from the most restrained model to the least."""

    def settings(self, params: P, everything: Sample) -> list[P]:
        if getattr(params, self.strength) is not None:
            return [params]
        values = dict.fromkeys(float(f"{value:.4g}") for value in self.grid(params, everything))
        return [params.model_copy(update={self.strength: value}) for value in values]

    def path(self, params: P) -> Hashable:
        return tuple(value for name, value in vars(params).items() if name != self.strength)

    def changes(self, params: P, rows: int) -> Iterator[Change]:
        yield from more_steps(vars(params)["max_iter"])
        if getattr(params, self.strength) is not None:
            title = f"Let cross-validation choose {self.strength}"
            yield Change(title, Direction.EITHER, {"model": {self.strength: None}})
