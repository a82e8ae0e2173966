"""Which rows of a table name its columns. Many tables have none, so a header needs evidence."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

MOST_HEADER_ROWS, ROWS_COMPARED, LONGEST_NAME = 4, 50, 80
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\.?"
_FIGURE = re.compile(rf"[^\w]{{0,4}}(?:[A-Z]{{2,3}}\W{{0,2}}|(?i:{_MONTH}) )?\d.{{0,30}}")
# Figures that often name a column: a year, a season, a quarter, a month, or a range such as "18-24".
_PERIOD = re.compile(
    rf"(?:(?:FY|[QH]\d|{_MONTH})[ -]?)?(?:1[5-9]|20)\d\d(?:[-–/](?:\d\d){{1,2}}| ?[QH]\d)?\*?|\d+ ?[-–] ?\d+|\d+\+",
    re.IGNORECASE,
)
_DATE_OR_TIME = re.compile(
    rf"\d{{1,4}}([-/.])\d\d?\1\d{{1,4}}|\d\d?:\d\d(?: ?[ap]m)?"
    rf"|(?:\d\d?[ -]{_MONTH}|{_MONTH} \d\d?,?)(?:[ -]\d{{2,4}})?",
    re.IGNORECASE,
)
_NO_VALUE = re.compile(r"\W*|n/?a|n\.a\.|none|null|nan|unknown|tb[acd]", re.IGNORECASE)
_OVER_NAMES = ("item", "category", "country", "region", "town", "city", "product", "department")
_WITHIN_NAMES = ("&", "and", "de", "la", "van", "der", "von", "plc", "GmbH", "LLC", "Group", "Company", "City", "Party")
_COLUMN_WORDS = frozenset(
    """
    action address age amount answer architect area author brand builder capital captain category chair city class
    client coach code color colour comment company contact cost count country currency customer date day deadline
    default definition department description designer destination detail director district duration editor effect email
    employee event example feature fee field format founder function group head height holder id item job key kind label
    language leader length level location manager manufacturer mayor meaning member method model month name nationality
    note number occupation office operator option organisation organization origin outcome owner parameter party period
    person phone place plan population position president price producer product project property publisher purpose
    quantity question rank rate reason region remark responsibility result role score sector service setting size source
    species staff state status subject summary supplier task team term time title topic total town type unit usage value
    venue version weight width winner year
    """.split()  # noqa: SIM905
)


@dataclass(frozen=True, eq=False)
class Cell:
    """A merged cell is one and the same object in each place that it covers."""

    text: str
    # Declared a header, or set apart as headers are, such as in bold.
    stands_out: bool = False


Row = Sequence[Cell]


def filled(row: Row) -> list[Cell]:
    """Its cells that have text, and a merged one once."""
    return [cell for cell in dict.fromkeys(row) if cell.text]


def is_figure(text: str) -> bool:
    return bool(_FIGURE.fullmatch(text))


def is_amount(text: str) -> bool:
    return is_figure(text) and not _PERIOD.fullmatch(text)


def stands_out(row: Row) -> bool:
    cells = filled(row)
    return bool(cells) and all(cell.stands_out for cell in cells)


def shape(text: str) -> str:
    """What the values of one column tend to share: a figure's unit, or roughly how words are written."""
    if _PERIOD.fullmatch(text):
        return "period"
    if is_figure(text):
        return re.sub(rf"[-−+(]?\d[\d.,]*\)?|{_MONTH}", "0", re.sub(r"^[-−(]|\)$", "", text.lower())).rstrip("s")
    case = "upper" if text.isupper() else "title" if text[0].isupper() else "lower"
    return f"{case}, {min(len(text.split()), 2)} words, {any(map(str.isdigit, text))}"


def _values(rows: Sequence[Row], column: int) -> list[str]:
    return [row[column].text for row in rows if not _NO_VALUE.fullmatch(row[column].text)]


def _usual_shape(values: list[str]) -> str | None:
    shapes = Counter(map(shape, values)).most_common(1)
    return shapes[0][0] if shapes and shapes[0][1] > 0.6 * len(values) else None


def _is_like(text: str, figures: list[str]) -> bool:
    """Whether it could be one of a column's figures. Years and dates name columns, though a few amounts look so too."""
    for kind in (_PERIOD, _DATE_OR_TIME):
        if kind.fullmatch(text):
            return 2 * sum(bool(kind.fullmatch(figure)) for figure in figures) > len(figures)
    return is_figure(text)


def _is_proper_name(text: str) -> bool:
    words = [word for word in text.split() if word not in _WITHIN_NAMES]
    is_capitalised = all(word.istitle() and word[0].isalpha() for word in words)
    return " " in text and is_capitalised and not any(map(_is_column_word, words))


