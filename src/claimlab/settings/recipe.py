"""The settings of a whole run."""

import re
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, NonNegativeInt, model_validator

from claimlab.settings.base import (
    Seed,
    Settings,
    Target,
    as_list,
)
from claimlab.settings.data import DataSettings, GenerateSettings, TaskSettings
from claimlab.settings.decision import BlendSettings, FusionSettings, GateSettings, VoteSettings
from claimlab.settings.evidence import EvidenceSettings
from claimlab.settings.finetuning import (
    CheckpointSettings,
    DistillSettings,
    EncoderSettings,
    OptimizerSettings,
    ReaderSettings,
    TrainerSettings,
)
from claimlab.settings.scorers import AdaptSettings, AddedScorer, KnowledgeSettings, LinearSettings, NliSettings
from claimlab.settings.verifier import VerifierSettings
from claimlab.settings.voters import AskSettings, VoterSettings

# The scorers that have a section of their own, and the other rows of a table of results.
TAKEN_NAMES = ("linear", "stacked", "encoder", "reader", "nli", "knowledge", "blend", "final")


class Recipe(Settings):
    """Everything that decides a run's result."""

    # Stands for the differing settings in a leaderboard.
    name: str | None = None
    task: TaskSettings = TaskSettings()
    data: DataSettings = DataSettings()
    seed: Seed = 0
    folds: Literal["all"] | Annotated[list[NonNegativeInt], BeforeValidator(as_list)] = [0]
    refit: bool = False
    # An earlier model, whose fine-tuned transformers are the starting point.
    init: str | None = None
    linear: LinearSettings = LinearSettings()
    encoder: EncoderSettings = EncoderSettings()
    optimizer: OptimizerSettings = OptimizerSettings()
    trainer: TrainerSettings = TrainerSettings()
    checkpoint: CheckpointSettings = CheckpointSettings()
    callbacks: dict[str, Target | None] = {}
    scorers: dict[str, AddedScorer | None] = {}
    blend: BlendSettings = BlendSettings()
    evidence: EvidenceSettings = EvidenceSettings()
    nli: NliSettings = NliSettings()
    reader: ReaderSettings = ReaderSettings()
    verifier: VerifierSettings = VerifierSettings()
    generate: GenerateSettings = GenerateSettings()
    fusion: FusionSettings = FusionSettings()
    voters: dict[str, VoterSettings] = {}
    ask: AskSettings = AskSettings()
    knowledge: KnowledgeSettings = KnowledgeSettings()
    gate: GateSettings = GateSettings()
    vote: VoteSettings = VoteSettings()
    distill: DistillSettings = DistillSettings()
    adapt: AdaptSettings = AdaptSettings()

    @property
    def student(self) -> str | None:
        """The scorer that `distill.teacher` teaches."""
        if not self.distill.teacher:
            return None
        if self.encoder.model:
            return "encoder"
        return "verifier" if self.verifier.model and self.verifier.train != "none" else None

    @property
    def fold_numbers(self) -> list[int]:
        return list(range(self.data.n_folds)) if self.folds == "all" else sorted(set(self.folds))

    @property
    def has_evidence(self) -> bool:
        return bool(self.evidence.archive or self.data.columns.evidence)

    @property
    def uses_nli(self) -> bool:
        return self.has_evidence and self.fusion.method != "none"

    @property
    def uses_voters(self) -> bool:
        return bool(self.voters) and self.vote.rule != "none"

    @property
    def has_classifier(self) -> bool:
        others = self.encoder.model or self.reader.model or self.knowledge.voter or any(self.scorers.values())
        return self.linear.enabled or bool(others or self.verifier.model)

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        self._check_rows()
        self._check_scorers()
        self._check_decision()
        return self

    def _check_rows(self) -> None:
        if not self.fold_numbers or self.fold_numbers[-1] >= self.data.n_folds:
            raise ValueError(f"folds must be `all` or a list from 0 to {self.data.n_folds - 1}")
        if self.task.metric == "f1" and not self.task.positive:
            raise ValueError("task.metric=f1 needs task.positive")

    def _check_scorers(self) -> None:
        others = (self.encoder.model, self.reader.model, self.voters, self.scorers, self.knowledge.voter, self.init)
        if self.adapt.base and any(others):
            raise ValueError("experiment=adapt takes no encoder, reader, voters, scorers or init")
        if not self.has_classifier and not self.uses_voters:
            raise ValueError("nothing is left to score with: choose an encoder, a linear model or voters")
        if self.reader.model and not (self.has_evidence or self.data.sets):
            raise ValueError("the reader needs evidence.archive= or data.columns.evidence=")
        if self.verifier.model and "verifier" in self.scorers:
            raise ValueError("scorers.verifier needs another name, since the recipe has a verifier")
        if self.knowledge.voter and self.knowledge.voter.file:
            raise ValueError("knowledge.voter needs a model, not a file")
        if self.distill.teacher and not self.student:
            raise ValueError("distill.teacher needs an encoder to teach, or a verifier that trains")
        for name in self.scorers:
            if name in TAKEN_NAMES or not re.fullmatch(r"[\w-]+", name):
                raise ValueError(
                    f"scorers.{name} needs a name of letters and digits, other than {', '.join(TAKEN_NAMES)}"
                )
        if sum(one.weight or 0 for one in self.scorers.values() if one) > 1 + 1e-9:
            raise ValueError("the weights under scorers are shares of the blend, and add up to more than 1")

    def _check_decision(self) -> None:
        fusion, vote, sources = self.fusion.method, self.vote, len(self.voters) + self.vote.classifier
        if fusion in ("weighted", "stacked", "evidence") and not self.has_evidence:
            raise ValueError(f"fusion={fusion} needs evidence.archive= or data.columns.evidence=")
        if fusion == "stacked" and not self.linear.enabled:
            raise ValueError("fusion=stacked needs a linear model")
        if vote.rule not in ("none", "auto") and not self.voters:
            raise ValueError(f"vote.rule={vote.rule} needs voters")
        if vote.rule == "k_of_n" and vote.k > sources:
            raise ValueError(f"vote.k={vote.k} is more than the {sources} sources")
        if self.uses_voters and vote.classifier and not self.has_classifier:
            raise ValueError("with no encoder or linear model, set vote.classifier=false")
        if self.blend.threshold and not (self.task.positive and len(self.task.labels or ()) == 2):
            raise ValueError("blend.threshold needs two task.labels and task.positive")
