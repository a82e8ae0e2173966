"""Opening a user's file as text."""

import gzip
import json
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from claimlab.records import ClaimlabError
from claimlab.storage import digest

NOT_TEXT = (".zip", ".pdf", ".doc", ".docx", ".xlsx", ".xls", ".ods", ".parquet", ".bz2", ".xz", ".zst", ".tar")


def kind_of(path: Path) -> str:
    """The extension, in lower case and without a closing .gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def require_file(path: Path) -> None:
    if not path.is_file():
        raise ClaimlabError(f"{path} is {'a folder, not a file' if path.is_dir() else 'not there'}. Check the path.")


def files_stamp(*paths: str | Path | None) -> str:
    """Differs once a file at or under one of the paths has changed. Hidden files, such as locks, do not count."""
    tops = [Path(path).expanduser() for path in paths if path]
    files = (file for top in tops for file in (top, *sorted(top.rglob("*"))) if file.is_file())
    return digest(
        [
            (str(file.resolve()), (status := file.stat()).st_mtime_ns, status.st_size)
            for file in files
            if file.name[0] != "."
        ]
    )


def read_text(path: Path, encoding: str | None = None) -> str:
    with opened(path, encoding) as file:
        return file.read()


@contextmanager
def opened(path: Path, encoding: str | None, newline: str | None = None) -> Iterator[TextIO]:
    require_file(path)
    if kind_of(path) in NOT_TEXT:
        raise ClaimlabError(f"{path}: a {kind_of(path)} file is not read here. Unpack it, or save it as CSV or text.")
    open_file: Any = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with open_file(path, "rb") as raw:
            encoding = encoding or json.detect_encoding(raw.read(4))
        with open_file(path, "rt", encoding=encoding, newline=newline) as file:
            yield file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ClaimlabError(f"{path} is not a whole gzip file ({error}). Download or pack it again.") from None
    except UnicodeError:
        with open_file(path, "rt", encoding=encoding, errors="replace") as file:
            line = next((number for number, text in enumerate(file, 1) if "\ufffd" in text), 1)
        raise ClaimlabError(
            f"{path}, line {line}: the text is not {str(encoding).upper()}. Save the file as UTF-8 (in Excel, "
            "'CSV UTF-8'), or name its encoding, as in data.encoding=cp1252 (for one of several files, "
            "data.train_encoding or data.test_encoding; for an archive, evidence.encoding)."
        ) from None
