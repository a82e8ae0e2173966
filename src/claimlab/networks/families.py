"""The architectures whose layers claimlab runs by itself: packed, or in int8."""

from typing import Any

from claimlab.networks.relative import is_usual_deberta

BERT_TYPES = ("bert", "roberta", "xlm-roberta")


def has_known_layers(config: dict[str, Any]) -> bool:
    absolute_positions = config.get("position_embedding_type", "absolute") == "absolute"
    is_bert = config["model_type"] in BERT_TYPES and absolute_positions and not config.get("is_decoder")
    return is_bert or is_usual_deberta(config)
