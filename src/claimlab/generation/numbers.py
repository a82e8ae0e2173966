"""An amount written another way, changed, or rounded."""

import math
from dataclasses import replace
from fractions import Fraction
from random import Random

from claimlab.generation.rows import word_lists
from claimlab.text.amounts import Amount, find_amounts

# Nobody writes "972 months".
_MOST = {"time": 400, "calendar": 100}
_CURRENCY_WORDS = {"$": "dollars", "€": "euros"}


def whole_amount(text: str) -> Amount | None:
    """The amount, if the text is nothing else."""
    found = find_amounts(text)
    return found[0] if found and (found[0].start, found[0].end) == (0, len(text)) else None


def _neighbouring_units(amount: Amount, table: str) -> list[Amount]:
    pairs = [pair.split("/") for pair in word_lists("phrases")[table]]
    ways = []
    for one, other in (*pairs, *(pair[::-1] for pair in pairs)):
        if amount.unit in (one, one.removesuffix("s")) and amount.unit and amount.gap != "-":
            ways.append(replace(amount, unit=other, gap="" if other == "%" else " "))
        elif amount.scale.strip() == one:
            ways.append(replace(amount, scale=f" {other}"))
    return ways


def respelled(text: str, random: Random) -> str:
    """The same amount in another unit or spelling, or the text itself where there is none."""
    if (amount := whole_amount(text)) is None:
        return text
    ways = _neighbouring_units(amount, "equal_units") * 3
    if amount.scale:
        ways += [replace(amount, scale="", in_words=False, has_commas=True)] * 3
    elif amount.number >= 10**6:
        ways += [replace(amount, scale=" million")] * 3
    if amount.currency in _CURRENCY_WORDS and not amount.unit:
        ways.append(replace(amount, currency="", gap=" ", unit=_CURRENCY_WORDS[amount.currency]))
    if amount.number <= 60 and not amount.currency and amount.unit != "%" and len(amount.unit) not in (1, 2):
        ways.append(replace(amount, in_words=not amount.in_words))
    numbers = [(way, amount.value / way.size) for way in ways]
    neat = [
        replace(way, in_words=way.in_words and n <= 30).written(n)
        for way, n in numbers
        if (n * (100 if way.scale else 2)).denominator == 1 and 1 <= n < _MOST.get(way.dimension, 10**10)
    ]
    return random.choice(neat) if neat else text


def other_number(amount: Amount, random: Random) -> str:
    """A number of the same roundness, too far away to be this one rounded."""
    step = Fraction(1, 10**amount.decimals)
    while amount.number and amount.number % (step * 10) == 0 and amount.number > step * 10:
        step *= 10
    options = {round(amount.number * Fraction(share, 100) / step) * step for share in range(40, 190, 7)}
    options |= {amount.number + step * more for more in (1, 2, 3)}
    most = 99 if amount.dimension == "percent" and amount.number <= 100 else math.inf
    # Whoever has won five titles has also won three, so a count only grows.
    least = step if amount.dimension or amount.number > 100 or amount.scale else amount.number
    far = [n for n in sorted(options) if abs(n - amount.number) * 12 > amount.number and least < n <= most]
    return amount.written(random.choice(far or [amount.number + 5]))


def other_unit(text: str, random: Random) -> str | None:
    """The same number with a unit or a magnitude that makes it another amount."""
    amount = whole_amount(text)
    ways = _neighbouring_units(amount, "unequal_units") if amount else []
    return random.choice(ways).written(amount.number) if amount and ways else None


def bounds(text: str, random: Random) -> tuple[str, str] | None:
    """A true and a false round statement of an amount, such as "more than 400" and "less than 400"."""
    amount = whole_amount(text)
    if amount is None or amount.number < 11:
        return None
    step = 10 ** (len(str(int(amount.number))) - 1)
    below = Fraction(amount.number // step * step)
    if below == amount.number:
        return None
    nearest = Fraction(round(amount.number / step) * step)
    if abs(nearest - amount.number) * 25 < amount.number and random.random() < 0.6:
        word = random.choice(["about", "roughly", "around"])
        return f"{word} {amount.written(nearest)}", f"{word} {amount.written(nearest * random.choice([2, 3]))}"
    over, under = random.choice([("more than", "less than"), ("over", "under")])
    low, high = amount.written(below), amount.written(below + step)
    if amount.dimension == "percent" and below + step >= 100:
        return f"{over} {low}", f"{under} {low}"
    true = random.choice([f"{over} {low}", f"{under} {high}"])
    return true, random.choice([f"{under} {low}", f"{over} {high}"])
