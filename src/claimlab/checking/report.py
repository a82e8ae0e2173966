"""What a check finds."""

from dataclasses import asdict, dataclass, field
from typing import Any

from claimlab.checking.support import answer_support
from claimlab.records import NOT_ENOUGH_INFO, REFUTES, SUPPORTS, Basis, Evidence, Span
from claimlab.statements.layout import PlacedBlock

UNVERIFIED = "UNVERIFIED"


@dataclass(frozen=True)
class Cited:
    """A sentence of a source. One that decided comes with the text around it."""

    sentence: Evidence
    before: str | None = None
    after: str | None = None

    def as_json(self) -> dict[str, Any]:
        around = {} if self.before is None else {"before": self.before, "after": self.after}
        return self.sentence.as_json() | around


@dataclass(frozen=True)
class Sentence:
    id: str
    # `text` is `Report.text[start:end]`, and lies in `Report.blocks[block]`.
    start: int
    end: int
    text: str
    block: int
    # What was judged, and what it was read after.
    claim: str
    preceding: str = ""
    worthiness: float | None = None
    checked: bool = False
    # Why it is not checked, or why nothing was read for it.
    reason: str = ""
    # Its turn among the checked sentences, from 1.
    rank: int | None = None
    # The model's own label, or UNVERIFIED. None until the verdict is in.
    label: str | None = None
    # Which of SUPPORTS, REFUTES and NOT ENOUGH INFO the label counts as.
    stance: str | None = None
    confidence: float | None = None
    # The probability that it is supported.
    support: float | None = None
    basis: Basis | None = None
    trusted: bool | None = None
    # The first `decisive` of them decided.
    evidence: tuple[Cited, ...] = ()
    decisive: int = 0
    # Offsets count characters of `Report.text`.
    spans: tuple[Span, ...] = ()
    # The sources that it cites, counted from 1, and whether it is only another source that supports it.
    cites: tuple[int, ...] = ()
    miscited: bool = False

    def as_json(self) -> dict[str, Any]:
        row = {name: value for name, value in vars(self).items() if name not in ("block", "stance")}
        evidence, spans = [one.as_json() for one in self.evidence], [asdict(span) for span in self.spans]
        return row | {"evidence": evidence, "spans": spans, "cites": list(self.cites)}


@dataclass(frozen=True)
class Report:
    text: str
    sentences: tuple[Sentence, ...]
    blocks: tuple[PlacedBlock, ...] = field(default=(), repr=False, compare=False)
    id: str | None = None

    @property
    def statements(self) -> list[Sentence]:
        """The sentences that are checked, by rank."""
        return sorted((one for one in self.sentences if one.checked), key=lambda one: one.rank or 0)

    @property
    def _stances(self) -> list[str]:
        return [one.stance for one in self.sentences if one.stance]

    @property
    def label(self) -> str | None:
        """That of its worst statement. None where it states nothing."""
        stances = self._stances
        return next((label for label in (REFUTES, NOT_ENOUGH_INFO, SUPPORTS) if label in stances), None)

    @property
    def support(self) -> float:
        """The probability that all of it is supported."""
        return answer_support([one.support for one in self.sentences if one.support is not None])

    @property
    def faithfulness(self) -> float | None:
        """The share of its statements that are supported."""
        return stances.count(SUPPORTS) / len(stances) if (stances := self._stances) else None

    @property
    def spans(self) -> tuple[Span, ...]:
        """The words that are not supported."""
        return tuple(span for one in self.sentences for span in one.spans)

    def as_json(self) -> dict[str, Any]:
        return {
            "id": self.id,
            "label": self.label,
            "support": self.support,
            "faithfulness": self.faithfulness,
            "spans": [asdict(span) for span in self.spans],
            "sentences": [one.as_json() for one in self.sentences],
        }
