from collections import Counter
from pathlib import Path

from pydantic import Field

from claimlab.checking.check import Checker
from claimlab.cli.options import ArticleOptions, UserPath, parse, refuse_overwriting
from claimlab.cli.streams import rows_to
from claimlab.data.predictions import write_json_lines
from claimlab.documents.reading import read_document
from claimlab.model.built_in import DEFAULT
from claimlab.progress import log
from claimlab.records import ClaimlabError
from claimlab.reports.article import write_article
from claimlab.settings import Encoding, Settings


class TextOptions(Settings):
    encoding: Encoding | None = Field(default=None, description="the file's encoding, if it is not UTF-8")


class Options(ArticleOptions):
    """claimlab check input=article.docx evidence.archive=docs/ output=article.html"""

    verifier: UserPath = Field(default=Path(DEFAULT), description="a verification run, or a built-in model")
    input: UserPath = Field(description="an article, as PDF, Word, HTML, Markdown or text")
    output: UserPath | None = Field(default=None, description=".html or .jsonl; JSON Lines on standard output if unset")
    data: TextOptions = TextOptions()


def main(arguments: list[str]) -> None:
    options = parse(Options, arguments)
    output = options.output
    if output and output.suffix.lower() not in (".html", ".htm", ".jsonl"):
        raise ClaimlabError(f"{output}: end the name in .html or .jsonl.")
    refuse_overwriting(output, options.input)
    document = read_document(options.input, options.data.encoding)
    for remark in document.remarks:
        log.warning("%s: %s", options.input, remark)
    worthy = options.load_worthy()
    verifier = options.load(options.verifier)
    if verifier.retriever.index is None and not verifier.needs_evidence:
        log.warning("The verifier has no archive, so every claim will be unverified. Train it with evidence.archive=.")
    report = Checker(verifier, worthy, options.threshold, options.language).check(document.blocks)
    if not report.sentences:
        raise ClaimlabError(f"{options.input} has no text.")
    if output and output.suffix.lower() != ".jsonl":
        skipped = verifier.retriever.archive_notes
        write_article(output, options.input.name, report, document.remarks + skipped)
    else:
        with rows_to(output) as file:
            write_json_lines(file, [one.as_json() for one in report.sentences])
    labels = Counter(one.label for one in report.statements)
    counts = ", ".join(f"{count} {label}" for label, count in labels.most_common()) or "none"
    log.info("%d of %d sentences were checked: %s.", labels.total(), len(report.sentences), counts)
