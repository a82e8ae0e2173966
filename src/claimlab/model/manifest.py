"""A saved model's manifest: its format version, its parts, and the digest of every file."""

from pathlib import Path
from typing import Any

from claimlab.records import ClaimlabError
from claimlab.storage import checksums, damaged_files, digest, link_folder, read_json, remove, write_json

FORMAT_VERSION = 3
MANIFEST = "manifest.json"


def find_model(path: Path) -> Path:
    """The saved model at `path`, which may be a run's folder."""
    for folder in (path, path / "model"):
        if (folder / MANIFEST).is_file():
            return folder
    if not path.exists():
        raise ClaimlabError(
            f"{path} is not there. Give ckpt= a run's folder, as printed at the end of training, "
            "or, to predict with no training, general or a hub model's name as OWNER/NAME."
        )
    raise ClaimlabError(
        f"{path} holds no saved model: it has no {MANIFEST}. If it is a sweep, name one of its trials; "
        "if training did not finish, run the same command again."
    )


def write_manifest(folder: Path, content: dict[str, Any]) -> None:
    files = {name: value for name, value in checksums(folder).items() if name != MANIFEST}
    content = {key: value for key, value in content.items() if key != "digest"}
    # A manifest that is written again, as after an export, stays in its own format.
    content = {"format_version": FORMAT_VERSION} | content | {"files": files}
    write_json(folder / MANIFEST, content | {"digest": digest(content)})


def read_manifest(folder: Path, unused_suffixes: tuple[str, ...] = ()) -> dict[str, Any]:
    """The manifest, once the files that will be used are found whole."""
    cure = "Copy the whole folder again, or rerun the training command."
    try:
        manifest = read_json(folder / MANIFEST)
        newer = manifest["format_version"] > FORMAT_VERSION
        intact = manifest.pop("digest", None) == digest(manifest)
    except (ValueError, KeyError, TypeError):
        newer = intact = False
    if newer:
        raise ClaimlabError(
            f"{folder} is in format {manifest['format_version']}, and this claimlab reads up to {FORMAT_VERSION}. "
            "Upgrade claimlab."
        )
    if not intact:
        raise ClaimlabError(f"The saved model is damaged: {folder / MANIFEST} is not as it was written. {cure}")
    used = {name: value for name, value in manifest["files"].items() if not name.endswith(unused_suffixes)}
    if damaged := damaged_files(folder, used):
        raise ClaimlabError(f"The saved model is damaged: {folder / damaged[0]} is missing or changed. {cure}")
    return manifest


def copy_without_archive(folder: Path, target: Path) -> None:
    """The same model, less the index that holds its archive's text."""
    link_folder(folder, target)
    remove(target / "index")
    write_manifest(target, read_json(folder / MANIFEST))
