"""Base classes for what crosses a boundary as JSON."""

from typing import Any, TypeAlias

from pydantic import BaseModel, ConfigDict, ValidationError, ValidatorFunctionWrapHandler, WrapValidator
from pydantic_core import PydanticCustomError

Json: TypeAlias = dict[str, Any]
Label: TypeAlias = bool | int | float | str


class Choice(BaseModel):
    """Part of a spec. Strict, so that `true` is never read as 1, and hashable, so that it can key a cache."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)


class Record(BaseModel):
    """Part of a result."""

    model_config = ConfigDict(frozen=True)


def described(allowed: str) -> WrapValidator:
    """One message for a value that can take several forms, in place of one for each form."""

    def check(value: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        try:
            return handler(value)
        except ValidationError:
            raise PydanticCustomError("no_form", "should be {allowed}", {"allowed": allowed}) from None

    return WrapValidator(check)
