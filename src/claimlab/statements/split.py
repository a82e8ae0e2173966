"""A text's sentences: what each one states, and what it needs in order to be understood."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from claimlab.data.claims import clean_text
from claimlab.records import Claims, Evidence
from claimlab.statements import citations, furniture
from claimlab.statements.chatter import without_chatter
from claimlab.statements.layout import PlacedBlock
from claimlab.statements.traced import Traced
from claimlab.text.sentences import sentence_spans
from claimlab.text.subjects import has_verb, opening_pronoun, points_back, subject_of
from claimlab.text.terms import spaced

QUESTION, HEADING, LEAD_IN = "a question", "a heading that states nothing", "leads into what follows"
CODE, REFERENCE, BYLINE, NO_WORDS = "code", "names a source", "a byline or a date", "has no words"
NO_QUESTION = "answers a question that was not given"
LONGEST_PRECEDING = 300
# In words. A statement so short leans on what it stands under, and a line so short with no full stop is a heading.
SHORT, LONGEST_HEADING = 6, 8
_YES_OR_NO = re.compile(r"(?:yes|no|yep|nope|correct|true|false|not really)(?:[,.!:;]| [-–—]|—|$)", re.I)
_ASSENT = re.compile(r"(?:sure|certainly|absolutely|definitely|of course)\W*$", re.I)
# Not a sentence that ends by quoting a question.
_ASKS = re.compile(r"[?？؟][!)]?$|^[\"“'‘].*[?？؟]\W{1,3}$")
_ENDED = re.compile(r"[.!?؟。！？।]\W{0,3}$")


@dataclass(frozen=True)
class Statement:
    # The whole sentence, in the text as given.
    start: int
    end: int
    block: int
    # What is judged: the sentence less its markup, its citations and its courtesies. No word is ever replaced.
    claim: Traced
    preceding: str = ""
    # Why it states nothing. Blank where it does.
    reason: str = ""
    # The sources that it cites, counted from 1.
    cites: tuple[int, ...] = ()


def as_claims(statements: Sequence[Statement], evidence: tuple[Evidence, ...] | None) -> Claims:
    return Claims(
        [str(number) for number in range(1, len(statements) + 1)],
        [one.claim.text for one in statements],
        evidence=None if evidence is None else [evidence] * len(statements),
        preceding=[one.preceding for one in statements],
    )


def _words(text: str) -> int:
    return len(spaced(text).split())


def _shortened(text: str) -> str:
    return text if len(text) <= LONGEST_PRECEDING else text[:LONGEST_PRECEDING].rpartition(" ")[0]


def _sentences(placed: PlacedBlock, language: str) -> Iterator[Traced]:
    if placed.is_code or placed.block.kind in ("heading", "row"):
        yield placed.traced
        return
    text, done = placed.traced.text, 0
    for _, end in sentence_spans(citations.with_marks_as_brackets(text), language):
        # The answer to "Is it open?" is yes.
        if not re.match(r"[?!][\"”],? (?:is|was)\b", text[end - 2 : end + 6]):
            yield placed.traced[done:end].strip()
            done = end


def _stated(sentence: Traced) -> tuple[Traced, str]:
    """A sentence's own words, or why it has none to check."""
    claim = furniture.without_dateline(citations.without_marks(sentence).cleaned())
    if not re.search(r"[^\W_]", claim.text):
        return claim, NO_WORDS
    if _ASKS.search(claim.text):
        return claim, QUESTION
    # Each can hide the other: "Sorry, based on the text, I cannot say."
    stated, reason = without_chatter(claim)
    if not reason:
        stated, reason = without_chatter(citations.without_attribution(stated))
    return (claim, reason) if reason else (stated.strip(), "")


@dataclass(frozen=True)
class _Sentence:
    line: Traced
    placed: PlacedBlock
    opens_block: bool
    # The block of the next sentence, if there is one.
    following: PlacedBlock | None

    @property
    def in_list(self) -> bool:
        return self.placed.block.kind in ("item", "row")

    @property
    def opens_sublist(self) -> bool:
        return self.in_list and self.following is not None and self.following.block.level > self.placed.block.level


