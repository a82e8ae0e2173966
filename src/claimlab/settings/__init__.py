"""Every setting, typed and range-checked. `conf/` composes the same tree."""

from claimlab.settings.base import (
    MINILM,
    AnySettings,
    Encoding,
    LabelMap,
    Paths,
    Settings,
    Share,
    Target,
    TokenLimit,
    UnknownKey,
    checked_target,
    flattened,
    merged,
    validated,
)
from claimlab.settings.data import Columns, DataSettings, FileLayout, GenerateSettings, TaskSettings, TrainingSet
from claimlab.settings.decision import BlendSettings, DecisionSettings, FusionSettings, GateSettings, Step, VoteSettings
from claimlab.settings.evidence import EvidenceSettings, RankingConstants
from claimlab.settings.finetuning import (
    CheckpointSettings,
    DistillSettings,
    EncoderSettings,
    FurtherEncoderSettings,
    OptimizerSettings,
    ReaderSettings,
    TrainerSettings,
)
from claimlab.settings.recipe import Recipe
from claimlab.settings.scorers import (
    AdaptSettings,
    AddedScorer,
    KnowledgeSettings,
    LinearSettings,
    NliSettings,
    StoredSettings,
)
from claimlab.settings.verifier import ReadingSettings, VerifierSettings
from claimlab.settings.voters import AskSettings, VoterSettings
