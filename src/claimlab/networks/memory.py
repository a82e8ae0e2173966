"""Handing freed memory back to the system."""

import ctypes
import gc
import sys
import time
from contextlib import suppress

# The work after a trim faults its memory in again. Larger models leave larger holes, and take longer over a batch.
SECONDS_PER_TRIM = 5


def trim_heap() -> None:
    """Batches of many shapes leave glibc's heap full of holes, which it keeps unless asked. Elsewhere a no-op."""
    with suppress(OSError, AttributeError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)


class Trimmer:
    """Call it after each batch."""

    def __init__(self) -> None:
        self.last = time.monotonic()

    def __call__(self) -> None:
        if time.monotonic() - self.last > SECONDS_PER_TRIM:
            trim_heap()
            self.last = time.monotonic()


def release_trained() -> None:
    """Lightning's objects refer to each other, so only the collector frees a trained model."""
    if "lightning" in sys.modules:
        gc.collect()
        trim_heap()
