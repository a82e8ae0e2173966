"""Where and how models run."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

from claimlab.cache import Cache
from claimlab.records import ClaimlabError
from claimlab.settings import AskSettings, Recipe

Backend = Literal["torch", "onnx", "onnx-int8"]
_PRECISIONS = {"32": "32-true", "bf16": "bf16-mixed", "16": "16-mixed"}


@dataclass(frozen=True)
class Runtime:
    """`auto` is settled on first use, so that the ONNX backends never import torch."""

    backend: Backend = "torch"
    accelerator: str = "auto"
    wanted_precision: str = "auto"
    cache: Cache = field(default_factory=Cache)
    # Whether published networks and retrieval keep their output for each input in the cache.
    keeps_outputs: bool = False
    ask: AskSettings = field(default_factory=AskSettings)
    # Counts the calls to language models, against `ask.max_calls`.
    calls: Iterator[int] = field(default_factory=itertools.count, compare=False)
    gpu_number: int | None = None

    @classmethod
    def for_training(cls, recipe: Recipe, cache: Cache) -> Self:
        trainer = recipe.trainer
        first = trainer.devices[0] if isinstance(trainer.devices, list) and trainer.devices else None
        return cls("torch", trainer.accelerator, str(trainer.precision), cache, True, recipe.ask, gpu_number=first)

    def __deepcopy__(self, _: object) -> Self:
        return self  # Copies of a scorer share one budget of calls.

    def as_trained(self, asked_for: str, settled_on: str | None) -> Self:
        """With the precision of a model's run. Where that run chose bf16 for itself, this hardware chooses again."""
        if self.wanted_precision != "auto":
            return self
        return replace(self, wanted_precision="32-true" if settled_on == "32-true" else asked_for)

    @property
    def torch_device(self) -> str:
        return f"cuda:{self.gpu_number}" if self.device == "cuda" and self.gpu_number is not None else self.device

    @cached_property
    def device(self) -> str:
        import torch

        present = {"cuda": torch.cuda.is_available(), "mps": torch.backends.mps.is_available(), "cpu": True}
        allowed = {"auto": ("cuda", "mps", "cpu"), "gpu": ("cuda", "mps")}.get(self.accelerator, (self.accelerator,))
        for device in allowed:
            if present.get(device):
                return device
        raise ClaimlabError(f"This machine has no {self.accelerator} device. Use accelerator auto or cpu.")

    @cached_property
    def precision(self) -> str:
        if self.wanted_precision != "auto":
            return _PRECISIONS.get(self.wanted_precision, self.wanted_precision)
        import torch

        # Emulated bf16 is many times slower than fp32, so only real instructions count.
        if self.device == "cuda":
            native = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            native = self.device == "cpu" and torch.cpu._is_avx512_bf16_supported()
        return "bf16-mixed" if native else "32-true"
