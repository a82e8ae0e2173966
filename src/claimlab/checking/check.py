"""The one way from a text to its report."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from claimlab.checking.report import UNVERIFIED, Cited, Report, Sentence
from claimlab.data.labels import usual_stance
from claimlab.documents.blocks import Block
from claimlab.evidence.sources import source_sentences
from claimlab.model.model import Model
from claimlab.records import NOT_ENOUGH_INFO, REFUTES, SUPPORTS, ClaimlabError, Claims, Evidence, Span, Task, Verdict
from claimlab.statements.layout import layout
from claimlab.statements.split import NO_WORDS, Statement, as_claims, split_statements

MAX_CHARACTERS = 1_000_000
NOT_WORTHY, NO_EVIDENCE_READ = "not worth checking", "no evidence was read"


@dataclass(frozen=True)
class Checker:
    verifier: Model
    # Picks the sentences that are worth checking. `threshold` replaces its own decision, and 0 checks all.
    worthy: Model | None = None
    threshold: float | None = None
    language: str = "en"

    def __post_init__(self) -> None:
        if self.worthy and self.worthy.task.positive in (None, self.verifier.task.positive):
            raise ClaimlabError("worthy= takes a run trained with task=checkworthy, and verifier= a verification run.")

    @property
    def needs_sources(self) -> bool:
        return self.verifier.retriever.index is None and self.verifier.needs_evidence

    def check(self, content: str | Sequence[Block], sources: Any = None, question: str | None = None) -> Report:
        """With no `sources`, the verifier's archive is searched."""
        check = Check(self, content, sources, question)
        self.finish([check])
        return check.report()

    def finish(self, checks: Sequence["Check"]) -> None:
        """Judge the claims of several checks together. All have sources, or none has."""
        while waiting := [(check, claims) for check in checks if len(claims := check.next_claims())]:
            joined = Claims.join([claims for _, claims in waiting])
            verdicts = iter(self.verifier.decide(self.verifier.consider(joined)))
            for check, claims in waiting:
                for _ in range(len(claims)):
                    check.take(next(verdicts))


def stance_of(label: str, task: Task) -> str:
    stance = task.stance(label) or usual_stance(label)
    return stance if stance in (SUPPORTS, REFUTES) else NOT_ENOUGH_INFO


