"""Vote rules over ballots: one column per source, holding a label's index or ABSTAINED."""

from dataclasses import dataclass, replace

import numpy as np

from claimlab.evaluation.metrics import metric
from claimlab.records import Floats, Ints, Mask, Task

ABSTAINED = -1
THRESHOLDS = sorted(np.arange(0, 1, 0.025).round(3).tolist(), key=lambda threshold: abs(threshold - 0.5))
AUTO_FOLDS = 5


@dataclass(frozen=True)
class Poll:
    """Ballots for all rows, of which the `sent` are open to a vote. `fallback` stands elsewhere and breaks ties."""

    ballots: Ints
    sent: Mask
    fallback: Ints

    def take(self, rows: Mask) -> "Poll":
        return Poll(self.ballots[rows], self.sent[rows], self.fallback[rows])


@dataclass(frozen=True)
class Rule:
    name: str = "none"
    k: int = 1
    weights: list[float] | None = None
    threshold: float = 0.5

    def __str__(self) -> str:
        return {"none": "classifier alone", "k_of_n": f"at least {self.k}"}.get(self.name, self.name)

    def shares(self, task: Task, poll: Poll) -> Floats:
        """Each label's share of the votes cast."""
        weights = np.maximum(self.weights or np.ones(poll.ballots.shape[1]), 1e-6)
        tally = np.column_stack([(poll.ballots == label) @ weights for label in range(len(task.labels))])
        return tally / np.maximum(tally.sum(axis=1, keepdims=True), 1e-12)

    def apply(self, task: Task, poll: Poll) -> Ints:
        if self.name == "none":
            return poll.fallback
        shares = self.shares(task, poll)
        if self.name == "majority" or not is_yes_or_no(task):
            won = (shares + 1e-9 * np.eye(len(task.labels))[poll.fallback]).argmax(axis=1)
        else:
            yes = task.positive_index
            said_yes = (poll.ballots == yes).sum(axis=1)
            passed = shares[:, yes] > self.threshold if self.name == "f1_weighted" else said_yes >= self.k
            won = np.where(passed, yes, 1 - yes)
        return np.where(poll.sent, won, poll.fallback)

    def fit(self, task: Task, poll: Poll, truth: Ints) -> "Rule":
        if self.name == "auto":
            return _best_rule(task, poll, truth).fit(task, poll, truth)
        if self.name != "f1_weighted":
            return self
        answered = (poll.ballots != ABSTAINED) & poll.sent[:, None]
        weights = [
            metric(task, truth[rows], ballot[rows]) for ballot, rows in zip(poll.ballots.T, answered.T, strict=True)
        ]
        rules = (replace(self, weights=weights, threshold=threshold) for threshold in THRESHOLDS)
        return max(rules, key=lambda rule: metric(task, truth, rule.apply(task, poll)))


def is_yes_or_no(task: Task) -> bool:
    return len(task.labels) == 2 and task.positive is not None


def _best_rule(task: Task, poll: Poll, truth: Ints) -> Rule:
    """The best by cross-fitting. Among equals the simplest wins, and the classifier alone is simplest."""
    counted = [Rule("k_of_n", k) for k in range(2, poll.ballots.shape[1] + 1)]
    candidates = [Rule("none"), Rule("majority"), *([Rule("inclusive"), *counted] if is_yes_or_no(task) else [])]
    fold = np.arange(len(truth)) % AUTO_FOLDS

    def cross_fitted_score(rule: Rule) -> float:
        predicted = poll.fallback.copy()
        for held in (fold == number for number in range(AUTO_FOLDS)):
            predicted[held] = rule.fit(task, poll.take(~held), truth[~held]).apply(task, poll.take(held))
        return metric(task, truth, predicted)

    return max([*candidates, Rule("f1_weighted")], key=cross_fitted_score)
