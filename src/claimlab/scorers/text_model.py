"""A transformer and what sits on top of it, as one torch module."""

from pathlib import Path
from typing import Any, Self

import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoModel, AutoModelForSequenceClassification, AutoTokenizer

from claimlab.scorers.network import SPEC, Kind, NetworkSpec
from claimlab.scorers.packed import can_pack, encode_packed
from claimlab.scorers.pretrained import loading, longest_input, source_arguments
from claimlab.storage import read_json, write_json

HEAD = "head.safetensors"


def _transformer(source: str, kind: Kind, **arguments: Any) -> Any:
    family = AutoModelForSequenceClassification if kind == "cross" else AutoModel
    return family.from_pretrained(source, dtype=torch.float32, **arguments)


def pretrained_parts(model: str, kind: Kind) -> tuple[Any, Tokenizer]:
    arguments = source_arguments(model)
    with loading(model):
        tokenizer = AutoTokenizer.from_pretrained(model, **arguments)
        if len(tokenizer) <= len(tokenizer.all_special_tokens):
            raise FileNotFoundError("it has no tokenizer files")
        return _transformer(model, kind, **arguments), tokenizer.backend_tokenizer


class TextModel(nn.Module):
    """Mean pooling gives an embedding, or logits through a `head`. A cross-encoder uses its own classifier."""

    def __init__(self, transformer: Any, kind: Kind, outputs: int = 0, packed: bool = True) -> None:
        super().__init__()
        self.transformer, self.kind = transformer, kind
        self.packed = packed and can_pack(transformer.config)
        if kind == "classify":
            self.head = nn.Linear(transformer.config.hidden_size, outputs)

    @property
    def pad_id(self) -> int:
        return self.transformer.config.pad_token_id or 0

    def forward(self, ids: Tensor, mask: Tensor, types: Tensor) -> Tensor:
        transformer = self.transformer
        has_types = getattr(transformer.config, "type_vocab_size", 0) > 1
        if self.packed and ids.device.type == "cpu":
            base = transformer.base_model
            states = encode_packed(base, ids, mask, types * has_types, first_only=self.kind == "cross")
            if self.kind == "cross":
                return transformer.classifier(base.pooler(states) if base.pooler else states).float()
        else:
            output = transformer(input_ids=ids, attention_mask=mask, **({"token_type_ids": types} if has_types else {}))
            if self.kind == "cross":
                return output.logits.float()
            states = output.last_hidden_state
        with torch.autocast(ids.device.type, enabled=False):
            pooled = (states.float() * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
            return self.head(pooled) if self.kind == "classify" else functional.normalize(pooled)

    def save(self, folder: Path, tokenizer: Tokenizer, origin: str) -> None:
        self.transformer.config.name_or_path = ""
        with loading(origin):
            self.transformer.save_pretrained(folder)
        tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
        if self.kind == "classify":
            save_file(self.head.state_dict(), folder / HEAD)
        names = self.transformer.config.id2label if self.kind == "cross" else {}
        outputs = [names[index] for index in sorted(names)]
        longest = longest_input(self.transformer.config.to_dict())
        write_json(folder / SPEC, vars(NetworkSpec(self.kind, origin, self.pad_id, longest, outputs)))

    @classmethod
    def load(cls, folder: Path, packed: bool = True) -> Self:
        kind = read_json(folder / SPEC)["kind"]
        with loading(str(folder)):
            transformer = _transformer(str(folder), kind, trust_remote_code=False, use_safetensors=True)
        head = load_file(folder / HEAD) if kind == "classify" else {"bias": torch.empty(0)}
        model = cls(transformer, kind, len(head["bias"]), packed)
        if kind == "classify":
            model.head.load_state_dict(head)
        return model.eval()
