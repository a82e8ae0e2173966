"""Sentences as vectors, with the latest kept in memory."""

import threading
from collections import OrderedDict
from collections.abc import Sequence

import numpy as np

from claimlab.networks.network import Network
from claimlab.records import Floats

EMBEDDING_TOKENS = 128
# About 30 MB, for an embedder of MiniLM's width.
VECTORS_REMEMBERED = 20_000


class VectorMemo:
    """Saves embedding a source again for each of its statements. Threads may share it."""

    def __init__(self) -> None:
        self._vectors: OrderedDict[tuple[str, str], Floats] = OrderedDict()
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """A copy, as in another process, starts empty."""
        return type(self), ()

    def embed(self, embedder: Network, texts: Sequence[str]) -> dict[str, Floats]:
        origin, known = str(embedder.folder), {}
        with self._lock:
            for text in texts:
                if (origin, text) in self._vectors:
                    self._vectors.move_to_end((origin, text))
                    known[text] = self._vectors[origin, text]
        missing = [text for text in dict.fromkeys(texts) if text not in known]
        # Copied, since a row would keep its whole batch in memory.
        fresh = dict(zip(missing, map(np.copy, embedder.run(missing, EMBEDDING_TOKENS, None)), strict=True))
        with self._lock:
            self._vectors.update({(origin, text): vector for text, vector in fresh.items()})
            while len(self._vectors) > VECTORS_REMEMBERED:
                self._vectors.popitem(last=False)
        return known | fresh
