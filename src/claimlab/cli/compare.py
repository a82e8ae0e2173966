from pathlib import Path

from pydantic import Field

from claimlab.cli.options import CommonOptions, UserPath, parse, refuse_other_format
from claimlab.pipeline.comparison import compare
from claimlab.records import ClaimlabError
from claimlab.reports.pages import write_sweep_report
from claimlab.reports.tables import leaderboard_tables
from claimlab.reports.terminal import print_tables


class Options(CommonOptions):
    """claimlab compare RUN_OR_SWEEP..."""

    output: UserPath | None = Field(default=None, description="also write the comparison as an HTML page")


def show_leaderboard(folders: list[Path], page: Path | None) -> None:
    board = compare(folders)
    print_tables(leaderboard_tables(board))
    if page:
        write_sweep_report(page, board)
        print(f"\nReport: {page}")
    if not board.standings:
        raise ClaimlabError("No run finished.")


def main(arguments: list[str]) -> None:
    folders = [word for word in arguments if Path(word).is_dir() or not ("=" in word or word.startswith("-"))]
    options = parse(Options, [word for word in arguments if word not in folders])
    refuse_other_format(options.output, ".html", ".htm")
    if not folders:
        raise ClaimlabError("Name the runs or sweeps to compare: claimlab compare runs/first runs/second")
    show_leaderboard([Path(folder).expanduser() for folder in folders], options.output)
