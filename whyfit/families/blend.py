"""A weighted mean of several models' answers."""

import operator
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, create_model

from whyfit.arrays import Arrays, Floats
from whyfit.errors import SpecError
from whyfit.families.protocol import (
    Change,
    Family,
    Fits,
    Fitted,
    FoldByFold,
    Lesson,
    Params,
    Predictor,
    Problem,
    Stacking,
)
from whyfit.host import Host
from whyfit.preprocess.features import Features
from whyfit.preprocess.sample import Sample
from whyfit.record import described
from whyfit.task import Forecast


class BlendParams(Params):
    family: Literal["blend"] = "blend"
    members: list[Any]
    weights: list[Annotated[float, Field(gt=0, le=1e6)]] | None = Field(None, description="Left out: equal.")


@dataclass
class Blended(Fitted):
    members: Sequence[Any]
    shares: Floats

    def __post_init__(self) -> None:
        self.shortfall = next(filter(None, (getattr(each, "shortfall", None) for each in self.members)), None)

    def predict(self, features: Features) -> Forecast:
        return Forecast.mean([each.predict(features) for each in self.members], self.shares)

    def save(self) -> Arrays:
        return {f"{at}.{name}": array for at, each in enumerate(self.members) for name, array in each.save().items()}

    def importances(self) -> Floats:
        own = np.array([each.importances() for each in self.members])
        return self.shares @ np.nan_to_num(own / own.sum(axis=1, keepdims=True))


@dataclass
class _Members(Fits):
    models: Sequence[Blended]
    parts: Sequence[Fits]
    params: BlendParams

    def finish(self, at: int) -> Fitted:
        blended = Blended([each.finish(0) for each in self.parts], self.models[0].shares)
        pairs = zip(self.params.members, blended.members, strict=True)
        blended.chosen = {"members": [params.model_copy(update=fitted.chosen) for params, fitted in pairs]}
        return blended


class Blend(FoldByFold[BlendParams]):
    keeps_time = False
    libraries = ("lightgbm",)  # nearly always a member

    def __init__(self, families: Sequence[Family[Any]]) -> None:
        self.families = {family.name: family for family in families}
        member: Any = Annotated[reduce(operator.or_, (each.params for each in families)), Field(discriminator="family")]
        allowed = described(f"a list of 2 to 10 valid models, each of the family {', '.join(self.families)}")
        members: Any = Annotated[list[member], Field(min_length=2, max_length=10), allowed]
        averaged = Field(description="The models whose answers are averaged.")
        self.params = create_model("BlendParams", __base__=BlendParams, members=(members, averaged))

    def resolve(self, params: BlendParams, problem: Problem) -> BlendParams:
        members = []
        for at, member in enumerate(params.members):
            family, where = self.families[member.family], f"/model/members/{at}"
            if not family.suits("classification" if problem.classes else "regression", problem.classes):
                raise SpecError(f'The family "{family.name}" does not suit this target. Leave it out.', where)
            if family.needs_dense and problem.terms:
                raise SpecError("In a blend, a network cannot take text or sparse columns. Leave it out.", where)
            if family.strength and getattr(member, family.strength) is None:
                raise SpecError(
                    f"In a blend, {family.strength} must be stated. A run of its own will choose it.", where
                )
            members.append(family.resolve(member, problem))
        if params.weights is not None and len(params.weights) != len(members):
            raise SpecError(f"Give a weight for each of the {len(members)} members.", "/model/weights")
        return params.model_copy(update={"members": members, "weights": params.weights or [1.0] * len(members)})

    def fit(self, sample: Sample, settings: Sequence[BlendParams]) -> Fits:
        (params,), count = settings, len(settings[0].members)
        parts = [
            _fit(self.families[member.family], sample.within(sample.budget.share(1 / (count - at))), member)
            for at, member in enumerate(params.members)
        ]
        return _Members([Blended([each.models[0] for each in parts], _shares(params))], parts, params)

    def load(self, arrays: Arrays, params: BlendParams) -> Predictor:
        def own(at: int) -> Arrays:
            return {name.partition(".")[2]: array for name, array in arrays.items() if name.startswith(f"{at}.")}

        members = [self.families[each.family].load(own(at), each) for at, each in enumerate(params.members)]
        return Blended(members, _shares(params))

    def seconds(self, params: BlendParams, problem: Problem) -> float:
        return sum(self.families[each.family].seconds(each, problem) for each in params.members)

    def short_of_time(self, params: BlendParams) -> str:
        return next(filter(None, (self.families[each.family].short_of_time(each) for each in params.members)), "")

    def changes(self, params: BlendParams, rows: int) -> Iterator[Change]:
        yield from ()


def _fit(family: Family[Any], sample: Sample, params: Params) -> Fits:
    if isinstance(family, Stacking):
        return family.fit_together([Lesson(sample)], [params], Host(), sample.budget)[0]
    assert isinstance(family, FoldByFold)
    return family.fit(sample, [params])


def _shares(params: BlendParams) -> Floats:
    weights = np.array(params.weights)
    return weights / weights.sum()
