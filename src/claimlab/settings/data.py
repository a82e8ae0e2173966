"""The task, and how its files are read and split."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, NonNegativeInt, model_validator

from claimlab.records import Metric
from claimlab.settings.base import (
    Encoding,
    LabelMap,
    NonNegative,
    Paths,
    Seed,
    Settings,
    Share,
    as_list,
)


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
    # Of generated answers.
    question: str | None = None
    spans: str | None = None


class FileLayout(Settings):
    """What cannot be told from a table's bytes."""

    encoding: Encoding | None = Field(default=None, description="the file's encoding, if it is not UTF-8")
    header: bool | None = Field(default=None, description="false if the first row is a record")
    quotes: bool = Field(default=True, description='false if a " in a CSV or TSV is plain text')
    sheet: str | None = Field(default=None, description="which sheet of a workbook")


class TrainingSet(Settings):
    """A training file, with settings of its own."""

    file: str
    weight: NonNegative = 1.0
    # At most so many of its rows train, and so many are held out.
    rows: NonNegativeInt | None = None
    held_out_rows: NonNegativeInt | None = None
    # Where `rows` takes a sample, so much of it is supported, if there are enough of each kind.
    supported_share: Share | None = None
    # Where its claims' evidence is searched for.
    archive: str | None = None
    # Whether each row is a whole answer, to be split into its statements. Unset, its columns tell.
    answers: bool | None = None
    # In place of data.columns.
    columns: Columns | None = None


class GenerateSettings(Settings):
    """Pairs that are generated from the training rows' evidence and from archives."""

    pairs: NonNegativeInt = 0
    # Beside evidence.archive.
    archives: Paths = []
    # The share that comes from made-up documents.
    made_up: Share = 0.0
    weight: NonNegative = 1.0


class DataSettings(FileLayout):
    train: Paths = []
    # For each file of `train`, how much a row of it counts.
    weights: Annotated[list[NonNegative], BeforeValidator(as_list)] = []
    # Further training files, by name.
    sets: dict[str, TrainingSet] = {}
    validation: str | None = None
    test: str | None = None
    url: str | None = None
    columns: Columns = Columns()
    # At prediction, the names given at training. They are tried before the usual ones.
    trained_columns: Columns = Field(default=Columns(), exclude=True)
    # In place of `encoding`, which covers every file. Several training files take one each, or one for all.
    train_encoding: Annotated[list[Encoding], BeforeValidator(as_list)] = []
    validation_encoding: Encoding | None = None
    test_encoding: Encoding | None = None
    n_folds: Annotated[int, Field(ge=2, le=100)] = 5
    # `subject` keeps claims about one thing in one fold, and `evidence` those that came with the same evidence.
    group_by: Literal["subject", "evidence"] | None = None
    split_seed: Seed = 0
    max_skipped_share: Share = 0.01

    @model_validator(mode="after")
    def _encodings_match_files(self) -> Self:
        if len(self.train_encoding) not in (0, 1, len(self.train)):
            raise ValueError(f"train_encoding takes one encoding, or one for each of the {len(self.train)} files")
        if len(self.weights) not in (0, len(self.train)):
            raise ValueError(f"weights takes one number for each of the {len(self.train)} files of data.train")
        if self.group_by == "subject" and self.columns.group:
            raise ValueError("give either group_by or columns.group")
        return self

    def for_file(self, split: str, number: int = 0) -> Self:
        """These settings, with the encoding of one file."""
        own = as_list(getattr(self, f"{split}_encoding"))
        return self.model_copy(update={"encoding": own[number % len(own)]}) if own else self
