"""Retrieval by words and by meaning, fused, and then reranked."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import numpy as np

from claimlab.evidence.embedding import VectorMemo
from claimlab.evidence.given import Given, Source, prepared
from claimlab.evidence.library import Library
from claimlab.evidence.passages import Passage
from claimlab.evidence.ranking import SIMILARITY, TITLE_SIMILARITY, Candidates, Matched
from claimlab.evidence.rerank import Reranker
from claimlab.evidence.retrieval import CLAIMS_PER_CHUNK, Found, Retriever
from claimlab.evidence.vectors import Embedding
from claimlab.networks.network import Network
from claimlab.networks.runtime import Runtime
from claimlab.progress import progress_bar
from claimlab.records import Claims, Evidence, Floats
from claimlab.settings import EvidenceSettings
from claimlab.storage import link_folder
from claimlab.text.premises import premise
from claimlab.text.terms import terms

PASSAGES_BY_WORDS, SENTENCES_BY_MEANING = 20, 40
# In an archive without vectors, only so many of a claim's best sentences by words are embedded.
EMBEDDED_AS_FOUND = 48
# The same for a given source that lacks most of the claim's words, and so may put it in other words.
EMBEDDED_FOR_PARAPHRASE = 64


@dataclass(frozen=True)
class HybridRetriever(Retriever):
    index_class = Library

    embedder: Network | None = None
    memo: VectorMemo = field(default_factory=VectorMemo, compare=False, repr=False)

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
        return replace(super().load(folder, saved, runtime), embedder=Network(folder / "embedder", runtime))

    def _embedding(self, embed: bool | None) -> Embedding:
        assert self.embedder
        embedder = self.embedder
        if embedder.runtime.keeps_outputs:
            # An archive's vectors are kept with its shards alone, so that they go with their sentences.
            embedder = Network(embedder.folder, replace(embedder.runtime, keeps_outputs=False))
        loaded = self.index.contents.vectors if self.index else ()
        return Embedding(embedder, self.settings.embed if embed is None else embed, loaded)

    def _identity(self) -> list[Any]:
        return [*super()._identity(), self.embedder and self.embedder.spec.origin]

    def _embed(self, texts: Sequence[str]) -> dict[str, Floats]:
        assert self.embedder
        return self.memo.embed(self.embedder, texts)

    def _find(self, index: Library, claims: Sequence[str]) -> list[Found]:
        vectors = self._embed(claims)
        nearest = index.by_meaning(np.array([vectors[claim] for claim in claims]), SENTENCES_BY_MEANING)
        rows = zip(claims, nearest, strict=True)
        candidates = [self._candidates_in(index, claim, vectors[claim], near) for claim, near in rows]
        return self._best(claims, candidates, self.reranker, filtered=True)

    def _candidates_in(self, index: Library, claim: str, vector: Floats, nearest: list[int]) -> Candidates:
        constants, count = self.constants, self._candidate_count
        numbers = sorted({*index.by_words(claim, PASSAGES_BY_WORDS), *nearest})
        idf = {term: index.idf(term) for term in terms(claim) if index.knows(term)}
        matched = Matched.of(idf, list(map(index.passage, numbers)), constants)
        if index.vectors and numbers:
            sentences = np.concatenate([index.sentence_vectors(number) for number in numbers])
            titles = self._title_vectors(index, numbers, matched.passages, len(vector))
        else:
            matched = matched.best(EMBEDDED_AS_FOUND, constants)
            sentences, titles = matched.vectors(self._embed([claim, *matched.texts_and_titles]), claim)
        first = matched.candidates(vector, sentences, titles, constants, max(count, constants.shortlist))
        return first.ranked_again(vector, constants, count, self.settings.top_k) if constants.shortlist else first

    def _title_vectors(self, index: Library, numbers: list[int], passages: Sequence[Passage], width: int) -> Floats:
        if index.vectors[0].titles is not None:
            return np.array([index.title_vector(number) for number in numbers])
        by_title = self._embed([one.title for one in passages if one.title])
        return np.array([by_title.get(one.title, np.zeros(width)) for one in passages])

    @property
    def _reranks_given(self) -> bool:
        return self.settings.filter_given or self.constants.reranks_given

    def _search_given(self, claims: Claims) -> list[Found]:
        texts, found = claims.in_context, list[Found]([()] * len(claims))
        # Claims that share a source are taken together, while it is still remembered.
        rows_of: dict[Given, list[int]] = {}
        for row, given in enumerate(claims.found):
            rows_of.setdefault(tuple(given), []).append(row)
        ordered = [(row, given) for given, rows in rows_of.items() for row in rows]
        with progress_bar("searching the evidence", len(claims), "claim") as bar:
            for start in range(0, len(claims), CLAIMS_PER_CHUNK):
                chunk, sources = ordered[start : start + CLAIMS_PER_CHUNK], {}
                for row, given in chunk:
                    source = prepared(given, self.constants)
                    if len(source.sentences) <= (0 if self._reranks_given else self.settings.top_k):
                        found[row] = source.by_words(texts[row], self.constants)
                    else:
                        sources[row] = source
                searched = self._search_sources([texts[row] for row in sources], list(sources.values()))
                for row, some in zip(sources, searched, strict=True):
                    found[row] = some
                bar.update(len(chunk))
        return found

    def _search_sources(self, claims: Sequence[str], sources: Sequence[Source]) -> list[Found]:
        if not claims:
            return []
        matches = [self._matched(claim, source) for claim, source in zip(claims, sources, strict=True)]
        vectors = self._embed([*claims, *(text for matched in matches for text in matched.texts_and_titles)])
        constants, count = self.constants, self._candidate_count
        candidates = [
            one.candidates(vectors[claim], *one.vectors(vectors, claim), constants, count, constants.new_term_bonus)
            for claim, one in zip(claims, matches, strict=True)
        ]
        reranker = self.reranker if self._reranks_given else None
        return self._best(claims, candidates, reranker, self.settings.filter_given)

    def _matched(self, claim: str, source: Source) -> Matched:
        idf = source.idf(claim, self.constants.rarity_by_sentence)
        limit = self.constants.embedded_of_given if 2 * len(idf) > len(terms(claim)) else EMBEDDED_FOR_PARAPHRASE
        return Matched.of(idf, source.passages, self.constants).best(limit, self.constants)

    @property
    def _candidate_count(self) -> int:
        return max(self.settings.candidates, self.settings.top_k)

    def _best(
        self, claims: Sequence[str], candidates: list[Candidates], reranker: Reranker | None, filtered: bool
    ) -> list[Found]:
        constants, found = self.constants, []
        sentences = [some.sentences for some in candidates]
        logits = reranker.logits(claims, sentences, constants.rerank_tokens) if reranker else None
        for number, some in enumerate(candidates):
            is_relevant = some.features[:, SIMILARITY] >= self.settings.min_similarity
            scores, order = some.scores, np.arange(len(some.sentences))
            if logits:
                is_relevant |= logits[number] >= constants.min_logit
                scores = logits[number] + some.beside_logits
                order = np.argsort(-scores, kind="stable")
            if constants.relevant_by_title and is_relevant.any():
                is_relevant |= some.features[:, TITLE_SIMILARITY] >= self.settings.min_similarity
            # Copies of a sentence would crowd out the others.
            best: dict[str, Evidence] = {}
            for at in order:
                if is_relevant[at] or not filtered:
                    sentence = replace(some.sentences[at], relevance=float(scores[at]))
                    best.setdefault(premise([sentence]), sentence)
            found.append(tuple(best.values())[: self.settings.top_k])
        return found


def retriever_class(method: str) -> type[Retriever]:
    return HybridRetriever if method == "hybrid" else Retriever
