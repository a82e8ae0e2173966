"""BERT, RoBERTa and DeBERTa layers run on real tokens alone, with a transformers model's own weights.

A batch is one long row of tokens. Only attention, a few percent of the work, sees a padded rectangle.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from claimlab.networks.matmul import linear
from claimlab.networks.relative import distance_rows

# oneDNN compiles and keeps a kernel for each matrix shape, so shapes are rounded up to keep them few.
TOKEN_MULTIPLE = 16
WIDTH_MULTIPLE = 4
# Attention takes as many rows as have this many scores for each head, which then stay in the processor's cache.
CELLS_AT_ONCE = 2**15


def dropout(values: Tensor, rate: float) -> Tensor:
    """Dropout that cuts four masks' worth of bits from each random draw, since drawing is the slow part on a CPU."""
    if not rate:
        return values
    bits = torch.empty((values.numel() + 3) // 4, dtype=torch.int64, device=values.device).random_(-(2**63), None)
    draws = bits.view(torch.int16)[: values.numel()].view(values.shape)
    # Bytes become floats five times as fast as booleans do.
    kept = (draws >= round(rate * 2**16) - 2**15).view(torch.uint8)
    return values * kept.to(values.dtype).mul_(1 / (1 - rate))


class Layout:
    """Where each token of the long row stands in the padded rectangle, and back."""

    def __init__(self, mask: Tensor) -> None:
        mask = functional.pad(mask.bool(), (0, -mask.shape[1] % WIDTH_MULTIPLE))
        self.rows, self.width = mask.shape
        real = mask.flatten().nonzero().squeeze(1)
        # Filler tokens repeat the first one. Nothing reads their output, so they get no gradient.
        self.cell_of_token = functional.pad(real, (0, -len(real) % TOKEN_MULTIPLE))
        self.token_of_cell = mask.flatten().cumsum(0) - 1
        self.row_of_token = self.cell_of_token // self.width
        self.column_of_token = self.cell_of_token % self.width
        self.padding_bias = torch.zeros(mask.shape, device=mask.device).masked_fill(~mask, -1e30)[:, None, None, :]

    def pack(self, rectangle: Tensor) -> Tensor:
        return rectangle[self.row_of_token, self.column_of_token]

    def unpack(self, tokens: Tensor) -> Tensor:
        return tokens.index_select(0, self.token_of_cell).view(self.rows, self.width, -1)


def _by_head(values: Tensor, heads: int) -> Tensor:
    return values.unflatten(-1, (heads, -1)).transpose(-3, -2)


def _position_scores(query: Tensor, key: Tensor, of_keys: Tensor, of_queries: Tensor, which: Tensor) -> Tensor:
    """DeBERTa's two further terms: each query against its distance to the key, and each key likewise."""
    scores, which = [], which[: query.shape[2]]
    for tokens, projected, index in ((query, of_keys, which), (key, of_queries, which.T)):
        rows, heads, width, _ = tokens.shape
        every = (tokens.transpose(0, 1).flatten(1, 2) @ projected.mT).unflatten(1, (rows, width))
        scores.append(every.gather(-1, index.expand(heads, rows, -1, -1)))
    return (scores[0] + scores[1].mT).transpose(0, 1)


def _mixed(query: Tensor, key: Tensor, value: Tensor, bias: Tensor, rate: float, positions: list[Tensor]) -> Tensor:
    """The queries are already scaled, and so are the distances that the keys meet."""
    if positions:
        bias = _position_scores(query, key, *positions).add_(bias)
    if not query.requires_grad:
        return functional.scaled_dot_product_attention(query, key, value, bias, rate, scale=1.0)
    # Plain products: on rows this short, the flash kernel's backward pass is several times slower.
    return dropout((query @ key.mT).add_(bias).softmax(-1), rate) @ value


def attend(
    attention: Any, asking: Tensor, tokens: Tensor, layout: Layout, rate: float, distances: tuple[Tensor, Tensor] | None
) -> Tensor:
    """`asking` is all the tokens, or each row's first."""
    names = ("query_proj", "key_proj", "value_proj") if distances else ("query", "key", "value")
    to_query, to_key, to_value = (getattr(attention, name) for name in names)
    heads, is_all = attention.num_attention_heads, asking is tokens
    scale = (attention.attention_head_size * (3 if distances else 1)) ** -0.5
    query = linear(to_query, asking) * scale
    dtype = torch.float32 if query.requires_grad else query.dtype
    rectangles = [layout.unpack(query) if is_all else query[:, None]]
    rectangles += [layout.unpack(linear(one, tokens)) for one in (to_key, to_value)]
    parts = [_by_head(one, heads).to(dtype, memory_format=torch.contiguous_format) for one in rectangles]
    positions = []
    if distances:
        projected = linear(to_key, distances[0], exact=True), linear(to_query, distances[0], exact=True) * scale
        positions = [*(_by_head(one, heads).to(dtype) for one in projected), distances[1]]
    rows = max(CELLS_AT_ONCE // layout.width**2, 1)
    groups = zip(*(one.split(rows) for one in (*parts, layout.padding_bias.to(dtype))), strict=True)
    with torch.autocast(tokens.device.type, enabled=False):
        mixed = torch.cat([_mixed(q, k, v, bias, rate, positions).transpose(1, 2) for q, k, v, bias in groups])
    cells = mixed.flatten(0, 1).flatten(1).to(tokens.dtype)
    return cells.index_select(0, layout.cell_of_token) if is_all else cells


def encode_packed(
    model: Any,
    ids: Tensor,
    mask: Tensor,
    types: Tensor,
    first_only: bool = False,
    marker: nn.Linear | None = None,
    lower: Any = None,
) -> tuple[Tensor, Tensor]:
    """The model's last hidden state, and what `marker` makes of the one before it. Under padding both are arbitrary.

    `first_only` keeps only each first token of the last state. `lower` runs the first layers in this one's place.
    """
    config, embeddings, layout = model.config, model.embeddings, Layout(mask)
    hidden_rate = config.hidden_dropout_prob * model.training
    attention_rate = config.attention_probs_dropout_prob * model.training
    tokens, distances = embeddings.word_embeddings(layout.pack(ids)), None
    if config.model_type == "deberta-v2":
        # transformers projects all 512 distance vectors in each layer. Short rows use only a few of them.
        low, high, which = distance_rows(vars(config), layout.width)
        distances = dropout(model.encoder.get_rel_embedding()[low:high], hidden_rate), torch.from_numpy(which)
    else:
        first_position = 0 if config.model_type == "bert" else config.pad_token_id + 1
        tokens = tokens + embeddings.token_type_embeddings(layout.pack(types))
        tokens = tokens + embeddings.position_embeddings(layout.column_of_token + first_position)
    tokens = dropout(embeddings.LayerNorm(tokens), hidden_rate)
    if lower:
        states = lower(ids, mask, types)
        tokens = torch.cat([states, states[:1].expand(len(tokens) - len(states), -1)])
    if torch.is_autocast_enabled(ids.device.type):
        tokens = tokens.to(torch.get_autocast_dtype(ids.device.type))
    marks = mask[:, :0]
    for layer in model.encoder.layer[lower.count if lower else 0 :]:
        if marker and layer is model.encoder.layer[-1]:
            marks = layout.unpack(marker(tokens))[:, : ids.shape[1], 0]
        is_cut = first_only and layer is model.encoder.layer[-1]
        asking = tokens[layout.token_of_cell[:: layout.width]] if is_cut else tokens
        mixed = attend(layer.attention.self, asking, tokens, layout, attention_rate, distances)
        merge, widen, narrow = layer.attention.output, layer.intermediate, layer.output
        tokens = merge.LayerNorm(asking + dropout(linear(merge.dense, mixed), hidden_rate))
        wide = widen.intermediate_act_fn(linear(widen.dense, tokens))
        tokens = narrow.LayerNorm(tokens + dropout(linear(narrow.dense, wide), hidden_rate))
    return tokens[:, None] if first_only else layout.unpack(tokens)[:, : ids.shape[1]], marks
