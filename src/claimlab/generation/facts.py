"""Made-up facts: wordings with slots, filled from word lists. The head of words/facts.toml explains the notation."""

import re
from dataclasses import dataclass, replace
from random import Random
from typing import Self

from claimlab.generation.numbers import respelled
from claimlab.generation.rows import chosen, marked, word_lists

_SLOT = re.compile(r"\{(\w+)\}|\[(\w+)\]|\[([^\]/]*)/([^\]]*)\]")
_RANGE = re.compile(r"#(\d+)-(\d+)(?:x(\d+))?")
POLARITY = "polarity"


def expanded(pattern: str, random: Random) -> str:
    def number(found: re.Match[str]) -> str:
        value = random.randint(int(found[1]), int(found[2])) * int(found[3] or 1)
        return f"{value:,}" if found[3] else str(value)

    pattern = re.sub(r"<(\w+)>", lambda found: draw(found[1], random), chosen(pattern, random))
    return _RANGE.sub(number, pattern)


def draw(pool: str, random: Random) -> str:
    return expanded(random.choice(word_lists("pools")[pool]), random)


def draw_several(pool: str, count: int, random: Random) -> list[str]:
    """Different entries. Amounts among them share their unit, so that no two are equal."""
    patterns = word_lists("pools")[pool]
    if "#" in (first := random.choice(patterns)):
        patterns = [chosen(first, random)]
    drawn: dict[str, None] = {}
    for _ in range(500):
        drawn[expanded(random.choice(patterns), random)] = None
        if len(drawn) == count:
            return list(drawn)
    raise ValueError(f"The word list {pool!r} has fewer than {count} entries.")


@dataclass(frozen=True)
class Fact:
    """Each slot has three fillings: the true one, one for a neighbouring fact, and one that no evidence has."""

    wordings: tuple[str, ...]
    question: str
    scopes: tuple[str, ...]
    values: tuple[str, ...]
    fillings: dict[str, list[str]]

    @classmethod
    def of(cls, entry: str, random: Random) -> Self:
        parts = [part.strip() for part in entry.split(";")]
        question = parts.pop() if parts[-1].endswith("?") else ""
        slots = _SLOT.findall(parts[0])
        scopes = tuple(dict.fromkeys(scope for scope, *_ in slots if scope))
        values = tuple(dict.fromkeys(value or POLARITY for scope, value, *_ in slots if not scope))
        fillings = {slot: draw_several(slot, 3, random) for slot in (*scopes, *values) if slot != POLARITY}
        if POLARITY in values:
            fillings[POLARITY] = random.choice([["0", "1", "1"], ["1", "0", "0"]])
        return cls(tuple(parts), question, scopes, values, fillings)

    def true(self, slot: str) -> str:
        return self.fillings[slot][0]

    def changed(self, slot: str, to: int = 2) -> dict[str, str]:
        return {slot: marked(self.fillings[slot][to])}

    def wording(self, random: Random) -> str:
        return chosen(random.choice(self.wordings), random)

    def fill(self, wording: str, changes: dict[str, str] | None = None) -> str:
        def filling(found: re.Match[str]) -> str:
            slot = found[1] or found[2] or POLARITY
            words = (changes or {}).get(slot, self.true(slot))
            return re.sub("[01]", lambda side: found[3 + int(side[0])], words) if slot == POLARITY else words

        return _SLOT.sub(filling, wording)

    def say(self, random: Random, changes: dict[str, str] | None = None) -> str:
        return self.fill(self.wording(random), changes)

    def neighbour(self, scope: str) -> Self:
        """The same fact about something else, with other values."""
        turned = {slot: [self.fillings[slot][at] for at in (1, 0, 2)] for slot in (scope, *self.values)}
        return replace(self, fillings=self.fillings | turned)

    def about(self, other: "Fact", which: int) -> Self:
        """About the things that another fact is about (0), or that a near miss of it would be about (2)."""
        shared = {slot: other.fillings[slot][:: -1 if which else 1] for slot in self.scopes if slot in other.scopes}
        return replace(self, fillings=self.fillings | shared)

    def respelled(self, random: Random) -> Self:
        values = [slot for slot in self.values if slot != POLARITY]
        spelt = {slot: [respelled(one, random) for one in self.fillings[slot]] for slot in values}
        return replace(self, fillings=self.fillings | spelt)


def draw_facts(count: int, random: Random) -> tuple[str, list[Fact]]:
    """A document's title, which may be blank, and different facts of its domain."""
    domain = random.choice(list(word_lists("facts").values()))
    title = chosen(domain["title"], random) if random.random() < 0.35 else ""
    return title, [Fact.of(entry, random) for entry in random.sample(domain["facts"], count)]
