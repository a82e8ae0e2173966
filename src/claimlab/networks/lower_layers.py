"""The frozen layers of a network that is being fine-tuned, run in int8 as they will be at prediction."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import torch
from tokenizers import Tokenizer
from torch import Tensor

from claimlab.cache import Cache
from claimlab.networks.int8 import Int8Engine
from claimlab.networks.int8_graph import write_int8
from claimlab.networks.network import INT8_VERSION
from claimlab.networks.text_model import TextModel
from claimlab.networks.tokens import Tokens


@dataclass
class LowerLayers:
    folder: Path
    count: int

    @classmethod
    def of(cls, model: TextModel, tokenizer: Tokenizer, count: int, revision: str, cache: Cache) -> Self:
        """`revision` stands for the model's weights."""
        key = ["lower layers", revision, count, INT8_VERSION]
        return cls(cache.entry("networks", key, lambda to: write_int8(model, tokenizer, revision, to, count)), count)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.folder, self.count)

    @cached_property
    def _engine(self) -> Int8Engine:
        return Int8Engine(self.folder)

    def __call__(self, ids: Tensor, mask: Tensor, types: Tensor) -> Tensor:
        """The state of each real token, with the rows end to end."""
        real, lengths = mask.bool(), mask.sum(1).numpy()
        tokens = Tokens(ids[real].numpy(), types[real].numpy(), lengths, lengths.cumsum() - lengths, 0)
        return torch.cat([torch.from_numpy(outputs[0]) for outputs, _ in self._engine.batches(tokens)])
