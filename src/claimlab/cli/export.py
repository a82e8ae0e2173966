from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import Field

from claimlab.cache import Cache
from claimlab.cli.options import FileOptions, LoadOptions, UserPath, parse
from claimlab.data.claims import given_evidence, read_claims
from claimlab.data.labels import labelled_rows
from claimlab.experiments.run_folder import HELD_OUT, Run
from claimlab.model.huggingface import ROWS_CHECKED, chosen_scorer, export_huggingface, left_out
from claimlab.model.loading import load_model
from claimlab.model.manifest import find_model
from claimlab.model.model import Model
from claimlab.model.onnx import export_onnx
from claimlab.networks.runtime import Backend, Runtime
from claimlab.records import ClaimlabError, Claims
from claimlab.reports.tables import metric_name, span


class Options(LoadOptions):
    """claimlab export ckpt=RUN backend=onnx-int8
    claimlab export ckpt=RUN format=huggingface output=FOLDER"""

    ckpt: UserPath = Field(description="a run's folder, or its saved model")
    format: Literal["onnx", "huggingface"] = Field(default="onnx", description="onnx, inside the model, or huggingface")
    output: UserPath | None = Field(default=None, description="the new folder, for format=huggingface")
    scorer: str | None = Field(
        default=None, description="which transformer, for format=huggingface; the encoder if unset"
    )
    backend: Literal["onnx", "onnx-int8"] = Field(default="onnx", description="onnx or onnx-int8")
    input: UserPath | None = Field(
        default=None, description="labelled rows to check on; the run's held-out rows if unset"
    )
    min_agreement: float = Field(default=0.97, ge=0, le=1, description="refuse below this share of unchanged labels")
    max_loss: float = Field(default=0.005, ge=0, description="refuse if the score falls by more")
    data: FileOptions = FileOptions()


def _rows_to_check(options: Options, model: Model, run: Run) -> Claims | None:
    if options.input:
        return labelled_rows(
            read_claims(options.input, options.data.for_model(model), labelled=True), model.task
        ).claims
    if not (run.folder / HELD_OUT).is_file():
        return None
    given = [given_evidence([found["text"] for found in row["evidence"]]) for row in run.held_out()]
    return replace(run.held_out_claims(), evidence=None if model.retriever.index else given)


def _for_huggingface(options: Options, output: Path, model: Model, run: Run, claims: Claims | None) -> None:
    name, score = chosen_scorer(model, options.scorer), None
    if (run.folder / HELD_OUT).is_file() and (own := run.metrics["scorers"].get(name)):
        score = (
            f"On {own['rows']} held-out rows, its recipe had a {metric_name(run.metrics)} of {own['score']:.3f}, "
            f"with the 95% interval {span(*own['interval'])}. {' '.join(run.warnings)}"
        ).strip()
    some = claims and model.retriever.retrieve(claims.take(range(min(len(claims), ROWS_CHECKED))))
    change = export_huggingface(model, name, output, some, score)
    print(
        f"Wrote the {name} to {output}. Its probabilities through transformers.pipeline differ by at most {change:.1g}."
    )
    if parts := left_out(model, name):
        print(f"It leaves out {'; '.join(parts)}.")


def main(arguments: list[str]) -> None:
    options = parse(Options, arguments)
    if (options.format == "huggingface") != bool(options.output):
        raise ClaimlabError("Give format=huggingface together with output=FOLDER. ONNX files go inside the model.")

    def load(path: Path, backend: Backend) -> Model:
        return load_model(path, Runtime(backend, cache=Cache(options.cache)), options.scorer_changes())

    model, run = load(options.ckpt, "torch"), Run(find_model(options.ckpt).parent)
    claims = _rows_to_check(options, model, run)
    if options.output:
        return _for_huggingface(options, options.output, model, run, claims)
    if claims is None:
        raise ClaimlabError(f"{options.ckpt} has no held-out rows beside it to check the export on. Give input=.")
    result = export_onnx(options.ckpt, options.backend, claims, load, options.min_agreement, options.max_loss)
    change = result.score_change
    print(
        f"backend={options.backend} gives the same label on {result.same_label:.2%} of {result.rows} rows. "
        f"Probabilities move by at most {result.largest_probability_change:.2g}, "
        f"and the score by {change.value:+.4f} {span(change.low, change.high, '+')}."
    )
