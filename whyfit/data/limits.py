"""How large a table may be."""

from whyfit.errors import TooLargeError

MAX_BYTES = 2**31
MAX_ROWS = 50_000_000
MAX_COLUMNS = 100_000
MAX_CELLS = 600_000_000
MAX_SPARSE_COLUMNS = 1_000_000
MAX_ROW_BYTES = 2**25
MAX_NESTING = 20
# These formats are held in memory whole, at several times their size.
MAX_JSON_BYTES = 2**28
MAX_XLSX_BYTES = 2**29
MAX_XLSX_CELLS = 20_000_000
MAX_LIBSVM_BYTES = 2**30


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise TooLargeError(f"The file is past the limit of {MAX_BYTES:,} bytes, uncompressed. Send a sample of it.")


def check_held(size: int, most: int, what: str, way_out: str) -> None:
    if size > most:
        raise TooLargeError(f"{what} is past the limit of {most:,} bytes, uncompressed. {way_out}")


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


def check_nesting(depth: int) -> None:
    if depth > MAX_NESTING:
        raise TooLargeError(f"A value is nested past the limit of {MAX_NESTING} levels. Flatten the rows.")
