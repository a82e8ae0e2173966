"""Handing freed memory back to the system."""

import ctypes
import gc
import sys
import time
from contextlib import suppress

# The work after a trim faults its memory in again, so both must have passed since the last one.
SECONDS_PER_TRIM, BATCHES_PER_TRIM = 5, 16


def trim_heap() -> None:
    """Batches of many shapes leave glibc's heap full of holes, which it keeps unless asked. Elsewhere a no-op."""
    with suppress(OSError, AttributeError, TypeError):
        ctypes.CDLL(None).malloc_trim(0)


class Trimmer:
    """Call it after each batch."""

    def __init__(self) -> None:
        self.last, self.batches = time.monotonic(), 0

    def __call__(self) -> None:
        self.batches += 1
        if self.batches >= BATCHES_PER_TRIM and time.monotonic() - self.last > SECONDS_PER_TRIM:
            trim_heap()
            self.last, self.batches = time.monotonic(), 0


def release_trained() -> None:
    """Lightning's objects refer to each other, so only the collector frees a trained model."""
    if "lightning" in sys.modules:
        gc.collect()
        trim_heap()
