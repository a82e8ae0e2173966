"""Attention for the packed layers, on tensors of heads, rows, tokens and channels."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from claimlab.networks.dropout import dropout
from claimlab.networks.layout import WIDTH_MULTIPLE, Layout
from claimlab.networks.matmul import linear
from claimlab.networks.relative import distance_buckets

# Attention takes as many heads as have this many scores together, which then stay in the processor's cache.
SCORES_AT_ONCE = 2**19
# A row of n tokens meets 2n distances, but each quarter of it meets only 1.25n.
BLOCKS = WIDTH_MULTIPLE
REGISTER_BYTES = 64


class Distances(NamedTuple):
    """The distance vectors of DeBERTa's that a batch uses."""

    vectors: Tensor
    # Which of them each block of queries meets, and each block of keys. A block's last token meets them from the start.
    of_queries: Tensor
    of_keys: Tensor
    # And which lies between a row's first token and each of the others.
    of_first: Tensor

    @classmethod
    def of(cls, model: Any, width: int, rate: float) -> "Distances":
        block = width // BLOCKS
        ahead = np.arange(block - 1, width, block)[:, None] - np.arange(width + block)
        buckets = torch.from_numpy(distance_buckets(vars(model.config), np.stack([ahead, -ahead])))
        # transformers projects all 512 in each layer. Short rows use only a few of them.
        low, high = int(buckets.min()), int(buckets.max()) + 1
        vectors, (of_queries, of_keys) = dropout(model.encoder.get_rel_embedding()[low:high], rate), buckets - low
        return cls(vectors, of_queries, of_keys, of_queries[0, block - 1 : -1])


def _by_position(tokens: Tensor, vectors: Tensor) -> Tensor:
    """Each token against its distance to every other. Both tokens are given as a block and a place in it."""
    blocks = tokens.unflatten(2, (BLOCKS, -1))
    heads, rows, _, block, _ = blocks.shape
    every = (blocks.transpose(1, 2).flatten(2, 3) @ vectors.mT).unflatten(2, (rows, block))
    by_head, by_block, by_row, by_token, _ = every.stride()
    # Each token's distances start one earlier than those of the token before it, so no lookup is needed.
    strides = by_head, by_row, by_block, by_token - 1, block, 1
    return every.as_strided((heads, rows, BLOCKS, block, BLOCKS, block), strides, block - 1)


def _with_positions(scores: Tensor, query: Tensor, key: Tensor, for_queries: Tensor, for_keys: Tensor) -> Tensor:
    """DeBERTa's two further terms: each query against its distance to the key, and each key likewise."""
    if query.shape[2] == 1:
        return scores + query @ for_queries[:, None].mT + (key * for_keys[:, None]).sum(-1).unsqueeze(2)
    of_queries, of_keys = _by_position(query, for_queries), _by_position(key, for_keys).permute(0, 1, 4, 5, 2, 3)
    # A transposed tensor is copied and then added several times sooner than it is added as it lies.
    return (scores.reshape(of_queries.shape) + of_queries).add_(of_keys.contiguous()).reshape(scores.shape)


def _softmax(scores: Tensor) -> Tensor:
    """PyTorch takes a row one value at a time, unless it fills a vector register."""
    width = scores.shape[-1]
    if width * scores.itemsize >= REGISTER_BYTES:
        return scores.softmax(-1)
    if width * torch.float32.itemsize >= REGISTER_BYTES:
        return scores.softmax(-1, dtype=torch.float32).to(scores.dtype)
    return scores.movedim(-1, 0).contiguous().softmax(0).movedim(0, -1).contiguous()


def _mixed(bias: Tensor, rate: float, query: Tensor, key: Tensor, value: Tensor, *distances: Tensor) -> Tensor:
    """The queries are already scaled, and so are the distances that the keys meet."""
    # Plain products: on rows this short the flash kernel is slower, and its backward pass several times so.
    scores = (query @ key.mT).add_(bias)
    scores = _with_positions(scores, query, key, *distances) if distances else scores
    return dropout(_softmax(scores), rate) @ value


def attend(
    attention: Any, asking: Tensor, tokens: Tensor, layout: Layout, rate: float, distances: Distances | None
) -> Tensor:
    """`asking` is all the tokens, or each row's first."""
    names = ("query_proj", "key_proj", "value_proj") if distances else ("query", "key", "value")
    to_query, to_key, to_value = (getattr(attention, name) for name in names)
    heads, is_all = layout.heads, asking is tokens
    scale = (attention.attention_head_size * (3 if distances else 1)) ** -0.5

    def split(rows: Tensor) -> Tensor:
        return rows.unflatten(1, (heads, -1)).transpose(0, 1)

    query = linear(to_query, asking) * scale
    parts = [layout.by_head(query) if is_all else split(query)[:, :, None]]
    parts += [layout.by_head(linear(one, tokens)) for one in (to_key, to_value)]
    if distances:
        met = (distances.of_queries, distances.of_keys) if is_all else (distances.of_first, distances.of_first)
        for projection, factor, which in zip((to_key, to_query), (1, scale), met, strict=True):
            projected = linear(projection, distances.vectors, exact=True) * factor
            parts.append(split(projected.index_select(0, which.flatten())).unflatten(1, which.shape))
    count = max(SCORES_AT_ONCE // (parts[0].shape[1:3].numel() * layout.width), 1)
    bias = layout.padding_bias[:, : parts[0].shape[2]].to(query.dtype)
    with torch.autocast(tokens.device.type, enabled=False):
        if count >= heads:
            mixed = _mixed(bias, rate, *parts)
        else:
            groups = zip(*(one.split(count) for one in parts), strict=True)
            mixed = torch.cat([_mixed(bias, rate, *group) for group in groups])
    return layout.by_token(mixed) if is_all else mixed.transpose(0, 1).flatten(1)
