"""The `preprocess` part of a spec."""

from typing import Literal, TypeAlias

from pydantic import Field

from whyfit.record import Choice

MOST_CELLS = 250_000_000
"""That any step may make."""

Scale: TypeAlias = Literal["standard", "minmax", "robust", "quantile", "whiten", "none"]
TargetTransform: TypeAlias = Literal["none", "log", "log1p"]
Balance: TypeAlias = Literal["none", "weight", "oversample", "undersample", "smote"]


class Augment(Choice):
    noise: float = Field(0.1, gt=0, le=100, description="As a share of each numeric column's deviation.")
    copies: int = Field(2, ge=1, le=20, description="How many are made of each training row.")


class Preprocess(Choice):
    scale: Scale = Field("standard", description="How numeric columns are scaled.")
    polynomial: int = Field(1, ge=1, le=30, description="All products of the scaled numeric columns up to this degree.")
    target: TargetTransform = Field("none", description="Learn this function of the target; answer in its own units.")
    select: int | None = Field(None, ge=1, le=10**9, description="Keep this many features, the most useful.")
    max_terms: int | None = Field(
        None, ge=1, le=10**9, description="Keep this many n-grams and sparse columns, the most useful."
    )
    reduce: int | None = Field(None, ge=1, le=2000, description="Project the features onto this many components.")
    outliers: Literal["keep", "clip", "drop"] = Field("keep", description="What to do with numbers far from the rest.")
    balance: Balance = Field("none", description="Give each class an equal say in training.")
    augment: Augment | None = Field(None, description="Add noisy copies of the training rows.")
    replay: bool = Field(False, description="With continue_from: learn from some of the parent's rows again.")
    max_rows: int | None = Field(
        None, ge=10, le=10**9, description="Learn from at most this many rows, drawn at random."
    )

    @property
    def changes_rows(self) -> bool:
        """A model then learns from other rows, targets or weights than its fold's."""
        return bool(self.augment or self.replay) or self.outliers != "keep" or self.balance != "none"
