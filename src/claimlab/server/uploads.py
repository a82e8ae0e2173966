"""A document from the page. It is parsed in a child process, since a thread cannot be stopped."""

import asyncio
import re
import tempfile
from pathlib import Path

from claimlab.documents.blocks import Document, Unreadable
from claimlab.documents.reading import DOCUMENTS, SPREADSHEETS
from claimlab.evidence.background import Reading
from claimlab.evidence.sources import MAX_SOURCE_CHARACTERS
from claimlab.server.limits import Refusal, refuse_past

SUFFIXES = (*DOCUMENTS, *SPREADSHEETS)
SECONDS_BETWEEN_LOOKS = 0.02


def in_editors_words(cause: str) -> str:
    """Without the sentences that name a setting, which nobody can give on the page."""
    first, *others = re.split(r"(?<=\.) (?=[A-Z])", cause)
    return " ".join([first, *(one for one in others if not re.search(r"[a-z]\.[a-z_]+=", one))])


async def read_upload(content: bytes, name: str) -> Document:
    """Cancelling this kills the child."""
    suffix = Path(name.lower()).suffix
    if suffix not in SUFFIXES:
        cure = "Save it as Word, PDF, HTML or text, or paste its text."
        raise Refusal(422, f"files of this kind are not read. {cure}", "document")
    with tempfile.TemporaryDirectory(prefix="claimlab-") as folder:
        (file := Path(folder, f"document{suffix}")).write_bytes(content)
        reading = Reading(file)
        try:
            while not reading.wait():
                await asyncio.sleep(SECONDS_BETWEEN_LOOKS)
            document = reading.document()
        except Unreadable as error:
            cause = re.sub(f"^{re.escape(str(file))}( cannot be read)?[:,] ", "", str(error))
            raise Refusal(422, in_editors_words(cause.replace(str(file), "it")), "document") from None
        finally:
            reading.stop()
    characters = sum(len(block.text.strip()) for block in document.blocks)
    refuse_past(MAX_SOURCE_CHARACTERS, characters, "characters", "document")
    if not characters:
        raise Refusal(422, " ".join(["there is no text in it.", *document.remarks]), "document")
    return document
