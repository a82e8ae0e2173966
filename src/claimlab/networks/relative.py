"""DeBERTa's relative positions. Attention between two tokens also depends on a vector for their distance."""

from typing import Any

import numpy as np

from claimlab.records import Ints


def is_usual_deberta(config: dict[str, Any]) -> bool:
    """Whether it is built as the DeBERTa-v3 models are."""
    return (
        config["model_type"] == "deberta-v2"
        and all(config.get(key) for key in ("relative_attention", "share_att_key"))
        and set(config.get("pos_att_type") or ()) == {"c2p", "p2c"}
        and config.get("position_buckets", 0) > 0
        and config.get("embedding_size", config["hidden_size"]) == config["hidden_size"]
        and not any(config.get(key) for key in ("position_biased_input", "type_vocab_size", "conv_kernel_size"))
    )


def distance_buckets(config: dict[str, Any], distance: Ints) -> Ints:
    """Which vector stands for each distance, which is the query's place less the key's."""
    buckets, half = config["position_buckets"], config["position_buckets"] // 2
    farthest = config["max_relative_positions"]
    farthest = farthest if farthest > 0 else config["max_position_embeddings"]
    # Near distances have a vector each, and far ones share theirs, on a log scale.
    far = np.log(np.maximum(abs(distance), half) / half) / np.log((farthest - 1) / half)
    bucket = np.where(abs(distance) <= half, distance, np.sign(distance) * (np.ceil(far * (half - 1)) + half))
    return np.clip(bucket + buckets, 0, 2 * buckets - 1).astype(np.int64)


def distance_rows(config: dict[str, Any], length: int) -> tuple[int, int, Ints]:
    """The range of distance vectors that so many tokens use, and for each query and key, which one in that range."""
    rows, places = distance_buckets(config, np.arange(1 - length, length)), np.arange(length)
    return int(rows[0]), int(rows[-1]) + 1, rows[places[:, None] - places + length - 1] - rows[0]
