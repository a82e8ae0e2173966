"""Every setting of a run, typed and range-checked. `conf/` composes the same tree."""

import codecs
from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    model_validator,
)

from claimlab.records import ClaimlabError, Metric

MINILM = "sentence-transformers/all-MiniLM-L6-v2"

Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]
TokenLimit = Annotated[int, Field(ge=4, le=8192)]


def _as_list(value: Any) -> Any:
    if value is None:
        return []
    return value if isinstance(value, list | tuple) else [value]


def _with_text_keys(value: Any) -> Any:
    # YAML reads the label True as a boolean.
    return {str(key): one for key, one in value.items()} if isinstance(value, Mapping) else value or {}


def _known_encoding(name: str) -> str:
    try:
        return codecs.lookup(name).name
    except LookupError:
        raise ValueError("no such encoding; try utf-8 or cp1252") from None


Paths = Annotated[list[str], BeforeValidator(_as_list)]
Encoding = Annotated[str, AfterValidator(_known_encoding)]
LabelMap = Annotated[dict[str, str], BeforeValidator(_with_text_keys)]


class Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )


AnySettings = TypeVar("AnySettings", bound=Settings)


def validated(kind: type[AnySettings], values: Mapping[str, Any]) -> AnySettings:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        fault = error.errors()[-1]
        key = ".".join(part for part in map(str, fault["loc"]) if part.isidentifier() and part not in ("int", "float"))
        if fault["type"] == "extra_forbidden":
            raise ClaimlabError(f"There is no setting {key}. Check its spelling against `--help`.") from None
        # A value that looks wrong may be a key pasted in by mistake, and is not repeated.
        shown = "" if isinstance(fault["input"], dict) or "key" in key else f"={fault['input']}"
        message = fault["msg"].removeprefix("Value error, ")
        raise ClaimlabError(f"{key}{shown}: {message}." if key else f"These settings do not fit: {message}.") from None


