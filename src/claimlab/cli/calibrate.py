from dataclasses import asdict
from pathlib import Path

from pydantic import Field

from claimlab.cache import Cache
from claimlab.cli.options import CKPT, FileOptions, ModelOptions, UserPath, parse
from claimlab.data.claims import read_claims
from claimlab.data.labels import labelled_rows, with_everyday_words
from claimlab.data.training_files import as_scored
from claimlab.experiments.calibration import CALIBRATION, calibrate, refuse_unfair_rows, save_calibrated
from claimlab.experiments.run_folder import MODEL, REPORT
from claimlab.experiments.seen_rows import learnt_from
from claimlab.progress import log
from claimlab.records import ClaimlabError
from claimlab.reports.calibration import curve_table, findings, write_calibration_report
from claimlab.reports.terminal import print_tables
from claimlab.settings.built_in import DEFAULT
from claimlab.storage import atomic, write_json


class Options(ModelOptions):
    """claimlab calibrate ckpt=runs/ours input=more_labelled.csv max_error=0.1 out=runs/trusted"""

    ckpt: UserPath = Field(default=Path(DEFAULT), description=CKPT)
    input: UserPath = Field(description="a random sample of claims, labelled, that the model has not trained on")
    max_error: float = Field(
        default=0.1, ge=0.0001, lt=1, description="the share of trusted verdicts that may be wrong"
    )
    out: UserPath = Field(description="the folder for the calibrated model")
    data: FileOptions = FileOptions()


def main(arguments: list[str]) -> None:
    options = parse(Options, arguments)
    out = options.out
    if out.exists() and (
        out.is_file() or {path.name for path in out.iterdir()} not in (set(), {CALIBRATION, MODEL, REPORT})
    ):
        raise ClaimlabError(f"{out} holds something other than a calibrated model. Choose another out=.")
    model = options.load(options.ckpt)
    file = read_claims(options.input, options.data.for_labelling(model, options.input), labelled=True)
    file = labelled_rows(file, model.task, with_everyday_words(options.task.label_map, file.claims.labels or ()))
    if (learnt := learnt_from(options.ckpt)) is None:
        log.warning(
            "%s does not say what it was trained on. The promise holds only if not on these rows.", options.ckpt
        )
    if model.columns.group and not file.claims.groups:
        log.warning("The model was trained with groups, and these rows have none. Name any with data.columns.group=.")
    refuse_unfair_rows(file, learnt or set(), Cache(options.cache))
    result = calibrate(model, as_scored(file, model.task), options.max_error)
    with atomic(out) as scratch:
        save_calibrated(model, result.trust, options.ckpt, learnt, scratch / MODEL)
        write_json(scratch / CALIBRATION, asdict(result))
        write_calibration_report(scratch / REPORT, result)
    print_tables([curve_table(result)])
    print("", *findings(result), f"Chart: {out / REPORT}", f"Predict with ckpt={out}", sep="\n")
