"""The functions that `import claimlab` offers."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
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


def _as_setting(value: Any) -> str:
    return f"{value.__module__}.{value.__qualname__}" if callable(value) else str(value)


def train(out: str | Path, *, cache: str | Path | None = None, **settings: Any) -> dict[str, Any]:
    """Train into the folder `out` and return its metrics. `settings` are the config's top-level keys."""
    from claimlab.cache import Cache
    from claimlab.reports.tracker import LoggerSettings
    from claimlab.settings import Recipe, validated
    from claimlab.training import train_run

    recipe = validated(Recipe, json.loads(json.dumps(settings, default=_as_setting)))
    return train_run(recipe, Path(out), Cache(cache), LoggerSettings()).metrics
