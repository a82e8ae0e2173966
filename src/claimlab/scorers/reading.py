"""A frozen NLI model reads a claim's sentences as one passage, and then singly, to find those that decided."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from claimlab.data.claims import GIVEN_PAGE
from claimlab.decision.citing import SURE
from claimlab.networks.runtime import Runtime
from claimlab.progress import log
from claimlab.records import VERIFICATION_LABELS, ClaimlabError, Claims, Evidence, Floats, Scores, Task, softmax
from claimlab.scorers.nli import NliScorer, stance_order
from claimlab.scorers.protocol import FitContext
from claimlab.settings import ReadingSettings, Recipe, validated
from claimlab.text.premises import premise
from claimlab.text.subjects import names_subject, points_back
from claimlab.text.terms import is_number, terms

MAX_TOKENS = 512
# Sentences are read together up to this length, which bounds the time that a claim takes.
PASSAGE_CHARACTERS = 1100
# Sentences are read singly this many at a time, until one bears out the verdict.
SINGLES_PER_ROUND = 2
BEYOND_DOUBT = 0.8
ENTAILS, CONTRADICTS, NEUTRAL = range(3)
UNRELATED = (0, 0, 1)


def together(found: Sequence[Evidence], places: Sequence[int]) -> list[int]:
    """As many of the places as make one passage: by page, and within a page in the archive's order."""
    chosen = list(places[:1])
    for at in places[1:]:
        if len(premise([found[place] for place in (*chosen, at)])) <= PASSAGE_CHARACTERS:
            chosen.append(at)
    pages = list(dict.fromkeys(found[at].page for at in chosen))
    return sorted(chosen, key=lambda at: (pages.index(found[at].page), found[at].line))


@dataclass
class Reading:
    """One claim, while it is being read."""

    claim: str
    found: list[Evidence]
    # The places of the sentences that are read together, and the stance of that passage.
    passage: list[int] = field(default_factory=list)
    stance: tuple[float, ...] = UNRELATED
    # What the model's head read. A passage that is not about the claim has none.
    vector: Floats | None = None

    def pair(self, places: Sequence[int]) -> tuple[str, str]:
        return premise([self.found[at] for at in places]), self.claim


def _is_latin(text: str) -> bool:
    letters = re.findall(r"[^\W\d_]", text)
    return 2 * sum(letter < "\u0250" for letter in letters) >= len(letters)


