"""Writing that survives a crash, and digests that notice damage."""

import hashlib
import json
import os
import re
import shutil
import stat
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

import xxhash
from filelock import FileLock, Timeout

from claimlab.records import ClaimlabError

MAKE_ROOM = "Free some disk space, then run the same command again: finished work is kept."
_DISK_FULL = ("No space left on device", "Disk quota exceeded", "disk is full", "not enough space", "File too large")
_SCRATCH = re.compile(r"\.partial-\w{8}(-|$)")


def digest(*values: Any) -> str:
    """A short, stable name for anything that JSON can hold."""
    return xxhash.xxh3_128_hexdigest(json.dumps(values, sort_keys=True).encode())[:24]


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()  # type: ignore[arg-type]


def checksums(folder: Path) -> dict[str, str]:
    files = (path for path in sorted(folder.rglob("*")) if path.is_file() and not path.name.startswith("."))
    return {path.relative_to(folder).as_posix(): file_digest(path) for path in files}


def damaged_files(folder: Path, expected: dict[str, str]) -> list[str]:
    return [name for name in expected if not (folder / name).is_file() or file_digest(folder / name) != expected[name]]


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def is_disk_full(error: BaseException | None) -> bool:
    """By the system's words, since libraries written in Rust or C pass on the message and not the number."""
    while error is not None:
        if any(words in str(error) for words in _DISK_FULL):
            return True
        error = error.__cause__ or error.__context__
    return False


def clear_leftovers(folder: Path) -> None:
    """Remove the scratch files of commands that were killed. A living command holds the lock beside its own."""
    for name in {path.name.removesuffix(".lock") for path in folder.glob(".partial-*") if _SCRATCH.match(path.name)}:
        with suppress(Timeout, OSError):
            with FileLock(folder / f"{name}.lock", timeout=0):
                remove(folder / name)
            remove(folder / f"{name}.lock")


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """A free name on the same disk as `path`. What is written there goes when the block ends."""
    scratch = path.with_name(f".partial-{uuid.uuid4().hex[:8]}-{path.name}")
    lock = scratch.with_name(f"{scratch.name}.lock")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        clear_leftovers(path.parent)
        with FileLock(lock):
            try:
                yield scratch
            finally:
                remove(scratch)
    except Exception as error:
        if is_disk_full(error) and not isinstance(error, ClaimlabError):
            raise ClaimlabError(f"There is no room to write {path}. {MAKE_ROOM}") from None
        raise
    finally:
        with suppress(OSError):
            lock.unlink()


def _mode(path: Path) -> int:
    return stat.S_IMODE(path.stat().st_mode)


def _new_folder_mode(free: Path) -> int:
    """What the umask gives a folder here. It is tried out, since reading the umask changes it for every thread."""
    free.mkdir()
    mode = _mode(free)
    free.rmdir()
    return mode


def _set_modes(top: Path, folder_mode: int) -> None:
    """safetensors, tantivy and others write through temporary files, which only their owner can read."""
    for path in top.rglob("*") if top.is_dir() else [top]:
        # A linked file's mode is also that of its other names, and `link_file` has seen to it.
        if path.is_symlink() or (path.is_file() and path.stat().st_nlink > 1):
            continue
        if _mode(path) != (wanted := folder_mode if path.is_dir() else folder_mode & 0o666):
            with suppress(PermissionError):  # Some mounted drives have fixed modes.
                path.chmod(wanted)


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a scratch path, for a file or a folder, that becomes `path` only if the block finishes.

    Its files then have the modes that the umask gives, whichever library wrote them, and so have its inner folders.
    """
    with scratch_beside(path) as scratch:
        folder_mode = _new_folder_mode(scratch)
        yield scratch
        _set_modes(scratch, folder_mode)
        if scratch.is_dir() and path.is_dir():
            shutil.rmtree(path)
        scratch.replace(path)


@contextmanager
def atomic_text(path: Path) -> Iterator[TextIO]:
    if path.is_char_device() or path.is_fifo():  # /dev/null and pipes must be written to, not replaced.
        with path.open("w", encoding="utf-8", newline="") as file:
            yield file
        return
    with atomic(path.resolve()) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        yield file


def write_text(path: Path, text: str) -> None:
    with atomic_text(path) as file:
        file.write(text)


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def link_file(source: Path | str, target: Path | str) -> None:
    """Hard-link a file. It is copied where the file system cannot, or where its mode is not that of a new file."""
    source, target = Path(source), Path(target)
    target.unlink(missing_ok=True)
    target.touch()
    if _mode(source) == _mode(target):
        target.unlink()
        with suppress(OSError):
            os.link(source, target)
            return
    shutil.copyfile(source, target)


def link_folder(source: Path, target: Path) -> None:
    """Hidden files are left out. Unlike `copytree`, it gives no folder its source's mode."""
    paths = [path for path in source.iterdir() if not path.name.startswith(".")]
    target.mkdir(parents=True, exist_ok=True)
    for path in paths:
        (link_folder if path.is_dir() else link_file)(path, target / path.name)


def share_copies(folder: Path, store: Path) -> None:
    """Make each large file that could not be linked from its source a link to one copy in `store`."""
    store.mkdir(parents=True, exist_ok=True)
    for path in [path for path in folder.rglob("*") if path.is_file()]:
        if path.stat().st_nlink == 1 and path.stat().st_size > 1_000_000:
            copy = store / (content := file_digest(path))
            source, target = (copy, path) if copy.is_file() and file_digest(copy) == content else (path, copy)
            with atomic(target) as scratch:
                link_file(source, scratch)
