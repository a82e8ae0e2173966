"""key=value arguments for the commands that compose nothing. Every value is taken as typed."""

import os
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, Field, model_validator

from claimlab import plugins
from claimlab.cache import Cache
from claimlab.data.claims import with_evidence_column
from claimlab.model.built_in import is_published
from claimlab.model.loading import Changes, load_model
from claimlab.model.model import Model
from claimlab.networks.runtime import Backend, Runtime
from claimlab.records import ClaimlabError
from claimlab.settings import (
    AnySettings,
    AskSettings,
    Columns,
    DataSettings,
    Encoding,
    EvidenceSettings,
    FileLayout,
    LabelMap,
    Settings,
    UnknownKey,
    merged,
    validated,
)
from claimlab.settings.built_in import choice

UserPath = Annotated[Path, AfterValidator(Path.expanduser)]

CKPT = "a run, a .ckpt, a checker on the hub or in a folder, general, general-fast or general-multilingual"
# Where `evidence=NAME` is kept, beside the group's keys.
CHOICE = "choice"


class CommonOptions(Settings):
    cache: UserPath | None = Field(default=None, description="the cache's folder")
    # Only training logs or draws at random. These are taken so that one set of keys serves every command.
    logger: Literal["none"] = "none"
    seed: int = 0


class ArchiveOptions(Settings):
    archive: str | None = Field(default=None, description="read this archive")
    encoding: Encoding | None = Field(default=None, description="its encoding, if it is not UTF-8")


class SearchOptions(ArchiveOptions):
    """Any other key of the `evidence` group changes the search, and `evidence=NAME` takes a choice of that group."""

    embed: bool | None = Field(default=None, description="true embeds even a large archive whole, and false none")
    search: dict[str, Any] = Field(default={}, exclude=True)

    @model_validator(mode="before")
    @classmethod
    def _gather_search(cls, values: dict[str, Any]) -> dict[str, Any]:
        own = {key: value for key, value in values.items() if key in ("archive", "encoding", "embed")}
        chosen = choice("evidence", values[CHOICE]) if CHOICE in values else {}
        search = {key: value for key, value in (chosen | values).items() if key not in (CHOICE, *cls.model_fields)}
        if unknown := search.keys() - EvidenceSettings.model_fields:
            raise UnknownKey(unknown.pop())
        return own | {"search": search}


class HardwareOptions(Settings):
    accelerator: Literal["auto", "cpu", "gpu", "cuda", "mps"] = Field(
        default="auto", description="auto, cpu, cuda or mps"
    )
    precision: Literal["auto", "32", "32-true", "bf16", "bf16-mixed"] = Field(
        default="auto", description="auto, 32 or bf16"
    )


class FileOptions(FileLayout):
    columns: Columns = Field(default=Columns(), description="name or number a column: .id, .text, .label or .evidence")

    def for_model(self, model: Model) -> DataSettings:
        """Columns are found anew in each file. Only a model with no archive insists on its evidence column."""
        columns, trained = self.columns.model_dump(), model.columns
        if model.retriever.index is None:
            columns["evidence"] = columns["evidence"] or trained.evidence
        earlier = trained.model_dump(include={"id", "text", "label"})
        return validated(DataSettings, self.model_dump() | {"columns": columns, "trained_columns": earlier})

    def for_labelling(self, model: Model, path: Path) -> DataSettings:
        """As `for_model`, with its groups. One that needs evidence and has no archive takes a column of that name."""
        data = self.for_model(model)
        earlier = data.trained_columns.model_copy(update={"group": model.columns.group})
        data = data.model_copy(update={"trained_columns": earlier})
        return with_evidence_column(path, data) if model.needs_evidence and not model.retriever.index else data


class LabelOptions(Settings):
    label_map: LabelMap = Field(default={}, description="the stance of a label of your own: .True=SUPPORTS")


def find_own_modules() -> None:
    """Lets `_target_` name a module in the working folder, as it could from a script there."""
    if os.getcwd() not in sys.path:
        sys.path.append(os.getcwd())


class LoadOptions(CommonOptions):
    scorers: dict[str, dict[str, Any]] = Field(
        default={}, description="scorers.NAME.file=FILE, or your class as scorers.NAME._target_="
    )

    def scorer_changes(self) -> Changes:
        own = {name: given for name, given in self.scorers.items() if plugins.TARGET in given}
        if own:
            find_own_modules()
        classes = {name: plugins.resolve(f"scorers.{name}", given) for name, given in own.items()}
        return Changes(classes=classes, files={name: given for name, given in self.scorers.items() if name not in own})


