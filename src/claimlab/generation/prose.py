"""Groups of claims about made-up prose."""

import re
from collections.abc import Callable
from dataclasses import replace
from random import Random

from claimlab.generation.facts import POLARITY, Fact, draw, draw_facts, draw_several, expanded
from claimlab.generation.numbers import bounds, other_unit, whole_amount
from claimlab.generation.rows import Group, Row, chosen, joined, marked, phrase, sentence, unmarked, word_lists
from claimlab.generation.speech import framed
from claimlab.records import NOT_ENOUGH_INFO, REFUTES, SUPPORTS, Evidence

_PERIODS = ("year", "quarter")
_AUXILIARY = re.compile(r"((?:(?!\b(?:that|who|in \{year\})\b)[^,\[])+?) (is|are|was|were|will|can|must) (.*)")


def document(title: str, clauses: list[str]) -> tuple[Evidence, ...]:
    return tuple(Evidence("", line, sentence(unmarked(text)), title) for line, text in enumerate(clauses))


def _shuffled(title: str, clauses: list[str], random: Random) -> tuple[Evidence, ...]:
    return document(title, random.sample(clauses, len(clauses)))


def _variants(fact: Fact, random: Random, has_neighbour: bool = False) -> list[tuple[dict[str, str], str, str]]:
    """The changes that make a true claim, a false one, and one about something else."""
    # Another name is the easiest near miss, so years and modifiers are changed more often.
    names = word_lists("phrases")["subjects"]
    weights = [1 if scope in names else 5 if scope in _PERIODS else 3 for scope in fact.scopes]
    value, scope = random.choice(fact.values), random.choices(fact.scopes, weights)[0]
    wrong = fact.changed(value, 1 if has_neighbour and random.random() < 0.6 else 2)
    elsewhere = fact.changed(scope) | (wrong if random.random() < 0.7 else {})
    subject = "other year" if scope in _PERIODS else "other subject"
    return [
        ({}, SUPPORTS, "reworded"),
        (wrong, REFUTES, "opposite" if value == POLARITY else "other value"),
        (elsewhere, NOT_ENOUGH_INFO, subject + (" and value" if value in elsewhere else "")),
    ]


def _rows(fact: Fact, random: Random, kind: str = "", has_neighbour: bool = False) -> list[Row]:
    wording = fact.wording(random)
    if random.random() < 0.25:
        fact = fact.respelled(random)
    variants = _variants(fact, random, has_neighbour) + _variants(fact, random, has_neighbour)[2:]
    return [Row(sentence(fact.fill(wording, changes)), label, kind or own) for changes, label, own in variants]


def near_misses(random: Random) -> Group:
    title, (fact, *others) = draw_facts(random.choice([1, 2, 2, 2, 3, 3, 4]), random)
    # Some neighbours name what the near miss is about, so that its words alone give nothing away.
    clauses = [fact.say(random), *(other.about(fact, random.choice([0, 2, 2])).say(random) for other in others)]
    if has_neighbour := random.random() < 0.4:
        clauses.append(fact.neighbour(random.choice(fact.scopes)).say(random))
        if random.random() < 0.5:
            both = random.sample([clauses[0], clauses.pop()], 2)
            clauses[0] = joined(both, phrase("links", random))
    return Group(_shuffled(title, clauses, random), _rows(fact, random, has_neighbour=has_neighbour))


def other_periods(random: Random) -> Group | None:
    title, (fact, other) = draw_facts(2, random)
    if not (periods := [scope for scope in fact.scopes if scope in _PERIODS]):
        return None
    has_neighbour = random.random() < 0.4
    beside = fact.neighbour(periods[0]) if has_neighbour else other.about(fact, 0)
    rows = _rows(replace(fact, scopes=tuple(periods)), random, has_neighbour=has_neighbour)
    return Group(_shuffled(title, [fact.say(random), beside.say(random)], random), rows)


