"""Whom or what an English sentence is about, by rule. There is no parser, so it gives up where it is unsure."""

import re
from collections.abc import Iterator, Sequence

from claimlab.text.terms import is_number, terms

_VERBS = frozenset(
    """
    is are was were has have had will would can could may might must shall should does do did cannot isn't aren't
    wasn't weren't doesn't didn't don't became began bought broke brought built came caught chose cost cut drew
    drove fell flew fought found gave got grew held hit kept lay led left lost made met paid put ran rose said sang
    sank sat saw sent set shut sold spent spoke stood struck taught thought told took went won wrote also now still
    never only once later first recently currently already often then
    """.split()  # noqa: SIM905
)
_DETERMINERS = frozenset("the a an this that these those its his her their our".split())  # noqa: SIM905
_PREPOSITIONS = frozenset("of in on at to for from with by over about between near since after under".split())  # noqa: SIM905
_NOT_SUBJECTS = frozenset("there i we you what who how why when where if but and many some most no that this".split())  # noqa: SIM905
_TITLES = ("Mr", "Mrs", "Ms", "Dr", "Mayor", "President", "Minister", "Professor", "Senator", "Sir")
_OPENING = (
    r"(?:(?:In|On|At|By|Since|After|Before|During|From|Last|Today|Later|However|Meanwhile|Yesterday|Now|Then|But|And)\b"
)
_LEAD = re.compile(rf"{_OPENING}[^,]{{0,40}}, |(?:In|Since|By) \d{{4}} |(?:Today|Later|Now|Then|But|And) )")
_PRONOUN = re.compile(r"(it|he|she|they|its|his|her|their)\b(?!['’-])", re.IGNORECASE)
# "It" that stands for nothing.
_EMPTY_IT = re.compile(
    r"it (rain|snow|seem|appear|turn(s|ed) out|(is|was|has been|remains) (not )?\w+ (that|to|whether|if)\b)",
    re.IGNORECASE,
)
_POINTS_BACK = re.compile(
    r"(it|its|he|his|she|her|they|their|this|these|that|those|both|the (former|latter))\b"
    r"|[它他她其该这]|(hij|zij|ze|het is|deze|dit)\b",
    re.IGNORECASE,
)
LONGEST_SUBJECT = 9
SENTENCES_BACK = 4


def _lead(sentence: str) -> int:
    """The length of an opening such as "In 1950, "."""
    return found.end() if (found := _LEAD.match(sentence)) else 0


def points_back(sentence: str) -> bool:
    return bool(_POINTS_BACK.match(sentence, _lead(sentence)))


def _is_verb(words: Sequence[str], at: int) -> bool:
    word, before = words[at], words[at - 1]
    if not word.islower() or before.lower() in _DETERMINERS | _PREPOSITIONS | {"and"} or before.endswith(("'s", "’s")):
        return False
    if word in _VERBS or (word.endswith("ed") and not word.endswith("eed") and len(word) > 3):
        return True
    # "The ferry crosses the bay", against "The city buses are slow".
    following = words[at + 1] if at + 1 < len(words) else ""
    return (
        bool(re.fullmatch(r"\w{2,}[^su'’]s|\w+sses", word))
        and following != "of"
        and not (following in _VERBS or following.endswith("ed"))
    )


def subject_of(sentence: str) -> str | None:
    """The words before the first verb."""
    words = re.sub(r"\s*\([^()]*\)", "", sentence[_lead(sentence) : 400]).split()
    for at in range(1, min(len(words), LONGEST_SUBJECT + 1)):
        if words[at - 1].endswith(",") or words[at] in ("who", "which", "that") or _is_verb(words, at):
            subject = " ".join(words[:at]).rstrip(",")
            is_named = words[0].lower() not in _NOT_SUBJECTS | _PREPOSITIONS and subject[:1].isalnum()
            return subject if is_named and not _PRONOUN.match(subject) else None
    return None


def names_subject(passage: str, claim: str) -> bool:
    """Whether a passage has most words of the claim's subject or, where none is found, of the claim."""
    wanted = {term for term in terms(subject_of(claim) or claim) if not is_number(term)} or set(terms(claim))
    return 2 * len(wanted & terms(passage).keys()) > len(wanted) - (len(wanted) > 2)


def _fits(pronoun: str, subject: str, sentence: str) -> bool:
    words = subject.split()
    head = re.split(rf" (?:{'|'.join(_PREPOSITIONS)}) ", subject)[0]
    is_plural = " and " in subject or bool(re.search(r" (are|were|have) ", sentence[: len(subject) + 50]))
    is_plural |= bool(re.search(r"(?<![A-Z])\b[a-z]+[^su'’]s$|\b(people|police|staff)$", head))
    is_titled = words[0].rstrip(".") in _TITLES
    if pronoun in ("they", "their"):
        return is_plural
    if pronoun in ("it", "its"):
        return not is_titled
    is_name = words[0].lower() not in _DETERMINERS and words[-1][0].isupper()
    return not is_plural and (is_titled or is_name or bool(re.search(r"(or|er|ist|ent|man|ian)$", head)))


def with_subjects(sentences: Sequence[str]) -> Iterator[str]:
    """Each sentence with an opening pronoun replaced by the nearest subject that fits it."""
    subjects = [subject_of(sentence) for sentence in sentences]
    for number, sentence in enumerate(sentences):
        start = _lead(sentence)
        pronoun = None if _EMPTY_IT.match(sentence, start) else _PRONOUN.match(sentence, start)
        earlier = range(number - 1, max(number - 1 - SENTENCES_BACK, -1), -1)
        fitting = (
            at for at in earlier if pronoun and (one := subjects[at]) and _fits(pronoun[0].lower(), one, sentences[at])
        )
        if pronoun is None or (source := next(fitting, None)) is None:
            yield sentence
            continue
        subject = re.sub(r"^(A|An|The|a|an|the) ", "the " if start else "The ", str(subjects[source]))
        if pronoun[0].lower() in ("its", "his", "her", "their"):
            subject += "'" if pronoun[0].lower() == "their" and subject.endswith("s") else "'s"
        else:
            subjects[number] = subjects[source]
        yield sentence[:start] + subject + sentence[pronoun.end() :]
