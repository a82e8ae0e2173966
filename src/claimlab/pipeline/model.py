"""A trained model: scorers, the archive that they read, voters, and the fitted decision."""

import shutil
import tempfile
import weakref
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from claimlab.cache import Cache
from claimlab.data.claims import clean_text, given_evidence, text_fault
from claimlab.decision.decide import Case, Decision
from claimlab.evidence.index import Index
from claimlab.pipeline.fitting import SCORER_TYPES
from claimlab.pipeline.manifest import find_model, read_manifest, write_manifest
from claimlab.pipeline.research import Researcher
from claimlab.progress import log
from claimlab.records import ClaimlabError, Claims, Scores, Task, Verdict
from claimlab.scorers.encoder import EncoderScorer
from claimlab.scorers.linear import LinearScorer
from claimlab.scorers.nli import nli_scores
from claimlab.scorers.protocol import Scorer
from claimlab.scorers.runtime import Runtime
from claimlab.settings import Recipe, merged, validated
from claimlab.storage import atomic, link_folder, read_json, write_json

if TYPE_CHECKING:
    from claimlab.scorers.llm.panel import Panel

PANEL = "panel.json"


def frozen_scores(claims: Claims, task: Task, researcher: Researcher, panel: "Panel | None") -> dict[str, Scores]:
    """What the scorers that need no training say, of claims that the researcher has read."""
    scores = {"nli": nli_scores(claims, task)} if researcher.nli else {}
    return scores | {"knowledge": panel.knowledge(claims)} if panel and panel.recipe.knowledge.voter else scores


def save_model(
    folder: Path,
    decision: Decision,
    members: Mapping[str, list[str]],
    parts: Mapping[str, Path],
    panel: "Panel | None",
    precision: str | None,
) -> None:
    """`parts` are folders to link in, by their place in the model. `members` names each scorer's splits."""
    with atomic(folder) as scratch:
        scratch.mkdir()
        for place, source in parts.items():
            link_folder(source, scratch / place)
        if panel:
            prompt = {"template": panel.prompt.template, "examples": panel.prompt.examples}
            write_json(scratch / PANEL, {"prompt": prompt, "stored": panel.stored})
        content = {"task": vars(decision.task), "config": decision.recipe.model_dump(), "scorers": members}
        write_manifest(scratch, content | {"decision": decision.fitted_values(), "precision": precision})


@dataclass
class Model:
    decision: Decision
    # A scorer with several members, one for each fold, answers with their mean.
    scorers: dict[str, list[Scorer]]
    researcher: Researcher
    panel: "Panel | None" = None

    @property
    def task(self) -> Task:
        return self.decision.task

    @property
    def labels(self) -> tuple[str, ...]:
        return self.task.labels

    def predict(self, texts: Iterable[str], evidence: Sequence[str | list[str]] | None = None) -> list[Verdict]:
        """One verdict for each text. `evidence` gives each text its own sentences, in place of retrieval."""
        texts = [texts] if isinstance(texts, str) else list(texts)
        for number, text in enumerate(texts, 1):
            if fault := text_fault(text) if isinstance(text, str) else f"{text!r} is not a string.":
                raise ClaimlabError(f"Text {number}: {fault}")
        if evidence is not None and len(evidence) != len(texts):
            raise ClaimlabError(f"There are {len(texts)} texts and {len(evidence)} entries of evidence.")
        claims = Claims.from_texts([clean_text(text) for text in texts])
        if evidence is not None:
            claims = replace(claims, evidence=[given_evidence(sentences) for sentences in evidence])
        return self.decide(self.consider(claims)) if texts else []

    def consider(self, claims: Claims) -> Case:
        claims = self.researcher.read(self.researcher.retrieve(claims))
        scores = {name: Scores.mean([one.score(claims) for one in members]) for name, members in self.scorers.items()}
        return Case(claims, scores | frozen_scores(claims, self.task, self.researcher, self.panel))

    def decide(self, case: Case) -> list[Verdict]:
        return self.decision.decide(case, self.panel.ask if self.panel else None)

    @classmethod
    def load(cls, path: Path, runtime: Runtime, cache: Cache, changes: Mapping[str, Any] | None = None) -> Self:
        """`changes` overrides parts of the saved config: `evidence.archive`, `voters` and `ask`."""
        changes = changes or {}
        archive = changes.get("evidence", {}).get("archive")
        index = Index.of(Path(archive).expanduser(), cache, changes["evidence"].get("encoding")) if archive else None
        if path.suffix == ".ckpt" and path.is_file():
            return cls._from_checkpoint(path, runtime, index)
        folder = find_model(path)
        manifest = read_manifest(folder, (".onnx",) if runtime.backend == "torch" else ("model.safetensors",))
        saved = manifest["config"]
        if unknown := set(changes.get("voters", {})) - set(saved["voters"]):
            raise ClaimlabError(f"{path} has no voter {unknown.pop()}. Its voters are: {list(saved['voters'])}.")
        if archive and not validated(Recipe, saved).has_evidence:
            raise ClaimlabError(f"{path} was trained without evidence. Train with evidence.archive= to read one.")
        # How hard to press a server was a choice for that run, not a part of the model.
        recipe = validated(Recipe, merged(saved | {"ask": {}}, changes))
        task = Task.from_json(manifest["task"])
        runtime = runtime.as_trained(str(recipe.trainer.precision), manifest.get("precision"))
        scorers = {
            name: [SCORER_TYPES[name].load(folder / "scorers" / name / split, runtime) for split in splits]
            for name, splits in manifest["scorers"].items()
        }
        linear = [one for members in scorers.values() for one in members if isinstance(one, LinearScorer)]
        for scorer in linear:
            scorer.embedder = linear[0].embedder
        model = cls(
            Decision.restore(task, recipe, manifest["decision"]),
            scorers,
            Researcher.load(folder, recipe, runtime, index),
        )
        if (folder / PANEL).is_file():
            from claimlab.scorers.llm.panel import Panel, stored_votes
            from claimlab.scorers.llm.prompt import Prompt

            state = read_json(folder / PANEL)
            swapped = [name for name, voter in changes.get("voters", {}).items() if voter.get("file")]
            stored = state["stored"] | {
                name: stored_votes(recipe.voters[name].file, task.labels, Claims([], []), recipe.voters[name].encoding)
                for name in swapped
            }
            model.panel = Panel(recipe, task, Prompt(**state["prompt"]), stored, runtime, cache)
        return model

    @classmethod
    def _from_checkpoint(cls, path: Path, runtime: Runtime, index: Index | None) -> Self:
        scratch = Path(tempfile.mkdtemp(prefix="claimlab-"))
        scorer, task = EncoderScorer.from_checkpoint(path, scratch, runtime)
        weakref.finalize(scorer, shutil.rmtree, scratch, ignore_errors=True)
        if scorer.sentences and index is None:
            raise ClaimlabError(f"{path} is an evidence reader. Give it evidence.archive=, or use the run's folder.")
        log.warning("%s is a Lightning checkpoint: predicting with that encoder alone, without the blend.", path)
        name, recipe = "reader" if scorer.sentences else "encoder", Recipe()
        return cls(Decision(task, recipe), {name: [scorer]}, Researcher(recipe, runtime, index))
