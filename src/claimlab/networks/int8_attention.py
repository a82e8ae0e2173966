"""Attention in an int8 network's graph. It runs on one of the pieces of `networks/pieces.py` at a time."""

from typing import Any

import numpy as np
import onnx
from torch import Tensor, nn

from claimlab.networks.graph import Graph
from claimlab.networks.pieces import BUCKETS, ORDER, PIECES
from claimlab.networks.rounding import in_steps


def _by_distance(graph: Graph, tokens: str, vectors: Tensor, rows: str) -> str:
    """Each token against those rows of `vectors`. That is two thirds of attention's products, so it runs in int8."""
    whole, step = in_steps(vectors.T)
    columns = graph("Transpose", graph("Gather", whole.T, rows), perm=[0, 2, 1])
    return graph("DynamicQuantizeMatMul", tokens, columns, graph("Gather", step, graph("Unsqueeze", rows, [1])))


def _by_position(graph: Graph, by_distance: str, piece: str) -> str:
    """Each of n tokens has a score for 2n distances, and wants the n that start one earlier than the last token's.

    Reading the same memory in rows of 2n - 1 lines them up, at a fraction of the cost of looking each one up.
    """
    length = graph("Shape", piece, start=1)
    flat = graph("Slice", graph("Reshape", by_distance, [0, -1]), graph("Sub", length, [1]), [-1], [1])
    sheared = graph("Reshape", flat, graph("Concat", graph("Shape", piece), [-1], axis=0))
    return graph("Slice", sheared, [0], length, [2])


def _one_piece(outer: Graph, attention: Any, cells: str, distances: Tensor | None, first_only: bool) -> onnx.GraphProto:
    graph, heads, size = Graph(outer), attention.num_attention_heads, attention.attention_head_size
    piece, buckets, scale = graph.name(), graph.name(), (size * (1 if distances is None else 3)) ** -0.5
    query = graph("Gather", cells, graph("Slice", piece, [0], [1], [1]) if first_only else piece)
    key, value = (graph("Gather", cells, graph("Add", piece, [at])) for at in (heads, 2 * heads))
    scores, inputs = graph("FusedMatMul", query, key, alpha=scale, transB=1), [piece]

    def vectors(projection: nn.Linear) -> Tensor:
        return (scale * projection(distances)).view(-1, heads, size).transpose(0, 1).flatten(0, 1)

    if distances is not None:
        inputs.append(buckets)
        falling, rising = (graph("Gather", buckets, np.int64(at)) for at in (0, 1))
        for_queries, for_keys = vectors(attention.key_proj), vectors(attention.query_proj)
        if first_only:
            rows = graph("Slice", falling, graph("Sub", graph("Shape", piece, start=1), [1]), [-1], [1])
            of_queries = graph("FusedMatMul", query, graph("Gather", for_queries, rows), transB=1)
            of_keys = graph("ReduceSum", graph("Mul", key, graph("Gather", for_keys, rows)), [2])
        else:
            of_queries = _by_position(graph, _by_distance(graph, query, for_queries, falling), piece)
            of_keys = _by_position(graph, _by_distance(graph, key, for_keys, rising), piece)
        scores = graph("Add", graph("Add", scores, of_queries), graph("Transpose", of_keys, perm=[0, 2, 1]))
    mixed = graph("MatMul", graph("Softmax", scores, axis=2), value)
    return graph.body(inputs, graph("Reshape", mixed, [-1, size]))


def attended(graph: Graph, attention: Any, projected: str, distances: Tensor | None, first_only: bool) -> str:
    """`projected` has each token's queries, keys and values. With `first_only`, only each row's first token asks."""
    cells = graph("Reshape", projected, [-1, attention.attention_head_size])
    sequences = [PIECES] if distances is None else [PIECES, BUCKETS]
    mixed = graph("SequenceMap", *sequences, body=_one_piece(graph, attention, cells, distances, first_only))
    by_piece = graph("ConcatFromSequence", mixed, axis=0)
    return graph("Reshape", by_piece if first_only else graph("Gather", by_piece, ORDER), [-1, attention.all_head_size])
