from pathlib import Path
from typing import Any

from pydantic import Field

from claimlab.checking.check import Checker
from claimlab.checking.logs import Summary
from claimlab.checking.scoring import score_answers
from claimlab.cli.answers import AnswerFileOptions, checked_log
from claimlab.cli.options import (
    CKPT,
    ModelOptions,
    UserPath,
    parse,
    refuse_other_format,
    refuse_overwriting,
)
from claimlab.data.answer_logs import holds_answers, read_answers
from claimlab.experiments.evaluation import evaluate
from claimlab.experiments.shifting import held_out_run
from claimlab.records import ClaimlabError
from claimlab.reports.answers import score_table
from claimlab.reports.tables import result_tables
from claimlab.reports.terminal import print_tables
from claimlab.settings.built_in import DEFAULT
from claimlab.storage import write_json


class Options(ModelOptions):
    """claimlab evaluate ckpt=RUN input=labelled.csv"""

    ckpt: UserPath = Field(default=Path(DEFAULT), description=CKPT)
    input: UserPath = Field(description="labelled claims or answers; FEVER's own files bring their gold evidence")
    gold: UserPath | None = Field(default=None, description="gold evidence by id, as JSON Lines")
    output: UserPath | None = Field(default=None, description="also write the figures here, as JSON")
    shift: bool = Field(default=False, description="true suits a run to this file's own shares of the labels")
    data: AnswerFileOptions = AnswerFileOptions()


def _evaluate_claims(options: Options) -> dict[str, Any]:
    model = options.load(options.ckpt)
    data = options.data.for_claims().for_model(model)
    run = held_out_run(options.ckpt, model) if options.shift else None
    figures = evaluate(model, options.input, data, options.gold, options.task.label_map, run)
    print_tables(result_tables(figures, options.input.name))
    return figures


def _evaluate_answers(options: Options) -> dict[str, Any]:
    if options.gold or options.shift:
        raise ClaimlabError(f"gold= and shift= are for claims, and {options.input} holds whole answers.")
    answers = list(read_answers(options.input, options.data, options.data.columns, True, options.task.label_map))
    if fault := next((answer.fault for answer in answers if answer.fault), None):
        raise ClaimlabError(fault)
    checker, summary = Checker(options.load(options.ckpt)), Summary()
    lines = [line for _, line in checked_log(checker, options, options.input, options.data, len(answers), summary)]
    if summary.failed:
        raise ClaimlabError(f"{summary.failed} of the answers could not be checked. Mend or remove their rows.")
    figures = score_answers(answers, lines)
    print_tables([score_table(figures, options.input.name)])
    return figures


def main(arguments: list[str]) -> None:
    options = parse(Options, arguments)
    refuse_overwriting(options.output, options.input, options.gold)
    refuse_other_format(options.output, ".json")
    has_answers = holds_answers(options.input, options.data, options.data.columns)
    figures = _evaluate_answers(options) if has_answers else _evaluate_claims(options)
    if options.output:
        write_json(options.output, figures)
