"""Scorer classes by name: the files of this folder, and the entry points of installed packages."""

import inspect
import pkgutil
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from claimlab.records import ClaimlabError
from claimlab.scorers.protocol import Scorer

GROUP = "claimlab.scorers"


@cache
def with_defaults(kind: Any) -> type[Scorer]:
    """A class that follows the protocol without inheriting from it gets the optional parts."""
    if not inspect.isclass(kind):
        raise ClaimlabError(f"{kind!r} is not a class.")
    for method in ("fit", "score", "save", "load"):
        if getattr(kind, method, None) in (None, getattr(Scorer, method)):
            raise ClaimlabError(f"{kind.__name__} is not a scorer: it has no `{method}`. See claimlab.Scorer.")
    if issubclass(kind, Scorer):
        return kind
    return type(kind.__name__, (kind, Scorer), {"__module__": kind.__module__})


def find(name: str) -> type[Scorer] | None:
    """Only claimlab's own files and installed entry points are looked in, so the name can come from a saved model."""
    if name in {module.name for module in pkgutil.iter_modules([str(Path(__file__).parent)])}:
        return getattr(import_module(f"{__package__}.{name}"), "SCORER", None)
    for entry in entry_points(group=GROUP, name=name):
        return with_defaults(entry.load())
    return None


def name_of(kind: type[Scorer]) -> str | None:
    """The name under which `find` gives this class."""
    candidates = [kind.__module__.removeprefix(f"{__package__}.")] if kind.__module__.startswith("claimlab.") else []
    package = kind.__module__.partition(".")[0]
    candidates += [entry.name for entry in entry_points(group=GROUP) if entry.module.partition(".")[0] == package]
    return next((name for name in candidates if find(name) is kind), None)
