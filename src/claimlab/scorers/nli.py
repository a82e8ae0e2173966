"""A frozen NLI model's reading of each claim against each of its evidence sentences."""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from claimlab.networks.network import Network
from claimlab.networks.runtime import Runtime
from claimlab.records import VERIFICATION_LABELS, ClaimlabError, Claims, Floats, Scores, Task, softmax
from claimlab.scorers.protocol import FitContext, Scorer
from claimlab.settings import NliSettings, Settings
from claimlab.storage import link_folder, read_json, write_json
from claimlab.text.premises import premise

# In the order of VERIFICATION_LABELS.
STANCES = ("entail", "contradict", "neutral")


def stance_order(network: Network, model: str) -> list[int]:
    """Which of a network's outputs are entailment, contradiction and neutral."""
    names = [name.lower() for name in network.spec.outputs]
    order = [index for stance in STANCES for index, name in enumerate(names) if name.startswith(stance)]
    if len(order) != len(STANCES):
        raise ClaimlabError(
            f"nli.model={model} has the labels {names}. "
            "Choose a model whose id2label names entailment, contradiction and neutral."
        )
    return order


@dataclass
class NliScorer(Scorer):
    settings: Any = field(default_factory=NliSettings)
    runtime: Runtime = field(default_factory=Runtime)
    task: Task = field(init=False)
    network: Network = field(init=False)

    reads_evidence, trains = True, False
    settings_class: ClassVar[type[Settings]] = NliSettings

    def __post_init__(self) -> None:
        self.sentences = self.settings.sentences

    def identity(self) -> Any:
        return self.settings.model_dump()

    def fit(self, task: Task, train: Claims, held_out: Claims | None, context: FitContext | None) -> None:
        self.task, self.network = task, Network.frozen(self.settings.model, "cross", self.runtime, self.settings.int8)
        stance_order(self.network, self.settings.model)

    def score(self, claims: Claims) -> Scores:
        return nli_scores(claims, self.task)

    def save(self, folder: Path) -> None:
        link_folder(self.network.folder, folder / "network")
        write_json(folder / "scorer.json", {"settings": self.settings.model_dump(), "task": asdict(self.task)})

    @classmethod
    def load(cls, folder: Path, runtime: Runtime) -> Self:
        state = read_json(folder / "scorer.json")
        scorer = cls(cls.settings_class(**state["settings"]), runtime)
        scorer.task, scorer.network = Task.from_json(state["task"]), Network(folder / "network", runtime)
        return scorer

    def annotate(self, claims: Claims) -> Claims:
        """The claims with a stance on their first few sentences."""
        count, order = self.settings.sentences, stance_order(self.network, self.settings.model)
        rows = list(zip(claims.texts, claims.found, strict=True))
        pairs = [(premise((sentence,)), text) for text, found in rows for sentence in found[:count]]
        stances = iter(softmax(self.network.run(pairs, self.settings.max_tokens, "nli"))[:, order].tolist())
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


SCORER = NliScorer
