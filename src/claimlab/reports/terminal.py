"""Results on standard output. Users' text is printed as it is, never as markup or terminal codes."""

import sys
from collections.abc import Iterable

from rich import box
from rich.console import Console
from rich.table import Table as RichTable

from claimlab.progress import printable
from claimlab.records import Verdict
from claimlab.reports.tables import Table

WIDTH_WHEN_PIPED = 220


def print_tables(tables: Iterable[Table]) -> None:
    console = Console(
        markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else WIDTH_WHEN_PIPED
    )
    for table in tables:
        console.print(f"\n{printable(table.title)}", style="bold", soft_wrap=True)
        shown = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for name in table.header:
            shown.add_column(printable(name), overflow="fold")
        for row in table.rows:
            shown.add_row(*map(printable, row))
        if table.rows:
            console.print(shown)
        for note in table.notes:
            console.print(printable(note), soft_wrap=True)


def print_verdict(verdict: Verdict) -> None:
    trust = {True: ", trusted", False: ", not trusted", None: ""}[verdict.trusted]
    if verdict.basis == "nothing":
        reason = verdict.reason.rstrip(".") or "no relevant evidence was found"
        print(printable(f"{verdict.label} (nothing to go on: {reason}{trust}): {verdict.text}"))
        return
    basis = {"wording": "a guess from its wording", "evidence": "from evidence", "votes": "decided by votes"}
    lines = [
        f"{verdict.label} ({verdict.confidence:.2f}, {basis[verdict.basis]}{trust}): {verdict.text}",
        "  " + ", ".join(f"{label} {value:.3f}" for label, value in verdict.probabilities.items()),
        *(f"  Not supported: {span.text}" for span in verdict.spans),
        *(f"{'*' if found.decisive else ' '} [{found.place}] {found.text}" for found in verdict.evidence),
        *(
            f"  {vote.voter}: {vote.label or f'abstained ({vote.abstained})'}. {vote.reasoning}"
            for vote in verdict.votes
        ),
    ]
    print(printable("\n".join(lines)))
