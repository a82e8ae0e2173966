"""The values that pass between the parts of claimlab."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Metric = Literal["macro_f1", "f1", "accuracy"]
Basis = Literal["wording", "evidence", "votes", "nothing"]

SUPPORTS, REFUTES, NOT_ENOUGH_INFO = VERIFICATION_LABELS = ("SUPPORTS", "REFUTES", "NOT ENOUGH INFO")
SMALLEST_PROBABILITY = 1e-7


class ClaimlabError(Exception):
    """A fault that the user can mend. The message names the cause and the cure."""


class DryRun(BaseException):
    """Ends a dry run, given the calls that each voter would get. Like SystemExit, it is no error."""

    def __str__(self) -> str:
        calls: dict[str, int] = self.args[0]
        each = ", ".join(f"{count} to {voter}" for voter, count in calls.items())
        return f"Dry run: {sum(calls.values())} calls are needed ({each}). None was made."


@dataclass(frozen=True)
class Task:
    """The ordered labels and the headline metric. `f1` is the F1 of the `positive` label."""

    labels: tuple[str, ...]
    metric: Metric = "macro_f1"
    positive: str | None = None
    # For each label, which of VERIFICATION_LABELS it means. Those three need none.
    stances: tuple[str, ...] | None = None
    # Labels that macro-F1 leaves out, since the rows being scored cannot have them.
    unscored: tuple[str, ...] = ()

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Self:
        stances = tuple(values["stances"]) if values.get("stances") else None
        return cls(
            tuple(values["labels"]), values["metric"], values["positive"], stances, tuple(values.get("unscored", ()))
        )

    @property
    def has_stances(self) -> bool:
        return bool(self.stances) or set(self.labels) <= set(VERIFICATION_LABELS)

    def stance(self, label: str) -> str | None:
        if self.stances and label in self.labels:
            return self.stances[self.labels.index(label)]
        return label if label in VERIFICATION_LABELS else None

    def encode(self, labels: Sequence[str] | None) -> Ints:
        if labels is None:
            raise ClaimlabError("These claims have no labels.")
        position = {label: index for index, label in enumerate(self.labels)}
        return np.array([position[label] for label in labels], dtype=np.int64)

    def allowed(self, claims: "Claims") -> Mask:
        """For each row, the labels that agree with its own: just that one or, for "not supported", all the others."""
        own = np.eye(len(self.labels), dtype=bool)[self.encode(claims.labels)]
        denies = np.array([self.stance(label) != SUPPORTS for label in self.labels])
        return own | np.outer((own @ denies) & np.array(claims.coarse or False), denies)

    def scoring(self, claims: "Claims") -> Self:
        """For rows that all say only "supported or not"."""
        if not (claims.coarse and all(claims.coarse)):
            return self
        return replace(self, unscored=tuple(label for label in self.labels if self.stance(label) == REFUTES))

    def answers(self, claims: "Claims", said: Sequence[str]) -> Ints:
        """Answers to labelled claims as they are scored. One that is none of the labels is wrong."""
        truth, position = self.encode(claims.labels), {label: index for index, label in enumerate(self.labels)}
        answers = np.array([position.get(label, int(not own)) for label, own in zip(said, truth, strict=True)], int)
        if not any(claims.coarse or ()):
            return answers
        stances = np.array([self.stance(label) for label in self.labels])
        is_denial = np.array(claims.coarse) & (stances[answers] == REFUTES)
        return np.where(is_denial, stances.tolist().index(NOT_ENOUGH_INFO), answers)

    @property
    def positive_index(self) -> int:
        return self.labels.index(self.positive)


@dataclass(frozen=True)
class Evidence:
    """One sentence of an archive, addressed by the archive's own page id and line number."""

    page: str
    line: int
    text: str
    title: str = ""
    # The retriever's score. A sentence that came with the claim has none.
    relevance: float = math.nan
    # Where a document has it: the file within the archive and, in a PDF, the page from 1.
    file: str = ""
    page_number: int | None = None
    # An earlier sentence that says whom this one is about.
    context: str = ""
    # The cosine of its embedding and the claim's.
    similarity: float = math.nan
    # Whether the verdict rests on it.
    decisive: bool = False

    @property
    def place(self) -> str:
        if self.page_number:
            return f"{self.file}, page {self.page_number}"
        return f"{self.file}, sentence {self.line + 1}" if self.file else f"{self.page}, line {self.line}"

    def as_json(self) -> dict[str, Any]:
        source = {name: value for name in ("file", "page_number") if (value := getattr(self, name))}
        return {"page": self.page, "line": self.line, "text": self.text, **source}


