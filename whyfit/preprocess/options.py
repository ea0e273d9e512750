"""The `preprocess` part of a spec."""

from typing import Literal, TypeAlias

from pydantic import Field

from whyfit.record import Choice

Scale: TypeAlias = Literal["standard", "minmax", "robust", "quantile", "whiten", "none"]
TargetTransform: TypeAlias = Literal["none", "log", "log1p"]


class Preprocess(Choice):
    scale: Scale = Field("standard", description="How numeric columns are scaled.")
    polynomial: int = Field(1, ge=1, le=30, description="All products of the scaled numeric columns up to this degree.")
    target: TargetTransform = Field("none", description="Learn this function of the target; answer in its own units.")
