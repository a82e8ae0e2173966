"""The functions that `import claimlab` offers."""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from claimlab.records import ClaimlabError

if TYPE_CHECKING:
    from claimlab.checking.report import Report
    from claimlab.model.model import Model
    from claimlab.networks.runtime import Backend


def load(
    path: str | Path = "general",
    *,
    backend: "Backend" = "torch",
    archive: str | Path | None = None,
    cache: str | Path | None = None,
    scorers: Mapping[str, type] | None = None,
) -> "Model":
    """Open a built-in model, a run's folder, its saved model or a Lightning checkpoint.

    `archive` replaces its archive. `scorers` gives the classes of your own scorers, where no entry point does.
    """
    from claimlab.cache import Cache
    from claimlab.model.loading import Changes, load_model
    from claimlab.networks.runtime import Runtime

    return load_model(Path(path), Runtime(backend, cache=Cache(cache)), Changes(archive, classes=scorers or {}))


@lru_cache(maxsize=2)
def _loaded(model: str, archive: str | None, stamp: str) -> "Model":
    """`stamp` differs once the archive or the model's folder has changed."""
    return load(model, archive=archive)


def check(
    answer: str,
    sources: Any = None,
    question: str | None = None,
    model: "str | Path | Model" = "general",
    archive: str | Path | None = None,
) -> "Report":
    """Check a text against its sources or, with none, against an archive. A model given by name is loaded once.

    A source is a string, a record, or an object with a text and a name, as LangChain and LlamaIndex make them.
    """
    from claimlab.checking.check import Checker
    from claimlab.data.files import files_stamp

    if not isinstance(answer, str) or not isinstance(question, str | None):
        raise ClaimlabError("The answer and the question must be strings.")
    if sources is not None and archive is not None:
        raise ClaimlabError("Give sources or an archive, not both.")
    archive = archive and Path(archive).expanduser()
    if isinstance(model, str | Path):
        model = _loaded(str(model), str(archive) if archive else None, files_stamp(model, archive))
    elif archive:
        model = replace(model, retriever=model.retriever.with_archive(archive))
    return Checker(model).check(answer, sources, question)


def _as_setting(value: Any) -> str:
    return f"{value.__module__}.{value.__qualname__}" if callable(value) else str(value)


def train(out: str | Path, *, cache: str | Path | None = None, **settings: Any) -> dict[str, Any]:
    """Train into the folder `out` and return its metrics. `settings` are the config's top-level keys."""
    from claimlab.cache import Cache
    from claimlab.experiments.starting import recipe_of
    from claimlab.reports.tracker import LoggerSettings
    from claimlab.training import train_run

    recipe = recipe_of(json.loads(json.dumps(settings, default=_as_setting)))
    return train_run(recipe, Path(out), Cache(cache), LoggerSettings()).metrics
