"""What `check` and `evaluate` share in reading a log of answers."""

from collections.abc import Iterator
from importlib.metadata import version
from itertools import islice
from pathlib import Path

from pydantic import Field

from claimlab.cache import Cache
from claimlab.checking.check import Checker
from claimlab.checking.logs import NO_SOURCES, Line, Summary, check_resuming
from claimlab.cli.options import FileOptions, ModelOptions
from claimlab.data.answer_logs import Answer, AnswerColumns, read_answers
from claimlab.data.files import files_stamp
from claimlab.progress import log, progress_bar
from claimlab.records import ClaimlabError
from claimlab.settings import Columns
from claimlab.storage import file_digest

WARNINGS_SHOWN = 20


class AnswerFileOptions(FileOptions):
    columns: AnswerColumns = Field(
        default=AnswerColumns(), description="name or number a column: .id, .question, .answer or .sources"
    )

    def for_claims(self) -> FileOptions:
        columns = Columns(**self.columns.model_dump(include=set(Columns.model_fields)))
        return self.model_copy(update={"columns": columns})


def count_answers(path: Path, data: AnswerFileOptions) -> int:
    """A first pass finds a fault of the whole file before a model is loaded, and gives the bar its end."""
    count, first_fault, any_good = 0, None, False
    for answer in read_answers(path, data, data.columns):
        count, first_fault, any_good = count + 1, first_fault or answer.fault, any_good or not answer.fault
    if not any_good:
        raise ClaimlabError(f"{first_fault} No row can be read.")
    return count


def checked_log(
    checker: Checker, options: ModelOptions, path: Path, data: AnswerFileOptions, total: int, summary: Summary
) -> Iterator[tuple[Answer, Line]]:
    """Each answer with its line, which is also added to `summary`."""

    def answers() -> Iterator[Answer]:
        # A log may grow while it is read.
        return islice(read_answers(path, data, data.columns), total)

    retriever = checker.verifier.retriever
    if retriever.index is None and all(answer.sources is None for answer in answers()):
        raise ClaimlabError(f"{path}: {NO_SOURCES}")
    settings = options.model_dump(mode="json", exclude={"output", "min_faithfulness"})
    stamp = files_stamp(retriever.settings.archive, *(settings.get(key) for key in ("verifier", "ckpt", "worthy")))
    key = ["answers", version("claimlab"), file_digest(path), settings, stamp]
    lines = check_resuming(checker, answers(), Cache(options.cache).unfinished(key))
    with progress_bar("checking", total, "answer") as bar:
        for line, answer in zip(lines, answers(), strict=True):
            summary.add(line)
            if "error" in line and summary.failed <= WARNINGS_SHOWN:
                log.warning("%s", line["error"])
            bar.update()
            yield answer, line
