"""The embeddings of a shard's sentences and titles."""

import base64
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal, Self

import numpy as np
from numpy.lib.format import open_memmap
from tqdm import tqdm

from claimlab.cache import Items, is_whole, sealed
from claimlab.evidence.embedding import EMBEDDING_TOKENS
from claimlab.evidence.passages import Passage
from claimlab.evidence.shard import Shard
from claimlab.networks.network import Network
from claimlab.progress import log, progress_bar
from claimlab.records import Floats
from claimlab.storage import digest, link_folder, remove

SENTENCE_VECTORS, TITLE_VECTORS = "vectors.npy", "titles.npy"
# With `embed=auto`, a larger archive is embedded only on request. This many take some minutes on two cores.
LARGEST_EMBEDDED = 50_000
SENTENCES_PER_CHECKPOINT = 1000
# Smaller files are read whole, since each mapped one holds a file descriptor.
MAPPED_FROM_BYTES = 20_000_000


def _loaded(file: Path) -> Floats:
    return np.load(file, mmap_mode="r" if file.stat().st_size >= MAPPED_FROM_BYTES else None, allow_pickle=False)


@dataclass(frozen=True)
class Vectors:
    folder: Path
    sentences: Floats
    # A row for each passage, of zeros where it has no title. The earliest saved models have none.
    titles: Floats | None

    @classmethod
    def load(cls, folder: Path) -> Self:
        titles = _loaded(folder / TITLE_VECTORS) if (folder / TITLE_VECTORS).is_file() else None
        return cls(folder, _loaded(folder / SENTENCE_VECTORS), titles)

    def save(self, folder: Path) -> None:
        try:
            link_folder(self.folder, folder)
        except FileNotFoundError:  # The archive has changed since they were loaded, and the cache has moved on.
            for name, values in ((SENTENCE_VECTORS, self.sentences), (TITLE_VECTORS, self.titles)):
                remove(folder / name)
                if values is not None:
                    np.save(folder / name, values)

    def by_text(self, shard: Shard) -> dict[str, Floats]:
        known: dict[str, Floats] = {}
        for number, passage in enumerate(shard.parts()):
            known.update(zip(passage.texts, self.sentences[shard.starts[number] :], strict=False))
            if self.titles is not None and passage.title:
                known[passage.title] = self.titles[number]
        return known


@dataclass(frozen=True)
class Embedding:
    """How an archive is to be embedded. Only sentences that no earlier shard had reach the `embedder`."""

    embedder: Network
    wanted: bool | Literal["auto"] = "auto"
    # Those of the index that is being updated, which need no loading.
    loaded: Sequence[Vectors] = ()

    @property
    def _mark(self) -> str:
        return digest(self.embedder.spec.origin)[:8]

    def _folder(self, shard: Shard) -> Path:
        return shard.folder.with_name(f"{shard.folder.name}-{self._mark}")

    def of(self, shards: Sequence[Shard], superseded: Sequence[Shard]) -> list[Vectors]:
        """One for each shard, or none at all."""
        if not shards or not self._is_wanted(shards, superseded):
            return []
        loaded = {one.folder: one for one in self.loaded}
        missing = [shard for shard in shards if not self._folder(shard).is_dir()]
        known: dict[str, Floats] = {}
        for shard in [*superseded, *missing] if missing else ():
            if (folder := self._folder(shard)) in loaded or is_whole(folder):
                known |= (loaded.get(folder) or Vectors.load(folder)).by_text(shard)
        total = sum(int(shard.starts[-1]) for shard in missing)
        if total - len(known) > SENTENCES_PER_CHECKPOINT:
            log.info("Embedding the archive, once. Ctrl-C keeps what is done, and evidence.embed=false does without.")
        with progress_bar("embedding the archive", total, "sentence") as bar:
            return [
                loaded[folder]
                if (folder := self._folder(shard)) in loaded and shard not in missing
                else Vectors.load(sealed(folder, partial(self._write, shard, known, bar)))
                for shard in shards
            ]

    def _is_wanted(self, shards: Sequence[Shard], superseded: Sequence[Shard]) -> bool:
        if self.wanted != "auto":
            return self.wanted
        # An archive that was embedded on request stays so, since little of it is then left to do.
        left = sum(shard.starts[-1] for shard in shards if not self._folder(shard).is_dir())
        if left - sum(shard.starts[-1] for shard in superseded if self._folder(shard).is_dir()) <= LARGEST_EMBEDDED:
            return True
        log.warning(
            "This large archive is searched by words first. To find more paraphrases, give evidence.embed=true."
        )
        return False

    def _write(self, shard: Shard, known: Mapping[str, Floats], bar: tqdm, folder: Path) -> None:
        # What a killed run had embedded of this shard.
        checkpoints = Items(Path(f"{self._folder(shard)}-unfinished.sqlite"))
        sentences = titles = None
        for start, passages in _chunks(shard):
            texts = [text for passage in passages for text in passage.texts]
            wanted = list(dict.fromkeys([*texts, *(passage.title for passage in passages if passage.title)]))
            missing = [text for text in wanted if text not in known]
            fresh = checkpoints.complete(missing, self._encoded) if missing else []
            by_text = {text: known[text] for text in wanted if text in known}
            by_text.update(
                zip(missing, (np.frombuffer(base64.b64decode(row), np.float16) for row in fresh), strict=True)
            )
            width = len(by_text[texts[0]])
            if sentences is None or titles is None:
                sentences = open_memmap(folder / SENTENCE_VECTORS, "w+", np.float16, (int(shard.starts[-1]), width))
                titles = open_memmap(folder / TITLE_VECTORS, "w+", np.float16, (shard.part_count, width))
            sentences[shard.starts[start] : shard.starts[start + len(passages)]] = [by_text[text] for text in texts]
            titles[start : start + len(passages)] = [by_text.get(one.title, np.zeros(width)) for one in passages]
            bar.update(len(texts))
        assert sentences is not None and titles is not None
        sentences.flush()
        titles.flush()
        remove(checkpoints.path)

    def _encoded(self, texts: list[str]) -> list[list[str]]:
        vectors = self.embedder.run(texts, EMBEDDING_TOKENS, None).astype(np.float16)
        return [[base64.b64encode(row.tobytes()).decode() for row in vectors]]


def _chunks(shard: Shard) -> Iterator[tuple[int, list[Passage]]]:
    """Its passages, about a checkpoint's worth at a time, with the number of the first."""
    start = 0
    for end in range(1, shard.part_count + 1):
        if shard.starts[end] - shard.starts[start] >= SENTENCES_PER_CHECKPOINT or end == shard.part_count:
            yield start, list(shard.parts(start, end))
            start = end
