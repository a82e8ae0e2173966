"""A text's verdicts as HTML: whole for `claimlab check`, and sentence by sentence for the served page."""

import base64
import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from claimlab.checking.report import UNVERIFIED, Cited, Report, Sentence
from claimlab.records import NOT_ENOUGH_INFO, REFUTES, SUPPORTS, VERIFICATION_LABELS
from claimlab.reports.outline import outline
from claimlab.reports.pages import templates, write_page
from claimlab.reports.source_words import Role, source_words
from claimlab.statements.layout import PlacedBlock
from claimlab.statements.traced import Traced

# The one set of words, worst first. The keys are what the styles and the scripts go by.
NAMES = {
    "refuted": "Refuted",
    "unsupported": "Not enough info",
    "supported": "Supported",
    "unverified": "Unverified",
    "unchecked": "Not checked",
    "waiting": "Waiting",
}
# The verdicts that an editor can give, with their labels in a file of corrections.
LABELS = {"supported": SUPPORTS, "refuted": REFUTES, "unsupported": NOT_ENOUGH_INFO}
# Both pages run these.
SCRIPTS = [Path(__file__).with_name("templates") / name for name in ("verdicts-card.js", "verdicts-filter.js")]
DOUBTFUL_BELOW = 0.8


@dataclass(frozen=True)
class Shown:
    """A sentence as it is drawn."""

    sentence: Sentence
    placed: PlacedBlock

    @property
    def kind(self) -> str:
        one = self.sentence
        if not one.label:
            return "waiting" if one.checked else "unchecked"
        if one.label == UNVERIFIED or one.reason:
            return "unverified"
        return next(kind for kind, label in LABELS.items() if label == one.stance)

    @property
    def own_label(self) -> str | None:
        """That of a model which has labels of its own."""
        return self.sentence.label if self.kind in LABELS and self.sentence.label not in VERIFICATION_LABELS else None

    @property
    def percent(self) -> int | None:
        one = self.sentence
        return min(int(100 * (one.confidence or 0)), 99) if one.basis == "evidence" and self.kind in LABELS else None

    @property
    def doubt(self) -> str:
        """Why a person should look at it twice. Blank where there is no reason to."""
        one = self.sentence
        if one.miscited:
            return "The source that it cites does not say this. Another one does."
        if one.trusted is False and self.kind in LABELS:
            return "The model is not sure enough of this to be trusted with it."
        if one.trusted is None and self.percent is not None and self.percent < 100 * DOUBTFUL_BELOW:
            return "The model is not sure of this."
        return ""

    @property
    def place(self) -> tuple[int, int]:
        """Within its block's text."""
        return self.placed.traced.find(self.sentence.start, self.sentence.end) or (0, 0)

    def pieces(self, cell: Traced | None = None) -> list[tuple[str, bool]]:
        """Its own text, or that of one of its cells, with whether each piece is marked."""
        traced = self.placed.traced[slice(*self.place)] if cell is None else cell
        spans = self.sentence.spans if self.kind in LABELS else ()
        pieces, done = [], 0
        for start, end in sorted(filter(None, (traced.find(span.start, span.end) for span in spans))):
            pieces += [(traced.text[done:start], False), (traced.text[max(start, done) : end], True)]
            done = max(done, end)
        return [piece for piece in [*pieces, (traced.text[done:], False)] if piece[0]]

    def source_pieces(self, cited: Cited) -> list[tuple[str, Role]]:
        wrong = " ".join(span.text for span in self.sentence.spans) if self.kind == "refuted" else None
        return source_words(self.sentence.claim, cited.sentence.text, wrong)

    @property
    def evidence(self) -> str:
        """All that its card quotes, as one text in the sources' own order. A correction keeps this."""
        by_title: dict[str, list[str]] = defaultdict(list)
        for cited in sorted(self.sentence.evidence, key=lambda one: (one.sentence.page, one.sentence.line)):
            found, texts = cited.sentence, by_title[cited.sentence.title]
            for text in filter(None, (found.context, cited.before, found.text, cited.after)):
                if not any(text in earlier for earlier in texts):
                    texts[:] = [*(earlier for earlier in texts if earlier not in text), text]
        return " ".join(f"{title}: " * bool(title) + " ".join(texts) for title, texts in by_title.items())


def _drawing() -> Any:
    return templates().get_template("verdicts.html").make_module({"names": NAMES, "labels": LABELS})


def _runs(placed: PlacedBlock, sentences: Sequence[Shown]) -> list[Shown | str]:
    """A block's sentences, and the text between them."""
    runs: list[Shown | str] = []
    done = 0
    for shown in sentences:
        start, end = shown.place
        runs += [placed.traced.text[done:start], shown]
        done = max(done, end)
    return [*runs, placed.traced.text[done:]]


def results_html(report: Report, name: str, remarks: Sequence[str], against: str = "") -> str:
    every = [Shown(one, report.blocks[one.block]) for one in report.sentences]
    by_block = defaultdict(list)
    for shown in every:
        by_block[shown.sentence.block].append(shown)
    blocks = [{"placed": one, "runs": _runs(one, by_block[at])} for at, one in enumerate(report.blocks)]
    return str(_drawing().results(name, against, remarks, outline(report.blocks), blocks, every))


def sentence_html(sentence: Sentence, blocks: Sequence[PlacedBlock]) -> dict[str, str]:
    """Its place in the text, and its card, on which an editor can correct it."""
    shown, drawing = Shown(sentence, blocks[sentence.block]), _drawing()
    return {"id": sentence.id, "mark": str(drawing.mark(shown)), "card": str(drawing.card(shown, editable=True))}


def write_article(path: Path, title: str, report: Report, remarks: Sequence[str]) -> None:
    scripts = [file.read_text(encoding="utf-8") for file in SCRIPTS]
    # The page may run these scripts and no other.
    hashes = [base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in scripts]
    results = results_html(report, title, remarks)
    write_page(path, "article", title=title, results=results, scripts=scripts, hashes=hashes)
