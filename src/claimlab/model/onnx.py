"""A saved model's transformers exported to ONNX, and kept only if the model still gives the same answers."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from claimlab.data.folds import units
from claimlab.evaluation.bootstrap import Estimate, Labelled, paired_difference
from claimlab.model.manifest import find_model, read_manifest, write_manifest
from claimlab.model.model import Model
from claimlab.networks.int8 import EXPORTED
from claimlab.networks.runtime import Backend
from claimlab.networks.spec import SPEC, WEIGHTS
from claimlab.records import ClaimlabError, Claims
from claimlab.storage import atomic, link_file, link_folder, read_json, scratch_beside


@dataclass(frozen=True)
class Agreement:
    rows: int
    same_label: float
    largest_probability_change: float
    score_change: Estimate


def _link(source: Path, target: Path) -> None:
    with atomic(target) as scratch:
        (link_folder if source.is_dir() else link_file)(source, scratch)


def export_onnx(
    path: Path,
    backend: Backend,
    claims: Claims,
    load: Callable[[Path, Backend], Model],
    min_agreement: float,
    max_loss: float,
) -> Agreement:
    from claimlab.networks.onnx_export import export_fp32, export_int8

    folder = find_model(path)
    manifest = read_manifest(folder)
    with scratch_beside(folder) as trial:
        link_folder(folder, trial)
        exported: dict[tuple[str | None, ...], Path] = {}
        files = []
        for network in sorted(spec.parent for spec in trial.rglob(SPEC) if spec.parent.name != EXPORTED):
            if network.name == WEIGHTS or read_json(network / SPEC).get("int8"):
                continue
            place = network.relative_to(trial).as_posix()
            weights = tuple(
                manifest["files"].get(f"{place}/{name}") for name in ("model.safetensors", "head.safetensors", SPEC)
            )
            if weights in exported:
                _link(exported[weights], network / exported[weights].name)
            else:
                exported[weights] = (export_int8 if backend == "onnx-int8" else export_fp32)(network)
            files.append(network / exported[weights].name)
        write_manifest(trial, manifest)
        agreement = _agreement(load(folder, "torch"), load(trial, backend), claims)
        if agreement.same_label < min_agreement or agreement.score_change.value < -max_loss:
            raise ClaimlabError(
                f"The {backend} export is refused: it gives the same label on {agreement.same_label:.1%} of "
                f"{agreement.rows} rows (min_agreement={min_agreement}) and changes the score by "
                f"{agreement.score_change.value:+.4f} (max_loss={max_loss}). Use backend=onnx or torch."
            )
        for file in files:
            _link(file, folder / file.relative_to(trial))
    write_manifest(folder, manifest)
    return agreement


def _agreement(original: Model, exported: Model, claims: Claims) -> Agreement:
    before, after = (model.decision.classify(model.consider(claims)) for model in (original, exported))
    return Agreement(
        rows=len(claims),
        same_label=float(np.mean(before.predicted == after.predicted)),
        largest_probability_change=float(np.abs(before.probabilities - after.probabilities).max()),
        score_change=paired_difference(
            Labelled(original.task, original.task.encode(claims.labels), units(claims)),
            after.predicted,
            before.predicted,
        ),
    )
