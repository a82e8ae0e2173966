"""Gives claims their evidence: retrieval, then an NLI model's stance on the best sentences."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from claimlab.cache import Cache
from claimlab.evidence.index import Index
from claimlab.evidence.retrieval import Retriever, relevance_signs
from claimlab.records import ClaimlabError, Claims, Floats
from claimlab.scorers.network import Network
from claimlab.scorers.nli import Nli
from claimlab.scorers.runtime import Runtime
from claimlab.settings import Recipe

RERANK_TOKENS = 160


@dataclass
class Researcher:
    recipe: Recipe
    runtime: Runtime
    index: Index | None = None
    networks: dict[str, Network] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.nli = Nli(self.networks["nli"], self.recipe.nli) if "nli" in self.networks else None
        if reranker := self.networks.get("reranker"):
            self.relevance_signs = relevance_signs(str(self.recipe.evidence.reranker), reranker.spec.outputs)

    @classmethod
    def build(cls, recipe: Recipe, runtime: Runtime, cache: Cache) -> Self:
        archive = recipe.evidence.archive if not recipe.data.columns.evidence else None
        models = {"nli": recipe.uses_nli and recipe.nli.model, "reranker": archive and recipe.evidence.reranker}
        index = Index.of(Path(archive), cache, recipe.evidence.encoding) if archive else None
        networks = {name: Network.frozen(model, "cross", runtime) for name, model in models.items() if model}
        return cls(recipe, runtime, index, networks)

    @classmethod
    def load(cls, folder: Path, recipe: Recipe, runtime: Runtime, index: Index | None) -> Self:
        if index is None and (folder / "index").is_dir():
            index = Index(folder / "index")
        saved = [name for name in ("nli", "reranker") if (folder / name).is_dir()]
        return cls(recipe, runtime, index, {name: Network(folder / name, runtime) for name in saved})

    def folders(self) -> dict[str, Path]:
        """What a saved model must hold, by its name there."""
        networks = {name: network.folder for name, network in self.networks.items()}
        return networks | ({"index": self.index.folder} if self.index else {})

    def retrieve(self, claims: Claims) -> Claims:
        """Claims that came with their evidence keep it."""
        if claims.evidence is not None:
            return claims
        if self.index is None:
            if self.recipe.evidence.archive and not self.recipe.data.columns.evidence:
                raise ClaimlabError("This model was shared without its archive. Give it one with evidence.archive=.")
            return claims
        settings, runtime = self.recipe.evidence, self.runtime
        source: list[Any] = [self.index.folder.name, settings.model_dump(exclude={"archive", "encoding", "reranker"})]
        rerank: Callable[..., Any] | None = None
        if reranker := self.networks.get("reranker"):
            rerank = self._rerank
            source += [reranker.spec.origin, runtime.precision, self.relevance_signs] if runtime.cache else []
        items = runtime.cache.items(["retrieval", source]) if runtime.cache else None
        return replace(claims, evidence=Retriever(self.index, settings, rerank, items).retrieve(claims.texts))

    def _rerank(self, pairs: list[tuple[str, str]]) -> Floats:
        return self.networks["reranker"].run(pairs, RERANK_TOKENS, "reranking") @ np.array(self.relevance_signs)

    def read(self, claims: Claims) -> Claims:
        return self.nli.read(claims) if self.nli else claims
