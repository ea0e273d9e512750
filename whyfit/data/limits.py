"""How large a table may be."""

from whyfit.errors import TooLargeError

MAX_BYTES = 2**30
MAX_ROWS = 20_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 200_000_000
MAX_SPARSE_COLUMNS = 1_000_000


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise TooLargeError(f"The file is past the limit of {MAX_BYTES:,} bytes, uncompressed. Send a sample of it.")


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise TooLargeError(f"The table has {columns:,} columns, past the limit of {MAX_COLUMNS:,}. Leave some out.")
    if rows > MAX_ROWS:
        raise TooLargeError(f"The table is past the limit of {MAX_ROWS:,} rows. Send a sample of them.")
    if rows * columns > MAX_CELLS:
        raise TooLargeError(
            f"{rows:,} rows of {columns:,} columns are past the limit of {MAX_CELLS:,} cells. Send fewer of either."
        )


def check_sparse_columns(columns: int) -> None:
    if columns > MAX_SPARSE_COLUMNS:
        raise TooLargeError(f"{columns:,} features are past the limit of {MAX_SPARSE_COLUMNS:,}. Leave out the rarest.")


def fits(rows: int, columns: int) -> bool:
    return rows <= MAX_ROWS and rows * columns <= MAX_CELLS
