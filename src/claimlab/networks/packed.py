"""BERT, RoBERTa and DeBERTa layers run on real tokens alone, with a transformers model's own weights.

A batch is one long row of tokens. Only attention sees a padded rectangle.
"""

from typing import Any

import torch
from torch import Tensor, nn

from claimlab.networks.attention import Distances, attend
from claimlab.networks.dropout import added_with_dropout, dropout
from claimlab.networks.layout import Layout
from claimlab.networks.matmul import linear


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
    config, embeddings, layout = model.config, model.embeddings, Layout(mask, model.config.num_attention_heads)
    hidden_rate = config.hidden_dropout_prob * model.training
    attention_rate = config.attention_probs_dropout_prob * model.training
    tokens, distances = embeddings.word_embeddings(layout.pack(ids)), None
    if config.model_type == "deberta-v2":
        distances = Distances.of(model, layout.width, hidden_rate)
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
        tokens = merge.LayerNorm(added_with_dropout(asking, linear(merge.dense, mixed), hidden_rate))
        wide = widen.intermediate_act_fn(linear(widen.dense, tokens))
        tokens = narrow.LayerNorm(added_with_dropout(tokens, linear(narrow.dense, wide), hidden_rate))
    return tokens[:, None] if first_only else layout.unpack(tokens)[:, : ids.shape[1]], marks
