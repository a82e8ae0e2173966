"""A batch as one long row of real tokens, and as the padded rectangle that attention needs."""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

# oneDNN compiles and keeps a kernel for each matrix shape, so shapes are rounded up to keep them few.
TOKEN_MULTIPLE = 16
WIDTH_MULTIPLE = 4
# Up to this width, a whole square is added sooner than one row of it is broadcast.
SHORT_ROW = 64


class _Moved(torch.autograd.Function):
    """`index_select`, where only one copy of a row is read. So its gradient is fetched, and not summed."""

    @staticmethod
    def forward(context: Any, rows: Tensor, sources: Tensor, places: Tensor, left_behind: Tensor) -> Tensor:
        context.save_for_backward(places, left_behind)
        return rows.index_select(0, sources)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        places, left_behind = context.saved_tensors
        return gradient.index_select(0, places).index_fill_(0, left_behind, 0), None, None, None


class Layout:
    """Where each token of the long row stands in the padded rectangle, and back."""

    def __init__(self, mask: Tensor, heads: int) -> None:
        mask = functional.pad(mask.bool(), (0, -mask.shape[1] % WIDTH_MULTIPLE))
        self.heads, (self.rows, self.width) = heads, mask.shape
        real = mask.flatten().nonzero().squeeze(1)
        # Filler tokens repeat the first one. Nothing reads their output, so they get no gradient.
        cell_of_token = functional.pad(real, (0, -len(real) % TOKEN_MULTIPLE))
        self.token_of_cell = mask.flatten().cumsum(0) - 1
        self.row_of_token, self.column_of_token = cell_of_token // self.width, cell_of_token % self.width
        bias = torch.zeros(mask.shape, device=mask.device).masked_fill(~mask, -1e30)[:, None, :]
        self.padding_bias = bias.repeat(1, self.width, 1) if self.width <= SHORT_ROW else bias
        head = torch.arange(heads, device=mask.device)
        self._by_head = (heads * self.token_of_cell + head[:, None]).flatten()
        self._by_token = (cell_of_token[:, None] + mask.numel() * head).flatten()
        self._fillers = torch.arange(heads * len(real), heads * len(cell_of_token), device=mask.device)
        self._padding = (~mask).flatten().repeat(heads).nonzero().squeeze(1)

    def pack(self, rectangle: Tensor) -> Tensor:
        return rectangle[self.row_of_token, self.column_of_token]

    def unpack(self, tokens: Tensor) -> Tensor:
        return tokens.index_select(0, self.token_of_cell).view(self.rows, self.width, -1)

    def by_head(self, tokens: Tensor) -> Tensor:
        """A rectangle for each head."""
        parts = tokens.reshape(len(self._by_token), -1)
        moved = _Moved.apply(parts, self._by_head, self._by_token, self._fillers)
        return moved.view(self.heads, self.rows, self.width, -1)

    def by_token(self, rectangles: Tensor) -> Tensor:
        moved = _Moved.apply(rectangles.flatten(0, 2), self._by_token, self._by_head, self._padding)
        return moved.view(len(self.row_of_token), -1)
