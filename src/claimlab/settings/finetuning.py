"""How a transformer is fine-tuned."""

from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, NonNegativeInt, PositiveInt, model_validator

from claimlab.settings.base import (
    MINILM,
    NonNegative,
    Settings,
    Share,
    Target,
    TokenLimit,
    UnknownKey,
    as_list,
    checked_target,
)


class OptimizerSettings(Settings):
    """With `_target_`, the optimiser is the user's, and further keys are its arguments."""

    model_config = ConfigDict(extra="allow")
    name: Literal["adamw", "adam", "sgd"] = "adamw"
    lr: Annotated[float, Field(gt=0, le=1)] = 5e-5
    weight_decay: NonNegative = 0.01
    schedule: Literal["one_cycle", "linear", "constant"] | Target = "one_cycle"
    warmup: Share = 0.3
    # In place of `schedule`.
    scheduler: Target | None = None
    # Each layer learns at this share of the rate of the one above it.
    layer_decay: Annotated[float, Field(gt=0, le=1)] = 1.0

    @model_validator(mode="after")
    def _further_keys_have_a_target(self) -> Self:
        if self.model_extra and "_target_" not in self.model_extra:
            raise UnknownKey(next(iter(self.model_extra)))
        if self.model_extra:
            checked_target(self.model_extra)
        return self


class EncoderSettings(Settings):
    model: str | None = MINILM
    max_tokens: TokenLimit = 48
    batch_size: PositiveInt = 32
    class_weights: bool = True
    freeze_embeddings: bool = True
    group_by_length: bool = True
    packed: bool = True
    # `model` is the architecture's own head. `auto` is that where it is trained for these labels, and else `mean`.
    pooling: Literal["auto", "mean", "first", "last", "model"] = "auto"
    prefix: str = ""
    freeze_layers: NonNegativeInt = 0
    head_only: bool = False
    # Whether frozen layers, and the matrices under LoRA, run in int8 while the rest learns.
    int8: bool = False
    # Whether the layers drop values at random while they learn. Without, a step is quicker.
    dropout: bool = True
    focal_gamma: NonNegative = 0.0
    label_smoothing: Share = 0.0
    lora_rank: NonNegativeInt = 0
    lora_alpha: PositiveInt = 16
    lora_dropout: Annotated[float, Field(ge=0, lt=1)] = 0.0
    module: Target | None = None
    loss: Target | None = None

    @model_validator(mode="after")
    def _has_one_loss(self) -> Self:
        if self.loss and (self.focal_gamma or self.label_smoothing):
            raise ValueError("focal_gamma and label_smoothing belong to the built-in loss, which `loss` replaces")
        return self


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


class FurtherEncoderSettings(ReaderSettings):
    model: str
    sentences: NonNegativeInt = 0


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

    @model_validator(mode="after")
    def _targets_are_sound(self) -> Self:
        for value in (self.model_extra or {}).values():
            for part in as_list(value):
                if isinstance(part, dict):
                    checked_target(part)
        return self


class CheckpointSettings(Settings):
    keep: Literal["last", "best_f1", "best_loss"] = "last"
    patience: PositiveInt | None = None
    every_steps: PositiveInt = 200

    @property
    def looks_at_held_out(self) -> bool:
        return self.keep != "last" or self.patience is not None


class DistillSettings(Settings):
    teacher: str | None = None
    weight: Share = 0.7
