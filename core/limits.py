"""How large an input may be. Each limit is far above real use, and docs/limits.md lists them."""

from typing import Any

from audioeval.metrics.rules.errors import InputError

LONGEST_AUDIO_S = 3 * 3600
MOST_RESPONSE_CHARACTERS = 1_000_000
MOST_ROWS = 2_000_000
MOST_CELLS = 50_000_000
MOST_CELL_CHARACTERS = 32_000_000
MOST_LEVELS = 64
MOST_FILE_BYTES = 2_000_000_000
MOST_UNPACKED_BYTES = 500_000_000
MOST_SAVED_ROW_BYTES = 32_000_000


def check_rows(name: object, rows: int, columns: int = 1) -> None:
    if rows > MOST_ROWS:
        raise InputError(f"{name} has more than the limit of {MOST_ROWS:,} rows. Split it.")
    if rows * columns > MOST_CELLS:
        raise InputError(f"{name} has more than the limit of {MOST_CELLS:,} cells. Remove columns, or split it.")


def check_bytes(name: object, size: int) -> None:
    if size > MOST_FILE_BYTES:
        raise InputError(f"{name} is larger than the limit of {MOST_FILE_BYTES / 1e9:g} GB. Split it.")


def check_unpacked(name: object, size: int) -> None:
    if size > MOST_UNPACKED_BYTES:
        raise InputError(
            f"{name} unpacks to more than the limit of {MOST_UNPACKED_BYTES / 1e6:g} MB. Give it as plain CSV or JSONL."
        )


def check_nesting(name: object, values: list[Any]) -> None:
    """Refuse JSON values that are too deep for whatever prints or saves them later."""
    level: list[Any] = [values]
    for _ in range(MOST_LEVELS + 1):
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, (dict, list))
        ]
        if not level:
            return
    raise too_deep(name)


def too_deep(name: object) -> InputError:
    return InputError(f"{name} is nested too deeply: the limit is {MOST_LEVELS} levels.")


def response_fault(response: str | None) -> str | None:
    """Why a response is too long to keep, if it is."""
    if response is None or len(response) <= MOST_RESPONSE_CHARACTERS:
        return None
    return f"the response has {len(response):,} characters, and the limit is {MOST_RESPONSE_CHARACTERS:,}"
