"""The bodies of requests and answers, as the OpenAPI description gives them."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from claimlab.data.claims import text_fault
from claimlab.model.model import claims_of
from claimlab.records import Basis, Claims, Span
from claimlab.server import limits
from claimlab.server.limits import Refusal, refuse_past

ArchiveState = Literal["ok", "updating", "unreadable"]


def _check_unicode(text: str, field: str) -> None:
    try:
        text.encode()
    except UnicodeEncodeError:
        raise Refusal(422, "it holds half of a Unicode character. Remove it.", field) from None


class PredictRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")
    texts: list[str] = Field(description=f"Up to {limits.TEXTS} claims.", fail_fast=True)
    evidence: list[str | list[str]] | None = Field(
        default=None, description="For each claim, a passage or its sentences, in place of the archive."
    )

    def claims(self) -> Claims:
        refuse_past(limits.TEXTS, len(self.texts), "claims", "texts")
        for number, text in enumerate(self.texts):
            refuse_past(limits.CLAIM_CHARACTERS, len(text), "characters", f"texts.{number}")
            if fault := text_fault(text):
                raise Refusal(422, fault, f"texts.{number}")
        if self.evidence is not None and len(self.evidence) != len(self.texts):
            raise Refusal(422, f"it has {len(self.evidence)} entries for {len(self.texts)} texts.", "evidence")
        for number, given in enumerate(self.evidence or ()):
            whole = given if isinstance(given, str) else " ".join(given)
            refuse_past(limits.EVIDENCE_CHARACTERS, len(whole), "characters", f"evidence.{number}")
            _check_unicode(whole, f"evidence.{number}")
        return claims_of(self.texts, self.evidence)


class CheckRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")
    text: str = Field(description=f"An article or an answer of up to {limits.ARTICLE_CHARACTERS} characters.")
    sources: list[Any] | str | None = Field(
        default=None, description="Strings, records, or objects with a text and a name. Unset, the archive is searched."
    )
    question: str | None = Field(default=None, description="The question that the text answers.")


class Cited(BaseModel):
    page: str
    line: int
    text: str
    file: str | None = None
    page_number: int | None = None
    before: str | None = Field(default=None, description="In /check, the text before a deciding sentence.")
    after: str | None = None


class Grounds(BaseModel):
    id: str
    text: str
    trusted: bool | None = Field(description="Null unless the model is calibrated.")
    evidence: list[Cited]
    decisive: int = Field(description="How many of the first sentences of the evidence decided.")


class VerdictRow(Grounds):
    label: str
    confidence: float
    probabilities: dict[str, float]
    basis: Basis
    votes: list[dict[str, str | None]] = []


class SentenceRow(Grounds):
    start: int
    end: int
    claim: str = Field(description="The sentence as it was read.")
    worthiness: float | None
    checked: bool
    rank: int | None
    label: str | None
    confidence: float | None
    basis: Basis | None
    preceding: str = Field(description="What it was read after.")
    reason: str = Field(description="Why it is not checked, or why nothing was read for it.")
    support: float | None
    spans: list[Span]
    cites: list[int]
    miscited: bool = Field(description="Whether only a source that it does not cite supports it.")


class Verdicts(BaseModel):
    verdicts: list[VerdictRow]


class CheckReport(BaseModel):
    id: str | None
    label: str | None = Field(description="That of its worst statement. Null where it states nothing.")
    support: float = Field(description="The probability that all of it is supported.")
    faithfulness: float | None = Field(description="The share of its statements that are supported.")
    spans: list[Span] = Field(description="The words that are not supported.")
    sentences: list[SentenceRow]


class FileRemark(BaseModel):
    name: str
    reason: str


class ArchiveStatus(BaseModel):
    state: ArchiveState
    fault: str = Field(description="Why it is unreadable.")
    watched: bool = Field(description="False for an archive that was saved with the model.")
    changed: datetime | None = Field(description="When a file was last written, added or removed.")
    version: str = Field(description="Differs whenever the text that is searched does.")
    sentences: int
    documents: int = Field(description="How many are read.")
    names: list[str] | None = Field(description="Their names, with ?names=true.")
    skipped: list[FileRemark]
    remarks: list[FileRemark] = Field(description="What is left out of documents that are read.")


class Fault(BaseModel):
    error: str
    field: str | None
