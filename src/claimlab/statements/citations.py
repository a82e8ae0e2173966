"""The marks and phrases by which an answer points to its sources. They are no part of what it states."""

import re

from claimlab.statements.traced import Traced
from claimlab.text.subjects import has_verb

_KIND = r"(?:passage|source|doc(?:ument)?|context|chunk|excerpt|snippet|ref(?:erence)?|(?:search )?result)s?"
_NUMBERS = (
    rf"[#_ ]{{0,2}}\d{{1,3}}(?:(?:,? and |,? & |[,;] ?| ?[-–] ?| or )(?:{_KIND}[#_ ]{{0,2}})?\d{{1,3}}){{0,20}}\b"
)
_NUMBERED = rf"(?:the )?(?:{_KIND}(?:{_NUMBERS}| ?\[\d{{1,3}}\])|(?:first|second|third|last) {_KIND})"
_GIVEN = r"(?:provided|given|supplied|retrieved|available|above|attached|shared)"
_MATERIAL = (
    r"(?:passages?|documents?|docs|documentation|contexts?|texts?|excerpts?|snippets?|search results|knowledge base"
    r"|(?:news )?articles?|information|sources?(?: material)?|(?:structured |JSON )*data(?: in the JSON format)?)"
)
_AFTER = rf"(?: (?:that )?(?:you(?:['’]ve| have)? )?{_GIVEN}(?: to me| above| here)?| I (?:have|found|was given))"
# "The passages", "the provided context", "source 2". Not a newspaper's "sources say".
SOURCES = (
    rf"(?:{_NUMBERED}|(?:(?:the|these|this|your|my|both|all|all the|all three) (?:{_GIVEN} )?|{_GIVEN} ){_MATERIAL}\b"
    rf"{_AFTER}?(?: (?:in|from) the (?:{_GIVEN} )?{_MATERIAL}\b{_AFTER}?)?)"
)
# Sources by their kind. What is said of them may be a fact, as in "The policy does not cover floods".
KINDS_OF_DOCUMENT = (
    r"(?:the|this|these|your|our) (?:[\w-]+ ){0,2}"
    r"(?:policy|policies|handbook|manual|guide|FAQ|notes|contract|agreement|terms|files?|pages?|materials?|records?)"
)
_FILE = r"[^\[\]()\n]{1,100}\.(?:pdf|md|txt|docx|html?)(?:, [^\[\]()\n]{1,20})?"
_POINTING = r" ?(?:see |per |from |according to |(?:as )?(?:\w+ed |shown |seen )?in )?"
_BRACKETS = r"\[{1,2}(?:\^|cite: ?|citation: ?|S)?\d{1,3}(?:(?:, ?| ?[-–] ?)\d{1,3}){0,20}\^?\]{1,2}"
# Brackets that touch a word in the middle of a clause are an index, as in "items[1] is".
_MARK = re.compile(
    rf" ?(?:(?<!\w)|(?!{_BRACKETS} \w)){_BRACKETS}(?:,? ?{_BRACKETS}){{0,20}}"
    r"| ?【[^【】]{1,100}】|<sup>[\[\]\d, ]{1,20}</sup>"
)
_NAMED_MARK = re.compile(
    rf" ?[\[(]{_POINTING}(?:{_NUMBERED}(?:[,:] [^\[\]()\n]{{1,60}})?|{_KIND}: [^\[\]()\n]{{1,200}}|{_FILE})[\])]",
    re.IGNORECASE,
)
_MARKS_AFTER_A_STOP = re.compile(rf"(?<=[.!?])(?:{_MARK.pattern}|{_NAMED_MARK.pattern})+", re.IGNORECASE)
_TOLD = r"(?:mentioned|stated|described|noted|shown|explained|outlined|indicated|listed|specified|suggested|seen)"
_ACCORDING = rf"(?:based (?:solely |only )?(?:on|upon)|according to|as per|per|as (?:is )?{_TOLD} (?:in|by))"
_SAYS = (
    r"(?:say|state|mention|note|indicate|explain|show|suggest|report|confirm|add|specif(?:y|ie)|highlight|reveal"
    r"|emphasi[sz]e|point)s?(?: out)?"
)
_CLAUSE = (
    r"(?:the|it|you|there|they|an?) (?:(?!that|which|who)[\w-]+ ){0,4}(?:is|are|was|were|has|have|can|must|will)\b"
)
_ATTRIBUTION = re.compile(
    "|".join(
        [
            rf"^(?:{_ACCORDING}|from|in|looking at|after reviewing) (?:{SOURCES}|what I (?:found|can see))[,:] ",
            rf"(?:^|(?<=[,:] )){_ACCORDING} {SOURCES}(?:[,:] | (?=(?:the|a|an|it|there|you|I|here)\b))",
            rf",? {_ACCORDING} {SOURCES}(?=[.!;:]|$)|, {_ACCORDING} {SOURCES},",
            rf"(?:^|(?<=[,:] )|(?<=\band )|(?<=\bbut )|(?<=\bwhile )){SOURCES} "
            rf"(?:also |only |further |clearly |do |does )?"
            rf"{_SAYS}(?: that |[:,] (?=\S)| (?={_CLAUSE}))",
            rf"^{_NUMBERED}: |^based on {KINDS_OF_DOCUMENT}{_AFTER}?, ",
            # What a mark leaves behind.
            rf"^(?:{_ACCORDING}|from|in), |,? {_ACCORDING}(?=[.!]$)|^{_SAYS} that ",
            r"^here(?:['’]s| is) (?:what I found|(?:the|a|your|my) (?:\w+ )?(?:answer|summary)): (?=\S)",
            r"^(?:(?:therefore|so|thus|in conclusion), )?the answer to (?:the|your) question"
            r"(?: ?[,:]? [\"“][^\"”]{1,300}[\"”],?)? is(?::| that) (?=\S)",
        ]
    ),
    re.IGNORECASE,
)
_REFERENCE = re.compile(
    rf"(?:{_KIND}|citations?)(?: used)?(?::|$)|\[\^?\d{{1,3}}\]:? (?:\S+$|{_FILE})|https?://\S+$", re.IGNORECASE
)


def is_reference(text: str) -> bool:
    """Whether a line only names a source, or opens a list of them."""
    return bool(_REFERENCE.match(text)) and not (has_verb(text) and text.endswith("."))


def without_marks(text: Traced) -> Traced:
    return text.sub(_NAMED_MARK).sub(_MARK)


def with_marks_as_brackets(text: str) -> str:
    """Of the same length, for the sentence splitter. A mark after a full stop then stays with the sentence before."""
    return _MARKS_AFTER_A_STOP.sub(lambda marks: ")" * len(marks[0]), text)


def without_attribution(text: Traced) -> Traced:
    """Less "Based on the documents, " and "Passage 2 says that "."""
    return text.sub(_ATTRIBUTION).sub(_ATTRIBUTION)


def cited_numbers(text: str) -> tuple[int, ...]:
    """The sources that a sentence cites, counted from 1."""
    marks = [mark[0] for mark in _MARK.finditer(text) if "†" not in mark[0] or ":" not in mark[0]]
    numbers: set[int] = set()
    for mark in [*marks, *re.findall(rf"\b{_KIND}{_NUMBERS}", text, re.IGNORECASE)]:
        for first, last in re.findall(r"(\d{1,3})(?: ?[-–] ?(\d{1,3}))?", mark.partition("†")[0]):
            numbers.update(range(int(first), int(last or first) + 1))
    return tuple(sorted(numbers))
