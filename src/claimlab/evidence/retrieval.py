"""Gives each claim its best sentences in an archive, or none where nothing is relevant."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, ClassVar, Self

from claimlab.cache import discard
from claimlab.evidence.background import BackgroundReader
from claimlab.evidence.given import by_shared_words
from claimlab.evidence.index import Index
from claimlab.evidence.lexical import bm25_sentences, subject_sentences
from claimlab.evidence.rerank import Reranker
from claimlab.evidence.vectors import Embedding
from claimlab.networks.network import Network
from claimlab.networks.runtime import Runtime
from claimlab.progress import progress_bar
from claimlab.records import ClaimlabError, Claims, Evidence
from claimlab.settings import EvidenceSettings, RankingConstants
from claimlab.storage import link_folder

Found = tuple[Evidence, ...]
CLAIMS_PER_CHUNK = 128
_EVIDENCE_FIELDS = [one.name for one in fields(Evidence)]


@dataclass(frozen=True)
class Retriever:
    index_class: ClassVar[type[Index]] = Index

    index: Index | None = None
    settings: EvidenceSettings = field(default_factory=EvidenceSettings)
    reranker: Reranker | None = None
    constants: RankingConstants = field(default_factory=RankingConstants)
    runtime: Runtime = field(default_factory=Runtime)

    @classmethod
    def build(cls, settings: EvidenceSettings, runtime: Runtime) -> Self:
        if not settings.archive:
            return cls(None, settings, runtime=runtime)
        index = Index.of(Path(settings.archive).expanduser(), runtime.cache, settings.encoding)
        return cls(index, settings, Reranker.of(settings, runtime), runtime=runtime)

    def save(self, folder: Path) -> dict[str, Any]:
        """Link its files into a model's folder, and return its part of the manifest."""
        if self.index:
            self.index.save(folder / "index")
        if self.reranker:
            link_folder(self.reranker.network.folder, folder / "reranker")
        return {"settings": self.settings.model_dump(), "constants": self.constants.model_dump()}

    @classmethod
    def load(cls, folder: Path, saved: dict[str, Any], runtime: Runtime) -> Self:
        settings = EvidenceSettings(**saved["settings"])
        index = cls.index_class.load(folder / "index") if (folder / "index").is_dir() else None
        has_reranker = (folder / "reranker").is_dir()
        reranker = Reranker(Network(folder / "reranker", runtime), str(settings.reranker)) if has_reranker else None
        return cls(index, settings, reranker, RankingConstants.saved(saved["constants"]), runtime)

    def with_archive(
        self,
        archive: str | Path,
        encoding: str | None = None,
        embed: bool | None = None,
        reader: BackgroundReader | None = None,
    ) -> Self:
        """A retriever of the archive as it now is, at the cost of what has changed. This one stays as it was."""
        path, embedding = Path(archive).expanduser(), self._embedding(embed)
        index = self.index_class.of(path, self.runtime.cache, encoding, embedding, self.index, reader)
        return replace(self, index=index, settings=self.settings.model_copy(update={"archive": str(archive)}))

    def _embedding(self, embed: bool | None) -> Embedding | None:
        return None

    @property
    def archive_notes(self) -> list[str]:
        """What of the archive is not searched, and why."""
        return self.index.status.notes if self.index else []

    def retrieve(self, claims: Claims) -> Claims:
        """Claims that came with their evidence are searched for in that alone."""
        if claims.evidence is not None:
            return replace(claims, evidence=self._search_given(claims)) if self.constants.searches_given else claims
        if self.index is None and self.settings.archive:
            raise ClaimlabError("This model was shared without its archive. Give it one with evidence.archive=.")
        return replace(claims, evidence=self.search(claims.in_context)) if self.index else claims

    def _search_given(self, claims: Claims) -> list[Found]:
        rows = zip(claims.in_context, claims.found, strict=True)
        return [by_shared_words(text, tuple(given), self.constants, self.settings.top_k) for text, given in rows]

    def _identity(self) -> list[Any]:
        """All but the index that decides what is found."""
        ranking = [self.settings.model_dump(exclude={"archive", "encoding", "reranker"}), self.constants.model_dump()]
        spec = self.reranker.network.spec if self.reranker else None
        return [ranking, spec and [spec.origin, spec.int8 or self.runtime.precision]]

    def search(self, claims: Sequence[str]) -> list[Found]:
        index = self.index
        assert index
        if not (self.runtime.keeps_outputs and index.contents.origin and index.is_stored()):
            return [found for chunk in self._chunks(index, claims) for found in chunk]

        def compute(missing: list[str]) -> Iterator[list[list[list[object]]]]:
            for chunk in self._chunks(index, missing):
                yield [[list(vars(sentence).values()) for sentence in found] for found in chunk]

        # Results quote the archive, so they lie with its shards and go when any of those does.
        items = index.contents.origin.store.results([index.content, self._identity(), _EVIDENCE_FIELDS])
        try:
            return [tuple(Evidence(*values) for values in found) for found in items.complete(claims, compute)]
        except OSError:
            if index.is_stored():
                raise
            return self.search(claims)
        finally:
            if not index.is_stored():
                discard(items.path)

    def _candidates(self, index: Index, claim: str) -> list[Evidence]:
        settings = self.settings
        count = max(settings.candidates, settings.top_k) if self.reranker else settings.top_k
        if settings.method == "subject":
            return subject_sentences(index, claim, count)
        return bm25_sentences(index, claim, settings.min_overlap, self.constants)[:count]

    def _chunks(self, index: Index, claims: Sequence[str]) -> Iterator[list[Found]]:
        with progress_bar("retrieval", len(claims), "claim") as bar:
            for start in range(0, len(claims), CLAIMS_PER_CHUNK):
                chunk = claims[start : start + CLAIMS_PER_CHUNK]
                yield self._find(index, chunk)
                bar.update(len(chunk))

    def _find(self, index: Any, claims: Sequence[str]) -> list[Found]:
        return self._reranked(claims, [self._candidates(index, claim) for claim in claims])

    def _reranked(self, claims: Sequence[str], candidates: list[list[Evidence]]) -> list[Found]:
        if not self.reranker:
            return list(map(tuple, candidates))
        logits, weight = (
            self.reranker.logits(claims, candidates, self.constants.rerank_tokens),
            self.constants.lexical_weight,
        )
        rescored = (
            [
                replace(one, relevance=logit + weight * one.relevance)
                for one, logit in zip(found, some.tolist(), strict=True)
            ]
            for found, some in zip(candidates, logits, strict=True)
        )
        return [tuple(sorted(found, key=lambda one: -one.relevance)[: self.settings.top_k]) for found in rescored]
