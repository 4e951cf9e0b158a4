"""The largest input that the reader takes."""

from wrapsel.errors import DataError

MAX_COLUMNS = 100_000
MAX_CELLS = 1_000_000_000
MAX_CATEGORIES = 20_000_000
MAX_BYTES = 32 << 30
MAX_WORKBOOK_BYTES = 1 << 30
MAX_SHEET_CELLS = 100_000_000
MAX_LINE_BYTES = 4 << 20
MAX_EXPANSION = 300
FREE_EXPANSION_BYTES = 64 << 20


def check_limit(count: int, limit: int, what: str, source: str) -> None:
    """Refuse a source that holds more of something than the limit allows."""
    if count > limit:
        raise DataError(f"{source} has more than the limit of {limit:,} {what}. Use a part of it.")


def check_expansion(unpacked: int, packed: int, source: str) -> None:
    """Refuse compressed data that grows as no real table does, before it fills the memory."""
    if unpacked > max(FREE_EXPANSION_BYTES, MAX_EXPANSION * packed):
        raise DataError(
            f"{source} decompresses to more than the limit of {MAX_EXPANSION} times its size. "
            "If it is a real table, decompress it first or save it as Parquet."
        )
