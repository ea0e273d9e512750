"""Requests that the stored state cannot meet."""

from whyfit.errors import WhyfitError


class NotFoundError(WhyfitError):
    code = "not_found"


class ConflictError(WhyfitError):
    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class QueueFullError(WhyfitError):
    code = "queue_full"


class UnavailableError(WhyfitError):
    """The database did not answer. The message suits any caller; the driver's own is the cause."""

    code = "database_unavailable"


class DiskFullError(UnavailableError):
    code = "disk_full"