def part_and_whole(random: Random) -> Group:
    """A figure for all sales says nothing of online sales, nor the other way round."""
    whole, narrower = random.choice(list(word_lists("phrases")["narrowings"].items()))
    whole = whole if whole not in ("population", "budget") else f"the {whole}"
    part = re.sub(r"(\w+)$", marked(random.choice(narrower)) + r" \1", whole)
    measured, other = (whole, part) if random.random() < 0.7 else (unmarked(part), marked(whole))
    place, (true, wrong) = draw(random.choice(["town", "region"]), random), draw_several("percent", 2, random)
    wording = phrase("measured", random)
    options = [(measured, true, SUPPORTS), (measured, marked(wrong), REFUTES)]
    options.append((other, random.choice([true, marked(wrong), marked(wrong)]), NOT_ENOUGH_INFO))
    rows = [
        Row(sentence(wording.format(what=what, place=place, value=value)), label, "part and whole")
        for what, value, label in options
    ]
    return Group(document("", [phrase("measured", random).format(what=measured, place=place, value=true)]), rows)


def swapped_roles(random: Random) -> Group:
    roles = random.choice(word_lists("phrases")["roles"])
    first, second, third, fourth = draw_several(roles["parties"], 4, random)
    said, beside, wording = (chosen(random.choice(roles["say"]), random) for _ in range(3))
    options = [(first, second, SUPPORTS), (marked(second), marked(first), REFUTES)]
    clauses = [said.format(a=first, b=second)]
    if "final" not in said and "treasurer" not in said and random.random() < 0.5:
        clauses.append(beside.format(a=third, b=fourth))
    rows = [Row(sentence(wording.format(a=a, b=b)), label, "swapped roles") for a, b, label in options]
    return Group(_shuffled("", clauses, random), rows)


def conflicting_neighbours(random: Random) -> Group:
    title, (fact, other) = draw_facts(2, random)
    other = other.about(fact, 0)
    wording, disputed = other.wording(random), other.values[-1]
    sides = (0, 1) if disputed == POLARITY or random.random() < 0.6 else (0, 1, 2)
    clauses = [fact.say(random), *(other.fill(wording, other.changed(disputed, to)) for to in sides)]
    rows = _rows(fact, random, "conflicting neighbours")
    if random.random() < 0.4:
        rows[0] = Row(sentence(clauses[0]), SUPPORTS, "conflicting neighbours")
    return Group(_shuffled(title, clauses, random), rows)


def amounts(random: Random) -> Group | None:
    title, (fact, other) = draw_facts(2, random)
    slot = fact.values[-1]
    if slot == POLARITY or slot.endswith("year") or not whole_amount(fact.true(slot)):
        return None
    wording, spelt = fact.wording(random), fact.respelled(random)
    options = []
    if random.random() < 0.25 and not re.search(r"\b(an?|to|at|within|after|every) \[", wording):
        if rounded := bounds(fact.true(slot), random):
            options = [(rounded[0], SUPPORTS, "rounded"), (rounded[1], REFUTES, "rounded")]
    elif spelt.true(slot) != fact.true(slot):
        options = [(spelt.true(slot), SUPPORTS, "equal amount"), (spelt.fillings[slot][2], REFUTES, "unequal amount")]
        if unit := other_unit(fact.true(slot), random):
            options.append((unit, REFUTES, "other unit"))
    if not options:
        return None
    rows = [Row(sentence(fact.fill(wording, {slot: marked(words)})), *rest) for words, *rest in options]
    if random.random() < 0.4:
        changes = fact.changed(random.choice(fact.scopes)) | {slot: marked(options[1][0])}
        rows.append(Row(sentence(fact.fill(wording, changes)), NOT_ENOUGH_INFO, "other subject and value"))
    return Group(_shuffled(title, [fact.say(random), other.say(random)][: random.randint(1, 2)], random), rows)


