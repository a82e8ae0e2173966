from collections.abc import Iterable, Iterator
from pathlib import Path

from pydantic import Field

from claimlab.cli.options import CKPT, FileOptions, ModelOptions, UserPath, parse, refuse_overwriting
from claimlab.cli.streams import rows_to
from claimlab.data.claims import count_claims, read_claims, stream_claims
from claimlab.data.predictions import Format, choose_format, write_verdicts
from claimlab.model.model import Model
from claimlab.progress import log, progress_bar
from claimlab.records import ClaimlabError, Verdict
from claimlab.settings import DataSettings
from claimlab.settings.built_in import DEFAULT

ROWS_PER_CHUNK = 4096
# Reading is slow, so its rows are written sooner.
ROWS_PER_READING = 64


class Options(ModelOptions):
    """claimlab predict ckpt=RUN input=claims.csv output=predictions.csv
    claimlab predict evidence.archive=docs/ text="The port opened in 1950." """

    ckpt: UserPath = Field(default=Path(DEFAULT), description=CKPT)
    input: UserPath | None = Field(default=None, description="CSV, TSV, a workbook, JSON or Parquet")
    text: str | None = Field(default=None, description="one claim, in place of input")
    output: UserPath | None = Field(default=None, description=".csv, .tsv or .jsonl; standard output if unset")
    format: Format = Field(default="auto", description="auto, csv, tsv, jsonl, contest, checkthat, fever or scifact")
    subtask: str = Field(default="1", description="subtaskID, for format=contest")
    run_id: str = Field(default="claimlab", description="run_id, for format=checkthat")
    shift: bool = Field(default=False, description="true suits a run to this file's own shares of the labels")
    data: FileOptions = FileOptions()


def _answer_file(model: Model, path: Path, data: DataSettings, counting_calls: bool) -> Iterator[Verdict]:
    # A first pass finds a bad row before any work is spent, and gives the bar its end.
    total = count_claims(path, data)
    with progress_bar("predicting", total) as bar:
        size = ROWS_PER_READING if model.needs_evidence else ROWS_PER_CHUNK
        for claims in stream_claims(path, data, total if counting_calls else size):
            yield from model.decide(model.consider(claims))
            bar.update(len(claims))


def _answer_with_shift(model: Model, options: Options) -> list[Verdict]:
    """The whole file is scored before any of it is answered."""
    from claimlab.experiments.shifting import held_out_run, with_shifted_shares

    if options.input is None:
        raise ClaimlabError("shift=true needs a file of claims as input=.")
    run, file = (
        held_out_run(options.ckpt, model),
        read_claims(options.input, options.data.for_model(model), labelled=False),
    )
    case = model.consider(file.claims)
    return with_shifted_shares(model, run, case).decide(case)


def main(arguments: list[str]) -> None:
    options = parse(Options, arguments)
    if (options.input is None) == (options.text is None):
        raise ClaimlabError('Give either input=FILE or text="A claim."')
    refuse_overwriting(options.output, options.input)
    model = options.load(options.ckpt)
    form = choose_format(options.output, options.format, model.task)
    verdicts: Iterable[Verdict]
    if options.shift:
        verdicts = _answer_with_shift(model, options)
    elif options.input:
        verdicts = _answer_file(model, options.input, options.data.for_model(model), options.asking.dry_run)
    else:
        verdicts = model.predict([options.text or ""])
        if not options.output and options.format == "auto":
            from claimlab.reports.terminal import print_verdict

            print_verdict(verdicts[0])
            return
    with rows_to(options.output) as file:
        write_verdicts(file, verdicts, form, model.task, options.subtask, options.run_id)
    if options.output:
        log.info("Wrote %s", options.output)
