"""Requests that the stored state cannot meet."""

from whyfit.errors import WhyfitError


class NotFoundError(WhyfitError):
    code = "not_found"


class ConflictError(WhyfitError):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
