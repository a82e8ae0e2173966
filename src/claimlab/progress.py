"""Progress and remarks. Both go to standard error, which leaves standard output to results."""

import logging
import re
import sys
from collections.abc import Iterable
from typing import Any

from tqdm import tqdm

log = logging.getLogger("claimlab")


def printable(text: str) -> str:
    """Without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]", " ", text)


def progress_bar(
    description: str | None, total: int | None, unit: str = "row", over: Iterable[Any] | None = None
) -> tqdm:
    """A bar with the time left. It shows only for work that lasts, and rarely when written to a log file.

    With no description there is no bar, as for a part of work that has its own.
    """
    on_screen = sys.stderr.isatty()
    return tqdm(
        over,
        desc=description,
        total=total,
        unit=unit,
        delay=1,
        leave=False,
        mininterval=0.2 if on_screen else 20,
        maxinterval=20,
        smoothing=0.05,
        disable=description is None or not log.isEnabledFor(logging.INFO),
    )
