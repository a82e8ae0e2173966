"""Where and how networks run."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from claimlab.cache import Cache
from claimlab.records import ClaimlabError

Backend = Literal["torch", "onnx", "onnx-int8"]
_PRECISIONS = {"32": "32-true", "bf16": "bf16-mixed", "16": "16-mixed"}


@dataclass(frozen=True)
class Runtime:
    """`auto` is settled on first use, so that the ONNX backends never import torch."""

    backend: Backend = "torch"
    accelerator: str = "auto"
    wanted_precision: str = "auto"
    # With a cache, frozen networks keep their output for each input.
    cache: Cache | None = None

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
