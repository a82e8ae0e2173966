"""Tables as Markdown and as LaTeX. Users' text stays text in both."""

import re
from collections.abc import Sequence

from claimlab.progress import printable
from claimlab.reports.tables import Table

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}"} | {mark: f"\\{mark}" for mark in "&%$#_{}"}


def _one_line(text: str) -> str:
    return " ".join(printable(text).split())


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*|<>&#~$]|(?<![^\W_])_|_(?![^\W_])|(?<=\])[(\[]", r"\\\g<0>", _one_line(text))


def _latex(text: str) -> str:
    return "".join(_LATEX.get(character, character) for character in _one_line(text))


def as_markdown(tables: Sequence[Table]) -> str:
    blocks = []
    for table in tables:
        lines = [
            [*map(_markdown, table.header)],
            ["---"] * len(table.header),
            *([*map(_markdown, row)] for row in table.rows),
        ]
        blocks += [f"## {_markdown(table.title)}", "\n".join(f"| {' | '.join(cells)} |" for cells in lines)]
        blocks += map(_markdown, table.notes)
    return "\n\n".join(blocks) + "\n"


def as_latex(tables: Sequence[Table]) -> str:
    lines = [r"% Needs \usepackage{booktabs}"]
    for table in tables:
        # After a line's end, a leading [ or * would be taken for its option.
        header, *rows = (
            re.sub(r"^(?=[\[*])", "{}", " & ".join(map(_latex, row))) + r" \\" for row in [table.header, *table.rows]
        )
        lines += [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{_latex(' '.join([f'{table.title}.', *table.notes]))}}}",
        ]
        lines += [rf"\begin{{tabular}}{{{'l' * len(table.header)}}}", r"\toprule", header, r"\midrule", *rows]
        lines += [r"\bottomrule", r"\end{tabular}", r"\end{table}"]
    return "\n".join(lines) + "\n"
