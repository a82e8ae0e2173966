"""The one decision, for validation and prediction alike: fuse, blend and bias, then gate and vote."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np

from claimlab.decision.calibrate import fit_biases, fit_temperature, threshold_biases
from claimlab.decision.combine import blend, fuse
from claimlab.decision.stacker import apply_stacker, fit_stacker, stacker_features
from claimlab.decision.vote import ABSTAINED, Poll, Rule
from claimlab.records import NOT_ENOUGH_INFO, Basis, Claims, Ints, Mask, Scores, Task, Verdict, Vote, softmax
from claimlab.settings import Recipe

CITED_SENTENCES = 5
# Gives each claim the votes of every voter, in one order.
Ask = Callable[[Claims], list[tuple[Vote, ...]]]


@dataclass(frozen=True)
class Case:
    """Some claims, and what each scorer and voter has said of them."""

    claims: Claims
    scores: Mapping[str, Scores]
    votes: Sequence[tuple[Vote, ...]] | None = None

    def take(self, rows: Ints) -> "Case":
        votes = None if self.votes is None else [self.votes[row] for row in rows]
        return Case(self.claims.take(rows), {name: scores.take(rows) for name, scores in self.scores.items()}, votes)

    def with_votes(self, ask: Ask, sent: Mask) -> "Case":
        answers = iter(ask(self.claims.take(np.flatnonzero(sent))))
        return replace(self, votes=[next(answers) if is_sent else () for is_sent in sent])


@dataclass(frozen=True)
class Decision:
    task: Task
    recipe: Recipe
    stacker: dict[str, Any] | None = None
    biases: list[float] | None = None
    temperature: float = 1.0
    rule: Rule = field(default_factory=Rule)

    def fitted_values(self) -> dict[str, Any]:
        return {
            "stacker": self.stacker,
            "biases": self.biases,
            "temperature": self.temperature,
            "rule": asdict(self.rule),
        }

    @classmethod
    def restore(cls, task: Task, recipe: Recipe, values: dict[str, Any]) -> Self:
        return cls(task, recipe, values["stacker"], values["biases"], values["temperature"], Rule(**values["rule"]))

    def wording(self, case: Case) -> Scores:
        """What the claim alone says."""
        result = Scores.of(case.claims.ids, self.task.labels, np.empty(0), np.zeros(len(case.claims), dtype=bool))
        weights = {"linear": 1.0, "encoder": self.recipe.blend.weight, "knowledge": self.recipe.knowledge.weight}
        for name, weight in weights.items():
            if name in case.scores:
                result = blend(result, case.scores[name], weight)
        return result

    def _blended(self, case: Case) -> Scores:
        scores, fusion = case.scores, self.recipe.fusion
        if "stacked" in scores:
            stacked = replace(scores["stacked"], scored=case.claims.covered)
            case = replace(case, scores={**scores, "linear": blend(scores["linear"], stacked, min(fusion.weight, 1))})
        result = self.wording(case)
        if "reader" in scores:
            result = blend(result, scores["reader"], self.recipe.reader.weight)
        return fuse(result, scores["nli"], fusion.weight) if fusion.method == "weighted" else result

    def classify(self, case: Case) -> Scores:
        """The probabilities before any vote."""
        result = self._blended(case)
        if self.stacker:
            features = stacker_features(case.scores, case.claims)
            result = apply_stacker(self.stacker, result, features, case.claims.covered, self.recipe.fusion.weight)
        if self.biases or self.temperature != 1:
            result = result.with_probabilities(softmax((result.log() + (self.biases or 0)) / self.temperature))
        return result

    def fit_classifier(self, case: Case) -> Self:
        recipe, truth, covered = self.recipe, self.task.encode(case.claims.labels), case.claims.covered
        fitted = replace(self, stacker=None, biases=None, temperature=1.0)
        if recipe.uses_nli and recipe.fusion.method == "stacker" and covered.any():
            balance = len(truth) / (len(self.task.labels) * np.bincount(truth)[truth])
            features, base = stacker_features(case.scores, case.claims), self._blended(case).log()[covered]
            fitted = replace(fitted, stacker=fit_stacker(features, base, truth[covered], balance[covered]))
        biased = self.task.metric == "f1" if recipe.blend.bias == "auto" else recipe.blend.bias
        if recipe.blend.threshold:
            fitted = replace(fitted, biases=threshold_biases(self.task, recipe.blend.threshold).tolist())
        elif biased and recipe.has_classifier:
            fitted = replace(fitted, biases=fit_biases(self.task, fitted.classify(case), truth).tolist())
        if recipe.gate.calibrate and recipe.has_classifier:
            fitted = replace(fitted, temperature=fit_temperature(fitted.classify(case), truth))
        return fitted

    def gate(self, scores: Scores) -> Mask:
        """The rows that go to the voters."""
        limit = self.recipe.gate.confidence
        return ((scores.confidence < limit) | ~scores.scored | (limit == 1)) & self.recipe.uses_voters

    def poll(self, case: Case, scores: Scores) -> Poll:
        position = {label: index for index, label in enumerate(self.task.labels)}
        ballots = np.full((len(case.claims), len(self.recipe.voters)), ABSTAINED)
        for row, votes in enumerate(case.votes or ()):
            ballots[row, : len(votes)] = [ABSTAINED if vote.label is None else position[vote.label] for vote in votes]
        sent = self.gate(scores) & (ballots != ABSTAINED).any(axis=1)
        if self.recipe.vote.classifier:
            ballots = np.column_stack([ballots, np.where(scores.scored, scores.predicted, ABSTAINED)])
        unasserted = next(index for index, label in enumerate(self.task.labels) if label != self.task.positive)
        unasserted = next(
            (at for label, at in position.items() if self.task.stance(label) == NOT_ENOUGH_INFO), unasserted
        )
        return Poll(ballots, sent, np.where(scores.scored, scores.predicted, unasserted))

    def fit_vote(self, case: Case) -> Self:
        if not self.recipe.uses_voters:
            return self
        vote, truth = self.recipe.vote, self.task.encode(case.claims.labels)
        rule = Rule(vote.rule, vote.k if vote.rule == "k_of_n" else 1)
        return replace(self, rule=rule.fit(self.task, self.poll(case, self.classify(case)), truth))

    def _reads_evidence(self, case: Case) -> bool:
        """Whether a claim's evidence can move its probabilities at all."""
        recipe, scores = self.recipe, case.scores
        joined = {
            "weighted": True,
            "stacker": self.stacker is not None,
            "stacked": "encoder" not in scores or recipe.blend.weight < 1,
        }
        fused = joined.get(recipe.fusion.method, False) and recipe.fusion.weight > 0
        return fused or ("reader" in scores and recipe.reader.weight > 0)

    def decide(self, case: Case, ask: Ask | None = None) -> list[Verdict]:
        """With `ask`, votes are fetched for the rows past the gate. Otherwise the case's own are used."""
        scores, labels = self.classify(case), self.task.labels
        gated = self.gate(scores) & (self.rule.name != "none")
        if ask and gated.any():
            case = case.with_votes(ask, gated)
        poll = self.poll(case, scores)
        voted, chosen = poll.sent & gated, self.rule.apply(self.task, poll).tolist()
        probabilities = np.where(voted[:, None], self.rule.shares(self.task, poll), scores.probabilities).tolist()
        reads_evidence = self._reads_evidence(case)
        return [
            Verdict(
                id=case.claims.ids[row],
                text=case.claims.texts[row],
                label=labels[chosen[row]],
                confidence=probabilities[row][chosen[row]],
                probabilities=dict(zip(labels, probabilities[row], strict=True)),
                basis=_basis(voted[row], scores.scored[row], bool(found) and reads_evidence),
                evidence=found[:CITED_SENTENCES],
                votes=case.votes[row] if case.votes and gated[row] else (),
            )
            for row, found in enumerate(case.claims.found)
        ]


def _basis(voted: bool, scored: bool, read_evidence: bool) -> Basis:
    if voted:
        return "votes"
    if not scored:
        return "nothing"
    return "evidence" if read_evidence else "wording"
