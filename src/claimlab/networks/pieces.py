"""Attention in an int8 network takes a piece at a time: as many heads of one row as fit the processor's cache."""

from typing import Any

import numpy as np

from claimlab.networks.relative import distance_buckets
from claimlab.records import Ints

# The graph's inputs.
PIECES, BUCKETS, ORDER = "pieces", "buckets", "order"
# DeBERTa's graphs round a piece on one scale, so another size would move the answers of saved models.
SCORES_PER_PIECE = 2**15


def attention_inputs(config: dict[str, Any], lengths: Ints) -> dict[str, Any]:
    """A token's projections are cut into cells: a query for each head, then as many keys, and as many values.

    A piece has the number of the query's cell, for each of its heads and tokens. `ORDER` puts the answers of all
    pieces back by token. `BUCKETS` has the cells of DeBERTa's distance vectors, from n - 1 down and from 1 - n up.
    """
    heads, pieces, buckets = config["num_attention_heads"], [], []
    for start, length in zip(lengths.cumsum() - lengths, lengths.tolist(), strict=True):
        count = min(-(-heads * length**2 // SCORES_PER_PIECE), heads)
        groups = np.array_split(np.arange(heads, dtype=np.int64)[:, None], count)
        pieces += [3 * heads * np.arange(start, start + length) + some for some in groups]
        if config["model_type"] == "deberta-v2":
            rising = np.arange(1 - length, length + 1)
            of_one_head = distance_buckets(config, np.stack([-rising, rising]))[:, None]
            buckets += [of_one_head + 2 * config["position_buckets"] * some for some in groups]
    inputs = {PIECES: pieces, ORDER: np.argsort(np.concatenate(pieces, axis=None), kind="stable")}
    return inputs | {BUCKETS: buckets} if buckets else inputs
