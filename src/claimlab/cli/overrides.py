"""A user's arguments, rewritten so that a path or a name needs the shell's quoting and not Hydra's too."""

import os
import re
from collections.abc import Collection, Mapping

from hydra.core.override_parser.types import Quote, QuotedString

_OPTIONAL_GROUPS = ("experiment", "published", "scorers", "voters")
_FOLDERS = ("out", "cache")
_LITERAL = re.compile(
    r"out|cache|name|init|.*\.prefix|data\.(train|test|validation|url|sheet|columns\.\w+)|evidence\.(archive|reranker|embedder)|linear\.embedding"
    r"|ask\.template|distill\.teacher|task\.positive|logger\.(project|entity|group|name)|.*\.(model|file|base_url)"
)
# These take keys that the config does not list, so Hydra's "+" is added for the user.
_OPEN = re.compile(
    r"(trainer|voters|knowledge\.voter|scorers|callbacks)\.|task\.label_map\b|.*\.(module|loss|scheduler)\.|.*\._target_$"
)


def quoted(text: str) -> str:
    not_interpolated = re.sub(r"(\\*)\$\{", lambda match: match[1] * 2 + r"\${", os.path.expanduser(text))
    return QuotedString(not_interpolated, Quote.single).with_quotes()


def unquoted(text: str) -> str:
    in_quotes = len(text) > 1 and text[0] == text[-1] in "'\"" and text[0] not in text[1:-1]
    return text[1:-1] if in_quotes and not os.path.exists(text) else text


def _literal(key: str, text: str, sweeping: bool) -> str:
    if key in _FOLDERS or os.path.exists(os.path.expanduser(text)) or unquoted(text) != text:
        return quoted(unquoted(text))
    if text[:1] + text[-1:] == "[]":
        lists = (part.split(",") for part in re.split(r"\]\s*,\s*\[", text[1:-1]))
        return ",".join(f"[{','.join(quoted(unquoted(one.strip())) for one in paths if one)}]" for paths in lists)
    choices = text.split(",") if sweeping else [text]
    return ",".join("null" if one == "null" else quoted(unquoted(one)) for one in choices)


def rewrite(argument: str, sweeping: bool, choices: Mapping[str, Collection[str]]) -> str:
    """`choices` has the options of each config group."""
    match = re.fullmatch(r"(\+{0,2})(\w[\w.]*)=(.*)", argument, re.DOTALL)
    if not match:
        return argument
    plus, key, text = match.groups()
    # `wandb agent` writes null as Python does.
    text = "null" if text == "None" else text
    if key in choices and text == "null":
        if key in _OPTIONAL_GROUPS:
            return f"{key}=[]"
        text = "none"
    if key == "encoder" and text not in choices.get(key, ()) and ("/" in text or os.path.isdir(text)):
        key = "encoder.model"
    if _LITERAL.fullmatch(key) and not (text == "null" and key in _FOLDERS):
        text = _literal(key, text, sweeping)
    return f"{'++' if _OPEN.match(key) else plus}{key}={text}"
