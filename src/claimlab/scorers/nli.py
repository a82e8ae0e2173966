"""A frozen NLI model's reading of each claim against each of its evidence sentences."""

from dataclasses import dataclass, replace

import numpy as np

from claimlab.records import VERIFICATION_LABELS, ClaimlabError, Claims, Floats, Scores, Task, softmax
from claimlab.scorers.encoder import premise
from claimlab.scorers.network import Network
from claimlab.settings import NliSettings

# In the order of VERIFICATION_LABELS.
STANCES = ("entail", "contradict", "neutral")


@dataclass
class Nli:
    network: Network
    settings: NliSettings

    def __post_init__(self) -> None:
        names = [name.lower() for name in self.network.spec.outputs]
        self.order = [index for stance in STANCES for index, name in enumerate(names) if name.startswith(stance)]
        if len(self.order) != len(STANCES):
            raise ClaimlabError(
                f"nli.model={self.settings.model} has the labels {names}. "
                "Choose a model whose id2label names entailment, contradiction and neutral."
            )

    def read(self, claims: Claims) -> Claims:
        """The claims with a stance on their first few sentences."""
        count = self.settings.sentences
        rows = list(zip(claims.texts, claims.found, strict=True))
        pairs = [(premise((sentence,)), text) for text, found in rows for sentence in found[:count]]
        stances = iter(softmax(self.network.run(pairs, self.settings.max_tokens, "nli"))[:, self.order].tolist())
        evidence = [
            (*(replace(sentence, stance=tuple(next(stances))) for sentence in found[:count]), *found[count:])
            for _, found in rows
        ]
        return replace(claims, evidence=evidence)


def stance_features(claims: Claims) -> Floats:
    """Per claim: the largest of each stance, the first sentence's stances, and a flag. Zeros without evidence."""
    features = np.zeros((len(claims), 2 * len(STANCES) + 1), np.float32)
    for row, found in enumerate(claims.found):
        if stances := [sentence.stance for sentence in found if sentence.stance]:
            features[row] = [*map(max, zip(*stances, strict=True)), *stances[0], 1]
    return features


def nli_scores(claims: Claims, task: Task) -> Scores:
    """One sentence is enough to support or refute; there is not enough information only as far as none does."""
    features = stance_features(claims)
    read = features[:, -1] > 0
    decisive = features[read, :2].astype(np.float64)
    opinion = np.column_stack([decisive, 1 - decisive.max(axis=1)])
    # Beside labels that mean no stance, the stances keep their names, and only a fitted fusion can use them.
    labels = task.labels if task.has_stances else STANCES
    if task.has_stances:
        meant = [VERIFICATION_LABELS.index(task.stance(label)) for label in labels]
        opinion = opinion[:, meant] / np.bincount(meant)[meant]
    return Scores.of(claims.ids, labels, opinion / opinion.sum(axis=1, keepdims=True), read)