def merged(base: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    result = dict(base)
    for key, value in changes.items():
        both_nested = isinstance(value, Mapping) and isinstance(result.get(key), Mapping)
        result[key] = merged(result[key], value) if both_nested else value
    return result


def flattened(values: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Nested settings under their dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        flat |= flattened(value, f"{prefix}{key}.") if isinstance(value, Mapping) else {f"{prefix}{key}": value}
    return flat


class TaskSettings(Settings):
    name: str = "verification"
    metric: Metric = "macro_f1"
    positive: str | None = None
    labels: list[str] | None = None
    # Which stance each of the user's own labels stands for.
    label_map: LabelMap = {}


class Columns(Settings):
    """Column names, or numbers from 1, that the user gave. The rest are found by their usual names."""

    id: str | None = None
    text: str | None = None
    label: str | None = None
    group: str | None = None
    evidence: str | None = None


class FileLayout(Settings):
    """What cannot be told from a table's bytes."""

    encoding: Encoding | None = Field(default=None, description="the file's encoding, if it is not UTF-8")
    header: bool | None = Field(default=None, description="false if the first row is a record")
    quotes: bool = Field(default=True, description='false if a " in a CSV or TSV is plain text')
    sheet: str | None = Field(default=None, description="which sheet of a workbook")


class DataSettings(FileLayout):
    train: Paths = []
    validation: str | None = None
    test: str | None = None
    url: str | None = None
    columns: Columns = Columns()
    # At prediction, the names given at training. They are tried before the usual ones.
    trained_columns: Columns = Field(default=Columns(), exclude=True)
    # In place of `encoding`, which covers every file. Several training files take one each, or one for all.
    train_encoding: Annotated[list[Encoding], BeforeValidator(_as_list)] = []
    validation_encoding: Encoding | None = None
    test_encoding: Encoding | None = None
    n_folds: Annotated[int, Field(ge=2, le=100)] = 5
    split_seed: Seed = 0
    max_skipped_share: Share = 0.01

    @model_validator(mode="after")
    def _encodings_match_files(self) -> Self:
        if len(self.train_encoding) not in (0, 1, len(self.train)):
            raise ValueError(f"train_encoding takes one encoding, or one for each of the {len(self.train)} files")
        return self

    def for_file(self, split: str, number: int = 0) -> Self:
        """These settings, with the encoding of one file."""
        own = _as_list(getattr(self, f"{split}_encoding"))
        return self.model_copy(update={"encoding": own[number % len(own)]}) if own else self


class LinearSettings(Settings):
    words: bool = True
    characters: bool = False
    embedding: str | None = MINILM
    max_tokens: TokenLimit = 128
    C: Positive = 2.0

    @property
    def enabled(self) -> bool:
        return self.words or self.characters or self.embedding is not None


class OptimizerSettings(Settings):
    name: Literal["adamw", "adam", "sgd"] = "adamw"
    lr: Annotated[float, Field(gt=0, le=1)] = 5e-5
    weight_decay: NonNegative = 0.01
    schedule: Literal["one_cycle", "linear", "constant"] = "one_cycle"
    warmup: Share = 0.3


class EncoderSettings(Settings):
    model: str | None = MINILM
    max_tokens: TokenLimit = 48
    batch_size: PositiveInt = 32
    class_weights: bool = True
    freeze_embeddings: bool = True
    group_by_length: bool = True
    packed: bool = True


class ReaderOptimizerSettings(OptimizerSettings):
    warmup: Share = 0.1


class ReaderSettings(EncoderSettings):
    model: str | None = None
    max_tokens: TokenLimit = 128
    sentences: PositiveInt = 2
    max_epochs: PositiveInt = 1
    batch_size: PositiveInt = 16
    weight: Share = 0.7
    optimizer: ReaderOptimizerSettings = ReaderOptimizerSettings()


class TrainerSettings(Settings):
    """Arguments of Lightning's Trainer. Those not named here pass through."""

    model_config = ConfigDict(extra="allow")
    max_epochs: PositiveInt = 3
    max_steps: Annotated[int, Field(ge=-1)] = -1
    accelerator: Literal["auto", "cpu", "gpu", "cuda", "mps"] = "auto"
    devices: PositiveInt | list[NonNegativeInt] = 1
    precision: Literal["auto", "32", 32, "32-true", "bf16", "bf16-mixed", "16", 16, "16-mixed"] = "auto"
    accumulate_grad_batches: PositiveInt = 1
    gradient_clip_val: NonNegative | None = None
    val_check_interval: PositiveInt | Annotated[float, Field(gt=0, le=1)] | None = None


class CheckpointSettings(Settings):
    keep: Literal["last", "best_f1", "best_loss"] = "last"
    patience: PositiveInt | None = None
    every_steps: PositiveInt = 200

    @property
    def looks_at_held_out(self) -> bool:
        return self.keep != "last" or self.patience is not None


class BlendSettings(Settings):
    weight: Share = 0.7
    # `auto` fits them only for the F1 of one label, where they are the decision threshold.
    bias: bool | Literal["auto"] = "auto"
    threshold: Annotated[float, Field(gt=0, lt=1)] | None = None


class EvidenceSettings(Settings):
    archive: str | None = None
    encoding: Encoding | None = None
    method: Literal["subject", "bm25"] = "bm25"
    top_k: Annotated[int, Field(ge=1, le=100)] = 5
    candidates: Annotated[int, Field(ge=1, le=1000)] = 8
    reranker: str | None = None
    min_overlap: Share = 0.65


class NliSettings(Settings):
    model: str = "cross-encoder/nli-MiniLM2-L6-H768"
    sentences: PositiveInt = 2
    max_tokens: TokenLimit = 160


class FusionSettings(Settings):
    method: Literal["none", "weighted", "stacked", "stacker"] = "stacker"
    weight: NonNegative = 1.0


class VoterSettings(Settings):
    """One of: an OpenAI-compatible endpoint (`base_url`), a local model (`model` alone), or stored votes (`file`)."""

    model: str | None = None
    base_url: str | None = None
    api_key_env: Annotated[str, Field(pattern=r"^[A-Z_][A-Z0-9_]*$")] | None = None
    file: Paths = []
    response_format: Literal["json_schema", "json_object", "text"] = "json_schema"
    max_new_tokens: PositiveInt = 512
    load_in_4bit: bool = False
    # Left out of dumps at their defaults, so that replies cached before these keys existed are still found.
    temperature: NonNegative | None = Field(default=0, exclude_if=lambda value: value == 0)
    extra: dict[str, Any] = Field(default={}, exclude_if=lambda value: not value)
    encoding: Encoding | None = Field(default=None, exclude_if=lambda value: not value)

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if bool(self.file) == bool(self.model):
            raise ValueError("give a voter either `model` or `file`")
        if self.base_url and any(mark in self.base_url for mark in "@?"):
            raise ValueError("base_url is saved with the run, so it may hold no password or query; use api_key_env")
        return self


class AskSettings(Settings):
    template: str | None = None
    examples: NonNegativeInt = 0
    concurrency: Annotated[int, Field(ge=1, le=256)] = 4
    max_calls: NonNegativeInt | None = None
    dry_run: bool = False
    max_wait: NonNegative = 120
    timeout: Positive = 300


class KnowledgeSettings(Settings):
    voter: VoterSettings | None = None
    weight: Share = 0.1


class GateSettings(Settings):
    confidence: Share = 0.9
    calibrate: bool = False


class VoteSettings(Settings):
    rule: Literal["none", "f1_weighted", "majority", "k_of_n", "inclusive", "auto"] = "auto"
    k: PositiveInt = 4
    classifier: bool = True


class DistillSettings(Settings):
    teacher: str | None = None
    weight: Share = 0.7


class Recipe(Settings):
    """Everything that decides a run's result."""

    # Stands for the differing settings in a leaderboard.
    name: str | None = None
    task: TaskSettings = TaskSettings()
    data: DataSettings = DataSettings()
    seed: Seed = 0
    folds: Literal["all"] | Annotated[list[NonNegativeInt], BeforeValidator(_as_list)] = [0]
    refit: bool = False
    linear: LinearSettings = LinearSettings()
    encoder: EncoderSettings = EncoderSettings()
    optimizer: OptimizerSettings = OptimizerSettings()
    trainer: TrainerSettings = TrainerSettings()
    checkpoint: CheckpointSettings = CheckpointSettings()
    blend: BlendSettings = BlendSettings()
    evidence: EvidenceSettings = EvidenceSettings()
    nli: NliSettings = NliSettings()
    reader: ReaderSettings = ReaderSettings()
    fusion: FusionSettings = FusionSettings()
    voters: dict[str, VoterSettings] = {}
    ask: AskSettings = AskSettings()
    knowledge: KnowledgeSettings = KnowledgeSettings()
    gate: GateSettings = GateSettings()
    vote: VoteSettings = VoteSettings()
    distill: DistillSettings = DistillSettings()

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
        return self.linear.enabled or bool(self.encoder.model or self.reader.model or self.knowledge.voter)

    @model_validator(mode="after")
    def _parts_fit_together(self) -> Self:
        sources = len(self.voters) + self.vote.classifier
        faults = {
            f"folds must be `all` or a list from 0 to {self.data.n_folds - 1}": not self.fold_numbers
            or self.fold_numbers[-1] >= self.data.n_folds,
            "nothing is left to score with: choose an encoder, a linear model or voters": not self.has_classifier
            and not self.uses_voters,
            "the reader needs evidence.archive= or data.columns.evidence=": self.reader.model and not self.has_evidence,
            f"fusion={self.fusion.method} needs evidence.archive= or data.columns.evidence=": not self.has_evidence
            and self.fusion.method in ("weighted", "stacked"),
            "fusion=stacked needs a linear model": self.fusion.method == "stacked" and not self.linear.enabled,
            f"vote.rule={self.vote.rule} needs voters": self.vote.rule not in ("none", "auto") and not self.voters,
            f"vote.k={self.vote.k} is more than the {sources} sources": self.vote.rule == "k_of_n"
            and self.vote.k > sources,
            "with no encoder or linear model, set vote.classifier=false": self.uses_voters
            and self.vote.classifier
            and not self.has_classifier,
            "task.metric=f1 needs task.positive": self.task.metric == "f1" and not self.task.positive,
            "blend.threshold needs two task.labels and task.positive": self.blend.threshold
            and not (self.task.positive and len(self.task.labels or ()) == 2),
            "knowledge.voter needs a model, not a file": self.knowledge.voter and self.knowledge.voter.file,
            "distill.teacher needs an encoder to teach": self.distill.teacher and not self.encoder.model,
        }
        for message, found in faults.items():
            if found:
                raise ValueError(message)
        return self