def several_facts(random: Random) -> Group:
    title, (unsaid, *facts) = draw_facts(random.choice([3, 3, 4, 4, 5]), random)
    facts = [fact.about(facts[0], 0) for fact in facts]
    clauses, link = [fact.say(random) for fact in facts], phrase("links", random)
    at = random.randrange(len(facts))
    fact, wording = facts[at], facts[at].wording(random)
    options = [(fact.fill(wording, changes), label) for changes, label, _ in _variants(fact, random)]
    options.append((marked(unsaid.about(fact, 0).say(random)), NOT_ENOUGH_INFO))
    rows = [
        Row(sentence(joined([*clauses[:at], clause, *clauses[at + 1 :]], link)), label, "several facts")
        for clause, label in options
    ]
    return Group(_shuffled(title, [fact.say(random) for fact in facts], random), rows)


def added_detail(random: Random) -> Group:
    title, (fact, other) = draw_facts(2, random)
    given, invented = (expanded(one, random) for one in random.sample(word_lists("phrases")["details"], 2))
    wording = fact.wording(random)
    clause, wrong = fact.fill(wording), fact.fill(wording, fact.changed(random.choice(fact.values)))
    rows = [
        Row(sentence(f"{clause}, {given}"), SUPPORTS, "added detail"),
        Row(sentence(f"{clause}, {marked(invented)}"), NOT_ENOUGH_INFO, "added detail"),
    ]
    if random.random() < 0.4:
        rows.append(Row(sentence(f"{wrong}, {given}"), REFUTES, "added detail"))
    clauses = [f"{fact.say(random)}, {given}", f"{other.say(random)}, {invented}"]
    return Group(_shuffled(title, clauses[: random.choice([1, 1, 2])], random), rows)


def speakers(random: Random) -> Group:
    title, (fact, other) = draw_facts(2, random)
    first, second, absent = draw_several("speaker", 3, random)
    said = [
        phrase("said", random).format(who=who, what=one.say(random)) for who, one in ((first, fact), (second, other))
    ]
    frame, wording = phrase("said", random), fact.wording(random)
    true, wrong = fact.fill(wording), fact.fill(wording, fact.changed(random.choice(fact.values)))
    options = [
        (first, true, SUPPORTS),
        (marked(random.choice([second, second, second, absent])), true, NOT_ENOUGH_INFO),
        random.choice([(marked(random.choice([second, absent])), wrong, NOT_ENOUGH_INFO), (first, wrong, REFUTES)]),
    ]
    rows = [Row(sentence(frame.format(who=who, what=what)), label, "speaker") for who, what, label in options]
    return Group(_shuffled(title, said, random), rows)


def reported(random: Random) -> Group:
    title, (fact, other) = draw_facts(2, random)
    wording = fact.wording(random)
    wrong = None if POLARITY in fact.values else fact.fill(wording, fact.changed(fact.values[0]))
    frame, rows = framed(fact.fill(wording), wrong, random)
    clauses = [frame.format(what=fact.say(random))]
    if random.random() < 0.5:
        clauses.append(other.say(random))
        rows.append(Row(sentence(other.say(random)), SUPPORTS, "reworded"))
    return Group(_shuffled(title, clauses, random), rows)


def merely_possible(random: Random) -> Group | None:
    title, (fact, other) = draw_facts(2, random)
    wordings = [fact.say(random), fact.say(random)]
    if POLARITY in fact.values or not all(" will " in wording for wording in wordings):
        return None
    frame, modal = phrase("possible", random), random.choice([" might ", " could ", " may "])
    said = frame.format(what=wordings[0].replace(" will ", " would " if "propos" in frame else modal))
    hedged = wordings[1].replace(" will ", modal)
    rows = [
        Row(sentence(hedged), SUPPORTS, "merely possible"),
        Row(sentence(wordings[1].replace(" will ", f" {marked('will')} ")), NOT_ENOUGH_INFO, "merely possible"),
    ]
    return Group(_shuffled(title, [said, other.say(random)], random), rows)


def _named_subject(fact: Fact, random: Random) -> tuple[str, str, str] | None:
    """A wording that opens with something that a pronoun can stand for, with its slot and that pronoun."""
    wording = fact.wording(random)
    found = re.match(r"\{(\w+)\} (?=is|was|will|has|had|\[|\w+ed |\w+s )", wording)
    subjects = word_lists("phrases")["subjects"]
    if not found or found[1] not in subjects:
        return None
    return wording, found[1], random.choice(subjects[found[1]]["pronouns"])