@dataclass(frozen=True)
class Span:
    """Words that the evidence does not support. `start` and `end` count characters."""

    start: int
    end: int
    text: str
    label: str
    confidence: float


@dataclass(frozen=True)
class Reading:
    """What a verifier made of one claim's evidence, beside its probabilities. A place counts the claim's sentences."""

    # Its own answer. Blank where it abstains, or gives only features.
    label: str = ""
    # The sentences that bear out `label` with no others.
    places_deciding: tuple[int, ...] = ()
    # Where it reads sentences singly: for each, the probabilities of VERIFICATION_LABELS.
    stances: tuple[tuple[float, ...], ...] = ()
    spans: tuple[Span, ...] = ()
    reason: str = ""

    @classmethod
    def from_json(cls, values: Mapping[str, Any]) -> Self:
        places = tuple(values["places_deciding"])
        spans = tuple(Span(**one) for one in values["spans"])
        return cls(values["label"], places, tuple(map(tuple, values["stances"])), spans, values["reason"])


@dataclass(frozen=True)
class Claims:
    """Columns of equal length. Ids are the user's own and may repeat, so rows are matched by position."""

    ids: Sequence[str]
    texts: Sequence[str]
    labels: Sequence[str] | None = None
    groups: Sequence[str] | None = None
    evidence: Sequence[tuple[Evidence, ...]] | None = None
    # A teacher's probabilities, mixed with the label, for an encoder to learn from.
    soft_labels: Sequence[Sequence[float]] | None = None
    # What a claim needs in order to be understood, and is not itself judged: the sentence before it, the question
    # that it answers, or the line that leads into its list. Blank where it stands alone.
    preceding: Sequence[str] | None = None
    # For training: the characters of each text that are not supported, as (start, end). None where nobody marked any.
    spans: Sequence[Sequence[tuple[int, int]] | None] | None = None
    # The file or the subset that each row belongs to. Each part gets a score of its own.
    parts: Sequence[str] | None = None
    # How much each row counts in training.
    weights: Sequence[float] | None = None
    # Whether its label says only "supported or not", so that any label but the supporting one means the same.
    coarse: Sequence[bool] | None = None
    # For a scorer that stacks on a verifier: that one's readings.
    readings: Sequence[Reading] | None = None

    @classmethod
    def from_texts(cls, texts: Sequence[str]) -> Self:
        return cls([f"text-{number}" for number in range(1, len(texts) + 1)], list(texts))

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        columns: dict[str, Any] = {}
        for column in fields(cls):
            values = [getattr(part, column.name) for part in parts]
            columns[column.name] = None if None in values else [cell for part in values for cell in part]
        return cls(**columns)

    def __len__(self) -> int:
        return len(self.ids)

    def take(self, rows: Ints | Sequence[int]) -> Self:
        positions = np.asarray(rows).tolist()
        columns = {name: [cells[row] for row in positions] for name, cells in vars(self).items() if cells is not None}
        return replace(self, **columns)

    def without(self, rows: Ints) -> Self:
        return self.take(np.setdiff1d(np.arange(len(self)), rows))

    @property
    def found(self) -> Sequence[tuple[Evidence, ...]]:
        """Each claim's evidence, empty where none was looked for."""
        return self.evidence if self.evidence is not None else [()] * len(self)

    @property
    def in_context(self) -> list[str]:
        """Each text after what precedes it, as it is searched for and read."""
        rows = zip(self.preceding or [""] * len(self), self.texts, strict=True)
        return [f"({before}) {text}" if before else text for before, text in rows]

    @property
    def covered(self) -> Mask:
        return np.array([bool(sentences) for sentences in self.found], dtype=bool)


