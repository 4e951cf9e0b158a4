"""Numba's settings, in one place. Import this, and the kernels, only once they are needed."""

from collections.abc import Callable
from typing import Any

from numba import njit

# Sums may be reordered, which vectorises them. NaN and infinity keep their meaning.
_REORDER = {"reassoc", "contract", "nsz"}


def _compiler(**options: Any) -> Callable[[Callable[..., Any]], Any]:
    def compile_lazily(function: Callable[..., Any]) -> Any:
        settings = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, **options}
        try:
            return njit(cache=True, **settings)(function)
        except RuntimeError:  # nowhere to write a cache, as in a read-only container
            return njit(**settings)(function)

    return compile_lazily


kernel = _compiler(fastmath=_REORDER)
part_of_kernel = _compiler(inline="always")
"""For a kernel with one caller. Numba would optimise it twice: alone, then within that caller."""
finite_kernel = _compiler(fastmath=_REORDER | {"nnan"})
"""For finite input only, where `min` and `max` must become single instructions."""
exact_kernel = _compiler(fastmath=False)
"""Equal rows give equal bits, wherever they fall in a vector."""