def _for_name(pronoun: str, name: str) -> str:
    return "she" if pronoun == "he" and name.split()[0] in word_lists("pools")["woman"] else pronoun


def _introduction(slot: str, name: str, random: Random, which: int) -> str:
    pattern = word_lists("phrases")["subjects"][slot]["introductions"][which]
    return f"{name} {expanded(pattern, random)}"


def pronoun_in_evidence(random: Random) -> Group | None:
    title, (fact,) = draw_facts(1, random)
    if not (named := _named_subject(fact, random)):
        return None
    wording, slot, pronoun = named
    clauses = [
        _introduction(slot, fact.true(slot), random, 0),
        fact.fill(wording, {slot: _for_name(pronoun, fact.true(slot))}),
    ]
    if random.random() < 0.5:
        clauses.insert(random.choice([0, 2]), _introduction(slot, fact.fillings[slot][2], random, 1))
    return Group(document(title, clauses), _rows(fact, random, "pronoun in evidence"))


def pronoun_in_claim(random: Random) -> Group | None:
    title, (fact, other) = draw_facts(2, random)
    if not (named := _named_subject(fact, random)):
        return None
    wording, slot, pronoun = named
    # The evidence bears out the preceding sentence, contradicts it or is silent on it, whatever the label.
    introduction = _introduction(slot, "{}", random, 0)
    beside = [introduction, _introduction(slot, "{}", random, 0), other.say(random)]
    clauses = [fact.say(random), random.choice(beside).format(fact.true(slot))]
    rows = []
    for changes, label, _ in _variants(fact, random):
        name = unmarked(changes.get(slot, fact.true(slot)))
        before, word = sentence(introduction.format(name)), _for_name(pronoun, name)
        claim = fact.fill(wording, changes | {slot: marked(word) if slot in changes else word})
        rows.append(Row(sentence(claim), label, "pronoun in claim", before))
    return Group(_shuffled(title, clauses, random), rows)


def short_answers(random: Random) -> Group | None:
    title, (fact, other) = draw_facts(2, random)
    evidence = _shuffled(title, [fact.say(random), other.about(fact, 2).say(random)], random)
    if fact.question and random.random() < 0.6:
        slot, spelt = fact.values[-1], fact.respelled(random) if random.random() < 0.3 else fact
        elsewhere = fact.changed(random.choice(fact.scopes))
        options = [({}, 0, SUPPORTS), ({}, 2, REFUTES), (elsewhere, random.choice([0, 2]), NOT_ENOUGH_INFO)]
        rows = []
        for changes, to, label in options:
            question = sentence(unmarked(fact.fill(fact.question, changes)), "")
            rows.append(Row(sentence(marked(spelt.fillings[slot][to])), label, "short answer", question))
        return Group(evidence, rows)
    if not (parts := _AUXILIARY.fullmatch(fact.wording(random))) or re.match(r"(in|on|at|from|there) ", parts[1]):
        return None
    rows = []
    for changes, label, _ in _variants(fact, random):
        question = sentence(unmarked(fact.fill(f"{parts[2]} {parts[1]} {parts[3]}", changes)), "?")
        opposite = {SUPPORTS: REFUTES, REFUTES: SUPPORTS}.get(label, label)
        rows += [Row(marked("Yes") + ".", label, "yes or no", question)]
        rows += [Row(marked("No") + ".", opposite, "yes or no", question)]
    return None if re.search(r"\b(not|no)\b", "".join(row.preceding for row in rows)) else Group(evidence, rows)


# Each kind with its weight. Those that often give up have more.
KINDS: dict[Callable[[Random], Group | None], float] = {
    near_misses: 22,
    other_periods: 22,
    part_and_whole: 3,
    swapped_roles: 2,
    conflicting_neighbours: 6,
    amounts: 24,
    several_facts: 8,
    added_detail: 3,
    speakers: 7,
    reported: 8,
    merely_possible: 25,
    pronoun_in_evidence: 12,
    pronoun_in_claim: 20,
    short_answers: 11,
}
