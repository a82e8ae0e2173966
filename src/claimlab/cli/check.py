import sys
from collections import Counter
from contextlib import nullcontext
from pathlib import Path

from pydantic import AliasChoices, Field

from claimlab.checking.check import Checker
from claimlab.checking.logs import Summary
from claimlab.cli.answers import AnswerFileOptions, checked_log, count_answers
from claimlab.cli.options import ArticleOptions, UserPath, parse, refuse_overwriting
from claimlab.cli.streams import rows_to
from claimlab.data.cells import literal
from claimlab.data.files import kind_of, read_text
from claimlab.data.predictions import write_json_lines
from claimlab.data.tables import TABLES
from claimlab.documents.blocks import Block
from claimlab.documents.reading import DOCUMENTS, PLAIN, read_document
from claimlab.progress import log
from claimlab.records import ClaimlabError
from claimlab.settings.built_in import DEFAULT

UNDER_THE_MINIMUM = 3


class Options(ArticleOptions):
    """claimlab check input=article.docx evidence.archive=docs/ output=article.html
    claimlab check input=answers.jsonl output=checked.jsonl min_faithfulness=0.9"""

    verifier: UserPath = Field(
        default=Path(DEFAULT),
        validation_alias=AliasChoices("verifier", "ckpt"),
        description="a verification run, or a built-in model",
    )
    input: UserPath = Field(description="an article as a document, or a table of answers with their sources")
    output: UserPath | None = Field(default=None, description=".html or .jsonl; JSON Lines on standard output if unset")
    min_faithfulness: float | None = Field(
        default=None, ge=0, le=1, description="exit with status 3 where the mean faithfulness is lower"
    )
    data: AnswerFileOptions = AnswerFileOptions()

    @property
    def page(self) -> Path | None:
        return self.output if self.output and self.output.suffix.lower() != ".jsonl" else None

    def checker(self) -> Checker:
        worthy = self.load_worthy()
        return Checker(self.load(self.verifier), worthy, self.threshold, self.language)


def _read_article(path: Path, encoding: str | None) -> tuple[str | list[Block], list[str]]:
    """Plain text stays a string, so that offsets count the file's own characters."""
    document = read_document(path, encoding)
    if kind_of(path) in DOCUMENTS and kind_of(path) not in PLAIN:
        return document.blocks, document.remarks
    text = read_text(path, encoding)
    starts = (literal(text), literal(text.lstrip().partition("\n")[0]))
    if any(isinstance(one, dict) or (isinstance(one, list) and one and isinstance(one[0], dict)) for one in starts):
        raise ClaimlabError(f"{path} holds JSON, not an article. To check it as a log of answers, name it .jsonl.")
    return text, document.remarks


def _check_article(options: Options) -> Summary:
    content, remarks = _read_article(options.input, options.data.encoding)
    for remark in remarks:
        log.warning("%s: %s", options.input, remark)
    checker = options.checker()
    if checker.verifier.retriever.index is None and not checker.needs_sources:
        log.warning("The verifier has no archive, so every claim will be unverified. Train it with evidence.archive=.")
    report = checker.check(content)
    if not report.sentences:
        raise ClaimlabError(f"{options.input} has no text.")
    if options.page:
        from claimlab.reports.article import write_article

        write_article(options.page, options.input.name, report, remarks + checker.verifier.retriever.archive_notes)
    else:
        with rows_to(options.output) as file:
            write_json_lines(file, [one.as_json() for one in report.sentences])
    labels = Counter(one.label for one in report.statements)
    counts = ", ".join(f"{count} {label}" for label, count in labels.most_common()) or "none"
    log.info("%d of %d sentences were checked: %s.", labels.total(), len(report.sentences), counts)
    summary = Summary()
    summary.add(report.as_json())
    return summary


def _check_answers(options: Options) -> Summary:
    total, summary = count_answers(options.input, options.data), Summary()
    checked = checked_log(options.checker(), options, options.input, options.data, total, summary)
    if options.page:
        from claimlab.reports.answers import write_answers

        write_answers(options.page, options.input.name, checked, summary)
    else:
        # With a minimum, a reader that leaves early must not end the command, which would then seem to have passed.
        is_gate = options.min_faithfulness is not None and options.output is None
        with nullcontext(sys.stdout) if is_gate and not sys.stdout.isatty() else rows_to(options.output) as file:
            for _, line in checked:
                write_json_lines(file, [line])
                sys.stdout.flush()
    log.info("%s", summary)
    if summary.failed == total:
        raise ClaimlabError(f"No row of {options.input} could be checked.")
    return summary


def main(arguments: list[str]) -> None:
    options = parse(Options, arguments)
    if options.output and options.output.suffix.lower() not in (".html", ".htm", ".jsonl"):
        raise ClaimlabError(f"{options.output}: end the name in .html or .jsonl.")
    refuse_overwriting(options.output, options.input)
    summary = _check_answers(options) if kind_of(options.input) in TABLES else _check_article(options)
    if options.min_faithfulness is not None and (shortfall := summary.shortfall(options.min_faithfulness)):
        log.error("%s", shortfall)
        sys.exit(UNDER_THE_MINIMUM)
