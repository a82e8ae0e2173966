from dataclasses import replace
from pathlib import Path

from pydantic import Field

from claimlab.checking.scoring import compare_answers, holds_checked_answers
from claimlab.cli.options import CommonOptions, FileOptions, UserPath, parse, refuse_other_format, refuse_overwriting
from claimlab.data.claims import read_claims
from claimlab.data.labels import find_task, labelled_rows
from claimlab.data.predictions import write_table
from claimlab.experiments.comparison import Leaderboard, Reference, compare
from claimlab.records import ClaimlabError
from claimlab.reports.answers import comparison_table
from claimlab.reports.leaderboard import leaderboard_rows, leaderboard_tables
from claimlab.reports.markup import as_latex, as_markdown
from claimlab.reports.pages import write_sweep_report
from claimlab.reports.terminal import print_tables
from claimlab.settings import DataSettings, TaskSettings, validated
from claimlab.storage import atomic_text, write_json, write_text


class Options(CommonOptions):
    """claimlab compare RUN_OR_SWEEP... PREDICTIONS.csv... by=topic output=table.tex
    claimlab compare checked-a.jsonl checked-b.jsonl"""

    by: str | None = Field(default=None, description="also rank within each value of this column")
    output: UserPath | None = Field(default=None, description=".html, .csv, .md or .tex")
    input: UserPath | None = Field(default=None, description="the rows: their labels, where no run has them, and by=")
    data: FileOptions = FileOptions()
    task: TaskSettings = Field(default=TaskSettings(), description="where no run says: .metric and .positive")


def show_leaderboard(board: Leaderboard, output: Path | None) -> None:
    print_tables(leaderboard_tables(board))
    kind = output.suffix.lower() if output else ""
    if output and kind == ".csv":
        with atomic_text(output) as file:
            write_table(file, leaderboard_rows(board) if board.rows else [])
    elif output and kind in (".md", ".tex"):
        write_text(output, (as_markdown if kind == ".md" else as_latex)(leaderboard_tables(board, with_runs=False)))
    elif output:
        write_sweep_report(output, board)
    if output:
        print(f"\nReport: {output}")
    if not board.standings:
        raise ClaimlabError("No run finished.")


def _reference(options: Options, only_files: bool) -> Reference | None:
    if options.input is None:
        if only_files:
            raise ClaimlabError("Prediction files need true labels to be scored on. Add a run, or input=labelled.csv.")
        return None
    reference = Reference(options.input, validated(DataSettings, options.data.model_dump()))
    if not only_files:
        return reference
    if options.task.metric == "f1" and not options.task.positive:
        raise ClaimlabError("task.metric=f1 needs task.positive.")
    file = read_claims(reference.path, reference.data, labelled=True)
    task = find_task(options.task, [file])
    return replace(reference, task=task, rows=labelled_rows(file, task, options.task.label_map).claims)


def _compare_answers(paths: list[Path], options: Options) -> None:
    output = options.output
    if len(paths) != 2 or options.by or options.input:
        raise ClaimlabError("Checked answers are compared two files at a time, with no by= or input=.")
    if output and output.suffix.lower() not in (".json", ".md", ".tex"):
        raise ClaimlabError(f"{output}: end the name in .json, .md or .tex.")
    figures = compare_answers(*paths)
    print_tables(tables := [comparison_table(figures)])
    if output and output.suffix.lower() == ".json":
        write_json(output, figures)
    elif output:
        write_text(output, (as_markdown if output.suffix.lower() == ".md" else as_latex)(tables))


def main(arguments: list[str]) -> None:
    named = [word for word in arguments if Path(word).exists() or not ("=" in word or word.startswith("-"))]
    options, paths = (
        parse(Options, [word for word in arguments if word not in named]),
        [Path(word).expanduser() for word in named],
    )
    refuse_overwriting(options.output, options.input, *paths)
    if any(map(holds_checked_answers, paths)):
        return _compare_answers(paths, options)
    refuse_other_format(options.output, ".html", ".htm", ".csv", ".md", ".tex")
    if not paths:
        raise ClaimlabError("Name the runs, sweeps or files to compare: claimlab compare runs/first runs/second")
    reference = _reference(options, all(path.is_file() for path in paths))
    show_leaderboard(compare(paths, options.by, reference), options.output)
