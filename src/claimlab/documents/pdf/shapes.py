"""What stands on a page. Lengths are in points, and `top` is less than `bottom`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from claimlab.documents.tables import Cell

Span = tuple[float, float]


@dataclass(slots=True, eq=False)
class Box:
    left: float
    top: float
    right: float
    bottom: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    def holds(self, other: "Box") -> bool:
        """Whether the middle of `other` is inside."""
        return self.left <= other.x <= self.right and self.top <= other.y <= self.bottom

    def meets(self, other: "Box", slack: float = 0) -> bool:
        across = self.left - slack <= other.right and other.left <= self.right + slack
        return across and self.top - slack <= other.bottom and other.top <= self.bottom + slack


@dataclass(slots=True, eq=False)
class Text(Box):
    """A word, a phrase or a line. A phrase is a run of words with no wide gap."""

    text: str
    baseline: float
    size: float
    bold: bool
    # Rises in the order in which the file draws the page's text.
    order: int
    after_space: bool = False
    # No space leads up to it, on a page that writes its spaces. Even a narrow gap then parts two cells.
    is_detached: bool = False


@dataclass(slots=True, eq=False)
class Table(Box):
    rows: list[list[Cell]]
    columns: list[Span]


@dataclass
class Page:
    """A page's text in one direction, turned upright. Text that runs another way is a `Page` of its own."""

    number: int
    height: float
    is_main: bool
    phrases: list[Text]
    tables: list[Table]
    # Horizontal lines.
    rules: list[Box]
    # Lines in the margins, which are kept out of the running text.
    asides: list[list[Text]] = field(default_factory=list)


AnyBox = TypeVar("AnyBox", bound=Box)


def around(boxes: Sequence[Box]) -> tuple[float, float, float, float]:
    return (
        min(box.left for box in boxes),
        min(box.top for box in boxes),
        max(box.right for box in boxes),
        max(box.bottom for box in boxes),
    )


def strips(boxes: Iterable[AnyBox]) -> list[list[AnyBox]]:
    """From the top down, parted wherever white space runs all the way across. Each is sorted from the left."""
    found: list[list[AnyBox]] = []
    bottom = float("-inf")
    for box in sorted(boxes, key=lambda box: box.top):
        if box.top >= bottom:
            found.append([])
        found[-1].append(box)
        bottom = max(bottom, box.bottom)
    return [sorted(strip, key=lambda box: box.left) for strip in found]


def gap_between(upper: Sequence[Box], lower: Sequence[Box]) -> float:
    return min(box.top for box in lower) - max(box.bottom for box in upper)


def spans(boxes: Iterable[Box], start: Iterable[Span] = (), slack: float = 0) -> list[Span]:
    """The stretches from left to right that the boxes cover, together with those of `start`."""
    merged: list[Span] = []
    for left, right in sorted([*start, *((box.left, box.right) for box in boxes)]):
        if merged and left <= merged[-1][1] + slack:
            merged[-1] = (merged[-1][0], max(right, merged[-1][1]))
        else:
            merged.append((left, right))
    return merged


def is_same_size(one: float, other: float) -> bool:
    return min(one, other) > 0.94 * max(one, other)
