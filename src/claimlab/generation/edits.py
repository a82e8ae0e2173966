"""Edits that make a real sentence false, or about something else. Each gives up where it is unsure."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import permutations
from random import Random

from claimlab.generation.numbers import bounds, other_number, other_unit, respelled, whole_amount
from claimlab.generation.rows import marked, word_lists
from claimlab.text.amounts import Amount, find_amounts

NAME = r"[A-Z][a-z]+(?: [A-Z][a-z]+){1,2}"
UNSURE = re.compile(
    r"(?i)\b(?:not|no|never|neither|nor|without|if|unless|whether|may|might|could|would|should|or|either|cannot|"
    r"few|little|rarely|hardly|example|suppose)\b|n['’]t"
)
_INEXACT = re.compile(
    r"(?i)\b(?:about|around|approximately|roughly|nearly|almost|over|under|than|least|most|up to|some|estimated|"
    r"between|within|top|first|last|next|other|every|each|of the|for|after|before|number|no\.|exceed\w*|above|below|"
    r"excess of|upwards of|as|all|only|past|another|additional|including|the|and)\W*$|[<>≥≤~=±] ?$"
)
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_YEAR = r"(?:1[5-9]|20)\d\d\b(?![,.]?\d|[-–/s])"
_ONE_OFF = re.compile(
    r"\b(?:born|died|founded|established|released|premiered|debuted|launched|published|incorporated|formed|"
    r"completed|built|discovered|graduated|inducted|dissolved|disbanded|created|introduced|came out|ended|concluded)\b"
    rf"(?: (?!and|re-)[\w'.]+){{0,5}}? (?:in|on) "
    rf"(?:\d\d? )?(?:(?P<month>{'|'.join(_MONTHS)}) )?(?:\d\d?, )?(?P<year>{_YEAR})"
)
_DATED_WORK = re.compile(rf"\b(?:is|was) an? (?P<month>)(?P<year>{_YEAR})")
_SCOPE_YEAR = re.compile(rf"\b(?:[Ii]n|[Aa]s of|[Ff]or|fiscal|the(?= \d+ [Cc]ensus)) ({_YEAR})")
_YEARLY = re.compile(
    r"\b(?:population|revenues?|sales|rate|income|profit|GDP|visitors|passengers|employe\w+|earned|tourists|students|spent|cases|deaths)\b"
)
_ONLY_ONE = re.compile(
    rf"\b(?:directed|founded|created|composed|designed|written) by ({NAME})(?=$| and (?![A-Z])| in | for )"
)
_UNIQUE = re.compile(
    r"\b(?:first|only|last|most|capital|\w{3,}est|won|winner|the (?:\w+ ){1,2}of|"
    r"married|record|by|sole|lead|title|as)\b"
)
_AUXILIARY = re.compile(r"\b(?:is|are|was|were|will|can|(?:has|have|had)(?= been))\b(?! (?:also|still|one of|both))")
_IS_MEASURED = re.compile(r"(?= (?:of \W?\d|was|were|is|rose|fell|grew|increased|decreased|declined|reached|for the))")
_CHANGE = re.compile(r"\b(?:increase|decrease|reduce|higher|lower|rose|fell|grew|improve|associated|risk|induce)")


@dataclass(frozen=True)
class Edit:
    start: int
    end: int
    words: str
    kind: str


def applied(clause: str, *edits: Edit) -> str:
    for edit in sorted(edits, key=lambda edit: -edit.start):
        space = " " if edit.start == edit.end else ""
        clause = clause[: edit.start] + marked(edit.words) + space + clause[edit.end :]
    return clause


def apart(one: Edit, other: Edit) -> bool:
    return one.end <= other.start or other.end <= one.start


def exact_amounts(clause: str) -> Iterator[Amount]:
    """Amounts that measure or count something, with no word that makes them a bound or an estimate."""
    for amount in find_amounts(clause):
        before, after = clause[: amount.start], clause[amount.end :]
        counts = re.match(r" (?:[a-z]+ )?(?:[a-z]{3,}[^su]s|[A-Z]\w+ Awards|people|children|men|women)\b", after)
        is_year = re.fullmatch(_YEAR, clause[amount.start : amount.end])
        is_label = re.search(r"(?:[A-Z]\w*|type|phase|stage|grade|season|version|day|week|age) $", before)
        is_measure = amount.dimension or amount.scale or (counts and not is_year and not is_label and amount.number > 1)
        is_total = before.endswith("population of ")
        is_open = re.match(r" (?:of (?:the|his|her|its)\b|and |more|ago|later|earlier|CI|confidence)|\+", after)
        is_open = is_open if amount.dimension != "percent" else re.match(" CI| confidence", after)
        # "At 3 months" says when something was measured, and "one day" is no amount.
        is_moment = amount.dimension in ("time", "calendar") and (
            amount.number == 1 or re.search(r"(?i)\b(?:at|in|by|aged?) $", before) or re.match(" after| before", after)
        )
        if (is_measure or is_total) and amount.number and not (is_open or is_moment or _INEXACT.search(before)):
            yield amount


@cache
def _table(name: str) -> tuple[re.Pattern[str], dict[str, list[str]]]:
    table: dict[str, list[str]] = {}
    for entry in word_lists("phrases")[name]:
        for word in entry.split("/"):
            table.setdefault(word, []).extend(other for other in entry.split("/") if other != word)
    return re.compile(rf"(?<![\w-])(?:{'|'.join(sorted(table, key=len, reverse=True))})(?![\w-])"), table


def other_values(clause: str, names: list[str], random: Random) -> list[Edit]:
    """Edits that each contradict the clause."""
    if UNSURE.search(clause):
        return []
    edits = []
    for amount in exact_amounts(clause):
        edits.append(Edit(amount.start, amount.end, other_number(amount, random), "other value"))
        if unit := other_unit(clause[amount.start : amount.end], random):
            edits.append(Edit(amount.start, amount.end, unit, "other unit"))
    if found := _ONE_OFF.search(clause) or _DATED_WORK.search(clause):
        year = int(found["year"]) + random.choice([-11, -7, -4, -3, -2, -1, 1, 2, 3, 5])
        edits.append(Edit(*found.span("year"), str(year), "other date"))
        if found["month"]:
            edits.append(Edit(*found.span("month"), random.choice(_MONTHS), "other date"))
    pattern, opposites = _table("opposites")
    for found in pattern.finditer(clause):
        is_idiom = re.match(r" (?:to (?!\W?\d)|in love|his|her|their|into|from (?!\W?\d)|as|up)", clause[found.end() :])
        if not is_idiom and not re.search(r"one of|among|(?:\band|,) $", clause[: found.start()]):
            edits.append(Edit(*found.span(), random.choice(opposites[found[0]]), "opposite"))
    if (found := _ONLY_ONE.search(clause)) and names:
        edits.append(Edit(*found.span(1), random.choice(names), "other name"))
    return [edit for edit in edits if edit.words not in clause]


def misplaced_amount(clause: str, random: Random) -> Edit | None:
    """One of the clause's amounts in place of another, so that every word of a false claim is in its evidence."""
    amounts = [] if UNSURE.search(clause) else list(exact_amounts(clause))
    pairs = [
        (one, other)
        for one, other in permutations(amounts, 2)
        if (one.dimension, one.gap) == (other.dimension, other.gap) and not 0.9 < one.value / other.value < 1.1
    ]
    if not pairs:
        return None
    one, other = random.choice(pairs)
    return Edit(one.start, one.end, clause[other.start : other.end], "misplaced value")


