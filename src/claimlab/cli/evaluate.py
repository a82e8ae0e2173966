from pathlib import Path

from pydantic import Field

from claimlab.cli.options import (
    CKPT,
    FileOptions,
    LabelOptions,
    ModelOptions,
    UserPath,
    parse,
    refuse_other_format,
    refuse_overwriting,
)
from claimlab.experiments.evaluation import evaluate
from claimlab.experiments.shifting import held_out_run
from claimlab.model.built_in import DEFAULT
from claimlab.reports.tables import result_tables
from claimlab.reports.terminal import print_tables
from claimlab.storage import write_json


class Options(ModelOptions):
    """claimlab evaluate ckpt=RUN input=labelled.csv"""

    ckpt: UserPath = Field(default=Path(DEFAULT), description=CKPT)
    input: UserPath = Field(description="labelled claims; FEVER's own files bring their gold evidence")
    gold: UserPath | None = Field(default=None, description="gold evidence by id, as JSON Lines")
    output: UserPath | None = Field(default=None, description="also write the figures here, as JSON")
    shift: bool = Field(default=False, description="true suits a run to this file's own shares of the labels")
    data: FileOptions = FileOptions()
    task: LabelOptions = LabelOptions()


def main(arguments: list[str]) -> None:
    options = parse(Options, arguments)
    refuse_overwriting(options.output, options.input, options.gold)
    refuse_other_format(options.output, ".json")
    model = options.load(options.ckpt)
    data, run = options.data.for_model(model), held_out_run(options.ckpt, model) if options.shift else None
    figures = evaluate(model, options.input, data, options.gold, options.task.label_map, run)
    print_tables(result_tables(figures, options.input.name))
    if options.output:
        write_json(options.output, figures)
