"""The scorers that are not fine-tuned, and those that a user adds."""

from typing import Annotated, Any, Self

from pydantic import ConfigDict, Field, PositiveInt, model_validator

from claimlab.settings.base import (
    MINILM,
    Encoding,
    Paths,
    Positive,
    Settings,
    Share,
    TokenLimit,
    checked_target,
)
from claimlab.settings.voters import VoterSettings


class LinearSettings(Settings):
    words: bool = True
    characters: bool = False
    # Joins the other features, and is too little to stand alone.
    form: bool = False
    embedding: str | None = MINILM
    max_tokens: TokenLimit = 128
    prefix: str = ""
    C: Positive = 2.0

    @property
    def enabled(self) -> bool:
        return self.words or self.characters or self.embedding is not None


class NliSettings(Settings):
    model: str = "cross-encoder/nli-MiniLM2-L6-H768"
    sentences: PositiveInt = 2
    max_tokens: TokenLimit = 160
    int8: bool = False
    # What is trained on searched evidence, which often lacks the answer, learns to guess from the wording.
    judges_given: bool = False


class KnowledgeSettings(Settings):
    voter: VoterSettings | None = None
    weight: Share = 0.1


class AdaptSettings(Settings):
    # The built-in model to start from. Setting it replaces training with the few-label fit.
    base: str | None = None
    repeats: Annotated[int, Field(ge=1, le=100)] = 3


class StoredSettings(Settings):
    file: Annotated[Paths, Field(min_length=1)]
    encoding: Encoding | None = None


class AddedScorer(Settings):
    """An entry under `scorers`. All further keys are the scorer's own."""

    model_config = ConfigDict(extra="allow")
    # Its share of the blend. Unset, it is an equal one.
    weight: Share | None = None

    @property
    def own(self) -> dict[str, Any]:
        return dict(self.model_extra or {})

    @model_validator(mode="after")
    def _says_what_it_is(self) -> Self:
        if not self.own.keys() & {"model", "file", "type", "_target_"}:
            raise ValueError("give a scorer a `model`, a `file`, a `type` or a `_target_`")
        if "_target_" in self.own:
            checked_target(self.own)
        return self
