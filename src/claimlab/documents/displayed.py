"""A cell's value as a spreadsheet displays it, except where that could be read in two ways."""

import re
from datetime import date, timedelta
from functools import lru_cache
from typing import Any

from xlfmt import format_value

# Quoted text, escaped and padding characters, colours and locales: all in a format that is not a placeholder.
_LITERALS = re.compile(r'"[^"]*"|[\\_*].|\[[^\]]*\]')
_TIME = re.compile(r"h+(?::m+)?(?::s+(?:\.0+)?)?(?: ?(?:am/pm|a/p))?")


def displayed(value: Any, number_format: str) -> str:
    """A date names its month, and a negative number has its minus sign, which brackets or a colour may stand for."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, timedelta):
        value = value / timedelta(days=1)
    is_number = isinstance(value, int | float)
    if is_number and number_format.lower() in ("general", "@", ""):
        return f"{value:.15g}" if abs(value) >= 1e11 else str(format_value(value, "General"))
    if isinstance(value, str) and not ("@" in number_format or number_format.count(";") == 3):
        return value
    text = str(format_value(value, _date_format(number_format) if isinstance(value, date) else number_format))
    if isinstance(value, str):
        return text.strip()
    text = " ".join(text.split())
    if (
        is_number
        and value < 0
        and re.search("[1-9]", text)
        and not re.search("[-−▼↓]|[^\\W\\d]{2}$", _sign_of(text, number_format))
    ):
        return "-" + re.sub(r"\( ?(.*?) ?\)", r"\1", text)
    return text


def _sign_of(text: str, number_format: str) -> str:
    """The text without a unit that positive numbers have too. What is left may be a sign, or a word such as "CR"."""
    unit = re.search(r"[^\W\d]*$", str(format_value(1, number_format)).strip())
    return text.removesuffix(unit[0]) if unit else text


@lru_cache(maxsize=1024)
def _date_format(number_format: str) -> str:
    """The parts that the format shows, in the order of "4 March 2018"."""
    code = _LITERALS.sub(lambda literal: " " if literal[0] == "\\ " else "", number_format.lower()).split(";")[0]
    time = _TIME.search(code)
    rest = code.replace(time[0], "") if time else re.sub(r"m+:s+(\.0+)?", "", code)
    if "general" in code:
        return "d mmmm yyyy"
    if "m" not in rest:
        return number_format
    shown = {
        "dddd,": "ddd" in rest,
        "d": re.search("(?<!d)dd?(?!d)", rest),
        "mmmm": True,
        "yyyy": re.search("[ye]", rest),
    }
    return " ".join([*(part for part, is_shown in shown.items() if is_shown), *([time[0].upper()] if time else [])])
