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
LONGEST_PRECEDING = 300
# In words. A statement so short leans on what it stands under, and a line so short with no full stop is a heading.
SHORT, LONGEST_HEADING = 6, 8
_YES_OR_NO = re.compile(r"(?:yes|no|yep|nope|correct|true|false|absolutely|not really)(?:[,.!:;]| [-–—]|—|$)", re.I)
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
    for _, end in sentence_spans(text, language):
        if re.match(r"[?!][\"”],? (?:is|was)\b", text[end - 2 : end + 6]):
            continue
        # A citation after the full stop belongs to the sentence before it.
        if done < (end := citations.mark_end(text, end)):
            yield placed.traced[done:end].strip()
            done = end


@dataclass
class _Context:
    """What the sentences so far offer to the next one."""

    question: str
    heading: str = ""
    lead_in: str = ""
    # The last item at each depth of the list.
    items: dict[int, str] = field(default_factory=dict)
    previous: str = ""
    # What `previous` itself was read after.
    before_previous: str = ""
    in_references: bool = False

    def above(self, depth: int) -> str:
        parents = [text for level, text in sorted(self.items.items()) if level < depth]
        return (parents[-1] if parents else self.lead_in or self.heading) or self.question

    def preceding(self, claim: str, placed: PlacedBlock, opens_block: bool) -> str:
        block = placed.block
        is_fragment = _words(claim) <= SHORT and not has_verb(claim)
        if block.kind == "row":
            return "" if block.lead_in and block.lead_in.rstrip(".:") in claim else block.lead_in or self.lead_in
        if block.kind == "item" and opens_block:
            stands_alone = _words(claim) > SHORT and subject_of(claim) and not points_back(claim)
            return "" if stands_alone else block.lead_in or self.above(block.level)
        if _YES_OR_NO.match(claim):
            return self.question or self.previous
        if points_back(claim):
            # In "X opened. It has 40 beds. It is full.", the last "It" is explained by the first sentence.
            goes_on = (pronoun := opening_pronoun(claim)) and pronoun == opening_pronoun(self.previous)
            return (goes_on and self.before_previous) or self.previous or self.above(0)
        if is_fragment or (not self.previous and _words(claim) <= SHORT):
            return self.lead_in or self.question or self.previous
        return ""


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


def _is_heading(claim: str, placed: PlacedBlock, is_last: bool, context: _Context) -> bool:
    """Also a short line with no full stop, which is how plain text and bold type write one."""
    if placed.block.kind != "prose":
        return placed.block.kind == "heading"
    answers = context.question and not context.previous and (_YES_OR_NO.match(claim) or re.search(r"\d", claim))
    is_line = not _ENDED.search(claim) and not claim.endswith(":") and ": " not in claim
    return is_line and _words(claim) <= LONGEST_HEADING and not (is_last or answers or context.lead_in)


def split_statements(
    blocks: Sequence[PlacedBlock], question: str | None = None, language: str = "en", is_answer: bool = True
) -> list[Statement]:
    """Every sentence. An article's long headings are all checked, and an answer's only if they have a verb."""
    sentences = [(at, one) for at, placed in enumerate(blocks) for one in _sentences(placed, language) if one.place]
    context, statements = _Context(_shortened(clean_text(question or ""))), []
    for number, (at, sentence) in enumerate(sentences):
        placed, is_last = blocks[at], number == len(sentences) - 1
        opens_block = not number or sentences[number - 1][0] != at
        line = sentence.cleaned()
        claim, reason = _stated(sentence)
        whole, in_list = claim.text, placed.block.kind in ("item", "row")
        is_heading = _is_heading(whole, placed, is_last, context)
        leads_in = whole.endswith(":") and not is_last
        opens_sublist = not is_last and in_list and blocks[sentences[number + 1][0]].block.level > placed.block.level
        context.in_references &= in_list or line.text.startswith("[")
        if placed.is_code:
            reason = CODE
        elif context.in_references or citations.is_reference(line.text):
            reason, context.in_references = REFERENCE, context.in_references or _words(line.text) <= 2
        elif not in_list and furniture.is_byline(line.text):
            reason = BYLINE
        elif not reason and (leads_in or furniture.announces(whole)):
            claim, reason = (fact, "") if (fact := furniture.fact_in_lead_in(claim)) else (claim, LEAD_IN)
        elif not reason and (is_heading or (opens_sublist and _words(whole) <= SHORT)):
            reason = "" if furniture.is_headline(whole, language, is_answer) else HEADING
        preceding = "" if reason else _shortened(context.preceding(claim.text, placed, opens_block))
        start, end = sentence.place or (0, 0)
        statements.append(Statement(start, end, at, claim, preceding, reason, citations.cited_numbers(line.text)))

        if placed.block.kind == "row":
            context.items = {}
        elif in_list and opens_block:
            depth = placed.block.level
            context.items = {level: text for level, text in context.items.items() if level < depth} | {depth: whole}
        elif not in_list:
            context.items, context.lead_in = {}, whole if leads_in and not furniture.is_empty_lead_in(whole) else ""
            context.heading = whole if is_heading and reason != BYLINE else context.heading
        if not reason or (reason == QUESTION and not is_answer):
            context.previous, context.before_previous = claim.text, preceding
    return statements
