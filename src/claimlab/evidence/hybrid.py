"""Retrieval by words and by meaning, fused, and then reranked."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from claimlab.evidence.given import given_passages
from claimlab.evidence.hops import second_hop
from claimlab.evidence.library import EMBEDDING_TOKENS, Library, embed_titles
from claimlab.evidence.matching import local_idf, word_scores
from claimlab.evidence.passages import Passage
from claimlab.evidence.rerank import Reranker
from claimlab.evidence.retrieval import CLAIMS_PER_CHUNK, Found, Retriever
from claimlab.networks.network import Network
from claimlab.networks.runtime import Runtime
from claimlab.progress import log, progress_bar
from claimlab.records import Claims, Evidence, Floats
from claimlab.settings import EvidenceSettings
from claimlab.storage import link_folder
from claimlab.text.premises import premise
from claimlab.text.terms import terms

PASSAGES_BY_WORDS, SENTENCES_BY_MEANING = 20, 40
# With `embed=auto`, a larger archive is embedded only on request. This many take some minutes on two cores.
LARGEST_EMBEDDED = 50_000
# Without vectors, only so many of a claim's best sentences by words are embedded: in an archive, and in given evidence.
EMBEDDED_AS_FOUND, EMBEDDED_AS_GIVEN = 48, 64
# The place that a second hop's sentence takes, so that it is read together with the first.
HOP_PLACE = 1


@dataclass(frozen=True)
class Candidates:
    sentences: list[Evidence]
    # A row for each, as `RankingConstants.candidate_weights` describes.
    features: Floats


@dataclass(frozen=True)
class HybridRetriever(Retriever):
    embedder: Network | None = None

    @classmethod
    def build(cls, settings: EvidenceSettings, runtime: Runtime) -> Self:
        embedder = Network.frozen(settings.embedder, "embed", runtime, settings.int8)
        retriever = cls(None, settings, Reranker.of(settings, runtime), runtime=runtime, embedder=embedder)
        return retriever.with_archive(settings.archive, settings.encoding) if settings.archive else retriever

    def save(self, folder: Path) -> dict[str, Any]:
        assert self.embedder
        link_folder(self.embedder.folder, folder / "embedder")
        return super().save(folder)

    @classmethod
    def load(cls, folder: Path, saved: dict[str, Any], runtime: Runtime) -> Self:
        retriever = super().load(folder, saved, runtime)
        library = Library(retriever.index.folder) if retriever.index else None
        return replace(retriever, index=library, embedder=Network(folder / "embedder", runtime))

    def with_archive(self, archive: str | Path, encoding: str | None = None, embed: bool | None = None) -> Self:
        assert self.embedder
        cache, wanted = self.runtime.cache, self.settings.embed if embed is None else embed
        library = Library.of(Path(archive).expanduser(), cache, encoding)
        if wanted == "auto":
            wanted = library.facts["sentences"] <= LARGEST_EMBEDDED or cache.has(
                "indexes", library.vector_key(self.embedder)
            )
            if not wanted:
                log.warning(
                    "This large archive is searched by words first. To find more paraphrases, give evidence.embed=true."
                )
        if wanted:
            library = library.embedded(Network(self.embedder.folder, replace(self.runtime, keeps_outputs=True)), cache)
        return replace(self, index=library, settings=self.settings.model_copy(update={"archive": str(archive)}))

    def _identity(self) -> list[Any]:
        return [*super()._identity(), self.embedder and self.embedder.spec.origin]

    def _embed(self, texts: Sequence[str]) -> Floats:
        assert self.embedder
        return self.embedder.run(texts, EMBEDDING_TOKENS, None)

    def _find(self, index: Library, claims: Sequence[str]) -> list[Found]:
        vectors, candidates = self._embed(claims), []
        for claim, vector, near in zip(claims, vectors, index.by_meaning(vectors, SENTENCES_BY_MEANING), strict=True):
            numbers = sorted({*index.by_words(claim, PASSAGES_BY_WORDS), *near})
            idf = {term: index.idf(term) for term in terms(claim) if index.knows(term)}
            stored = (
                None
                if index.vectors is None
                else np.concatenate([index.vectors[index.starts[at] : index.starts[at + 1]] for at in numbers])
            )
            titles = None if index.title_vectors is None else index.title_vectors[numbers]
            passages = list(map(index.passage, numbers))
            candidates.append(self._fuse(vector, idf, passages, EMBEDDED_AS_FOUND, stored, titles))
        found = self._best(claims, candidates, filtered=True)
        return (
            [self._with_hop(index, *row) for row in zip(claims, found, strict=True)]
            if self.settings.second_hop
            else found
        )

    def _search_given(self, claims: Claims) -> list[Found]:
        found: list[Found] = []
        with progress_bar("searching the evidence", len(claims), "claim") as bar:
            for start in range(0, len(claims), CLAIMS_PER_CHUNK):
                texts = claims.texts[start : start + CLAIMS_PER_CHUNK]
                rows = zip(
                    texts,
                    self._embed(texts),
                    map(given_passages, claims.found[start : start + len(texts)]),
                    strict=True,
                )
                fused = [
                    self._fuse(vector, local_idf(text, some), some, EMBEDDED_AS_GIVEN) for text, vector, some in rows
                ]
                found += self._best(texts, fused, self.settings.filter_given)
                bar.update(len(texts))
        return found

    def _fuse(
        self,
        claim: Floats,
        idf: Mapping[str, float],
        passages: list[Passage],
        limit: int,
        stored: Floats | None = None,
        titles: Floats | None = None,
    ) -> Candidates:
        """The best sentences of these passages. Without `stored` vectors, the `limit` best by words are embedded."""
        if not passages:
            return Candidates([], np.empty((0, len(self.constants.final_weights))))
        places = [(number, position) for number, one in enumerate(passages) for position in range(len(one.sentences))]
        by_words, weights = (
            np.concatenate([word_scores(idf, one, self.constants) for one in passages]),
            np.array(self.constants.candidate_weights),
        )
        if stored is None:
            kept = np.sort(np.argsort(-by_words @ weights[:2], kind="stable")[:limit])
            texts = [text for one in passages for text in one.texts]
            places, by_words, stored = (
                [places[at] for at in kept],
                by_words[kept],
                self._embed([texts[at] for at in kept]),
            )
        vectors, owner = stored.astype(np.float32), np.array([number for number, _ in places])
        sums = np.zeros((len(passages), len(claim)), np.float32)
        np.add.at(sums, owner, vectors)
        of_passage = sums @ claim / np.maximum(np.linalg.norm(sums, axis=1), 1e-9)
        if titles is None:
            assert self.embedder
            titles = embed_titles(self.embedder, passages, len(claim))
        features = np.column_stack(
            [
                by_words,
                vectors @ claim,
                (titles.astype(np.float32) @ claim)[owner],
                of_passage[owner],
            ]
        )
        best = np.argsort(-features @ weights, kind="stable")[: max(self.settings.candidates, self.settings.top_k)]
        sentences = [
            replace(passages[places[at][0]].evidence(places[at][1], 0.0), similarity=float(features[at, 2]))
            for at in best
        ]
        return Candidates(sentences, features[best])

    def _best(self, claims: Sequence[str], candidates: list[Candidates], filtered: bool) -> list[Found]:
        constants, found = self.constants, []
        logits = (
            self.reranker.logits(claims, [some.sentences for some in candidates], constants.rerank_tokens)
            if self.reranker
            else None
        )
        for number, some in enumerate(candidates):
            scores = (
                logits[number] + some.features @ constants.final_weights
                if logits
                else some.features @ constants.candidate_weights
            )
            is_relevant = some.features[:, 2] >= self.settings.min_similarity
            if logits:
                is_relevant |= logits[number] >= constants.min_logit
            best: dict[str, Evidence] = {}
            for at in np.argsort(-scores, kind="stable"):
                # Copies of a sentence would crowd out the others.
                if is_relevant[at] or not filtered:
                    best.setdefault(
                        premise([some.sentences[at]]), replace(some.sentences[at], relevance=float(scores[at]))
                    )
            found.append(tuple(best.values())[: self.settings.top_k])
        return found

    def _with_hop(self, library: Library, claim: str, found: Found) -> Found:
        if not found or (hop := second_hop(library, claim, found, self.constants)) is None:
            return found
        rest = [one for one in found if (one.page, one.line, one.text) != (hop.page, hop.line, hop.text)]
        # The first sentence is what ties it to the claim.
        hop = replace(hop, relevance=rest[:HOP_PLACE][-1].relevance, context=hop.context or found[0].text)
        return (*rest[:HOP_PLACE], hop, *rest[HOP_PLACE:])[: self.settings.top_k]


def retriever_class(method: str) -> type[Retriever]:
    return HybridRetriever if method == "hybrid" else Retriever
