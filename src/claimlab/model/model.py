"""A model: the one way from claims to verdicts, for validation, prediction and checking alike."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from claimlab.data.claims import clean_text, given_evidence, text_fault
from claimlab.decision.decide import Decision, ScoredClaims
from claimlab.evidence.retrieval import Retriever
from claimlab.model.manifest import MANIFEST, write_manifest
from claimlab.progress import log
from claimlab.records import ClaimlabError, Claims, Scores, Task, Verdict
from claimlab.scorers import registry
from claimlab.scorers.lineup import added_steps
from claimlab.scorers.protocol import Scorer, checked
from claimlab.settings import Columns, DecisionSettings
from claimlab.storage import atomic, write_json

if TYPE_CHECKING:
    from claimlab.voters.panel import Panel

# The name of a scorer's member that belongs to no fold.
ALL_ROWS = "all"


@dataclass(frozen=True)
class Model:
    decision: Decision
    # Each scorer's members, by the split that trained them. A scorer with several answers with their mean.
    scorers: Mapping[str, Mapping[str, Scorer]]
    retriever: Retriever = field(default_factory=Retriever)
    panel: "Panel | None" = None
    # The columns that were named at training.
    columns: Columns = field(default_factory=Columns)

    @classmethod
    def assemble(
        cls,
        task: Task,
        scorers: Mapping[str, Scorer],
        weights: Mapping[str, float] | None = None,
        archive: str | Path | None = None,
    ) -> Self:
        """A model from fitted scorers. `weights` are shares of the blend; scorers with none split what is left."""
        weights = weights or {}
        if not scorers or weights.keys() - scorers.keys() or not 0 <= sum(weights.values()) <= 1 + 1e-9:
            raise ClaimlabError("Give at least one scorer, and weights by their names that add up to at most 1.")
        steps = added_steps(scorers, {name: weights.get(name) for name in scorers}, 0)
        members = {name: {ALL_ROWS: scorer} for name, scorer in scorers.items()}
        retriever = Retriever().with_archive(archive) if archive else Retriever()
        return cls(Decision(task, DecisionSettings(steps=steps)), members, retriever)

    @property
    def task(self) -> Task:
        return self.decision.task

    @property
    def labels(self) -> tuple[str, ...]:
        return self.task.labels

    @property
    def reads_evidence(self) -> bool:
        return any(step.reads_evidence for step in self.decision.steps)

    @property
    def needs_evidence(self) -> bool:
        return not self.panel and all(step.reads_evidence for step in self.decision.steps)

    def predict(self, texts: Iterable[str], evidence: Sequence[str | list[str]] | None = None) -> list[Verdict]:
        """One verdict for each text. `evidence` gives each text its own sentences, in place of retrieval."""
        claims = claims_of(texts, evidence)
        return self.decide(self.consider(claims)) if len(claims) else []

    def with_readings(self, claims: Claims, verifier: str) -> Claims:
        """For a scorer that stacks on that verifier."""
        return replace(claims, readings=self._hear(verifier, claims).readings)

    def _hear(self, name: str, claims: Claims) -> Scores:
        members = list(self.scorers[name].values())
        said = type(members[0]).score_together(members, replace(claims, labels=None, spans=None, coarse=None))
        is_feature = any(step.scorer == name and step.join == "feature" for step in self.decision.steps)
        return checked(name, said, claims, self.task, any_labels=is_feature)

    def consider(self, claims: Claims) -> ScoredClaims:
        """Find the claims' evidence, and hear every scorer."""
        if claims.evidence is None and not self.retriever.settings.archive and self.needs_evidence:
            log.warning("There is no evidence to check against. Give evidence.archive=, or data.columns.evidence=.")
        was_given = claims.evidence is not None
        claims, scores = self.retriever.retrieve(claims), dict[str, Scores]()
        below = {step.scorer: next(iter(self.scorers[step.scorer].values())).stacks_on for step in self.decision.steps}
        for name in sorted(below, key=lambda name: below[name] is not None):
            readings = scores[verifier].readings if (verifier := below[name]) else None
            scores[name] = self._hear(name, replace(claims, readings=readings))
        return ScoredClaims(claims, {name: scores[name] for name in below}, was_given=was_given)

    def decide(self, scored: ScoredClaims) -> list[Verdict]:
        return self.decision.decide(scored, self.panel.ask if self.panel else None)

    def save(
        self, folder: str | Path, record: Mapping[str, Any] | None = None, files: Mapping[str, Any] | None = None
    ) -> None:
        """`record` goes into the manifest, and `files` beside it as JSON. Neither decides an answer."""
        folder = Path(folder)
        if folder.exists() and not (folder.is_dir() and ((folder / MANIFEST).is_file() or not any(folder.iterdir()))):
            raise ClaimlabError(f"{folder} holds something other than a saved model. Choose another name.")
        with atomic(folder) as scratch:
            scratch.mkdir()
            content = {
                "task": asdict(self.task),
                "scorers": {
                    name: _save_scorer(scratch / "scorers" / name, some) for name, some in self.scorers.items()
                },
                "retrieval": self.retriever.save(scratch),
                "voters": {name: voter.model_dump() for name, voter in self.panel.voters.items()} if self.panel else {},
                "decision": self.decision.as_json(),
                "columns": self.columns.model_dump(),
            }
            if self.panel:
                self.panel.save(scratch)
            for name, value in (files or {}).items():
                write_json(scratch / name, value)
            write_manifest(scratch, {**(record or {}), **content})


def claims_of(texts: Iterable[str], evidence: Sequence[str | list[str]] | None) -> Claims:
    texts = [texts] if isinstance(texts, str) else list(texts)
    for number, text in enumerate(texts, 1):
        if fault := text_fault(text) if isinstance(text, str) else f"{text!r} is not a string.":
            raise ClaimlabError(f"Text {number}: {fault}")
    if evidence is not None and len(evidence) != len(texts):
        raise ClaimlabError(f"There are {len(texts)} texts and {len(evidence)} entries of evidence.")
    claims = Claims.from_texts([clean_text(text) for text in texts])
    return claims if evidence is None else replace(claims, evidence=list(map(given_evidence, evidence)))


def _save_scorer(folder: Path, members: Mapping[str, Scorer]) -> dict[str, Any]:
    for split, member in members.items():
        (folder / split).mkdir(parents=True)
        member.save(folder / split)
    kind = type(getattr(member, "stands_for", member))
    # The class's own name is only for messages. Nothing is ever imported by it.
    return {"type": registry.name_of(kind), "class": kind.__name__, "members": list(members)}