class ReadingScorer(NliScorer):
    settings_class = ReadingSettings

    @classmethod
    def from_settings(cls, name: str, settings: Mapping[str, Any], recipe: Recipe, runtime: Runtime) -> Self:
        return cls(validated(ReadingSettings, settings, f"scorers.{name}"), runtime)

    def fit(self, task: Task, train: Claims, held_out: Claims | None, context: FitContext | None) -> None:
        if not task.has_stances:
            raise ClaimlabError("A reading scorer needs each label's stance. Give them with task.label_map.")
        super().fit(task, train, held_out, context)

    def _is_about(self, claim: str, sentence: Evidence) -> bool:
        if self.settings.trusts_given and sentence.page == GIVEN_PAGE:
            return True
        passage = premise([sentence])
        if sentence.similarity >= self.settings.same_topic or names_subject(passage, claim):
            return True
        # Evidence that came with the claim was picked for it, so less will do: a subject left unsaid, or shared words.
        shared = [term for term in terms(claim).keys() & terms(passage).keys() if not is_number(term)]
        return sentence.page == GIVEN_PAGE and (
            points_back(passage) or len(shared) > 1 or (bool(shared) and len(terms(claim)) > 4)
        )

    def _read(self, pairs: list[tuple[str, str]]) -> list[tuple[tuple[float, ...], Floats]]:
        """Each pair's stance, and its vector."""
        outputs = self.network.run_with_features(pairs, MAX_TOKENS, "reading")
        stances = softmax(outputs[:, stance_order(self.network, self.settings.model)]).tolist()
        return list(zip(map(tuple, stances), outputs[:, len(self.network.spec.outputs) :], strict=True))

    def _biased(self, stances: Any) -> Floats:
        shares = np.asarray(stances) * np.exp([*self.settings.biases, 0])
        return shares / shares.sum(axis=-1, keepdims=True)

    def _verdict(self, reading: Reading) -> int:
        return int(self._biased(reading.stance).argmax())

    def _read_together(self, readings: Sequence[Reading]) -> None:
        for reading, result in zip(readings, self._read([one.pair(one.passage) for one in readings]), strict=True):
            reading.stance, reading.vector = result

    def _dismiss_strangers(self, readings: Sequence[Reading]) -> None:
        """An NLI model takes any two statements for one scene, and so finds contradictions between unrelated ones."""
        again = []
        for reading in readings:
            about = [at for at in reading.passage if self._is_about(reading.claim, reading.found[at])]
            if not about:
                # A paraphrase of the subject can still support the claim, if it leaves no doubt.
                entails = reading.stance[ENTAILS] if reading.stance[ENTAILS] >= BEYOND_DOUBT else 0.0
                reading.stance, reading.vector = (entails, 0.0, 1 - entails), None
            elif self._verdict(reading) == CONTRADICTS and about != reading.passage:
                reading.passage = about
                again.append(reading)
        self._read_together(again)

    def _read_singly(self, readings: Sequence[Reading]) -> None:
        unsettled = [one for one in readings if self._verdict(one) != NEUTRAL and len(one.passage) > 1]
        for start in range(0, self.settings.sentences, SINGLES_PER_ROUND):
            rows = [(one, at) for one in unsettled for at in sorted(one.passage)[start : start + SINGLES_PER_ROUND]]
            for (reading, at), (stance, _) in zip(rows, self._read([one.pair([at]) for one, at in rows]), strict=True):
                reading.found[at] = replace(reading.found[at], stance=stance)
            unsettled = [
                one
                for one in unsettled
                if not any(read.stance and read.stance[self._verdict(one)] >= SURE for read in one.found)
            ]

    def annotate(self, claims: Claims) -> Claims:
        readable = [self.settings.multilingual or _is_latin(text) for text in claims.texts]
        if not all(readable):
            log.warning(
                "%d claims are in a script that this model cannot read. Use general-multilingual.",
                readable.count(False),
            )
        rows = zip(claims.in_context, claims.found, readable, strict=True)
        readings = [Reading(text, list(found) if can else []) for text, found, can in rows]
        covered = [one for one in readings if one.found]
        for reading in covered:
            reading.passage = together(reading.found, range(min(self.settings.sentences, len(reading.found))))
        self._read_together(covered)
        self._dismiss_strangers(covered)
        self._read_singly(covered if self.settings.singly else [])
        for reading in covered:
            for at in reading.passage:
                reading.found[at] = replace(reading.found[at], joint_stance=reading.stance, joint_vector=reading.vector)
        return replace(claims, evidence=[tuple(reading.found) for reading in readings])

    def _shares(self, stances: Any) -> Floats:
        """Of the task's labels. Where none means REFUTES, a refuted claim is among those that are not supported."""
        shares = self._biased(np.reshape(stances, (-1, 3)))
        meant = [VERIFICATION_LABELS.index(self.task.stance(label)) for label in self.task.labels]
        if CONTRADICTS not in meant:
            shares[:, NEUTRAL] += shares[:, CONTRADICTS]
        shares = shares[:, meant] / np.bincount(meant)[meant] + 1e-12
        return shares / shares.sum(axis=1, keepdims=True)

    def score(self, claims: Claims) -> Scores:
        """It abstains where nothing that was read is about the claim."""
        stances = [next((one.joint_stance for one in found if one.joint_stance), UNRELATED) for found in claims.found]
        scored = np.array([stance != UNRELATED for stance in stances], dtype=bool)
        return Scores.of(claims.ids, self.task.labels, self._shares(stances)[scored], scored)


SCORER = ReadingScorer
