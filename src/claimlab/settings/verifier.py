"""How a verifier reads, and how it is trained."""

from typing import Literal, Self

from pydantic import NonNegativeInt, PositiveInt, model_validator

from claimlab.settings.base import Positive, Settings, Share, TokenLimit
from claimlab.settings.finetuning import EncoderSettings


class ReadingSettings(Settings):
    """Saved with a verifier. It is trained on passages that are built by the same settings."""

    # How many of the best sentences are read.
    sentences: PositiveInt = 5
    max_tokens: TokenLimit = 512
    # `singly` reads each by itself, and one is enough to support or refute. The others read one passage, with its
    # sentences best first or in their sources' order.
    passage: Literal["singly", "best_first", "source_order"] = "source_order"
    # A sentence that would make the passage longer than this is left out, which bounds the time that a claim takes.
    characters: PositiveInt | None = None
    # Whether the passage shows where one source ends and another starts.
    parts_sources: bool = False
    # Whether code restates amounts in the claim's units, looks quotations up, and finds a claim that was copied.
    rules: bool = False
    # Whether it reads again to find the fewest sentences that bear out its verdict. If not, all count as deciding.
    finds_deciding: bool = False
    # For an NLI model that was never taught to tell: a sentence can refute a claim only if it names the claim's
    # subject, or is at least this similar to it.
    same_topic: Share | None = None
    # Whether evidence that came with a claim passes that test, however unlike the two are.
    trusts_given: bool = False
    # Whether the model reads scripts other than the Latin one.
    multilingual: bool = True

    @classmethod
    def of_reader(cls, sentences: int, max_tokens: int) -> Self:
        return cls(sentences=sentences, max_tokens=max_tokens, passage="best_first")


class VerifierSettings(ReadingSettings, EncoderSettings):
    model: str | None = None
    train: Literal["none", "head", "lora", "all"] = "none"
    batch_size: PositiveInt = 16
    class_weights: bool = False
    lora_rank: NonNegativeInt = 16
    # Unset, LoRA leaves the lower half of the layers as they are, and `all` none.
    freeze_layers: NonNegativeInt | None = None  # type: ignore[assignment]
    # Its share of the blend, on claims with evidence.
    weight: Share = 1.0
    int8: bool = True
    # The logits are divided by this.
    temperature: Positive = 1.0
    # Or by this, where the network says NOT ENOUGH INFO.
    nei_temperature: Positive | None = None
    # Names of training files that fit the temperature, and train nothing else.
    calibrate_on: list[str] = []
    # With `train=none`, a claim whose verdict has a lower probability goes on to `general`.
    passes_below: Share = 0.0

    @model_validator(mode="after")
    def _can_train(self) -> Self:
        if self.train == "lora" and not self.lora_rank:
            raise ValueError("train=lora needs a lora_rank above 0")
        if self.train != "none" and self.passage == "singly":
            raise ValueError("a verifier that reads singly has no label for each sentence to train on")
        return self

    @property
    def reading(self) -> ReadingSettings:
        return ReadingSettings(**self.model_dump(include=set(ReadingSettings.model_fields)))

    def encoder(self, layers: int) -> EncoderSettings:
        values = self.model_dump(include=set(EncoderSettings.model_fields))
        changes = {"lora_rank": self.lora_rank * (self.train == "lora"), "head_only": self.train == "head"}
        if self.freeze_layers is None:
            changes["freeze_layers"] = layers // 2 if self.train == "lora" else 0
        return EncoderSettings.model_validate(values | changes)
