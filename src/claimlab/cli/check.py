from pydantic import Field

from claimlab.cli.options import ModelOptions, UserPath, parse, refuse_overwriting
from claimlab.cli.streams import rows_to
from claimlab.data.files import read_text
from claimlab.data.predictions import write_json_lines
from claimlab.model.article import check_article
from claimlab.progress import log
from claimlab.records import ClaimlabError
from claimlab.reports.pages import write_page
from claimlab.settings import Encoding, Settings


class TextOptions(Settings):
    encoding: Encoding | None = Field(default=None, description="the file's encoding, if it is not UTF-8")


class Options(ModelOptions):
    """claimlab check worthy=RUN verifier=RUN input=article.txt output=article.html"""

    worthy: UserPath = Field(description="a run trained with task=checkworthy")
    verifier: UserPath = Field(description="a verification run, trained with an archive")
    input: UserPath = Field(description="an article or transcript, as plain text")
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
    text = read_text(options.input, options.data.encoding)
    worthy, verifier = options.load(options.worthy, with_changes=False), options.load(options.verifier)
    sentences = check_article(text, worthy, verifier, options.language, options.threshold)
    if output and output.suffix.lower() != ".jsonl":
        write_page(output, "article", title=options.input.name, text=text, sentences=sentences, task=verifier.task)
    else:
        with rows_to(output) as file:
            write_json_lines(file, sentences)
    log.info("%d of %d sentences were worth checking.", sum(one["checked"] for one in sentences), len(sentences))
