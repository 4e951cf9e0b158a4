"""Errors that a user can put right. Each message names the cause and the remedy."""

from collections.abc import Iterable
from difflib import get_close_matches


class WrapselError(Exception):
    """The command line prints these without a traceback."""

    exit_code = 1


class SettingsError(WrapselError, ValueError):
    """A flag, a setting or an argument is wrong."""

    exit_code = 2


class ColumnError(SettingsError):
    """A model fails whenever it has some column, or whenever it lacks one."""


class DataError(WrapselError, ValueError):
    """The data is refused."""

    exit_code = 3

    @property
    def problems(self) -> list[str]:
        return [str(self)]


class RefusedError(DataError):
    """The data broke one or more rules. Its one argument lists them."""

    @property
    def problems(self) -> list[str]:
        return list(self.args[0])

    def __str__(self) -> str:
        return "\n- ".join(["The data is refused:", *self.problems])


class StoreError(WrapselError):
    """A store cannot be reached, or what it holds cannot be trusted."""


class ResourceError(WrapselError, OSError):
    """Memory or the network failed a fit. Another try may succeed."""


def out_of_memory(what: str) -> ResourceError:
    return ResourceError(
        f"{what} ran out of memory. Use fewer --workers, fewer rows or columns, or a larger "
        "machine. The same command resumes a run."
    )


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known name, or nothing when none is near."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    nearest = get_close_matches(name.casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[nearest[0]]!r}?" if nearest else ""