@dataclass
class _Reader:
    """Reads a text's sentences in order, and keeps what the earlier ones offer to the next."""

    question: str
    language: str
    is_answer: bool
    heading: str = ""
    lead_in: str = ""
    # The last item at each depth of the list.
    items: dict[int, str] = field(default_factory=dict)
    previous: str = ""
    # What `previous` itself was read after.
    before_previous: str = ""
    in_references: bool = False

    def read(self, sentence: _Sentence) -> tuple[Traced, str, str]:
        """Its claim, what precedes that, and why it states nothing."""
        words, reason = _stated(sentence.line)
        is_heading = self._is_heading(words.text, sentence)
        leads_in = words.text.endswith(":") and sentence.following is not None
        claim = words
        if apart := self._set_apart(sentence):
            reason = apart
        elif _ASSENT.match(words.text) and self.question and not (self.previous or sentence.following):
            reason = ""  # As the whole answer, "Certainly." is a yes.
        elif not reason and (leads_in or furniture.announces(words.text)):
            claim, reason = (fact, "") if (fact := furniture.fact_in_lead_in(words)) else (words, LEAD_IN)
        elif not reason and (is_heading or (sentence.opens_sublist and _words(words.text) <= SHORT)):
            reason = "" if furniture.is_headline(words.text, self.language, self.is_answer) else HEADING
        preceding = "" if reason else _shortened(self._preceding(claim.text, sentence))
        if not (reason or preceding) and _YES_OR_NO.fullmatch(claim.text):
            reason = NO_QUESTION

        self._keep_place(words.text, sentence, leads_in, is_heading and not apart)
        if not reason or (reason == QUESTION and not self.is_answer):
            self.previous, self.before_previous = claim.text, preceding
        return claim, preceding, reason

    def _set_apart(self, sentence: _Sentence) -> str:
        """Why a line is no part of the text's own words, if it is none."""
        line = sentence.line.text
        self.in_references &= sentence.in_list or line.startswith("[")
        if sentence.placed.is_code:
            return CODE
        if self.in_references or citations.is_reference(line):
            self.in_references |= _words(line) <= 2 and not line.startswith(("[", "http")) and ": " not in line
            return REFERENCE
        return BYLINE if not sentence.in_list and furniture.is_byline(line) else ""

    def _is_heading(self, words: str, sentence: _Sentence) -> bool:
        """Also a short line with no full stop, which is how plain text and bold type write one."""
        if sentence.placed.block.kind != "prose":
            return sentence.placed.block.kind == "heading"
        answers = self.question and not self.previous and (_YES_OR_NO.match(words) or re.search(r"\d", words))
        is_line = not _ENDED.search(words) and not words.endswith(":") and ": " not in words
        stands_above = sentence.following is not None and not (answers or self.lead_in)
        # In an answer, such lines one under another are a list with no bullets.
        is_alone = not self.is_answer or (sentence.opens_block and sentence.following is not sentence.placed)
        return is_line and _words(words) <= LONGEST_HEADING and stands_above and (is_alone or words.istitle())

    def _keep_place(self, words: str, sentence: _Sentence, leads_in: bool, is_heading: bool) -> None:
        block = sentence.placed.block
        if block.kind != "item":
            self.items = {}
        elif sentence.opens_block:
            self.items = {level: text for level, text in self.items.items() if level < block.level}
            self.items[block.level] = words
        if not sentence.in_list:
            self.lead_in = words if leads_in and not furniture.is_empty_lead_in(words) else ""
            self.heading = words if is_heading else self.heading

    def _above(self, depth: int) -> str:
        parents = [text for level, text in sorted(self.items.items()) if level < depth]
        return parents[-1] if parents else self.lead_in or self.heading or self.question

    def _preceding(self, claim: str, sentence: _Sentence) -> str:
        block, is_short = sentence.placed.block, _words(claim) <= SHORT
        if block.kind == "row":
            return "" if block.lead_in else self.lead_in  # A document's row says its own caption.
        if block.kind == "item" and sentence.opens_block:
            is_whole = not is_short and _ENDED.search(claim) and subject_of(claim) and not points_back(claim)
            return "" if is_whole else block.lead_in or self._above(block.level)
        if _YES_OR_NO.match(claim):
            return self.question or self.previous
        if points_back(claim):
            # In "X opened. It has 40 beds. It is full.", the last "It" is explained by the first sentence.
            goes_on = (pronoun := opening_pronoun(claim)) and pronoun == opening_pronoun(self.previous)
            return (goes_on and self.before_previous) or self.previous or self._above(0)
        if is_short and not (self.previous and has_verb(claim)):
            return self.lead_in or self.question or (self.previous if self.is_answer else "")
        return ""


def split_statements(
    blocks: Sequence[PlacedBlock], question: str | None = None, language: str = "en", is_answer: bool = True
) -> list[Statement]:
    """Every sentence. An article's long headings are all checked, and an answer's only if they have a verb."""
    found = [(at, one) for at, placed in enumerate(blocks) for one in _sentences(placed, language) if one.place]
    reader, statements = _Reader(_shortened(clean_text(question or "")), language, is_answer), []
    for number, (at, text) in enumerate(found):
        following = blocks[found[number + 1][0]] if number + 1 < len(found) else None
        sentence = _Sentence(text.cleaned(), blocks[at], not number or found[number - 1][0] != at, following)
        start, end = text.place or (0, 0)
        statements.append(Statement(start, end, at, *reader.read(sentence), citations.cited_numbers(text.text)))
    return statements