@dataclass(frozen=True)
class Scores:
    """One scorer's probabilities. Where it abstains, `scored` is false and the row is uniform."""

    ids: Sequence[str]
    labels: tuple[str, ...]
    probabilities: Floats
    scored: Mask
    readings: Sequence[Reading] | None = None

    @classmethod
    def of(cls, ids: Sequence[str], labels: tuple[str, ...], probabilities: Floats, scored: Mask | None = None) -> Self:
        """Build scores from the probabilities of the `scored` rows alone."""
        scored = np.ones(len(ids), dtype=bool) if scored is None else np.asarray(scored, dtype=bool)
        every_row = np.full((len(ids), len(labels)), 1 / len(labels))
        every_row[scored] = np.reshape(probabilities, (-1, len(labels)))
        return cls(ids, tuple(labels), every_row, scored)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(
            [row_id for part in parts for row_id in part.ids],
            parts[0].labels,
            np.concatenate([part.probabilities for part in parts]),
            np.concatenate([part.scored for part in parts]),
            None if parts[0].readings is None else [one for part in parts for one in part.readings or ()],
        )

    @classmethod
    def mean(cls, members: Sequence[Self]) -> Self:
        return members[0].with_probabilities(np.mean([member.probabilities for member in members], axis=0))

    def take(self, rows: Ints) -> Self:
        ids = [self.ids[row] for row in rows.tolist()]
        readings = None if self.readings is None else [self.readings[row] for row in rows.tolist()]
        return type(self)(ids, self.labels, self.probabilities[rows], self.scored[rows], readings)

    def with_probabilities(self, probabilities: Floats) -> Self:
        return replace(self, probabilities=probabilities)

    def log(self) -> Floats:
        """Log-probabilities, with zero where the scorer abstains."""
        return np.log(np.maximum(self.probabilities, SMALLEST_PROBABILITY)) * self.scored[:, None]

    @property
    def predicted(self) -> Ints:
        return self.probabilities.argmax(axis=1)

    @property
    def confidence(self) -> Floats:
        return self.probabilities.max(axis=1)


@dataclass(frozen=True)
class Vote:
    """One voter's answer. It has no label where the voter abstained, and `abstained` says why."""

    voter: str
    label: str | None
    reasoning: str = ""
    abstained: str | None = None


@dataclass(frozen=True)
class Verdict:
    id: str
    text: str
    label: str
    confidence: float
    probabilities: dict[str, float]
    basis: Basis
    evidence: tuple[Evidence, ...] = ()
    votes: tuple[Vote, ...] = ()
    # Whether a calibrated model's promise covers it. None for a model that was never calibrated.
    trusted: bool | None = None
    # Within `text`. Empty where it is supported, and for a model that cannot mark words.
    spans: tuple[Span, ...] = ()
    # Why nothing was read, where that is not for lack of evidence.
    reason: str = ""

    def deciding_lines(self) -> dict[str, list[int]]:
        lines: dict[str, list[int]] = {}
        for found in self.evidence:
            if found.decisive and found.line not in lines.get(found.page, ()):
                lines.setdefault(found.page, []).append(found.line)
        return lines

    def as_json(self) -> dict[str, Any]:
        row = {
            name: value for name, value in vars(self).items() if name not in ("evidence", "votes", "spans", "reason")
        }
        row["evidence"] = [found.as_json() for found in self.evidence]
        # The deciding sentences come first, so their number says which they are.
        row["decisive"] = sum(found.decisive for found in self.evidence)
        if self.votes:
            row["votes"] = [asdict(vote) for vote in self.votes]
        if self.spans:
            row["spans"] = [asdict(span) for span in self.spans]
        return row | ({"reason": self.reason} if self.reason else {})


def softmax(logits: Floats) -> Floats:
    # Not SciPy's: importing it would take a fifth of a cold prediction's time.
    exponentials = np.exp(logits - logits.max(axis=-1, keepdims=True), dtype=np.float64)
    return exponentials / exponentials.sum(axis=-1, keepdims=True)
