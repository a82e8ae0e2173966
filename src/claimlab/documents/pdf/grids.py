"""Tables whose cells are ruled off from each other."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from scipy.sparse.csgraph import connected_components

from claimlab.documents.headers import is_figure
from claimlab.documents.pdf.drawing import SNAP, Drawing
from claimlab.documents.pdf.hyphens import Joiner
from claimlab.documents.pdf.lines import as_one, lines_of, phrases_of, reads_leftwards
from claimlab.documents.pdf.shapes import Box, Table, Text, around, spans
from claimlab.documents.tables import Cell

# More separate lines than this on a page are a chart or a map.
MOST_RULES = 600
# Lines this close bound no cell: they are a double rule, or the borders of two neighbours.
NARROWEST_CELL = 4.5
# A longer cell in a grid of few rows is a column of the page, inside a frame.
MOST_LINES = 15
Place = tuple[int, int, int, int]


def whole_rules(pieces: Sequence[Box]) -> list[Box]:
    """Horizontal lines, each in one piece."""
    levels: list[list[Box]] = []
    for piece in sorted(pieces, key=lambda piece: piece.y):
        if not levels or piece.y - levels[-1][0].y > SNAP:
            levels.append([])
        levels[-1].append(piece)
    return [Box(left, one[0].y, right, one[0].y) for one in levels for left, right in spans(one, slack=1.5 * SNAP)]


def cell_of(phrases: Sequence[Text]) -> Cell:
    lines = [as_one(line) for line in lines_of(phrases)]
    return Cell(Joiner().joined(line.text for line in lines), bool(lines) and all(line.bold for line in lines))


def ruled_tables(words: list[Text], drawing: Drawing) -> tuple[list[Table], list[Text]]:
    """With the words that are in none."""
    across, down = whole_rules(drawing.across), list(map(_flipped, whole_rules(list(map(_flipped, drawing.down)))))
    tables = []
    for grid in sorted(_grids(across, down), key=len) if across and down and len(across + down) <= MOST_RULES else []:
        frame = Box(*around(grid))
        if table := _table([word for word in words if frame.holds(word)], grid, frame):
            tables.append(table)
            words = [word for word in words if not frame.holds(word)]
    return tables, words


def _flipped(box: Box) -> Box:
    return Box(box.top, box.left, box.bottom, box.right)


def _grids(across: list[Box], down: list[Box]) -> Iterator[list[Box]]:
    """Sets of lines that touch."""
    rules = across + down
    left, top, right, bottom = np.array([[rule.left, rule.top, rule.right, rule.bottom] for rule in rules]).T
    reaches = (left[:, None] <= right + 1.5 * SNAP) & (top[:, None] <= bottom + 1.5 * SNAP)
    count, labels = connected_components(reaches & reaches.T, directed=False)
    for label in range(count):
        if len(members := np.flatnonzero(labels == label)) > 2:
            yield [rules[at] for at in members]


def _edges(places: list[float]) -> list[float]:
    edges: list[float] = []
    for place in sorted(places):
        edges += [place] if not edges or place - edges[-1] > NARROWEST_CELL else []
    return edges


def _reach(edges: list[float], middle: float, walls: list[float]) -> tuple[int, int]:
    """The edges at which the nearest walls on each side of `middle` stand."""
    before = max((wall for wall in walls if wall <= middle), default=edges[0])
    after = min((wall for wall in walls if wall > middle), default=edges[-1])
    first, last = (min(range(len(edges)), key=lambda at: abs(edges[at] - wall)) for wall in (before, after))
    first = min(first, len(edges) - 2)
    return first, max(last, first + 1)


def _table(words: list[Text], grid: list[Box], frame: Box) -> Table | None:
    across, down = [rule for rule in grid if rule.width], [rule for rule in grid if rule.height]
    # The frame stands in for outer borders that are not drawn.
    xs = _edges([frame.left, frame.right, *(rule.left for rule in down)])
    ys = _edges([frame.top, frame.bottom, *(rule.top for rule in across)])
    if len(xs) < 3 or len(ys) < 2:
        return None
    inside: dict[Place, list[Text]] = defaultdict(list)
    for word in words:
        x, y = word.x, word.y
        columns = _reach(xs, x, [rule.left for rule in down if rule.top <= y <= rule.bottom])
        rows = _reach(ys, y, [rule.top for rule in across if rule.left <= x <= rule.right])
        inside[*rows, *columns].append(word)
    phrases = {place: phrases_of(some) for place, some in inside.items()}
    if not _is_table(phrases, len(ys) - 1, len(xs) - 1):
        return None
    cells = [[Cell("") for _ in xs[1:]] for _ in ys[1:]]
    for (top, bottom, left, right), some in phrases.items():
        cell = cell_of(some)
        for row in cells[top:bottom]:
            row[left:right] = [cell] * (right - left)
    # Lines that close no cell can lay one cell over another, whose text would be lost.
    if len({cell for row in cells for cell in row if cell.text}) < sum(map(bool, phrases.values())):
        return None
    step = -1 if reads_leftwards(words) else 1
    return Table(*around([frame]), [row[::step] for row in cells], list(pairwise(xs)))


def _is_table(phrases: dict[Place, list[Text]], rows: int, columns: int) -> bool:
    """A chart has few filled cells, and where only some rules are drawn, a cell holds several rows or columns."""
    if len(phrases) < max(2, 0.15 * rows * columns):
        return False
    bands: dict[tuple[int, int], list[list[list[Text]]]] = defaultdict(list)
    for (top, bottom, _, _), some in phrases.items():
        bands[top, bottom] += [lines_of(some)] if some else []
    for (top, _), cells in bands.items():
        if rows < 4 and any(len(lines) > MOST_LINES for lines in cells):
            return False
        if any(len(lines) > 1 and all(len(line) > 1 and is_figure(line[-1].text) for line in lines) for lines in cells):
            return False
        if len(cells) < 2 or len(cells[0]) < 2 or any(line[0].text[0].islower() for line in cells[0][1:]):
            continue
        is_even = len({len(lines) for lines in cells}) == 1
        has_figures = any(
            sum(is_figure(line[0].text) for line in lines) >= len(cells[0]) - (top == 0) for lines in cells[1:]
        )
        is_header = top == 0 and len(cells[0]) == 2
        if not is_header and ((has_figures and (rows < 4 or is_even)) or (rows < 4 and is_even and len(cells[0]) > 2)):
            return False
    return True