class ModelOptions(LoadOptions):
    backend: Backend = Field(default="torch", description="torch, onnx or onnx-int8")
    evidence: SearchOptions = SearchOptions()
    task: LabelOptions = LabelOptions()
    trainer: HardwareOptions = HardwareOptions()
    voters: dict[str, Any] = Field(default={}, description="change a voter, as in voters.NAME.base_url=URL")
    ask: dict[str, Any] = Field(default={}, description="ask.concurrency, ask.max_calls or ask.dry_run")

    @property
    def asking(self) -> AskSettings:
        return validated(AskSettings, self.ask, "ask")

    def load(self, path: Path, with_changes: bool = True, keeps_outputs: bool = True) -> Model:
        trainer = self.trainer
        runtime = Runtime(self.backend, trainer.accelerator, trainer.precision, Cache(self.cache), ask=self.asking)
        # A built-in model is slow enough that a command that was stopped should go on from the cache.
        runtime = replace(runtime, keeps_outputs=keeps_outputs and is_published(path))
        archive = self.evidence.model_dump()
        changes = replace(self.scorer_changes(), **archive, search=self.evidence.search, voters=self.voters)
        changes = replace(changes, label_map=self.task.label_map)
        return load_model(path, runtime, changes if with_changes else None)


class ArticleOptions(ModelOptions):
    worthy: UserPath | None = Field(
        default=None, description="checkworthy, or a task=checkworthy run; without one, every statement is checked"
    )
    threshold: float | None = Field(
        default=None, ge=0, le=1, description="check sentences at least this worthy; 0 checks all"
    )
    language: str = Field(default="en", description="for splitting sentences")

    def load_worthy(self) -> Model | None:
        if self.threshold and not self.worthy:
            raise ClaimlabError("threshold= needs a check-worthiness model. Give worthy=checkworthy, or worthy=RUN.")
        return self.load(self.worthy, with_changes=False, keeps_outputs=False) if self.worthy else None


def _described(kind: type[BaseModel], prefix: str = "") -> Iterator[str]:
    for name, field in kind.model_fields.items():
        if field.description:
            default = (
                "" if field.is_required() or not isinstance(field.default, str | int | float | Path) else field.default
            )
            yield f"  {f'{prefix}{name}={default}':<26} {field.description}"
        elif isinstance(field.default, BaseModel):
            yield from _described(type(field.default), f"{prefix}{name}.")


def _value(key: str, text: str) -> Any:
    if key == "text" or os.path.exists(text):
        return text
    if text[:1] + text[-1:] == "[]":
        return [_value(key, part.strip()) for part in text[1:-1].split(",")]
    # Hydra's users quote paths twice from habit.
    return None if text == "null" else text[1:-1] if len(text) > 1 and text[0] == text[-1] in "'\"" else text


def parse(kind: type[AnySettings], arguments: list[str]) -> AnySettings:
    if "--help" in arguments or "-h" in arguments:
        print(kind.__doc__, "", *_described(kind), sep="\n")
        sys.exit()
    values: dict[str, Any] = {}
    for argument in arguments:
        key, equals, text = argument.lstrip("+").partition("=")
        if not equals:
            raise ClaimlabError(f"{argument!r} is not of the form key=value. Quote a value with spaces, or see --help.")
        value = _value(key, text)
        for part in reversed(["evidence", CHOICE] if key == "evidence" else key.split(".")):
            value = {part: value}
        values = merged(values, value)
    return validated(kind, values)


def refuse_overwriting(output: Path | None, *inputs: Path | str | None) -> None:
    if output and any(source and output.resolve() == Path(source).resolve() for source in inputs):
        raise ClaimlabError(f"output={output} would overwrite an input. Choose another name.")


def refuse_other_format(output: Path | None, *written: str) -> None:
    """A name that promises another format than the one `written` would mislead."""
    known = (".html", ".htm", ".json", ".jsonl", ".csv", ".tsv", ".xlsx", ".md", ".tex", ".pdf", ".docx", ".txt")
    if output and output.suffix.lower() in known and output.suffix.lower() not in written:
        raise ClaimlabError(f"{output}: end the name in {' or '.join(written)}.")