def same_amounts(clause: str, random: Random) -> tuple[Edit, Edit] | None:
    """An amount respelled or rounded: truly, and falsely."""
    amounts = [] if UNSURE.search(clause) else [one for one in exact_amounts(clause) if one.gap != "-"]
    if not amounts:
        return None
    amount = random.choice(amounts)
    own, where = clause[amount.start : amount.end], (amount.start, amount.end)
    is_free = not re.search(r"\b(?:an?|its|his|her|their) $", clause[: amount.start])
    if is_free and random.random() < 0.35 and (rounded := bounds(own, random)):
        return Edit(*where, rounded[0], "rounded"), Edit(*where, rounded[1], "rounded")
    if (spelt := respelled(own, random)) == own:
        return None
    wrong = other_number(whole_amount(spelt) or amount, random)
    return Edit(*where, spelt, "equal amount"), Edit(*where, wrong, "unequal amount")


def negation(clause: str) -> Edit | None:
    """ "Not" after the main verb of a simple clause."""
    found = _AUXILIARY.search(clause)
    if not found or UNSURE.search(clause) or re.search(r",| and | but | that | which | who |(?i:some|many) ", clause):
        return None
    return Edit(*found.span(), "cannot" if found[0] == "can" else f"{found[0]} not", "negation")


def other_scopes(clause: str, random: Random) -> list[Edit]:
    """Edits that make a measurement one of another year, group, place or quantity."""
    if re.search(r"\b(?:first|only|\w{3,}est)\b(?! quarter)", clause):
        return []
    amounts, edits = find_amounts(clause), []
    pattern, counted = _table("counted")
    for amount in exact_amounts(clause):
        if not amount.dimension and (found := pattern.match(clause, amount.end + 1)):
            edits.append(Edit(*found.span(), random.choice(counted[found[0]]), "other modifier"))
    has_amount = any(one.dimension or one.scale or one.has_commas for one in amounts)
    if not (has_amount or _CHANGE.search(clause)):
        return edits
    years = list(_SCOPE_YEAR.finditer(clause))
    if has_amount and len(years) == 1 and _YEARLY.search(clause) and not _ONE_OFF.search(clause):
        edits.append(Edit(*years[0].span(1), str(int(years[0][1]) - random.randint(2, 10)), "other year"))
    pattern, siblings = _table("siblings")
    for found in pattern.finditer(clause):
        is_scope = re.search(r"(?:^|\b(?:[Ii]n|[Aa]mong|of|for|with) )$", clause[: found.start()])
        if is_scope and not re.search(r"(?:born|based|located|died|held) in $", clause[: found.start()]):
            edits.append(Edit(*found.span(), random.choice(siblings[found[0]]), "other modifier"))
    pattern, measures = _table("measures")
    if has_amount and (found := pattern.search(clause)) and _IS_MEASURED.match(clause, found.end()):
        edits.append(Edit(*found.span(), random.choice(measures[found[0]]), "other modifier"))
    for word, narrower in word_lists("phrases")["narrowings"].items():
        if has_amount and (
            found := re.search(rf"(?:^|\b(?:[Tt]he|a|[Ii]ts|[Oo]ur) )({word}){_IS_MEASURED.pattern}", clause)
        ):
            edits.append(Edit(found.start(1), found.start(1), random.choice(narrower), "other modifier"))
    return edits


def can_be_said_of_others(predicate: str) -> bool:
    """False for "is the capital of Peru", which would contradict the same words about another city."""
    return not _UNIQUE.search(
        re.sub(r"\b(?:directed|written|produced|created|known|released) (?:by|as)\b", "", predicate)
    )
