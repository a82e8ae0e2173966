"""What all settings share: their value types, and faults told by key."""

import codecs
import re
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    model_validator,
)

from claimlab.records import ClaimlabError

MINILM = "sentence-transformers/all-MiniLM-L6-v2"

Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0)]
NonNegative = Annotated[float, Field(ge=0)]
Seed = Annotated[int, Field(ge=0, lt=2**31)]
TokenLimit = Annotated[int, Field(ge=4, le=8192)]


def as_list(value: Any) -> Any:
    if value is None:
        return []
    return list(value) if isinstance(value, list | tuple) else [value]


def _with_text_keys(value: Any) -> Any:
    # YAML reads the label True as a boolean.
    return {str(key): one for key, one in value.items()} if isinstance(value, Mapping) else value or {}


def _known_encoding(name: str) -> str:
    try:
        return codecs.lookup(name).name
    except LookupError:
        raise ValueError("no such encoding; try utf-8 or cp1252") from None


def checked_target(config: dict[str, Any]) -> dict[str, Any]:
    """A class or function of the user's, with its arguments. Nothing is imported here."""
    if not isinstance(config.get("_target_"), str):
        raise ValueError("name a class or function with _target_, as in _target_=mine.Thing")
    for key in flattened(config):
        if re.search(r"(api_?key|access_token|api_token|password|secret)$", key, re.IGNORECASE):
            raise ValueError(f"{key} would be saved with the run. Have your code read it from the environment")
    return config


Target = Annotated[dict[str, Any], AfterValidator(checked_target)]
Paths = Annotated[list[str], BeforeValidator(as_list)]
Encoding = Annotated[str, AfterValidator(_known_encoding)]
LabelMap = Annotated[dict[str, str], BeforeValidator(_with_text_keys)]


class UnknownKey(ValueError):
    """Raised by settings that allow further keys only at times."""


def _is_switched_off(value: Any) -> bool:
    return isinstance(value, Mapping) and value.get("_target_", "") is None


def _without_switched_off(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _without_switched_off(one) for key, one in value.items() if not _is_switched_off(one)}
    if isinstance(value, list):
        return [_without_switched_off(one) for one in value if not _is_switched_off(one)]
    return value


class Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, coerce_numbers_to_str=True, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _null_targets_go(cls, values: Any) -> Any:
        """`_target_=null` takes a part away with its arguments, so that a sweep can try a run without it."""
        if not isinstance(values, Mapping):
            return values
        if _is_switched_off(values) and cls.model_config.get("extra") == "allow":
            values = {key: value for key, value in values.items() if key in cls.model_fields}
        # A section such as `optimizer` stays when its target goes, and sees to its own keys.
        sections = {key for key, field in cls.model_fields.items() if isinstance(field.default, Settings)}
        parts = _without_switched_off({key: value for key, value in values.items() if key not in sections})
        return {key: value for key, value in values.items() if key in sections} | parts


AnySettings = TypeVar("AnySettings", bound=Settings)


def validated(kind: type[AnySettings], values: Mapping[str, Any], under: str | None = None) -> AnySettings:
    try:
        return kind.model_validate(values)
    except ValidationError as error:
        # Of a union's alternatives, the complaint that is not only about the value's type says most.
        fault = min(reversed(error.errors()), key=lambda one: one["type"] == "dict_type")
        path = [part for part in map(str, fault["loc"]) if part.isidentifier() and part not in ("int", "float")]
        unknown = fault.get("ctx", {}).get("error")
        key = ".".join([under, *path] if under else path)
        if isinstance(unknown, UnknownKey):
            key = f"{key}.{unknown}".lstrip(".")
        if fault["type"] == "extra_forbidden" or isinstance(unknown, UnknownKey):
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