def _is_column_word(text: str) -> bool:
    words = re.findall(r"[a-z]+", re.sub(r"\(.*", "", text.lower()))
    # "Velden City" is a name, and "Home town" is not.
    is_name = len(words) > 1 and text.istitle()
    return 0 < len(words) <= 3 and not is_name and bool({words[-1], words[-1].removesuffix("s")} & _COLUMN_WORDS)


def _names_columns(top: Row, below: Sequence[Row], expected: bool) -> bool:
    """Whether `top` differs from the rows below it as names differ from values."""
    if not below or len(filled(top)) < 1 + bool(top[0].text) or (len(top) == 2 and top[0].text.endswith(":")):
        return False
    if len(top) == 2 and top[0].text and not _is_column_word(top[1].text):
        # Names beside values: such words stand down the side, or a short table opens with "Engineer | Ida Moss".
        keys = _values(below, 0)
        if sum(map(_is_column_word, keys)) > 0.5 * len(keys) or (len(keys) <= 5 and _is_proper_name(top[1].text)):
            return False
    over_figures = among_figures = over_words = 0
    for column, cell in enumerate(top):
        if not cell.text or not (values := _values(below, column)):
            continue
        usual = _usual_shape(values)
        if sum(map(is_figure, values)) > 0.6 * len(values):
            is_like_them = _is_like(cell.text, values)
            among_figures += is_like_them
            # In two columns, figures of several kinds are the values of the names beside them, and so is a lone year.
            is_one_kind = usual is not None and (not is_figure(cell.text) or top[0].text.lower() in _OVER_NAMES)
            over_figures += not is_like_them and (len(top) > 2 or is_one_kind or not top[0].text)
        elif cell.text in values or len(cell.text) > LONGEST_NAME or is_amount(cell.text):
            return False
        else:
            over_words += usual not in (None, shape(cell.text)) or len(set(values)) < 0.7 * len(values)
    if over_figures or among_figures:
        years = [cell for cell in filled(top) if is_figure(cell.text)]
        is_lone_year = len(years) == 1 and over_figures == 1 and not _is_column_word(top[0].text) and top[0].text
        return over_figures > among_figures and not is_lone_year
    if len(top) == 2:
        # Names beside values do not repeat.
        keys = _values(below, 0)
        if not top[0].text or _is_column_word(top[1].text) or len(set(keys)) < 0.7 * len(keys):
            return True
        usual = _usual_shape(_values(below, 1))
        return expected and len(below) > 1 and usual not in (None, shape(top[1].text)) and " " not in top[1].text
    column_words = sum(_is_column_word(cell.text) for cell in top[1:])
    return expected or not top[0].text or over_words > 0 or column_words > 0 or _is_column_word(top[0].text)


def _continues_header(above: Row, row: Row, below: Sequence[Row]) -> bool:
    """Whether `row` divides the columns of the header row above it, or gives their units."""
    if not below or len(filled(row)) < 2 - (not row[0].text) or any(is_amount(cell.text) for cell in row):
        return False
    divides = any(a is b and a.text and c is not d for a, b, c, d in zip(above, above[1:], row, row[1:], strict=False))
    has_no_name = row[0] is above[0] or not row[0].text
    if divides and has_no_name:
        return True
    differs = _names_columns(row, below, False)
    if stands_out(row) and not all(map(stands_out, below)):
        return divides or has_no_name or differs
    is_over_figures = any(cell.text and is_figure(value.text) for cell, value in zip(row, below[0], strict=True))
    # Without merged cells, the upper names are repeated or have gaps between them. "Made by | Ek" is no such row.
    repeats = any(a.text == b.text != "" for a, b in pairwise(above))
    has_gaps = not above[0].text or (any(cell.text for cell in above[2:]) and not all(cell.text for cell in above))
    return differs and is_over_figures and (repeats or has_no_name or has_gaps)


def count_header_rows(rows: Sequence[Row], expected: bool = False) -> int:
    """`expected` is for a kind of file whose tables have a header by custom, which is one piece of evidence."""
    rows = rows[:ROWS_COMPARED]
    if len(rows) < 2:
        return 0
    is_set_apart = stands_out(rows[0]) and not all(map(stands_out, rows))
    # A bold first line of names beside values, such as "Opened | 4 March 1950", is no header.
    if len(rows[0]) == 2 and rows[0][0].text and is_amount(rows[0][1].text):
        return 0
    is_repeated = [cell.text for cell in rows[0]] in ([cell.text for cell in row] for row in rows[2:])
    is_upper = not any(is_amount(cell.text) for cell in rows[0]) and _continues_header(rows[0], rows[1], rows[2:])
    if not (is_set_apart or is_repeated or is_upper or _names_columns(rows[0], rows[1:], expected)):
        return 0
    count = 1
    while count < min(MOST_HEADER_ROWS, len(rows)) and _continues_header(
        rows[count - 1], rows[count], rows[count + 1 :]
    ):
        count += 1
    return count
