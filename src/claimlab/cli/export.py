from typing import Literal

from pydantic import Field

from claimlab.cache import Cache
from claimlab.cli.options import CommonOptions, FileOptions, UserPath, parse
from claimlab.data.claims import given_evidence, read_claims
from claimlab.data.labels import labelled_rows
from claimlab.pipeline.export import export
from claimlab.pipeline.manifest import find_model
from claimlab.pipeline.model import Model
from claimlab.pipeline.run_folder import HELD_OUT, Run
from claimlab.records import ClaimlabError, Claims
from claimlab.reports.tables import span
from claimlab.scorers.runtime import Runtime


class Options(CommonOptions):
    """claimlab export ckpt=RUN backend=onnx-int8"""

    ckpt: UserPath = Field(description="a run's folder, or its saved model")
    backend: Literal["onnx", "onnx-int8"] = Field(default="onnx", description="onnx or onnx-int8")
    input: UserPath | None = Field(
        default=None, description="labelled rows to check on; the run's held-out rows if unset"
    )
    min_agreement: float = Field(default=0.97, ge=0, le=1, description="refuse below this share of unchanged labels")
    max_loss: float = Field(default=0.005, ge=0, description="refuse if the score falls by more")
    data: FileOptions = FileOptions()


def _rows_to_check(options: Options, model: Model) -> Claims:
    if options.input:
        return labelled_rows(
            read_claims(options.input, options.data.for_model(model), labelled=True), model.task
        ).claims
    run = Run(find_model(options.ckpt).parent)
    if not (run.folder / HELD_OUT).is_file():
        raise ClaimlabError(f"{options.ckpt} has no held-out rows beside it to check the export on. Give input=.")
    rows = run.held_out()
    given = [given_evidence([found["text"] for found in row["evidence"]]) for row in rows]
    ids, texts, labels = ([row[key] for row in rows] for key in ("id", "text", "truth"))
    return Claims(ids, texts, labels, evidence=None if model.researcher.index else given)


def main(arguments: list[str]) -> None:
    options = parse(Options, arguments)
    cache = Cache(options.cache)
    claims = _rows_to_check(options, Model.load(options.ckpt, Runtime(), cache))
    result = export(options.ckpt, options.backend, claims, cache, options.min_agreement, options.max_loss)
    change = result.score_change
    print(
        f"backend={options.backend} gives the same label on {result.same_label:.2%} of {result.rows} rows. "
        f"Probabilities move by at most {result.largest_probability_change:.2g}, "
        f"and the score by {change.value:+.4f} {span(change.low, change.high, '+')}."
    )
