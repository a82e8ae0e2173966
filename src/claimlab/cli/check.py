from collections import Counter
from pathlib import Path

from pydantic import Field

from claimlab.cli.options import ModelOptions, UserPath, parse, refuse_overwriting
from claimlab.cli.streams import rows_to
from claimlab.data.predictions import write_json_lines
from claimlab.evidence.documents.reading import read_document
from claimlab.model.article import article_text, check_article
from claimlab.model.built_in import DEFAULT
from claimlab.progress import log
from claimlab.records import ClaimlabError
from claimlab.reports.pages import write_page
from claimlab.settings import Encoding, Settings


class TextOptions(Settings):
    encoding: Encoding | None = Field(default=None, description="the file's encoding, if it is not UTF-8")


class Options(ModelOptions):
    """claimlab check input=article.docx evidence.archive=docs/ output=article.html"""

    worthy: UserPath | None = Field(
        default=None, description="a task=checkworthy run; without one, every statement is checked"
    )
    verifier: UserPath = Field(default=Path(DEFAULT), description="a verification run, general or general-multilingual")
    input: UserPath = Field(description="an article, as PDF, Word, HTML, Markdown or text")
    output: UserPath | None = Field(default=None, description=".html or .jsonl; JSON Lines on standard output if unset")
    threshold: float | None = Field(
        default=None, ge=0, le=1, description="check sentences at least this worthy; 0 checks all"
    )
    language: str = Field(default="en", description="for splitting sentences")
    data: TextOptions = TextOptions()


def main(arguments: list[str]) -> None:
    options = parse(Options, arguments)
    output = options.output
    if output and output.suffix.lower() not in (".html", ".htm", ".jsonl"):
        raise ClaimlabError(f"{output}: end the name in .html or .jsonl.")
    refuse_overwriting(output, options.input)
    if options.threshold and not options.worthy:
        raise ClaimlabError("threshold= needs a check-worthiness model. Give worthy=RUN.")
    document = read_document(options.input, options.data.encoding)
    for remark in document.remarks:
        log.warning("%s: %s", options.input, remark)
    worthy = options.load(options.worthy, with_changes=False) if options.worthy else None
    verifier = options.load(options.verifier)
    sentences = check_article(document.blocks, worthy, verifier, options.language, options.threshold)
    if output and output.suffix.lower() != ".jsonl":
        skipped = verifier.retriever.index.facts.get("skipped", []) if verifier.retriever.index else []
        page = {"text": article_text(document.blocks), "sentences": sentences, "remarks": document.remarks + skipped}
        write_page(output, "article", title=options.input.name, task=verifier.task, is_ranked=bool(worthy), **page)
    else:
        with rows_to(output) as file:
            write_json_lines(file, sentences)
    labels = Counter(one["label"] for one in sentences if one["checked"])
    counts = ", ".join(f"{count} {label}" for label, count in labels.most_common()) or "none"
    log.info("%d of %d sentences were checked: %s.", labels.total(), len(sentences), counts)
