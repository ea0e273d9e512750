"""An SVM's parameters."""

from typing import Annotated, Literal

from pydantic import Field

from whyfit.families.protocol import Params
from whyfit.families.svm.kernels import Kernel


class SvmParams(Params):
    family: Literal["svm"] = "svm"
    kernel: Kernel = Field("rbf", description="How the likeness of two rows is measured.")
    C: float = Field(1.0, gt=0, le=1e250, description="The cost of errors. A lower one restrains the model.")
    gamma: Annotated[float, Field(gt=0, le=1e30)] | Literal["scale", "auto"] = Field(
        "scale", description="The kernel's coefficient. A higher one bends the model more."
    )
    max_iter: int | None = Field(
        None, ge=1, le=2**31 - 1, description="Left out: until it converges, crawls on raw columns, or time is short."
    )
    components: int | None = Field(
        None,
        ge=1,
        le=5000,
        description="Approximate the kernel from so many rows, which is far quicker on a large table. Left out: exact.",
    )
