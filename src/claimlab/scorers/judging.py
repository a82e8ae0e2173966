"""How a verifier's network judges claims: their probabilities, the sentences that decided, and the words at fault."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from claimlab.decision.calibrate import Calibration
from claimlab.decision.citing import Places, fewest_deciding, run_searches
from claimlab.decision.correction import Features
from claimlab.decision.stances import SUPPORT_LEFT_BY_A_MISQUOTE, label_shares, one_is_enough, with_less_support
from claimlab.networks.network import Network, Output
from claimlab.networks.tokens import claim_offsets
from claimlab.progress import log
from claimlab.records import (
    NOT_ENOUGH_INFO,
    REFUTES,
    SUPPORTS,
    VERIFICATION_LABELS,
    Claims,
    Evidence,
    Floats,
    Mask,
    Reading,
    Scores,
    Span,
    Task,
    softmax,
)
from claimlab.scorers.relevance import is_about, is_latin, match_measures
from claimlab.settings import ReadingSettings
from claimlab.text.marks import marked_words
from claimlab.text.premises import pair, places_to_read
from claimlab.text.quotations import unfound_quotations

# Sentences that fail the `same_topic` test can still support a claim, as a paraphrase does, from this probability up.
BEYOND_DOUBT = 0.8
OTHER_SCRIPT = "This model reads only the Latin script. For other scripts, use general-multilingual."


class Question(NamedTuple):
    """A claim, with some of its sentences."""

    text: str
    in_context: str
    found: Sequence[Evidence]
    places: Places

    @property
    def sentences(self) -> list[Evidence]:
        return [self.found[at] for at in self.places]


@dataclass(frozen=True)
class Answer:
    question: Question
    output: Output
    # Of the network's outputs, before calibration.
    shares: Floats
    # False where no sentence passed the `same_topic` test.
    is_on_topic: bool = True


@dataclass(frozen=True)
class Judge:
    network: Network
    reading: ReadingSettings
    outputs: Task
    task: Task
    calibration: Calibration
    description: str

    def scores(self, claims: Claims, discarded_below: float = 0.0) -> Scores:
        """No deciding sentences are sought for a verdict whose probability is below `discarded_below`."""
        if self.reading.passage == "singly":
            return self._singly(claims)
        answered = self.answers(claims)
        answers = [one for one in answered if one]
        probabilities = self.probabilities(answers)
        labels = [self.task.labels[index] for index in probabilities.argmax(axis=1)]
        deciding = self._deciding(answers, labels, probabilities.max(axis=1) >= discarded_below)
        rows = zip(answers, labels, deciding, probabilities, strict=True)
        read = (Reading(label, places, spans=self._spans(one, label, shares)) for one, label, places, shares in rows)
        reasons = ["" if self._can_read(text) else OTHER_SCRIPT for text in claims.texts]
        readings = [
            next(read) if one else Reading(reason=reason) for one, reason in zip(answered, reasons, strict=True)
        ]
        scored = np.array([one is not None for one in answered], dtype=bool)
        return replace(Scores.of(claims.ids, self.task.labels, probabilities, scored), readings=readings)

    def answers(self, claims: Claims) -> list[Answer | None]:
        """None where it abstains."""
        if unread := sum(not self._can_read(text) for text in claims.texts):
            log.warning("%d claims are in a script that this model cannot read. Use general-multilingual.", unread)
        questions = {
            row: Question(text, in_context, found, places_to_read(in_context, found, self.reading))
            for row, (text, in_context, found) in enumerate(
                zip(claims.texts, claims.in_context, claims.found, strict=True)
            )
            if found and self._can_read(text)
        }
        answers: Sequence[Answer | None] = self._ask(list(questions.values()), self.description)
        if self.reading.same_topic is not None and REFUTES in self._stances:
            answers = self._on_topic([one for one in answers if one])
        by_row = dict(zip(questions, answers, strict=True))
        return [by_row.get(row) for row in range(len(claims))]

    def features(self, answers: Sequence[Answer]) -> tuple[Mask, Features]:
        """The answers that a correction applies to, and what it reads of them."""
        usable = [one for one in answers if one.is_on_topic]
        logits = np.log(self._label_shares(usable))
        matches = [match_measures(one.question.text, one.question.sentences) for one in usable]
        vectors = np.array([one.output.vector for one in usable]) if usable else np.empty((0, 0))
        features = Features(logits - logits.mean(axis=1, keepdims=True), np.reshape(matches, (-1, 4)), vectors)
        return np.array([one.is_on_topic for one in answers], dtype=bool), features

    def probabilities(self, answers: Sequence[Answer]) -> Floats:
        """Of the task's labels."""
        probabilities = self._label_shares(answers)
        if self.calibration.correction and any(one.is_on_topic for one in answers):
            rows, features = self.features(answers)
            probabilities[rows] = self.calibration.correction.apply(features)
        return probabilities

    @property
    def _stances(self) -> list[str | None]:
        return list(map(self.outputs.stance, self.outputs.labels))

    def _can_read(self, text: str) -> bool:
        return self.reading.multilingual or is_latin(text)

    def _pair(self, question: Question) -> tuple[str, str]:
        return pair(question.in_context, question.sentences, self.reading)

    def _ask(self, questions: Sequence[Question], description: str | None = None) -> list[Answer]:
        outputs = self.network.read(list(map(self._pair, questions)), self.reading.max_tokens, description)
        return [Answer(one, output, softmax(output.logits)) for one, output in zip(questions, outputs, strict=True)]

    def _misquoted(self, question: Question) -> list[tuple[int, int]]:
        if not self.reading.rules:
            return []
        pages: dict[str, str] = {}
        for one in sorted(question.sentences, key=lambda one: one.line):
            pages[one.page] = f"{pages.get(one.page, one.title)} {one.context} {one.text}"
        return unfound_quotations(question.text, list(pages.values()))

    def _label_shares(self, answers: Sequence[Answer]) -> Floats:
        shares = np.reshape([one.shares for one in answers], (-1, len(self.outputs.labels)))
        shares = label_shares(self.calibration.apply(shares, self._stances), self.outputs, self.task)
        left = [SUPPORT_LEFT_BY_A_MISQUOTE if self._misquoted(one.question) else 1.0 for one in answers]
        return with_less_support(shares, self.task, np.array(left))

    def _on_topic(self, answers: Sequence[Answer]) -> list[Answer | None]:
        """An NLI model takes any two statements for one scene, and so finds contradictions between unrelated ones."""
        stances, kept, again = np.array(self._stances), list[Answer | None](answers), dict[int, Question]()
        for row, answer in enumerate(answers):
            question, support = answer.question, answer.shares[stances == SUPPORTS].sum()
            about = tuple(
                at for at in question.places if is_about(question.in_context, question.found[at], self.reading)
            )
            is_refuted = stances[self.calibration.apply(answer.shares, self._stances).argmax()] == REFUTES
            if not about:
                shares = support * (stances == SUPPORTS) + (1 - support) * (stances == NOT_ENOUGH_INFO)
                kept[row] = replace(answer, shares=shares, is_on_topic=False) if support >= BEYOND_DOUBT else None
            elif is_refuted and about != question.places:
                again[row] = question._replace(places=about)
        for row, answer in zip(again, self._ask(list(again.values())), strict=True):
            kept[row] = answer
        return kept

    def _deciding(self, answers: Sequence[Answer], labels: Sequence[str], kept: Mask) -> list[Places]:
        questions = [one.question for one in answers]
        asserts = [self.task.stance(label) != NOT_ENOUGH_INFO for label in labels]
        if not self.reading.finds_deciding:
            return [one.places * does for one, does in zip(questions, asserts, strict=True)]

        def bear_out(trials: dict[int, Places]) -> list[bool]:
            fewer = self._ask([questions[row]._replace(places=places) for row, places in trials.items()])
            said = self.probabilities(fewer).argmax(axis=1)
            return [self.task.labels[index] == labels[row] for row, index in zip(trials, said, strict=True)]

        searches = {
            row: fewest_deciding(one.in_context, one.found, one.places)
            for row, one in enumerate(questions)
            if asserts[row] and kept[row]
        }
        found = run_searches(searches, bear_out)
        return [found.get(row, ()) for row in range(len(questions))]

    def _spans(self, answer: Answer, label: str, shares: Floats) -> tuple[Span, ...]:
        question, marks = answer.question, answer.output.marks
        if self.task.stance(label) in (SUPPORTS, None):
            return ()
        words = [(start, end, 1.0) for start, end in self._misquoted(question)]
        if len(marks) and not words:
            [offsets] = claim_offsets(self.network.tokenizer, [self._pair(question)], self._token_limit)
            offsets -= len(question.in_context) - len(question.text)
            words = marked_words(question.text, offsets, marks[: len(offsets)])
        doubt = float(shares @ [self.task.stance(one) != SUPPORTS for one in self.task.labels])
        return tuple(Span(start, end, question.text[start:end], label, doubt * share) for start, end, share in words)

    @property
    def _token_limit(self) -> int:
        return min(self.reading.max_tokens, self.network.spec.longest_input)

    def _singly(self, claims: Claims) -> Scores:
        rows = list(zip(claims.texts, claims.in_context, claims.found, strict=True))
        places = [tuple(range(min(self.reading.sentences, len(found)))) for _, _, found in rows]
        questions = [Question(*row, (at,)) for row, some in zip(rows, places, strict=True) for at in some]
        order = [self._stances.index(stance) for stance in VERIFICATION_LABELS]
        stances = (tuple(one.shares[order].tolist()) for one in self._ask(questions, self.description))
        readings = [Reading(stances=tuple(next(stances) for _ in some)) for some in places]
        return replace(one_is_enough(claims.ids, readings, self.task), readings=readings)
