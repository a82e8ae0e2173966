"""Amounts in English text, and the same amount in another unit or spelling. A network cannot be trusted to convert."""

import re
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction

SMALL_NUMBERS = (  # noqa: SIM905
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen "
    "eighteen nineteen"
).split()
TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()  # noqa: SIM905
_WORDS = {word: value for value, word in enumerate(SMALL_NUMBERS)} | {w: 20 + 10 * at for at, w in enumerate(TENS)}
SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
# Only after a currency, since "5m" is otherwise a length.
_SHORT_SCALES = {"k": "thousand", "m": "million", "mn": "million", "b": "billion", "bn": "billion", "tn": "trillion"}
_CURRENCIES = {"$": "dollars", "US$": "dollars", "USD": "dollars", "€": "euros", "EUR": "euros", "£": "GBP"}
_CURRENCIES |= {"¥": "yen", "JPY": "yen", "₹": "rupees", "INR": "rupees"}

# For each dimension, the spellings of each unit and its size. A month is no fixed number of days, so they are apart.
# "Pounds" and "tons" each have several meanings, and convert to nothing.
_SIZES = {
    "time": {
        "millisecond milliseconds ms": "1/1000",
        "second seconds sec secs": "1",
        "minute minutes min mins": "60",
        "hour hours hr hrs": "3600",
        "day days": "86400",
        "week weeks": "604800",
    },
    "calendar": {"month months": "1", "year years": "12", "decade decades": "120", "century centuries": "1200"},
    "length": {
        "millimetre millimetres millimeter millimeters mm": "1/1000",
        "centimetre centimetres centimeter centimeters cm": "1/100",
        "metre metres meter meters m": "1",
        "kilometre kilometres kilometer kilometers km": "1000",
        "inch inches": "0.0254",
        "foot feet ft": "0.3048",
        "mile miles mi": "1609.344",
    },
    "mass": {
        "microgram micrograms mcg µg μg": "1/1000000",
        "milligram milligrams mg": "1/1000",
        "gram grams g": "1",
        "kilogram kilograms kilos kg": "1000",
        "tonne tonnes": "1000000",
        "lb lbs": "453.59237",
    },
    "volume": {"millilitre millilitres milliliter milliliters ml mL": "1", "litre litres liter liters": "1000"},
    "data": {
        "kilobyte kilobytes KB kB": "1",
        "megabyte megabytes MB": "1e3",
        "gigabyte gigabytes GB": "1e6",
        "terabyte terabytes TB": "1e9",
    },
    "power": {"watt watts": "1", "kilowatt kilowatts kW": "1e3", "megawatt megawatts MW": "1e6", "gigawatts GW": "1e9"},
    "percent": {"% percent pct": "1"},
    "dollars": {"dollar dollars USD": "1"},
    "euros": {"euro euros EUR €": "1"},
    "pounds": {"pound pounds": "1"},
    "tons": {"ton tons": "1"},
    "yen": {"yen JPY": "1"},
    "rupees": {"rupee rupees INR": "1"},
}
UNITS = {
    name: (dimension, Fraction(size))
    for dimension, units in _SIZES.items()
    for names, size in units.items()
    for name in names.split()
} | {"per cent": ("percent", Fraction(1))}
_PLURALS = {
    name: name + "s" for name in UNITS if name + "s" in UNITS and name not in ("m", "min", "sec", "hr", "lb")
} | {"foot": "feet", "inch": "inches", "century": "centuries"}
_SINGULARS = {plural: singular for singular, plural in _PLURALS.items()}

_BELOW_100 = rf"(?:(?:{'|'.join(TENS)})(?:[- ](?:{'|'.join(SMALL_NUMBERS[1:10])})\b)?|{'|'.join(SMALL_NUMBERS)})\b"
_AMOUNT = re.compile(
    r"(?<![\w.,:/$])(?P<currency>(?:[A-Z]{0,2}\$|[€£¥₹]|USD|EUR|GBP|JPY|INR|CHF|CAD|AUD) ?)?"
    r"(?:(?P<digits>(?:\d{1,3}(?:,\d{3}){1,5}|\d{1,15})(?:\.\d{1,9})?)(?![.,:/]?\d)"
    rf"|(?P<words>(?i:{_BELOW_100}(?: hundred(?: and)? {_BELOW_100})?|half an?\b|an?(?= (?:{'|'.join(SCALES)})\b))))"
    r"(?P<half> and a half)?"
    rf"(?P<scale>(?:[ -](?i:{'|'.join(SCALES)})\b){{1,2}}|(?(currency)(?i:{'|'.join(_SHORT_SCALES)})\b|(?!)))?"
    rf"(?:(?P<gap>[ -]?)(?P<unit>{'|'.join(map(re.escape, sorted(UNITS, key=len, reverse=True)))}))?(?!\w)"
)
# What makes a number part of something longer, such as a range, a speed, a fraction or "2 hours 30 minutes".
_JOINED_BEFORE = re.compile(r"(?:\d ?(?:[-–—]+|to|and|or|x|×) ?|\d |[A-Za-z]-|[-−])$")
_JOINED_AFTER = re.compile(
    r" ?(?:[-–—]+|to|or|x|×) ?[$€£]?\d|/|[- ](?:and a half|thirds?|quarters?|fifths?)\b| \d{3}\b"
)


