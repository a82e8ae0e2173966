"""Linear layers on the CPU's faster fp32 library.

PyTorch gives fp32 products to MKL, which leaves AVX-512 unused on AMD processors. There oneDNN is twice as fast.
On Intel processors it is the slower one.
"""

from typing import Any

import torch
from torch import Tensor

ONEDNN_IS_FASTER = (
    torch.backends.mkldnn.is_available()
    and torch.backends.cpu.get_cpu_capability() == "AVX512"
    and torch.cpu.get_capabilities()["sse4a"]  # Intel has never had these instructions.
)


def _product(rows: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    # The operator that torch.compile emits. The public routes to oneDNN lose most of the gain to layout copies.
    return torch.ops.mkldnn._linear_pointwise(rows, weight, bias, "none", [], "")


class OneDnnLinear(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, rows: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.save_for_backward(rows, weight)
        return _product(rows, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor | None, Tensor | None]:
        rows, weight = context.saved_tensors
        if not any(context.needs_input_grad[1:]):  # A frozen layer, as under an adapter.
            return _product(gradient, weight.T), None, None
        return _product(gradient, weight.T), _product(gradient.T, rows.T), gradient.sum(0)


def _with_adapter(layer: Any, rows: Tensor, exact: bool) -> Tensor:
    """peft's own forward pass scales and adds two whole outputs, where one product can add into the other."""
    [name] = layer.active_adapters
    output, up = linear(layer.base_layer, rows, exact), layer.lora_B[name].weight
    narrow = layer.lora_A[name](layer.lora_dropout[name](rows)) * layer.scaling[name]
    return output.addmm_(narrow, up.T.to(output.dtype))


def linear(layer: Any, rows: Tensor, exact: bool = False) -> Tensor:
    """`exact` is for rows that are no tokens, and so unlike those for which a frozen layer was rounded."""
    if hasattr(layer, "lora_A"):
        return _with_adapter(layer, rows, exact)
    if hasattr(layer, "in_int8") and not exact:
        return layer.in_int8(rows)
    is_plain = type(layer) is torch.nn.Linear and rows.is_cpu and rows.dtype == torch.float32
    if ONEDNN_IS_FASTER and is_plain and not torch.is_autocast_enabled("cpu"):
        return OneDnnLinear.apply(rows, layer.weight, layer.bias)
    return layer(rows)
