"""A frozen BERT, RoBERTa or DeBERTa as an ONNX graph with int8 weights.

Its input is several rows of tokens, end to end. Each token is rounded on a scale of its own, and attention takes one
row at a time, so there is no padding and no row's answer depends on its neighbours. The graph is written out and not
traced, so that whatever does not depend on the input is computed here, once.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import torch
from onnx import TensorProto, helper
from tokenizers import Tokenizer
from torch import Tensor, nn

from claimlab.networks.graph import Graph
from claimlab.networks.int8 import CANNOT_OVERFLOW, GRAPH
from claimlab.networks.int8_attention import attended
from claimlab.networks.pieces import BUCKETS, ORDER, PIECES
from claimlab.networks.rounding import rounded, sample_inputs
from claimlab.networks.text_model import TextModel
from claimlab.storage import write_json

FLOAT, WHOLE = TensorProto.FLOAT, TensorProto.INT64
ZERO_POINT = np.uint8(128)
# GELU is never further below zero than this.
GELU_DIP = 0.17


class Encoder:
    def __init__(self, base: Any, samples: dict[nn.Module, Tensor]) -> None:
        self.graph, self.base, self.samples = Graph(), base, samples
        self.distances = base.encoder.get_rel_embedding() if base.config.model_type == "deberta-v2" else None
        self.zero_points = self.graph("Expand", ZERO_POINT, self.graph("Shape", "embedded", end=1))

    def product(self, rows: str, *layers: nn.Linear, after_gelu: bool = False) -> tuple[str, Tensor]:
        """Of layers that read the same rows, side by side. The bias is left for the next operator to add."""
        graph = self.graph
        weight, bias = torch.cat([one.weight for one in layers]), torch.cat([one.bias for one in layers])
        parts = rounded(weight, bias, self.samples[layers[0]], balanced=not after_gelu)
        rows = rows if after_gelu else graph("Mul", rows, parts.balance)
        largest = graph("ReduceMax", rows if after_gelu else graph("Abs", rows), axes=[1], keepdims=0)
        step = graph("Div", graph("Max", largest, np.float32(GELU_DIP if after_gelu else 1e-9)), np.float32(127))
        whole = graph("QuantizeLinear", rows, step, self.zero_points, axis=0)
        steps = graph("Unsqueeze", step, [1]), parts.step
        return graph("MatMulIntegerToFloat", whole, parts.weight, *steps, ZERO_POINT), parts.bias

    def _attend(self, attention: Any, tokens: str, first_only: bool) -> str:
        graph, is_bert = self.graph, self.distances is None
        names = ("query", "key", "value") if is_bert else ("query_proj", "key_proj", "value_proj")
        projected = graph("Add", *self.product(tokens, *(getattr(attention, name) for name in names)))
        return attended(graph, attention, projected, self.distances, first_only)

    def _normed(self, rows: str, norm: nn.LayerNorm) -> str:
        """In parts, which are vectorised and together three times as fast as ONNX Runtime's own operator."""
        graph, width = self.graph, len(norm.weight)
        centred = graph("Sub", rows, graph("ReduceMean", rows, axes=[1]))
        squares = graph("ReduceSum", graph("Mul", centred, centred), [1])
        spread = graph("Sqrt", graph("Add", squares, np.float32(width * norm.eps)))
        unit = graph("Mul", centred, graph("Reciprocal", spread))
        return graph("Add", graph("Mul", unit, norm.weight * width**0.5), norm.bias)

    def _narrowed(self, part: Any, rows: str, skipped: str, after_gelu: bool) -> str:
        biased = self.graph("Add", *self.product(rows, part.dense, after_gelu=after_gelu))
        return self._normed(self.graph("Add", biased, skipped), part.LayerNorm)

    def states(self, first_only: bool, layers: int | None = None) -> tuple[str, str]:
        """The last layer's output and its input. With `first_only` it runs on each row's first token alone."""
        graph, tokens = self.graph, self._normed("embedded", self.base.embeddings.LayerNorm)
        for layer in self.base.encoder.layer[:layers]:
            below = tokens
            is_cut = first_only and layer is self.base.encoder.layer[-1]
            mixed = self._attend(layer.attention.self, tokens, is_cut)
            if is_cut:
                tokens = graph("Gather", tokens, graph("CumSum", "lengths", np.int64(0), exclusive=1))
                self.zero_points = graph("Expand", ZERO_POINT, graph("Shape", "lengths"))
            tokens = self._narrowed(layer.attention.output, mixed, tokens, after_gelu=False)
            wide = graph("BiasGelu", *self.product(tokens, layer.intermediate.dense))
            tokens = self._narrowed(layer.output, wide, tokens, after_gelu=True)
        return tokens, below


def _head(graph: Graph, transformer: Any, first: str) -> list[str]:
    """The logits, and the vector that they are a linear function of."""
    if (family := transformer.config.model_type) == "deberta-v2":
        dense, activation, last = transformer.pooler.dense, "Gelu", transformer.classifier
    elif family == "bert":
        dense, activation, last = transformer.base_model.pooler.dense, "Tanh", transformer.classifier
    else:
        dense, activation, last = transformer.classifier.dense, "Tanh", transformer.classifier.out_proj
    features = graph(activation, graph("Gemm", first, dense.weight, dense.bias, transB=1))
    return [graph("Gemm", features, last.weight, last.bias, transB=1), features]


def _tables(base: Any) -> dict[str, Any]:
    """Embeddings are looked up outside the graph, where only the rows in use take up memory."""
    embeddings, config = base.embeddings, base.config
    tables = {"words": embeddings.word_embeddings.weight.half()}
    if config.model_type != "deberta-v2":
        first_position = 0 if config.model_type == "bert" else config.pad_token_id + 1
        tables["types"] = embeddings.token_type_embeddings.weight
        tables["positions"] = embeddings.position_embeddings.weight[first_position:]
    return tables


@torch.no_grad()
def write_int8(model: TextModel, tokenizer: Tokenizer, origin: str, folder: Path, layers: int | None = None) -> None:
    """With `layers`, the graph ends after so many, and gives their states."""
    model.eval().save_description(folder, tokenizer, origin, int8=True)
    base = model.transformer.base_model
    config = json.loads(base.config.to_json_string(use_diff=False))
    write_json(folder / "config.json", config | {"_name_or_path": "", CANNOT_OVERFLOW: True})
    encoder = Encoder(base, sample_inputs(model, tokenizer))
    has_head = model.kind == "cross" and not layers
    states, below = encoder.states(has_head, layers)
    outputs = _head(encoder.graph, model.transformer, states) if has_head else [states]
    if model.marker and not layers:
        outputs.append(encoder.graph("Gemm", below, model.marker.weight, model.marker.bias, transB=1))
    inputs = [
        helper.make_tensor_value_info("embedded", FLOAT, ["tokens", base.config.hidden_size]),
        helper.make_tensor_value_info("lengths", WHOLE, ["rows"]),
        helper.make_tensor_value_info(ORDER, WHOLE, ["cells"]),
    ]
    sequences = [PIECES] if encoder.distances is None else [PIECES, BUCKETS]
    inputs += [helper.make_tensor_sequence_value_info(name, WHOLE, None) for name in sequences]
    onnx.save(encoder.graph.model(inputs, outputs), folder / GRAPH, save_as_external_data=True, location="weights")
    head = {"head": model.head.weight, "head_bias": model.head.bias} if model.kind == "classify" else {}
    for name, table in (_tables(base) | head).items():
        np.save(folder / f"{name}.npy", table.detach().numpy())
