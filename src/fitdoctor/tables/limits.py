"""How large a table may be. Each is checked before the memory it guards is spent."""

from fitdoctor.errors import InputError

MAX_BYTES = 2**30
MAX_COLUMNS = 20_000
MAX_CELLS = 200_000_000


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"The file holds more than the limit of {MAX_BYTES / 2**20:,.0f} MiB, unpacked. "
            "Diagnose a random sample of its rows."
        )


def check_shape(rows: int, columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(
            f"The table has {columns:,} columns; the limit is {MAX_COLUMNS:,}. "
            "Save the columns that the model uses."
        )
    if rows * columns > MAX_CELLS:
        raise InputError(
            f"The table spans {rows:,} rows and {columns:,} columns; the limit is "
            f"{MAX_CELLS:,} cells. Diagnose a random sample of its rows."
        )
