"""What a saved network's folder says of itself."""

from dataclasses import dataclass
from typing import Literal

# An embedding; a linear head on pooled tokens; or the architecture's own classifier.
Kind = Literal["embed", "classify", "cross"]
Pooling = Literal["mean", "first", "last", "max"]
SPEC, ADAPTER = "network.json", "adapter.json"
# Beside an int8 network, the folder with the weights to train on from.
WEIGHTS = "weights"
FINE_TUNED = "fine-tuned"


def fine_tuned(origin: str) -> str:
    return f"{FINE_TUNED} {origin.removeprefix(FINE_TUNED).strip()}"


@dataclass(frozen=True)
class NetworkSpec:
    kind: Kind
    origin: str
    pad_id: int
    longest_input: int
    outputs: list[str]
    pooling: Pooling = "mean"
    # Whether the folder holds an int8 graph in place of the weights. It then runs on the CPU, whatever the backend.
    int8: bool = False
    # Whether it also gives each token a logit of being unsupported.
    marks_words: bool = False

    @property
    def is_published(self) -> bool:
        """Whether its origin says all about its weights, so that its outputs can be cached under that name."""
        return self.kind != "classify" and not self.origin.startswith(FINE_TUNED)
