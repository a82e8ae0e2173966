"""Opening a saved model, or a Lightning checkpoint."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from claimlab.decision.decide import Decision
from claimlab.evidence.archive import require_archive
from claimlab.evidence.hybrid import retriever_class
from claimlab.evidence.retrieval import Retriever
from claimlab.model import format1, format2
from claimlab.model.built_in import is_published, published_model
from claimlab.model.manifest import find_model, read_manifest
from claimlab.model.model import ALL_ROWS, Model
from claimlab.networks.runtime import Runtime
from claimlab.progress import log
from claimlab.records import ClaimlabError, Task
from claimlab.scorers import registry
from claimlab.scorers.encoder import EncoderScorer
from claimlab.scorers.protocol import Scorer
from claimlab.scorers.stored import StoredScorer
from claimlab.settings import Columns, EvidenceSettings, StoredSettings, validated


@dataclass(frozen=True)
class Changes:
    """What the user replaces in a saved model."""

    archive: str | Path | None = None
    encoding: str | None = None
    embed: bool | None = None
    # Other keys of the `evidence` settings.
    search: Mapping[str, Any] = field(default_factory=dict)
    # What a published checker's labels mean.
    label_map: Mapping[str, str] = field(default_factory=dict)
    # By voter, changed settings.
    voters: Mapping[str, Any] = field(default_factory=dict)
    # By scorer: its class, where no entry point names one, or a stored scorer's new settings.
    classes: Mapping[str, Any] = field(default_factory=dict)
    files: Mapping[str, Any] = field(default_factory=dict)


def current_manifest(folder: Path, unused_suffixes: tuple[str, ...] = ()) -> dict[str, Any]:
    """A model's manifest as the present format has it."""
    manifest = read_manifest(folder, unused_suffixes)
    for version, module in enumerate((format1, format2), 1):
        manifest = module.migrated(manifest) if manifest["format_version"] <= version else manifest
    return manifest


def load_model(path: Path, runtime: Runtime, changes: Changes | None = None) -> Model:
    changes = changes or Changes()
    is_checkpoint = path.suffix == ".ckpt" and path.is_file()
    if is_checkpoint:
        model = _from_checkpoint(path, runtime)
    elif is_published(path):
        if changes.archive:
            require_archive(Path(changes.archive).expanduser())  # A mistyped path is told before any download.
        model = published_model(path, runtime, changes.search, changes.label_map)
    else:
        model = _from_folder(find_model(path), runtime, changes)
    if changes.search and not is_published(path):
        model = replace(model, retriever=_other_search(model.retriever, changes, runtime))
    if changes.archive:
        if not (is_checkpoint or model.reads_evidence or model.retriever.settings.archive or model.columns.evidence):
            raise ClaimlabError(f"{path} was trained without evidence. Train with evidence.archive= to read one.")
        return replace(model, retriever=model.retriever.with_archive(changes.archive, changes.encoding, changes.embed))
    if is_checkpoint and model.reads_evidence:
        raise ClaimlabError(f"{path} is an evidence reader. Give it evidence.archive=, or use the run's folder.")
    return model


def _other_search(saved: Retriever, changes: Changes, runtime: Runtime) -> Retriever:
    settings = validated(EvidenceSettings, {**saved.settings.model_dump(), **changes.search}, "evidence")
    if all(
        getattr(settings, key) == getattr(saved.settings, key) for key in ("method", "embedder", "reranker", "int8")
    ):
        return replace(saved, settings=settings)
    if saved.index and not changes.archive:
        raise ClaimlabError("Another kind of search needs an index of its own. Give evidence.archive= too.")
    where: dict[str, Any] = {"archive": changes.archive, "encoding": changes.encoding}
    where |= {} if changes.embed is None else {"embed": changes.embed}
    return retriever_class(settings.method).build(settings.model_copy(update=where), runtime)


def _from_folder(folder: Path, runtime: Runtime, changes: Changes) -> Model:
    manifest = current_manifest(folder, (".onnx",) if runtime.backend == "torch" else ("model.safetensors",))
    for kind, changed in (("voter", changes.voters), ("scorer", {**changes.classes, **changes.files})):
        if unknown := set(changed) - set(manifest[f"{kind}s"]):
            raise ClaimlabError(
                f"{folder} has no {kind} {unknown.pop()}. Its {kind}s are: {list(manifest[f'{kind}s'])}."
            )
    task, runtime = Task.from_json(manifest["task"]), runtime.as_trained(*manifest.get("precision", ("auto", None)))
    scorers = {name: load_members(folder, manifest, name, runtime, changes) for name in manifest["scorers"]}
    if manifest["format_version"] == 1:
        scorers |= format1.frozen_scorers(folder, manifest, runtime)
    panel = None
    if manifest["voters"]:
        from claimlab.voters.panel import Panel

        panel = Panel.load(folder, manifest["voters"], changes.voters, task, runtime)
    retriever = retriever_class(manifest["retrieval"]["settings"]["method"]).load(
        folder, manifest["retrieval"], runtime
    )
    return Model(
        Decision.from_json(task, manifest["decision"]), scorers, retriever, panel, Columns(**manifest["columns"])
    )


def load_members(
    folder: Path, manifest: Mapping[str, Any], name: str, runtime: Runtime, changes: Changes
) -> dict[str, Scorer]:
    saved = manifest["scorers"][name]
    places = {split: folder / "scorers" / name / split for split in saved["members"]}
    if saved_as := saved.get("saved_as"):
        return {split: format2.load_verifier(one, saved_as, manifest["task"], runtime) for split, one in places.items()}
    if name in changes.classes:
        kind: type[Scorer] | None = registry.with_defaults(changes.classes[name])
    else:
        kind = registry.find(saved["type"] or name)
    if kind is None or (saved["type"] is None and name not in changes.classes and kind.__name__ != saved["class"]):
        raise ClaimlabError(
            f"{folder} has the scorer {name}, of the class {saved['class']}, and a saved model holds no code. Install "
            f"it as the {registry.GROUP} entry point {saved['type'] or name!r}, or name it: "
            f"scorers.{name}._target_=MODULE.{saved['class']}."
        )
    members = {split: kind.load(place, runtime) for split, place in places.items()}
    if name in changes.files:
        if not isinstance(stored := members.get(ALL_ROWS), StoredScorer):
            raise ClaimlabError(f"scorers.{name} does not read a file, so it has none to replace.")
        members[ALL_ROWS] = stored.with_file(validated(StoredSettings, changes.files[name], f"scorers.{name}"))
    return members


def _from_checkpoint(path: Path, runtime: Runtime) -> Model:
    from claimlab.finetune.module import from_checkpoint

    module = from_checkpoint(path)
    scorer = EncoderScorer.from_module(module, runtime)
    log.warning("%s is a Lightning checkpoint: predicting with that encoder alone, without the blend.", path)
    model = Model.assemble(module.task, {"reader" if scorer.sentences else "encoder": scorer})
    return replace(model, retriever=Retriever(runtime=runtime))
