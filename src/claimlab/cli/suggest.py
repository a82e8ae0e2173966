from pathlib import Path
from typing import Literal

from pydantic import Field

from claimlab.cache import Cache
from claimlab.cli.options import CKPT, FileOptions, ModelOptions, UserPath, parse, refuse_overwriting
from claimlab.cli.streams import rows_to
from claimlab.data.claims import CHANCE, ClaimFile, read_claims, text_mark
from claimlab.data.labels import is_label
from claimlab.data.predictions import write_table
from claimlab.data.workbooks import write_workbook
from claimlab.experiments.seen_rows import learnt_from, note_suggested
from claimlab.experiments.suggestion import rows_to_label, uncertain_and_varied, unseen_rows
from claimlab.progress import log
from claimlab.records import ClaimlabError
from claimlab.settings import DataSettings, Paths
from claimlab.settings.built_in import DEFAULT


class Options(ModelOptions):
    """claimlab suggest evidence.archive=docs/ input=pool.csv count=50 output=to_label.xlsx"""

    ckpt: UserPath = Field(default=Path(DEFAULT), description=CKPT)
    input: UserPath = Field(description="claims to pick from; those with a label are passed over")
    labelled: Paths = Field(default=[], description="a file, or [a,b], of claims that are labelled or picked already")
    count: int = Field(default=50, ge=1, le=10_000, description="how many to pick")
    output: UserPath | None = Field(default=None, description=".csv, .tsv or .xlsx; standard output if unset")
    method: Literal["uncertain", "random"] = Field(default="random", description="random, or uncertain and varied")
    purpose: Literal["adapt", "calibrate"] = Field(default="adapt", description="adapt, or calibrate for a fair sample")
    candidates: int = Field(default=1000, ge=1, description="how many claims the model reads, for method=uncertain")
    data: FileOptions = FileOptions()


def _labelled_texts(file: ClaimFile) -> list[str]:
    return [text for text, label in zip(file.claims.texts, file.claims.labels or (), strict=False) if is_label(label)]


def _check_output(options: Options) -> None:
    if not (output := options.output):
        return
    refuse_overwriting(output, options.input, *options.labelled)
    if output.suffix.lower() not in (".csv", ".tsv", ".xlsx"):
        raise ClaimlabError(f"{output}: end the name in .csv, .tsv or .xlsx.")
    if (
        output.is_file()
        and output.stat().st_size
        and _labelled_texts(read_claims(output, DataSettings(), labelled=None))
    ):
        raise ClaimlabError(f"{output} already has labels in it, which would be lost. Choose another name.")


def main(arguments: list[str]) -> None:
    options = parse(Options, arguments)
    _check_output(options)
    if options.purpose == "calibrate" and options.method != "random":
        raise ClaimlabError("Rows to calibrate on must be a fair sample. Leave method= out.")
    model, output = options.load(options.ckpt), options.output
    data = options.data.for_labelling(model, options.input)
    pool = read_claims(options.input, data, labelled=None)
    labelled = _labelled_texts(pool)
    for path in options.labelled:
        # The pool's column names are tried first, and then those that this command writes.
        layout = DataSettings(
            encoding=data.encoding, trained_columns=data.columns.model_copy(update={"evidence": None})
        )
        labelled += read_claims(Path(path).expanduser(), layout, labelled=False).claims.texts
    rows = unseen_rows(pool.claims, {*map(text_mark, labelled), *(learnt_from(options.ckpt) or ())}, options.seed)
    # From the other end, so that a sample to calibrate on does not repeat rows that were picked to adapt on.
    rows = rows[::-1] if options.purpose == "calibrate" else rows
    if not rows:
        raise ClaimlabError(
            f"Every claim in {options.input} is labelled already. Add new ones, or drop its label column."
        )
    read = options.count if options.method == "random" else max(options.count, options.candidates)
    claims = pool.claims.take(rows[:read])
    verdicts = model.decide(model.consider(claims))
    if options.method == "uncertain":
        picks = uncertain_and_varied(verdicts, labelled, options.count)
        claims, verdicts = claims.take(picks), [verdicts[pick] for pick in picks]
        note_suggested(Cache(options.cache), claims.texts)
    table = rows_to_label(
        claims,
        verdicts,
        CHANCE if options.purpose == "calibrate" else "suggest",
        data.columns.group or model.columns.group,
    )
    if output and output.suffix.lower() == ".xlsx":
        write_workbook(output, table, model.labels)
    else:
        with rows_to(output) as file:
            file.write("\ufeff" if output else "")  # Excel takes a file for UTF-8 only with this mark.
            write_table(file, table, "\t" if output and output.suffix.lower() == ".tsv" else ",")
    log.info("Picked %d of %d unlabelled claims. Label each as %s.", len(table), len(rows), " or ".join(model.labels))
