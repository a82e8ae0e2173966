"""Dropout for a CPU, where drawing a random number for each value would cost several times the dropping."""

from functools import lru_cache

import torch
from torch import Tensor

# A mask starts at any of so many places in a long one, which is drawn once.
STARTS = 2**20


@lru_cache(8)
def _long_mask(length: int, rate: float, dtype: torch.dtype) -> Tensor:
    # With a seed of its own, a resumed run gets the masks that an unbroken one would.
    with torch.inference_mode(False):
        draws = torch.rand(STARTS + length, generator=torch.Generator().manual_seed(0), device="cpu")
        return ((draws >= rate) / (1 - rate)).to(dtype)


def _mask(values: Tensor, rate: float) -> Tensor:
    count, start = values.numel(), int(torch.randint(STARTS, ()))
    length = max(1 << (count - 1).bit_length(), STARTS)
    return _long_mask(length, rate, values.dtype)[start : start + count].view(values.shape)


def dropout(values: Tensor, rate: float) -> Tensor:
    return values * _mask(values, rate) if rate else values


def added_with_dropout(kept: Tensor, values: Tensor, rate: float) -> Tensor:
    return torch.addcmul(kept, values, _mask(values, rate)) if rate else kept + values
