"""Groups of claims about made-up tables, lists and records."""

from collections.abc import Callable
from random import Random

from claimlab.generation.facts import draw, draw_several
from claimlab.generation.numbers import respelled
from claimlab.generation.prose import document
from claimlab.generation.rows import Group, Row, chosen, joined, marked, sentence, word_lists
from claimlab.records import NOT_ENOUGH_INFO, REFUTES, SUPPORTS, Evidence


def table_rows(random: Random) -> Group:
    table = random.choice(word_lists("layouts")["tables"])
    *names, absent = draw_several(table["rows"], random.choice([2, 3, 3, 4]), random)
    *columns, unlisted = random.sample(table["columns"], random.choice([3, 4]))
    cells = {header: draw_several(pool, len(names) + 1, random) for header, pool, _ in columns}
    caption = f"{table['caption']}: " if random.random() < 0.5 else ""
    lines = [
        f"{caption}{table['key']}: {name}; " + "; ".join(f"{header}: {values[at]}" for header, values in cells.items())
        for at, name in enumerate(names)
    ]
    at, (header, pool, wording) = random.randrange(len(names)), random.choice(columns)
    wording, true = chosen(random.choice(wording.split("; ")), random), cells[header][at]
    others = [value for value in cells[header][: max(len(names), 2)] if value != true]
    others += [cells[other][at] for other, same, _ in columns if same == pool and cells[other][at] != true]
    wrong = random.choice(others)
    if random.random() < 0.2:
        true, wrong = respelled(true, random), respelled(wrong, random)
    missing = chosen(random.choice(unlisted[2].split("; ")), random)
    options = [
        (wording.format(row=names[at], value=true), SUPPORTS),
        (wording.format(row=names[at], value=marked(wrong)), REFUTES),
        (wording.format(row=marked(absent), value=marked(random.choice([true, wrong]))), NOT_ENOUGH_INFO),
        (marked(missing.format(row=names[at], value=draw(unlisted[1], random))), NOT_ENOUGH_INFO),
    ]
    title = table["caption"] if not caption and random.random() < 0.6 else ""
    return Group(document(title, lines), [Row(sentence(claim), label, "table") for claim, label in options])


def list_items(random: Random) -> Group:
    """Items under a lead-in, and others under the opposite lead-in."""
    listing = random.choice(word_lists("layouts")["lists"])
    owner, other_owner = draw_several(listing["owner"], 2, random)
    first, second, opposed, absent = draw_several(listing["items"], 4, random)
    side = random.randrange(2)
    leads = [lead.format(owner=owner) for lead in listing["leads"]]
    lines = [f"{leads[side]}: {first}", f"{leads[side]}: {second}", f"{leads[1 - side]}: {opposed}"]
    evidence = document("", random.sample(lines, 3))
    said, is_bullet = random.randrange(2), random.random() < 0.4
    true, false = (first, opposed) if said == side else (opposed, first)
    options = [(owner, true, SUPPORTS), (owner, marked(false), REFUTES), (owner, marked(absent), NOT_ENOUGH_INFO)]
    options.append((marked(other_owner), random.choice([true, false]), NOT_ENOUGH_INFO))
    if is_bullet:
        lead = listing["bullets"][said]
        bullets = [
            (sentence(item, ""), label, sentence(lead.format(owner=owner), ":")) for _, item, label in options[:3]
        ]
        return Group(evidence, [Row(item, label, "bullet", before) for item, label, before in bullets])
    wording = chosen(listing["claims"][said], random)
    rows = [Row(sentence(wording.format(owner=who, item=item)), label, "list") for who, item, label in options]
    return Group(evidence, rows)


def under_headings(random: Random) -> Group:
    """Items that only their headings date or place."""
    notes = random.choice(word_lists("layouts")["headings"])
    owner = draw(notes["owner"], random)
    here, there, elsewhere = draw_several(notes["sections"], 3, random)
    first, second, absent = draw_several(notes["items"], 3, random)
    line, wording = chosen(notes["line"], random), chosen(random.choice(notes["claims"]), random)
    sections = random.sample([(here, first), (there, second)], 2)
    evidence = tuple(
        Evidence("", at, sentence(line.format(item=item)), notes["title"].format(owner=owner, section=section))
        for at, (section, item) in enumerate(sections)
    )
    options = [
        (here, first, SUPPORTS),
        (marked(random.choice([there, there, elsewhere])), first, REFUTES),
        (random.choice([here, there, elsewhere]), marked(absent), NOT_ENOUGH_INFO),
    ]
    claims = [(wording.format(owner=owner, section=section, item=item), label) for section, item, label in options]
    return Group(evidence, [Row(sentence(claim), label, "heading") for claim, label in claims])


def _clock(hour: int) -> str:
    return f"{(hour - 1) % 12 + 1} {'AM' if hour < 12 else 'PM'}"


def records(random: Random) -> Group:
    """Flattened JSON, in which null says nothing."""
    record = random.choice(word_lists("layouts")["records"])
    name = draw(record["name"], random)
    known, beside, unknown = random.sample(record["flags"], 3)
    sides = [random.randrange(2) for _ in range(3)]
    spelling = random.choice([("yes", "no"), ("true", "false"), ("True", "False")])
    fields = [f"{known[0]}: {spelling[sides[0]]}", f"{beside[0]}: {spelling[sides[1]]}"]
    fields += [f"{unknown[0]}: {random.choice(['null', 'null', 'None'])}"] * (random.random() < 0.75)
    lines = [f"name: {name}", "; ".join(f"attributes, {field}" for field in random.sample(fields, len(fields)))]
    options = [known[1 + sides[0]], marked(known[2 - sides[0]]), marked(unknown[1 + sides[2]])]
    if random.random() < 0.35:
        day, other_day, absent = draw_several("weekday", 3, random)
        opens, closes, later = random.randint(6, 11), random.randint(14, 19), random.randint(20, 23)
        lines.append(f"hours, {day}: {opens}:0-{closes}:0; hours, {other_day}: {opens}:0-{later}:0")
        hours = random.choice([f"is open from {_clock(opens)} to {{}} on {{}}s", "closes at {} on {}s"])
        options[:2] = [hours.format(_clock(closes), day), hours.format(marked(_clock(later)), day)]
        options[2] = random.choice([options[2], hours.format(_clock(closes), marked(absent))])
    also = [beside[1 + sides[1]]] * (random.random() < 0.4)
    claims = [f"{name} {joined([*also, option], ' and ') if also else option}" for option in options]
    labels = (SUPPORTS, REFUTES, NOT_ENOUGH_INFO)
    rows = [Row(sentence(claim), label, "record") for claim, label in zip(claims, labels, strict=True)]
    return Group(tuple(Evidence("", at, f"{line}.") for at, line in enumerate(lines)), rows)


KINDS: dict[Callable[[Random], Group | None], float] = {table_rows: 7, list_items: 5, under_headings: 3, records: 4}
