"""A cross-encoder's view of how relevant each sentence is to a claim."""

import re
from collections.abc import Sequence
from typing import Self

import numpy as np

from claimlab.networks.network import Network
from claimlab.networks.runtime import Runtime
from claimlab.records import ClaimlabError, Evidence, Floats
from claimlab.settings import EvidenceSettings
from claimlab.text.premises import premise

_IRRELEVANT = re.compile(r"irrelevant|no|neg|false|unrelated|(label_)?0$")
_RELEVANT = re.compile(r"relevant|yes|pos|true|related|(label_)?1$")


def relevance_signs(model: str, outputs: Sequence[str]) -> list[int]:
    """How a reranker's outputs add up to one logit of relevance."""
    if len(outputs) == 1:
        return [1]
    signs = [-1 if _IRRELEVANT.match(name.lower()) else int(bool(_RELEVANT.match(name.lower()))) for name in outputs]
    if sorted(signs) != [-1, 1]:
        raise ClaimlabError(
            f"evidence.reranker={model} has the outputs {', '.join(outputs)}. Choose a model with one output, "
            "or with two whose id2label names them, as irrelevant and relevant."
        )
    return signs


class Reranker:
    def __init__(self, network: Network, model: str) -> None:
        self.network, self.signs = network, relevance_signs(model, network.spec.outputs)

    @classmethod
    def of(cls, settings: EvidenceSettings, runtime: Runtime) -> Self | None:
        name = settings.reranker
        return cls(Network.frozen(name, "cross", runtime, settings.int8), name) if name else None

    def logits(self, claims: Sequence[str], candidates: Sequence[Sequence[Evidence]], max_tokens: int) -> list[Floats]:
        """For each claim, a logit for each of its candidates."""
        pairs = [(claim, premise([one])) for claim, found in zip(claims, candidates, strict=True) for one in found]
        logits = self.network.run(pairs, max_tokens, None) @ np.array(self.signs)
        return np.split(logits, np.cumsum([len(found) for found in candidates])[:-1])