class Check:
    """One text's check, step by step, for a caller that runs the model itself:

    while len(claims := check.next_claims()):
        for verdict in verifier.decide(verifier.consider(claims)):
            sentence = check.take(verdict)

    The first round has every statement. A second has those whose citation is in doubt.
    """

    def __init__(
        self, checker: Checker, content: str | Sequence[Block], sources: Any = None, question: str | None = None
    ) -> None:
        if sources is None and checker.needs_sources:
            raise ClaimlabError(
                "There is nothing to check the text against. Give its sources, or your documents as evidence.archive=."
            )
        _refuse_unreadable(content if isinstance(content, str) else "".join(one.text for one in content), question)
        self.checker = checker
        self._text, self._blocks = layout(content)
        self._sources = None if sources is None else source_sentences(sources)
        self._evidence = None if self._sources is None else tuple(one for some in self._sources for one in some)
        self._positions = {(one.page, one.line): at for at, one in enumerate(self._evidence or ())}
        is_answer = sources is not None or bool(question)
        self._statements = split_statements(self._blocks, question, checker.language, is_answer)
        self._sentences = self._unjudged()
        # Each by its sentence's position, with the evidence that it is to be judged against.
        self._waiting = [(int(one.id) - 1, self._evidence) for one in self.report().statements]
        self._asked: deque[int] = deque()

    def report(self) -> Report:
        """With the verdicts that are in so far."""
        return Report(self._text, tuple(self._sentences), tuple(self._blocks))

    def next_claims(self) -> Claims:
        """Empty once the check is done."""
        waiting, self._waiting = self._waiting, []
        self._asked.extend(at for at, _ in waiting)
        claims = as_claims([self._statements[at] for at, _ in waiting], None)
        return claims if self._evidence is None else replace(claims, evidence=[found or () for _, found in waiting])

    def take(self, verdict: Verdict) -> Sentence:
        """Verdicts come in the order of their claims. Returns the sentence that this one changed."""
        at = self._asked.popleft()
        sentence, statement = self._sentences[at], self._statements[at]
        if sentence.label is None:
            sentence = self._judged(sentence, statement, verdict)
            self._doubt_citation(at, sentence)
        elif verdict.basis == "evidence" and stance_of(verdict.label, self.checker.verifier.task) == SUPPORTS:
            sentence = replace(sentence, **self._grounds(verdict))
        else:
            sentence = replace(sentence, miscited=True)
        self._sentences[at] = sentence
        return sentence

    def _unjudged(self) -> list[Sentence]:
        worthy, threshold = self.checker.worthy, self.checker.threshold
        sentences = []
        for number, statement in enumerate(self._statements, 1):
            reason = "" if threshold == 0 and statement.reason != NO_WORDS else statement.reason
            start, end = _with_emphasis(self._text, statement.start, statement.end)
            place = (start, end, self._text[start:end], statement.block)
            sentence = Sentence(str(number), *place, statement.claim.text, statement.preceding, cites=statement.cites)
            sentences.append(replace(sentence, checked=not reason, reason=reason))
        if worthy:
            positive, worded = str(worthy.task.positive), [one for one in sentences if one.reason != NO_WORDS]
            for one, verdict in zip(worded, worthy.predict([one.claim for one in worded]), strict=True):
                share = verdict.probabilities[positive]
                is_worthy = verdict.label == positive if threshold is None else share >= threshold
                reason = one.reason or ("" if is_worthy else NOT_WORTHY)
                sentences[int(one.id) - 1] = replace(one, worthiness=share, checked=not reason, reason=reason)
        ranked = sorted((one for one in sentences if one.checked), key=lambda one: -(one.worthiness or 0))
        for rank, one in enumerate(ranked, 1):
            sentences[int(one.id) - 1] = replace(one, rank=rank)
        return sentences

    def _judged(self, sentence: Sentence, statement: Statement, verdict: Verdict) -> Sentence:
        verifier, reason = self.checker.verifier, verdict.reason
        found_nothing = verdict.basis == "nothing" and verifier.task.stance(verdict.label) == NOT_ENOUGH_INFO
        if not (verdict.basis == "evidence" or (found_nothing and verifier.needs_evidence)):
            # A guess from wording or from a model's memory is left out altogether, so that nobody can quote it.
            return replace(
                sentence,
                label=UNVERIFIED,
                stance=NOT_ENOUGH_INFO,
                support=0.0,
                trusted=None if verdict.trusted is None else False,
                reason=reason or NO_EVIDENCE_READ,
                spans=self._spans(statement, (), UNVERIFIED, 0.0),
            )
        stance = stance_of(verdict.label, self.checker.verifier.task)
        shares = [
            share
            for label, share in verdict.probabilities.items()
            if stance_of(label, self.checker.verifier.task) == SUPPORTS
        ]
        return replace(
            sentence,
            label=verdict.label,
            stance=stance,
            confidence=verdict.confidence,
            support=0.0 if found_nothing else sum(shares),
            basis=verdict.basis,
            trusted=verdict.trusted,
            reason=reason,
            spans=() if stance == SUPPORTS else self._spans(statement, verdict.spans, stance, verdict.confidence),
            **self._grounds(verdict),
        )

    def _spans(self, statement: Statement, marked: Sequence[Span], label: str, confidence: float) -> tuple[Span, ...]:
        """In the text as given. Where the model marked none of its words, the whole statement is marked."""
        claim = statement.claim
        places = [(place, span) for span in marked if (place := claim[span.start : span.end].strip().place)]
        whole = claim.strip(" .!").place or (statement.start, statement.end)
        return tuple(
            replace(span, start=start, end=end, text=self._text[start:end])
            for (start, end), span in places or [(whole, Span(0, 0, "", label, confidence))]
        )

    def _grounds(self, verdict: Verdict) -> dict[str, Any]:
        cited = tuple(Cited(one, *self._around(one)) if one.decisive else Cited(one) for one in verdict.evidence)
        return {"evidence": cited, "decisive": sum(one.decisive for one in verdict.evidence)}

    def _around(self, found: Evidence) -> tuple[str, str]:
        if self._evidence is None:
            index = self.checker.verifier.retriever.index
            return index.around(found) if index else ("", "")
        if (at := self._positions.get((found.page, found.line))) is None:
            return "", ""
        before, after = (
            " ".join(one.text for one in near if (one.page, one.title) == (found.page, found.title))
            for near in (self._evidence[max(at - 1, 0) : at], self._evidence[at + 1 : at + 2])
        )
        return before, after

    def _doubt_citation(self, at: int, sentence: Sentence) -> None:
        """Where a source that it does not cite decided, the cited ones may say the same. They are read alone."""
        if sentence.stance != SUPPORTS or not sentence.cites or not self._sources or 0 in sentence.cites:
            return
        cited = tuple(one for number, some in enumerate(self._sources, 1) if number in sentence.cites for one in some)
        deciding = {(one.sentence.page, one.sentence.line) for one in sentence.evidence[: sentence.decisive]}
        if not deciding or not deciding <= {(one.page, one.line) for one in cited}:
            self._waiting.append((at, cited))


def _with_emphasis(text: str, start: int, end: int) -> tuple[int, int]:
    """A sentence that starts or ends in bold type keeps both of its marks."""
    before, after = text[max(start - 3, 0) : start], text[end : end + 3]
    return start - len(before) + len(before.rstrip("*_`")), end + len(after) - len(after.lstrip("*_`"))


def _refuse_unreadable(text: str, question: str | None) -> None:
    if len(text) > MAX_CHARACTERS:
        raise ClaimlabError(f"The text has {len(text):,} characters, past the limit of {MAX_CHARACTERS:,}. Split it.")
    try:
        f"{text}{question}".encode()
    except UnicodeEncodeError:
        raise ClaimlabError("The text or its question holds half of a Unicode character. Remove it.") from None
