"""What makes two runs the same run."""

from pathlib import Path
from typing import Any

from claimlab import cache, plugins
from claimlab.evidence.archive import archive_files
from claimlab.model.manifest import MANIFEST
from claimlab.networks.pretrained import downloaded_revision, revision
from claimlab.networks.spec import ADAPTER
from claimlab.scorers import registry
from claimlab.settings import Recipe, flattened
from claimlab.settings.built_in import weights_of
from claimlab.storage import digest, file_digest

# These change how a run proceeds, never its result.
PASSING_KEYS = (
    "ask.concurrency",
    "ask.max_calls",
    "ask.dry_run",
    "ask.max_wait",
    "ask.timeout",
    "checkpoint.every_steps",
)
CODE = " (its code)"
FILE_KEYS = ("data.train", "data.validation", "data.test", "evidence.archive", "ask.template", "generate.archives")


def deciding_settings(recipe: Recipe) -> dict[str, Any]:
    return {key: value for key, value in flattened(recipe.model_dump()).items() if key not in PASSING_KEYS}


def _content(paths: str | list[str] | None) -> Any:
    if isinstance(paths, list):
        return [_content(path) for path in paths]
    if not isinstance(paths, str) or not paths or not (path := Path(paths)).exists():
        return paths
    if path.is_file():
        return [file_digest(path)]
    return digest([[file.relative_to(path).as_posix(), file_digest(file)] for file in archive_files(path)])


def _is_read_file(key: str, settings: dict[str, Any]) -> bool:
    """A user's own class may just as well write to the file that it is given."""
    return key.endswith((".file", ".archive")) and f"{key.removesuffix('file')}{plugins.TARGET}" not in settings


def _models(recipe: Recipe) -> dict[str, str]:
    settings = deciding_settings(recipe)
    named = {
        key: name for key, name in settings.items() if key.endswith((".model", ".embedding", ".embedder", ".reranker"))
    }
    return {key: weights_of(name) for key, name in named.items() if name and isinstance(name, str)}


def _holds_weights(folder: Path) -> bool:
    return (folder / "config.json").is_file() or (folder / ADAPTER).is_file()


def versions(recipe: Recipe) -> dict[str, Any]:
    """What decides a result and is in no setting."""
    models = {name: downloaded_revision(name) for name in _models(recipe).values() if not Path(name).is_dir()}
    return {"claimlab's training code": cache.CODE_VERSION, **models}


def fingerprint(recipe: Recipe) -> dict[str, Any]:
    """The deciding settings, with each file standing as its content, wherever it lies."""
    settings = deciding_settings(recipe)
    files = {key: _content(settings[key]) for key in settings if key in FILE_KEYS or _is_read_file(key, settings)}
    files |= {key: revision(name) for key, name in _models(recipe).items() if _holds_weights(Path(name))}
    if teacher := recipe.distill.teacher:
        files["distill.teacher"] = _content(str(Path(teacher) / "model" / MANIFEST))
    if recipe.init:
        manifests = (Path(recipe.init).expanduser() / place / MANIFEST for place in (".", "model"))
        files["init"] = next(([file_digest(path)] for path in manifests if path.is_file()), recipe.init)
    code = plugins.code_digests(recipe.model_dump())
    for name, entry in recipe.scorers.items():
        if entry and (kind := registry.find(str(entry.own.get("type")))):
            code[f"scorers.{name}"] = plugins.code_digest(kind)
    return settings | files | {f"{key}{CODE}": value for key, value in code.items()}


def completed(stored: dict[str, Any], present: dict[str, Any]) -> dict[str, Any]:
    """A stored fingerprint with the keys that came after it. Format 1 always pooled by the mean."""
    pooling = {key: value for key, value in present.items() if key.endswith(".pooling") and value == "mean"}
    defaults = fingerprint(Recipe())
    whole = defaults | ({} if "encoder.pooling" in stored else pooling) | stored
    if stored.get("adapt.base") and "verifier.model" not in stored:
        # Format 2 left the built-in model's own settings out of the recipe.
        own = [key for key in present if key.startswith(("verifier.", "evidence.")) and key not in FILE_KEYS]
        whole |= {key: present[key] for key in own if whole.get(key) == defaults.get(key)}
    return whole


def run_name(recipe: Recipe) -> str:
    # Defaults are left out, so that a setting added in a later release does not rename every run.
    defaults = fingerprint(Recipe())
    return digest({key: value for key, value in fingerprint(recipe).items() if defaults.get(key) != value})[:10]
