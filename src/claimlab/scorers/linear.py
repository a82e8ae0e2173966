"""Logistic regression on TF-IDF, a frozen embedding and, if stacked, what an NLI model made of the evidence."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors.numpy import load_file, save_file

from claimlab.data.tfidf import Tfidf
from claimlab.decision.stances import stance_features
from claimlab.networks.network import Network, embedder_origin
from claimlab.networks.pretrained import revision
from claimlab.networks.runtime import Runtime
from claimlab.records import ClaimlabError, Claims, Floats, Reading, Scores, Task, softmax
from claimlab.scorers.protocol import FitContext, Scorer
from claimlab.settings import LinearSettings, Recipe, validated
from claimlab.storage import link_folder, read_json, write_json
from claimlab.text.form import FORM_FEATURES, form_features


def dense_features(embedder: Network | None, settings: LinearSettings, claims: Claims) -> Floats:
    blocks, prefix = [np.empty((len(claims), 0), np.float32)], settings.prefix.rstrip()
    if embedder:
        texts = [f"{prefix} {text}" for text in claims.texts] if prefix else claims.texts
        blocks.append(embedder.run(texts, settings.max_tokens, "embedding"))
    if settings.form:
        blocks.append(np.array(list(map(form_features, claims.texts)), np.float32).reshape(-1, FORM_FEATURES))
    return np.hstack(blocks)


def _stances(claims: Claims) -> Floats:
    return stance_features(claims.readings or [Reading()] * len(claims))


@dataclass
class LinearScorer(Scorer):
    settings: LinearSettings = field(default_factory=LinearSettings)
    stack_nli: bool = False
    runtime: Runtime = field(default_factory=Runtime)
    labels: tuple[str, ...] = field(init=False)
    tfidf: dict[str, Tfidf] = field(init=False)
    embedder: Network | None = field(init=False)
    weights: Floats = field(init=False)
    intercepts: Floats = field(init=False)

    def __post_init__(self) -> None:
        self.reads_evidence, self.stacks_on = self.stack_nli, "nli" if self.stack_nli else None
        self.sentences = 1  # It sees only what the NLI scorer read, whose own count covers the rest.

    @classmethod
    def from_settings(cls, name: str, settings: Mapping[str, Any], recipe: Recipe, runtime: Runtime) -> Self:
        return cls(validated(LinearSettings, settings, f"scorers.{name}"), False, runtime)

    @classmethod
    def on_embedding(
        cls, settings: LinearSettings, labels: tuple[str, ...], embedder: Network, weights: Floats, intercepts: Floats
    ) -> Self:
        """With weights that were fitted elsewhere."""
        scorer = cls(settings, False, embedder.runtime)
        scorer.labels, scorer.tfidf, scorer.embedder = labels, {}, embedder
        scorer.weights, scorer.intercepts = np.ascontiguousarray(weights), intercepts
        return scorer

    def check(self) -> None:
        if self.settings.embedding:
            revision(self.settings.embedding)

    def identity(self) -> Any:
        embedding = self.settings.embedding
        return [
            self.settings.model_dump(exclude={"embedding"}),
            embedding and embedder_origin(embedding),
            self.stack_nli,
        ]

    def reads(self, claims: Claims) -> Any:
        return [claims.texts, _stances(claims).tolist() if self.stack_nli else None]

    def _dense(self, claims: Claims) -> Floats:
        features = dense_features(self.embedder, self.settings, claims)
        return np.hstack([features, _stances(claims)]) if self.stack_nli else features

    def fit(self, task: Task, train: Claims, held_out: Claims | None, context: FitContext) -> dict[str, Any]:
        from scipy import sparse
        from sklearn.linear_model import LogisticRegression
        from threadpoolctl import threadpool_limits

        settings = self.settings
        self.labels, self.tfidf, blocks = task.labels, {}, []
        self.embedder = Network.frozen(settings.embedding, "embed", self.runtime) if settings.embedding else None
        for kind in ("words", "characters"):
            if getattr(settings, kind):
                self.tfidf[kind], matrix = Tfidf.fit(kind, train.texts)
                blocks.append(matrix)
        features = sparse.hstack([*blocks, sparse.csr_matrix(self._dense(train))], format="csr")
        truth = task.encode(train.labels)
        if missing := [label for index, label in enumerate(task.labels) if index not in truth]:
            raise ClaimlabError(f"No training row has the label {missing[0]!r}. Add some, or change task.labels.")
        # A row that allows several labels stands once for each, with a share of its weight.
        allowed = task.allowed(train)
        (rows, truth), weights = np.nonzero(allowed), np.array(train.weights or 1.0) / allowed.sum(axis=1)
        # The solver's vectors are small, and sharing them between threads costs more than it saves.
        with threadpool_limits(1):
            fitted = LogisticRegression(C=settings.C, class_weight="balanced", max_iter=2000)
            fitted.fit(features[rows], truth, weights[rows])
        # With two labels scikit-learn keeps one logit; the other is zero.
        absent = len(task.labels) - len(fitted.coef_)
        self.weights = np.ascontiguousarray(np.pad(fitted.coef_, ((absent, 0), (0, 0))).T)
        self.intercepts = np.pad(fitted.intercept_, (absent, 0))
        return {}

    def score(self, claims: Claims) -> Scores:
        return self._score(claims, self._dense(claims))

    @classmethod
    def score_together(cls, members: Sequence[Self], claims: Claims) -> Scores:
        dense = members[0]._dense(claims)  # The folds have the same frozen embedder.
        return Scores.mean([member._score(claims, dense) for member in members])

    def _score(self, claims: Claims, dense: Floats) -> Scores:
        logits, weights = self.intercepts, self.weights
        for tfidf in self.tfidf.values():
            logits = logits + tfidf.project(claims.texts, weights[: len(tfidf.idf)])
            weights = weights[len(tfidf.idf) :]
        return Scores.of(claims.ids, self.labels, softmax(logits + dense @ weights))

    def save(self, folder: Path) -> None:
        state = {"labels": self.labels, "max_tokens": self.settings.max_tokens, "stack_nli": self.stack_nli}
        state |= {"prefix": self.settings.prefix, "form": self.settings.form}
        terms = {kind: tfidf.terms for kind, tfidf in self.tfidf.items()}
        write_json(folder / "scorer.json", state | {"terms": terms, "embedder": self.embedder is not None})
        arrays = {kind: tfidf.idf for kind, tfidf in self.tfidf.items()}
        save_file(arrays | {"weights": self.weights, "intercepts": self.intercepts}, folder / "arrays.safetensors")
        if self.embedder:
            link_folder(self.embedder.folder, folder / "network")

    @classmethod
    def load(cls, folder: Path, runtime: Runtime) -> Self:
        state, arrays = read_json(folder / "scorer.json"), load_file(folder / "arrays.safetensors")
        settings = LinearSettings(**{key: state[key] for key in state.keys() & {"max_tokens", "prefix", "form"}})
        scorer = cls(settings, state["stack_nli"], runtime)
        scorer.labels, scorer.weights, scorer.intercepts = (
            tuple(state["labels"]),
            arrays["weights"],
            arrays["intercepts"],
        )
        scorer.tfidf = {kind: Tfidf(kind, terms, arrays[kind]) for kind, terms in state["terms"].items()}
        scorer.embedder = Network(folder / "network", runtime) if state["embedder"] else None
        return scorer


SCORER = LinearScorer
