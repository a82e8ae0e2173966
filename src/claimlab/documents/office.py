"""What Word, Excel and OpenDocument files share: a zip file of XML parts, and text in runs."""

import posixpath
import zipfile
from collections.abc import Iterable
from html import escape
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from lxml import etree

from claimlab.documents.blocks import MAX_BYTES, Unreadable
from claimlab.text.scripts import lowered, raised

Element = Any
# An Office file that is encrypted, or older than 2007, starts so.
OLD_OFFICE = b"\xd0\xcf\x11\xe0"


class Run(NamedTuple):
    """A stretch of text that can be seen."""

    text: str
    bold: bool = False
    # "sup", "sub" or nothing.
    script: str = ""


def runs_html(runs: Iterable[Run]) -> str:
    parts = []
    for script, some in groupby(runs, lambda run: run.script):
        text = "".join(f"<b>{escape(run.text)}</b>" if run.bold else escape(run.text) for run in some)
        parts.append(f"<{script}>{text}</{script}>" if script else text)
    return "".join(parts).replace("\n", "<br>")


def runs_text(runs: Iterable[Run]) -> str:
    text = ""
    for script, some in groupby(runs, lambda run: run.script):
        part = "".join(run.text for run in some)
        text += {"sup": raised, "sub": lowered}[script](text, part) if script else part
    return text


def unread_html(kind: str) -> str:
    return f'<embed data-kind="{kind}">'


def first_bytes(path: Path, count: int = 4) -> bytes:
    with path.open("rb") as file:
        return file.read(count)


def opened_package(path: Path, kind: str) -> zipfile.ZipFile:
    """`kind` says what the file should be, as "a Word document"."""
    start = first_bytes(path)
    if start == OLD_OFFICE:
        is_encrypted = "EncryptedPackage".encode("utf-16-le") in path.read_bytes()
        raise Unreadable("it needs a password" if is_encrypted else "it is in a format from before 2007. Save it again")
    if not start.startswith(b"PK"):
        raise Unreadable(f"it is not {kind}, though it is named like one" if start else "it is empty")
    package = zipfile.ZipFile(path)
    if sum(part.file_size for part in package.infolist()) > MAX_BYTES:
        package.close()
        raise Unreadable(f"unpacked, it is past the limit of {MAX_BYTES // 10**6} MB")
    return package


def xml_part(package: zipfile.ZipFile, name: str | None) -> Element:
    """An empty element if there is no such part."""
    if name not in package.namelist():
        return etree.Element("missing")
    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True, huge_tree=True)
    return etree.fromstring(package.read(name), parser)


def related_parts(package: zipfile.ZipFile, part: str = "") -> list[tuple[str, str, str]]:
    """The id, the kind (such as "styles") and the name of each part that `part` refers to."""
    folder, name = posixpath.split(part)
    return [
        (
            link.get("Id"),
            link.get("Type", "").rpartition("/")[2],
            posixpath.normpath(posixpath.join(folder, unquote(link.get("Target", "")))).lstrip("/"),
        )
        for link in xml_part(package, posixpath.join(folder, "_rels", f"{name}.rels"))
    ]


def tag_of(element: Element) -> str:
    """Without its namespace, which differs between versions of a format."""
    return str(element.tag).rpartition("}")[2]


def attributes_of(element: Element) -> dict[str, str]:
    return {} if element is None else {name.rpartition("}")[2]: value for name, value in element.attrib.items()}
