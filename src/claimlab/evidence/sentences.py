"""Running text to sentences."""

import re

import pysbd

from claimlab.records import ClaimlabError

# The splitter's time grows faster than its input, so long paragraphs go to it in pieces.
_PIECE = re.compile(r".{1,4000}\Z|.{1,4000}[.!?؟](?=\s+[^\sa-z])|.{1,4000}\s|.{1,4000}", re.DOTALL)
# A blank line ends a paragraph. So does a line break that does not fall inside a sentence.
_BREAK = re.compile(r"\n\s*\n|\n(?![ \t]*[a-z])(?<![,;\w]\n)|(?<=\w)\n(?=[ \t]*(?:[-*#•]|[A-Z][\w .]{0,30}:))")


def sentence_spans(text: str, language: str = "en") -> list[tuple[int, int]]:
    """Where each sentence starts and ends. Every character but white space is in exactly one."""
    try:
        splitter = pysbd.Segmenter(language=language, clean=False, char_span=True)
    except ValueError:
        raise ClaimlabError(f"No sentence splitter for language={language}. Try en, nl, ar, de, fr or es.") from None
    cuts, start = {0, len(text)}, 0
    for end in [*(match.end() for match in _BREAK.finditer(text)), len(text)]:
        for piece in _PIECE.finditer(text[start:end]):
            spans = splitter.segment(piece[0].replace("\n", " "))
            cuts |= {start + piece.start(), *(start + piece.start() + span.start for span in spans[1:])}
        start = end
    edges = sorted(cuts)
    found = (re.compile(r"\S(.*\S)?", re.DOTALL).search(text, *pair) for pair in zip(edges, edges[1:], strict=False))
    return [match.span() for match in found if match]


def split_sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text.replace("\r", " "))]
