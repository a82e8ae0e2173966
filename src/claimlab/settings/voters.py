"""Language models, and how hard they are pressed."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from claimlab.settings.base import (
    Encoding,
    NonNegative,
    Paths,
    Positive,
    Settings,
)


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
