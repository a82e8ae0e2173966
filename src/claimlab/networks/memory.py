"""Handing freed memory back to the system."""

import ctypes
from contextlib import suppress


def trim_heap() -> None:
    """Batches of many shapes leave glibc's heap full of holes, which it keeps unless asked. Elsewhere a no-op."""
    with suppress(OSError, AttributeError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)
