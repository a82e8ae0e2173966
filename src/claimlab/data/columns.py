"""Finding the header of a table, and the wanted columns in it."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from claimlab.records import ClaimlabError

LINES_SEARCHED_FOR_HEADER = 50


class MissingColumn(ClaimlabError):
    pass


@dataclass(frozen=True)
class Column:
    """A column to find, by the first of `names` that the file has. `cure` says how to name another."""

    names: Sequence[str]
    required: bool = False
    cure: str = ""
    # Failing those names, the only column with one of these words in its name is taken.
    words: Sequence[str] = ()

    @property
    def number(self) -> int | None:
        """The column's place, counted from 1, where the user gave that in place of a name."""
        return int(self.names[0]) if len(self.names) == 1 and self.names[0].isdecimal() else None


@dataclass(frozen=True)
class Row:
    """`cells` has a key for each wanted column that was found. A row with a `fault` has no cells."""

    line: int
    cells: dict[str, Any] = field(default_factory=dict)
    fault: str | None = None
    lines_spanned: int = 1


class Candidate(NamedTuple):
    """One of a file's first lines, split by one separator."""

    line: int
    separator: str
    cells: list[str]


@dataclass
class Wanted:
    """The columns to read, by role, and what had to be assumed in finding them."""

    columns: Mapping[str, Column]
    assumptions: list[str] = field(default_factory=list)
    # For cells whose characters are counted: "\r\n" in one then stays two.
    keeps_line_ends: bool = False

    def assume(self, remark: str) -> None:
        if remark not in self.assumptions:
            self.assumptions.append(remark)

    def by_name(self, header: Sequence[str]) -> dict[str, int]:
        plain, found = [_plain(name) for name in header], {}
        for role, column in self.columns.items():
            if (name := next((name for name in map(_plain, column.names) if name in plain), None)) is not None:
                found[role] = plain.index(name)
        return found

    def match(self, place: str, header: Sequence[str], has_names: bool = True) -> dict[str, int]:
        found, plain = self.by_name(header) if has_names else {}, [_plain(name) for name in header]
        for role, column in self.columns.items():
            if has_names and role in found and plain.count(plain[found[role]]) > 1:
                raise ClaimlabError(f"{place} has two columns called {header[found[role]]!r}. Rename or remove one.")
            if role not in found and column.number and column.number <= len(header):
                found[role] = column.number - 1
        for role, column in self.columns.items():
            if not column.required or role in found:
                continue
            alike = [at for at, name in enumerate(header) if at not in found.values() and _has_word(name, column.words)]
            if not has_names or len(alike) != 1:
                has = ", ".join(repr(name[:30]) for name in header[:12])
                raise MissingColumn(
                    f"{place} has no {role} column: none of {has} is {' or '.join(map(repr, column.names[:4]))}. "
                    f"{column.cure or 'Add a header row that names it.'}"
                )
            found[role] = alike[0]
            self.assume(
                f"The column {header[alike[0]]!r} is taken as the {role}. To change that: data.columns.{role}=."
            )
        return found

    def header(self, place: str, candidates: Sequence[Candidate], has_header: bool | None) -> tuple[Candidate, bool]:
        """The line that gives the table its shape, and whether it is a header rather than the first record."""
        if not candidates:
            raise ClaimlabError(f"{place} is empty. It needs a header row and at least one row below it.")
        if has_header is False or any(column.number for column in self.columns.values()):
            first = max(candidates, key=lambda one: (len(one.cells) > 1, -one.line, len(one.cells)))
            if has_header is None:
                has_header = _reads_as_header(first.cells)
                role, other = ("the header", "false") if has_header else ("a record", "true")
                self.assume(f"Line {first.line} is taken as {role}. If it is not, give data.header={other}.")
            return first, has_header
        best = max(candidates, key=lambda one: (len(self.by_name(one.cells)), -one.line, len(one.cells)))
        self.match(place, best.cells)
        above = [
            one.line
            for one in candidates
            if one.line < best.line
            and one.separator == best.separator
            and 1 < len(best.cells) == sum(bool(cell.strip()) for cell in one.cells)
        ]
        if len(above) > 1 or (above and len(self.by_name(best.cells)) == 1):
            cure = " ".join(column.cure for column in self.columns.values() if column.required)
            raise ClaimlabError(
                f"{place}, line {best.line}: this looks like the header, but so does line {above[0]}. "
                f"Remove the lines above the header. {cure}"
            )
        return best, True


def _plain(name: str) -> str:
    # The sign stays, since p_-1 and p_1 are different columns.
    return re.sub(r"(?!(?<![^\W_])-\d)[\W_]", "", name.casefold())


def _has_word(name: str, words: Sequence[str]) -> bool:
    """As "final_label" and "FinalLabel" have "label"."""
    parts = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return any(word in parts for word in words)


def _reads_as_header(cells: Sequence[str]) -> bool:
    names = [_plain(cell) for cell in cells if cell.strip()]
    # pandas heads its unnamed columns 0, 1, 2.
    return all(name.isdecimal() for name in names) or any(name in ("id", "claim", "text", "label") for name in names)
