"""The functions that `import claimlab` offers."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from claimlab.pipeline.model import Model
    from claimlab.scorers.runtime import Backend


def load(
    path: str | Path,
    *,
    backend: "Backend" = "torch",
    archive: str | Path | None = None,
    cache: str | Path | None = None,
) -> "Model":
    """Open a run's folder, its saved model or a Lightning checkpoint. `archive` replaces its archive."""
    from claimlab.cache import Cache
    from claimlab.pipeline.model import Model
    from claimlab.scorers.runtime import Runtime

    changes = {"evidence": {"archive": str(archive)}} if archive else {}
    return Model.load(Path(path), Runtime(backend), Cache(cache), changes)


def train(out: str | Path, *, cache: str | Path | None = None, **settings: Any) -> dict[str, Any]:
    """Train into the folder `out` and return its metrics. `settings` are the config's top-level keys."""
    import json

    from claimlab.cache import Cache
    from claimlab.reports.tracker import LoggerSettings
    from claimlab.settings import Recipe, validated
    from claimlab.training import train_run

    recipe = validated(Recipe, json.loads(json.dumps(settings, default=str)))
    return train_run(recipe, Path(out), Cache(cache), LoggerSettings()).metrics