@dataclass(frozen=True)
class Amount:
    """A number with its currency, scale and unit as they were written."""

    start: int
    end: int
    number: Fraction
    decimals: int = 0
    currency: str = ""
    scale: str = ""
    gap: str = ""
    unit: str = ""
    in_words: bool = False
    has_commas: bool = False

    @property
    def dimension(self) -> str:
        if symbol := self.currency.strip():
            return _CURRENCIES.get(symbol, symbol)
        return UNITS[self.unit][0] if self.unit else ""

    @property
    def size(self) -> Fraction:
        """What 1 would mean in place of its number."""
        size = UNITS[self.unit][1] if self.unit else Fraction(1)
        for word in re.findall(r"\w+", self.scale.lower()):
            size *= SCALES[_SHORT_SCALES.get(word, word)]
        return size

    @property
    def value(self) -> Fraction:
        return self.number * self.size

    def written(self, number: Fraction) -> str:
        """Another number, written the way that this one is."""
        if self.in_words and number.denominator == 1 and number < 100:
            tens, ones = divmod(int(number), 10)
            spelt = SMALL_NUMBERS[int(number)] if tens < 2 else f"{TENS[tens - 2]}-{SMALL_NUMBERS[ones]}"
            spelt = spelt.removesuffix("-zero")
        else:
            spelt = format(_decimal(number).normalize(), ",f" if self.has_commas or number >= 10_000 else "f")
        unit = self.unit
        if self.gap != "-":
            unit = (_SINGULARS if number == 1 and not self.scale else _PLURALS).get(unit, unit)
        return f"{self.currency}{spelt}{self.scale}{self.gap}{unit}"


def _decimal(number: Fraction) -> Decimal:
    return Decimal(number.numerator) / number.denominator


def _number(found: re.Match[str]) -> Fraction:
    half = Fraction(1, 2)
    if found["digits"]:
        return Fraction(found["digits"].replace(",", "")) + half * bool(found["half"])
    words, total = re.findall(r"\w+", found["words"].lower()), 0
    if words[0] in ("half", "a", "an"):
        return half if words[0] == "half" else Fraction(1)
    for word in words:
        total = total * 100 if word == "hundred" else total + _WORDS.get(word, 0)
    return total + half * bool(found["half"])


def find_amounts(text: str) -> list[Amount]:
    """The amounts that stand by themselves: no ends of ranges, and no parts of names, times or longer amounts."""
    amounts, matches = [], list(_AMOUNT.finditer(text))
    in_parts = set()
    for one, following in zip(matches, matches[1:], strict=False):
        units = [UNITS[found["unit"]][0] if found["unit"] else "" for found in (one, following)]
        is_continued = units[0] == units[1] in ("time", "calendar", "length") and one["unit"] != following["unit"]
        if text[one.end() : following.start()] in (" ", " and ") and (is_continued or (one["words"] and not units[0])):
            in_parts |= {one.start(), following.start()}
    for found in matches:
        start, end = found.span()
        if start in in_parts or _JOINED_BEFORE.search(text, max(start - 6, 0), start) or _JOINED_AFTER.match(text, end):
            continue
        digits = found["digits"] or ""
        if not (digits or found["unit"] or found["scale"]) and found["words"].lower().startswith("half"):
            continue
        if found["words"] and found["unit"] == "second" and found["words"].lower() in TENS:
            continue  # The ordinal, as in "twenty-second".
        written = {name: found[name] or "" for name in ("currency", "scale", "gap", "unit")}
        decimals = len(digits.partition(".")[2])
        amounts.append(
            Amount(start, end, _number(found), decimals, **written, in_words=not digits, has_commas="," in digits)
        )
    return amounts


def _as_claimed(found: Amount, claimed: Amount) -> str | None:
    """An amount of the evidence in the claim's unit and spelling, where that helps to compare them."""
    if found.dimension != claimed.dimension:
        return None
    number = found.value / claimed.size
    if number == claimed.number:
        return claimed.written(number)
    # Bare numbers that differ may count anything.
    is_comparable = bool(found.dimension) or min(found.value, claimed.value) >= 10_000
    if found.size == claimed.size or not is_comparable:
        return None
    if (number * 1000).denominator == 1:
        is_near = claimed.number <= number * 20 and number <= claimed.number * 20
        return claimed.written(number) if is_near or found.number == claimed.number else None
    rounded = Fraction(_decimal(number).scaleb(claimed.decimals).to_integral_value(ROUND_HALF_UP))
    if rounded == claimed.number * 10**claimed.decimals and abs(number - claimed.number) * 20 <= number:
        return f"about {claimed.written(claimed.number)}"
    return None


def restated(evidence: str, claim: str) -> str:
    """The evidence, with each amount that the claim writes otherwise also given its way: "120 minutes (2 hours)"."""
    if not (claimed := find_amounts(claim)):
        return evidence
    parts, done = [], 0
    for found in find_amounts(evidence):
        own = evidence[found.start : found.end]
        equal = [one for one in claimed if (one.dimension, one.value) == (found.dimension, found.value)]
        way = next(filter(None, (_as_claimed(found, one) for one in equal or claimed)), None)
        # "One" is more often a pronoun than a number, and "1999" a year.
        if way is None or re.fullmatch(r"(?i)one|1|(1[5-9]|20)\d\d", own):
            continue
        is_given = _plain(evidence[found.end : found.end + 60]).startswith(f"({_plain(way)}")
        if _plain(way) != _plain(own) and not is_given:
            parts += [evidence[done : found.end], f" ({way})"]
            done = found.end
    return "".join(parts) + evidence[done:]


def _plain(amount: str) -> str:
    """Without spaces, hyphens, a plural or zeros after the point, none of which is worth restating."""
    return re.sub(r"[ -]|s$|\.0+\b", "", re.sub(r"(\.\d+?)0+\b", r"\1", amount.lower()))
