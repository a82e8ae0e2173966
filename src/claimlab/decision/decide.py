"""The one decision, for validation and prediction alike: fuse, blend and bias, then gate and vote."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np

from claimlab.data.labels import stance_of
from claimlab.decision.calibrate import fit_biases, fit_temperature, threshold_biases
from claimlab.decision.citing import CITED_SENTENCES, cited
from claimlab.decision.combine import blend, combine, fit_weights, reweighted
from claimlab.decision.stacker import apply_stacker, fit_stacker, stacker_features
from claimlab.decision.trust import Trust
from claimlab.decision.vote import ABSTAINED, Poll, Rule
from claimlab.records import (
    NOT_ENOUGH_INFO,
    SUPPORTS,
    Basis,
    Claims,
    Ints,
    Mask,
    Reading,
    Scores,
    Task,
    Verdict,
    Vote,
    softmax,
)
from claimlab.settings import DecisionSettings, Step

# Gives each claim the votes of every voter, in one order.
Ask = Callable[[Claims], list[tuple[Vote, ...]]]


@dataclass(frozen=True)
class ScoredClaims:
    """Some claims, and what each scorer and voter has said of them."""

    claims: Claims
    scores: Mapping[str, Scores]
    votes: Sequence[tuple[Vote, ...]] | None = None
    # Whether the evidence came with the claims.
    was_given: bool = False

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        scores = {name: Scores.join([part.scores[name] for part in parts]) for name in parts[0].scores}
        return cls(Claims.join([part.claims for part in parts]), scores, was_given=parts[0].was_given)

    def take(self, rows: Ints) -> "ScoredClaims":
        votes = None if self.votes is None else [self.votes[row] for row in rows]
        scores = {name: scores.take(rows) for name, scores in self.scores.items()}
        return replace(self, claims=self.claims.take(rows), scores=scores, votes=votes)

    def with_votes(self, ask: Ask, sent: Mask) -> "ScoredClaims":
        answers = iter(ask(self.claims.take(np.flatnonzero(sent))))
        return replace(self, votes=[next(answers) if is_sent else () for is_sent in sent])


@dataclass(frozen=True)
class Decision:
    task: Task
    settings: DecisionSettings
    # The rest is fitted. Learnt weights stand in for those of the settings' steps.
    weights: dict[str, float] = field(default_factory=dict)
    stacker: dict[str, Any] | None = None
    biases: list[float] | None = None
    temperature: float = 1.0
    # That of `settings.judge_of_given`.
    given_temperature: float = 1.0
    rule: Rule = field(default_factory=Rule)
    trust: Trust | None = None

    def as_json(self) -> dict[str, Any]:
        fitted = {
            name: getattr(self, name) for name in ("weights", "stacker", "biases", "temperature", "given_temperature")
        }
        trust = {"trust": asdict(self.trust)} if self.trust else {}
        return {"settings": self.settings.model_dump(), **fitted, "rule": asdict(self.rule), **trust}

    @classmethod
    def from_json(cls, task: Task, values: dict[str, Any]) -> Self:
        parts: dict[str, Any] = {"settings": DecisionSettings(**values["settings"]), "rule": Rule(**values["rule"])}
        parts["trust"] = Trust(**values["trust"]) if "trust" in values else None
        return cls(task, **values | parts)

    @property
    def steps(self) -> list[Step]:
        return reweighted(self.settings.steps, self.weights)

    def wording(self, case: ScoredClaims) -> Scores:
        """What the claim alone says."""
        return combine(self.task, [step for step in self.steps if not step.reads_evidence], case.claims, case.scores)[0]

    def _weighed(self, case: ScoredClaims) -> tuple[Scores, Mask]:
        result, from_evidence = combine(self.task, self.steps, case.claims, case.scores)
        if self.stacker and self.settings.stacker_weight:
            features, covered = stacker_features(self.steps, case.scores, case.claims), case.claims.covered
            result = apply_stacker(self.stacker, result, features, covered, self.settings.stacker_weight)
            from_evidence = from_evidence | covered
        if self.biases or self.temperature != 1:
            result = result.with_probabilities(softmax((result.log() + (self.biases or 0)) / self.temperature))
        if case.was_given and self.settings.judge_of_given:
            judged = case.scores[self.settings.judge_of_given]
            judged = judged.with_probabilities(softmax(judged.log() / self.given_temperature))
            return blend(result, judged, 1.0), from_evidence | judged.scored
        return result, from_evidence

    def classify(self, case: ScoredClaims) -> Scores:
        """The probabilities before any vote."""
        return self._weighed(case)[0]

    def fit_classifier(self, case: ScoredClaims) -> Self:
        task, settings, claims = self.task, self.settings, case.claims
        truth, covered = task.encode(claims.labels), claims.covered
        balance = len(truth) / (len(task.labels) * np.bincount(truth)[truth])
        fitted = type(self)(task, settings, rule=self.rule)
        if settings.judge_of_given and covered.any():
            judged = case.scores[settings.judge_of_given].take(np.flatnonzero(covered))
            fitted = replace(fitted, given_temperature=fit_temperature(judged, task.allowed(claims)[covered]))
        if settings.learn_weights:
            fitted = replace(fitted, weights=fit_weights(task, settings.steps, claims, case.scores, truth, balance))
        if settings.stacker_weight is not None and covered.any():
            features, base = stacker_features(settings.steps, case.scores, claims), fitted.classify(case).log()[covered]
            fitted = replace(fitted, stacker=fit_stacker(features, base, truth[covered], balance[covered]))
        if settings.threshold:
            fitted = replace(fitted, biases=threshold_biases(task, settings.threshold).tolist())
        elif settings.fit_biases and settings.steps:
            fitted = replace(fitted, biases=fit_biases(task, fitted.classify(case), truth).tolist())
        if settings.gate.calibrate and settings.steps:
            fitted = replace(fitted, temperature=fit_temperature(fitted.classify(case), task.allowed(claims)))
        return fitted

    def gate(self, scores: Scores) -> Mask:
        """The rows that go to the voters."""
        limit = self.settings.gate.confidence
        return ((scores.confidence < limit) | ~scores.scored | (limit == 1)) & bool(self.settings.voters)

    def poll(self, case: ScoredClaims, scores: Scores) -> Poll:
        position = {label: index for index, label in enumerate(self.task.labels)}
        ballots = np.full((len(case.claims), len(self.settings.voters)), ABSTAINED)
        for row, votes in enumerate(case.votes or ()):
            ballots[row, : len(votes)] = [ABSTAINED if vote.label is None else position[vote.label] for vote in votes]
        sent = self.gate(scores) & (ballots != ABSTAINED).any(axis=1)
        if self.settings.vote.classifier:
            ballots = np.column_stack([ballots, np.where(scores.scored, scores.predicted, ABSTAINED)])
        unknown = position.get(self._unasserted(), len(position) - 1)
        return Poll(ballots, sent, np.where(scores.scored, scores.predicted, unknown))

    def _unasserted(self) -> str:
        """The label of a claim of which nothing is known. Of a verification task it may be none of the task's own."""
        task = self.task
        # Formats 1 and 2 did not know that "unsupported" is a stance.
        stances = {task.stance(label) or stance_of(label): label for label in reversed(task.labels)}
        if NOT_ENOUGH_INFO in stances or SUPPORTS in stances or (self.steps and not self.settings.voters):
            return stances.get(NOT_ENOUGH_INFO, NOT_ENOUGH_INFO)
        return next(label for label in task.labels if label != task.positive)

    def fit_vote(self, case: ScoredClaims) -> Self:
        if not self.settings.voters:
            return self
        vote, truth = self.settings.vote, self.task.encode(case.claims.labels)
        rule = Rule(vote.rule, vote.k if vote.rule == "k_of_n" else 1)
        return replace(self, rule=rule.fit(self.task, self.poll(case, self.classify(case)), truth))

    def decide(self, case: ScoredClaims, ask: Ask | None = None) -> list[Verdict]:
        """With `ask`, votes are fetched for the rows past the gate. Otherwise the case's own are used."""
        (scores, from_evidence), labels = self._weighed(case), self.task.labels
        gated = self.gate(scores) & (self.rule.name != "none")
        if ask and gated.any():
            case = case.with_votes(ask, gated)
        poll = self.poll(case, scores)
        voted, chosen = poll.sent & gated, self.rule.apply(self.task, poll).tolist()
        probabilities = np.where(voted[:, None], self.rule.shares(self.task, poll), scores.probabilities).tolist()
        verdicts = []
        for row, found in enumerate(case.claims.found):
            basis = _basis(voted[row], scores.scored[row], from_evidence[row])
            label = self._unasserted() if basis == "nothing" else labels[chosen[row]]
            shares = dict(zip(labels, probabilities[row], strict=True))
            if basis == "nothing" and label in labels and stance_of(self.task.stance(label) or label):
                shares = {name: float(name == label) for name in labels}  # That is what the label means.
            readings = [part.readings[row] for part in case.scores.values() if part.readings]
            grounds = self._grounds(label, readings, len(found)) if basis == "evidence" else Reading()
            verdicts.append(
                Verdict(
                    case.claims.ids[row],
                    case.claims.texts[row],
                    label,
                    shares.get(label, 0.0),
                    shares,
                    basis,
                    cited(found, grounds.places_deciding),
                    case.votes[row] if case.votes and gated[row] else (),
                    spans=grounds.spans,
                    reason=next((one.reason for one in readings if one.reason and basis == "nothing"), ""),
                )
            )
        return [replace(one, trusted=self.trust.covers(one)) for one in verdicts] if self.trust else verdicts

    def _grounds(self, label: str, readings: Sequence[Reading], sentences: int) -> Reading:
        """That of a verifier that gave this label. Failing that, every sentence that was read has a part in it."""
        if agreeing := [one for one in readings if one.label == label]:
            return agreeing[-1]
        if self.task.stance(label) == NOT_ENOUGH_INFO and any(one.label for one in readings):
            return Reading()
        read = max((step.sentences or CITED_SENTENCES for step in self.steps if step.reads_evidence), default=0)
        return Reading(places_deciding=tuple(range(min(read, sentences))))


def _basis(voted: bool, scored: bool, read_evidence: bool) -> Basis:
    if voted:
        return "votes"
    if not scored:
        return "nothing"
    return "evidence" if read_evidence else "wording"
