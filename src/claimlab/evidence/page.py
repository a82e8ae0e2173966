"""A titled run of sentences in an archive."""

from dataclasses import dataclass, field

from claimlab.records import Evidence


@dataclass(frozen=True)
class Page:
    id: str
    title: str
    # Each sentence with the archive's own line number.
    sentences: list[tuple[int, str]]
    # For a document: its file within the archive and, for a PDF, each sentence's page in it.
    file: str = ""
    page_numbers: list[int] = field(default_factory=list)
    # For each sentence, what it must be read with (a list's lead-in, or the sentence that names its "he"), or nothing.
    contexts: list[str] = field(default_factory=list)

    def has(self, found: Evidence) -> bool:
        return (self.id, self.file) == (found.page, found.file) and (found.line, found.text) in map(
            tuple, self.sentences
        )

    def evidence(self, position: int, relevance: float) -> Evidence:
        line, text = self.sentences[position]
        number = self.page_numbers[position] if self.page_numbers else None
        context = self.contexts[position] if self.contexts else ""
        return Evidence(
            self.id, line, text, self.title, relevance, file=self.file, page_number=number or None, context=context
        )
