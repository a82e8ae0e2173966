"""The frozen matrices under LoRA adapters, multiplied in int8 on the way up and on the way back."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from claimlab.networks.rounding import Rounded, rounded, sample_inputs
from claimlab.networks.text_model import TextModel

ZERO_POINT = 128
# One short of what a byte holds, since a scale in bf16 is not exact.
LEVELS = 126


def is_faster(precision: str) -> bool:
    """PyTorch's quick int8 kernels are for x86. Those that answer in bf16 need its instructions."""
    is_x86 = torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() in ("AVX2", "AVX512")
    return is_x86 and (precision == "32-true" or (precision == "bf16-mixed" and torch.cpu._is_avx512_bf16_supported()))


def _as_bytes(rows: Tensor) -> tuple[Tensor, Tensor]:
    """Each row rounded on a scale of its own, and that scale."""
    # Without their sign, floats sort as their bits do, which is several times quicker.
    bits = torch.int16 if rows.itemsize == 2 else torch.int32
    sizes = rows.view(bits) & torch.iinfo(bits).max
    step = sizes.amax(1, keepdim=True).view(rows.dtype).clamp_(min=1e-30) / LEVELS
    whole = torch.mul(rows, 1 / step, out=sizes.view(rows.dtype)).round_()
    # Floats become bytes faster by way of 16 bits. The kernel for signed bytes is thousands of times slower.
    return whole.to(torch.int16).to(torch.uint8).add_(ZERO_POINT), step


@dataclass
class Product:
    parts: Rounded
    is_balanced: bool

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.parts, self.is_balanced)

    @cached_property
    def _weights(self) -> tuple[Tensor, Tensor, Tensor]:
        packed = torch.ops.onednn.qlinear_prepack(self.parts.weight.T.contiguous(), None)
        return packed, self.parts.step, torch.zeros_like(self.parts.step, dtype=torch.int64)

    def __call__(self, rows: Tensor) -> Tensor:
        balance, bias = self.parts.balance.to(rows.dtype), self.parts.bias.to(rows.dtype)
        whole, step = _as_bytes(rows * balance if self.is_balanced else rows)
        as_floats = None, 1.0, 0, rows.dtype, "none", list[float](), ""
        product = torch.ops.onednn.qlinear_pointwise(whole, 1.0, ZERO_POINT, *self._weights, *as_floats)
        return torch.addcmul(bias, product, step, out=product)


class _BothWays(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, up: Product, back: Product) -> Tensor:
        context.back = back
        return up(rows)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return context.back(gradient.contiguous()), None, None


@dataclass
class RoundedLayer:
    up: Product
    back: Product

    def __call__(self, rows: Tensor) -> Tensor:
        return _BothWays.apply(rows, self.up, self.back)


@torch.no_grad()
def round_frozen(model: TextModel, tokenizer: Tokenizer, first_layer: int) -> None:
    """Gives each matrix from that layer up an `in_int8`, for the packed layers. Call it before LoRA is added."""
    was_training = model.training
    samples = sample_inputs(model.eval(), tokenizer)
    model.train(was_training)
    for layer in model.transformer.base_model.encoder.layer[first_layer:]:
        for one in (part for part in layer.modules() if isinstance(part, nn.Linear)):
            is_balanced, plain = one is not layer.output.dense, torch.zeros(2, one.out_features)
            up = Product(rounded(one.weight, one.bias, samples[one], is_balanced), is_balanced)
            back = Product(rounded(one.weight.T, torch.zeros(one.in_features), plain, balanced=False), False)
            vars(one)["in_int8"] = RoundedLayer(up, back)
