"""Lists and records that were written into one cell of a table."""

import ast
import json
import re
import warnings
from itertools import pairwise
from typing import Any

_STRING = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+\""""
# NumPy prints no commas, and Python would read such strings as one.
_ARRAY = re.compile(rf"\[(?:{_STRING})(?:\s++(?:{_STRING}))++\]")
_TABLE_RULE = re.compile(r"\s*+\|?(?: *+:?-++:? *+\|)++(?: *+:?-++:? *+)?\s*")
_BAR = re.compile(r"(?<!\\)\|")


def literal(text: str) -> Any:
    """The list or dictionary that a string holds, as JSON or as Python prints it. Otherwise the string."""
    stripped = text.strip()
    if stripped[:1] + stripped[-1:] not in ("[]", "{}"):
        return text
    for parse in (json.loads, ast.literal_eval):
        try:
            with warnings.catch_warnings(action="ignore"):
                value = parse(stripped)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        return value if isinstance(value, list | dict) else text
    return text


def listed(text: str) -> Any:
    """As `literal`, and also an array of strings as NumPy prints it."""
    return literal(f"[{', '.join(re.findall(_STRING, text))}]" if _ARRAY.fullmatch(text.strip()) else text)


def split_at_bars(text: str) -> list[str]:
    """Undoes "|".join(texts). A bar of a Markdown table parts nothing, and nor does one with a space on each side."""
    lines = list(re.finditer(r".*\n?", text))
    bars = [[bar.start() for bar in _BAR.finditer(text, *line.span())] for line in lines]
    of_tables: set[int] = set()
    for at, line in enumerate(lines):
        if not (at and _TABLE_RULE.fullmatch(line[0]) and len(bars[at - 1]) >= len(bars[at])):
            continue
        # Every row has as many bars as the rule under the header. Any more join the table to its neighbours.
        width = len(bars[at])
        of_tables.update(bars[at - 1][-width:])
        for below in range(at, len(lines)):
            if len(bars[below]) < width:
                break
            of_tables.update(bars[below][:width])
            if len(bars[below]) > width:
                break
    cuts = [bar for some in bars for bar in some if bar not in of_tables and text[bar - 1 : bar + 2] != " | "]
    return [text[start + 1 : end] for start, end in pairwise([-1, *cuts, len(text)])] if text else []
