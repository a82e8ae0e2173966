"""Reading order: a page is cut into bands, and a band into columns wherever a gutter runs down it."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import pairwise, takewhile
from statistics import median

from claimlab.documents.headers import is_figure
from claimlab.documents.pdf.aligned import CLEAR_GUTTER, aligned_table
from claimlab.documents.pdf.lines import WIDE_GAP, lines_of, reads_leftwards
from claimlab.documents.pdf.paragraphs import is_cut_short, is_ended
from claimlab.documents.pdf.shapes import Box, Span, Table, Text, around, gap_between, spans, strips

# In font sizes.
NARROWEST_COLUMN = 7
# Of columns within columns.
DEEPEST = 8
Item = Text | Table
Strip = list[Item]


def in_reading_order(items: Sequence[Item], rules: Sequence[Box], depth: int = 0) -> Iterator[list[Text] | Table]:
    """Tables, and stretches of text that are read from the top down."""
    bands, at = strips(items), 0
    sizes = [item.size for item in items if isinstance(item, Text)]
    size = median(sizes) if sizes else 10.0
    plain: list[Strip] = []
    while at < len(bands):
        found: list[list[Text] | Table] = []
        if depth < DEEPEST and (columns := _columns(plain, bands[at:], rules, size)):
            sides, taken_back, taken = columns
            del plain[len(plain) - taken_back :]
            found = [part for side in sides for part in in_reading_order(side, rules, depth + 1)]
        elif tables := [item for item in bands[at] if isinstance(item, Table)]:
            plain.append([item for item in bands[at] if isinstance(item, Text)])
            found, taken = list(tables), 1
        elif _may_open_table(bands[at : at + 2]) and (aligned := aligned_table(_until_table(bands[at:]), rules)):
            found, taken = [aligned[0]], aligned[1]
        else:
            plain.append(bands[at])
            taken = 1
        at += taken
        if found or at == len(bands):
            yield from [text] if (text := _texts([item for strip in plain for item in strip])) else []
            yield from found
            plain = []


def _texts(items: Sequence[Item]) -> list[Text]:
    return [item for item in items if isinstance(item, Text)]


def _may_open_table(first_two: list[Strip]) -> bool:
    return any(len(strip) > 1 for strip in first_two)


def _until_table(bands: list[Strip]) -> list[list[Text]]:
    return list(map(_texts, takewhile(lambda strip: all(isinstance(item, Text) for item in strip), bands)))


def _narrowed(gutter: Span, strip: Strip, size: float) -> Span | None:
    """What is left of a gutter beside a strip."""
    edges = [(gutter[0], gutter[0]), *spans(item for item in strip if item.left < gutter[1] and gutter[0] < item.right)]
    free = [(left[1], right[0]) for left, right in pairwise([*edges, (gutter[1], gutter[1])])]
    left, right = max(free, key=lambda span: span[1] - span[0])
    return (left, right) if right - left >= 0.9 * WIDE_GAP * size else None


def _along(gutter: Span, bands: Sequence[Strip], size: float) -> tuple[Span, int]:
    """How many of the strips a gutter runs through."""
    for count, strip in enumerate(bands):
        if not (narrower := _narrowed(gutter, strip, size)):
            return gutter, count
        gutter = narrower
    return gutter, len(bands)


def _columns(
    above: list[Strip], below: list[Strip], rules: Sequence[Box], size: float
) -> tuple[list[Strip], int, int] | None:
    """The two sides of a gutter that starts here, and how many strips they take from above and from below."""
    # Lines that are set at different heights in two columns fall into separate strips.
    start = below[0] if len(spans(below[0])) > 1 else [item for strip in below[:2] for item in strip]
    gutters = [_along((left[1], right[0]), below, size) for left, right in pairwise(spans(start))]
    for gutter, count in sorted(gutters, key=lambda found: -found[1]):
        middle = sum(gutter) / 2
        one_sided = list(takewhile(partial(_is_one_sided, middle), reversed(above)))
        gutter, back = _along(gutter, one_sided, size)
        middle = sum(gutter) / 2
        count = _until_new_band(below[:count], middle, size)
        # One column may start higher than the other.
        earlier = above[len(above) - back :]
        own = [item for strip in below[:count] for item in strip]
        is_leftwards = reads_leftwards(_texts(own))
        while earlier and (_is_apart(earlier[0], [*earlier[1:], *below][0], size)):
            earlier = earlier[1:]
        items = [item for strip in earlier for item in strip] + own
        left, right = _sides(items, middle)
        if count and left and right and _are_columns(left, right, rules, size):
            return ([right, left] if is_leftwards else [left, right]), len(earlier), count
    return None


def _sides(items: Strip, middle: float) -> tuple[Strip, Strip]:
    return [item for item in items if item.x < middle], [item for item in items if item.x >= middle]


def _is_one_sided(middle: float, strip: Strip) -> bool:
    return not all(_sides(strip, middle))


def _is_apart(upper: Strip, lower: Strip, size: float) -> bool:
    return gap_between(upper, lower) > 1.2 * size and _is_drawn_before(upper, lower)


def _is_drawn_before(first: Sequence[Item], second: Sequence[Item]) -> bool:
    orders = [[text.order for text in _texts(items)] for items in (first, second)]
    return all(orders) and max(orders[0]) < min(orders[1])


def _until_new_band(bands: list[Strip], middle: float, size: float) -> int:
    """A heading or a short line below both columns leaves their gutter free, and yet belongs to neither."""
    seen: list[Item] = []
    for count, (upper, strip) in enumerate(pairwise(bands), 1):
        seen += upper
        left, right = _sides(seen, middle)
        if not (left and right and _is_drawn_before(seen, [item for later in bands[count:] for item in later])):
            continue
        are_finished = count > 1 and (_is_drawn_before(left, right) or _is_drawn_before(right, left))
        if are_finished or (_is_one_sided(middle, strip) and gap_between(upper, strip) > 1.2 * size):
            return count
    return len(bands)


def _are_columns(left: Strip, right: Strip, rules: Sequence[Box], size: float) -> bool:
    """Whether each side is read by itself, unlike the columns of a table or the halves of a line."""
    (_, left_top, start, left_bottom), (end, right_top, _, right_bottom) = around(left), around(right)
    top, bottom = max(left_top, right_top), min(left_bottom, right_bottom)
    level = [
        (one, other) for one in left for other in right if abs(one.y - other.y) < (one.height + other.height + size) / 2
    ]
    if any(isinstance(item, Table) for pair in level for item in pair):
        return True
    if not level:
        return False
    # Only the text next to the gutter counts, as there may be more columns.
    first, last = spans(left, slack=0.9 * WIDE_GAP * size)[-1][0], spans(right, slack=0.9 * WIDE_GAP * size)[0][1]
    near = [
        lines_of(text for text in _texts(left) if text.left >= first),
        lines_of(text for text in _texts(right) if text.right <= last),
    ]
    fewest, most = sorted(map(len, near))
    if most < 2 or not fewest:
        return False
    is_prose = [_is_prose(lines) for lines in near]
    if fewest == 1:
        # The last lines of a page may leave one line for its second column.
        return abs(left_top - right_top) < size and most > 2 and is_prose[len(near[1]) != 1]
    if _is_drawn_before(left, right) or _is_drawn_before(right, left):
        return any(is_prose) or not all(is_figure(line[0].text) for line in near[1][1:])
    crossing = [rule for rule in rules if rule.left < start and end < rule.right and top < rule.top < bottom]
    # Wide spaces in a few justified lines can fall below each other, but not exactly.
    is_flush = all(min(text.left for text in line) - end < 0.2 for line in near[1])
    return all(is_prose) and not crossing and (fewest > 3 or is_flush or end - start > CLEAR_GUTTER * size)


def _is_prose(lines: list[list[Text]]) -> bool:
    """Lines that are long, and run on from each other or end sentences."""
    is_long = median(sum(text.width / text.size for text in line) for line in lines) > NARROWEST_COLUMN
    running = sum(_reads_as_prose(" ".join(text.text for text in line)) for line in lines)
    return is_long and running >= 0.3 * len(lines)


def _reads_as_prose(line: str) -> bool:
    starts_within = line[0].isalpha() and not line[0].isupper()
    has_small_words = line.count(" ") > 2 and any(word.islower() for word in line.split())
    return starts_within or has_small_words or is_ended(line) or is_cut_short(line)
