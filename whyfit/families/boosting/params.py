"""Boosting's parameters."""

from typing import Literal

from pydantic import Field

from whyfit.families.protocol import Params

PATIENCE = 20


class BoostingParams(Params):
    family: Literal["boosting"] = "boosting"
    n_estimators: int | None = Field(None, ge=1, le=100_000, description="Left out: 1000 if stopped early, else 100.")
    learning_rate: float = Field(0.1, gt=0, le=100, description="Multiplies what each tree adds.")
    max_leaf_nodes: int = Field(31, ge=2, le=131_072, description="The most leaves in a tree.")
    min_samples_leaf: int = Field(20, ge=1, le=10**9, description="The fewest rows in a leaf.")
    l2_regularization: float = Field(0.0, ge=0, le=1e30, description="Shrinks the leaves' values.")
    max_bins: int = Field(255, ge=2, le=4095, description="A numeric column is cut into at most this many.")
    max_features: float = Field(1.0, gt=0, le=1, description="The share of the features that each tree may use.")
    subsample: float = Field(1.0, gt=0, le=1, description="The share of the rows that each tree learns from.")
    extra_trees: bool = Field(False, description="Each feature is tried at one random threshold.")
    early_stopping: bool = Field(True, description="Watches rows held out of the training fold.")
