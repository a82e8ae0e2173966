"""A transformer and what sits on top of it, as one torch module."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification, AutoModelForTextEncoding

from claimlab.networks.families import has_known_layers
from claimlab.networks.packed import encode_packed
from claimlab.networks.pretrained import converted_tokenizer, loading, longest_input, source_arguments
from claimlab.networks.spec import SPEC, Kind, NetworkSpec, Pooling
from claimlab.records import ClaimlabError
from claimlab.storage import read_json, write_json

HEAD, MARKER = "head.safetensors", "marker.safetensors"


def encoder_family(model_type: str) -> Any:
    # T5's whole model wants a decoder's input too.
    return AutoModelForTextEncoding if model_type in ("t5", "mt5", "umt5") else AutoModel


def last_layer(transformer: Any) -> nn.Linear:
    return [module for module in transformer.modules() if isinstance(module, nn.Linear)][-1]


def _transformer(source: str, kind: Kind, fresh_outputs: int = 0, **options: Any) -> Any:
    """With `fresh_outputs`, a cross-encoder gets an untrained head of that size, unless it has one that fits."""
    arguments = source_arguments(source) | options
    config = AutoConfig.from_pretrained(**arguments)
    if fresh_outputs:
        arguments |= {"num_labels": fresh_outputs, "ignore_mismatched_sizes": True}
    family = AutoModelForSequenceClassification if kind == "cross" else encoder_family(config.model_type)
    transformer, loaded = family.from_pretrained(dtype=torch.float32, output_loading_info=True, **arguments)
    # transformers fills what it cannot load with noise. Only a cross-encoder uses the pooler.
    missing = sorted(key for key in loaded["missing_keys"] if kind == "cross" or not key.startswith("pooler."))
    if fresh_outputs:
        missing = [key for key in missing if key.startswith(transformer.base_model_prefix) and ".pooler." not in key]
    if missing:
        part = "trained classification head" if kind == "cross" else "weights for part of its encoder"
        raise ClaimlabError(f"The model {source!r} has no {part}: {missing[0]} would be random. Choose another.")
    return transformer


def pretrained_parts(model: str, kind: Kind, fresh_outputs: int = 0) -> tuple[Any, Tokenizer]:
    tokenizer = converted_tokenizer(model)
    with loading(model):
        return _transformer(model, kind, fresh_outputs), tokenizer


class TextModel(nn.Module):
    """Pooling gives an embedding, or logits through a `head`. A cross-encoder uses its own classifier."""

    def __init__(
        self, transformer: Any, kind: Kind, outputs: int = 0, packed: bool = True, pooling: Pooling = "mean"
    ) -> None:
        super().__init__()
        self.transformer, self.kind, self.pooling = transformer, kind, pooling
        self.packed = packed and has_known_layers(transformer.config.to_dict())
        if kind == "classify":
            self.head = nn.Linear(transformer.config.hidden_size, outputs)
        self.marker: nn.Linear | None = None
        # While it is trained, its frozen layers in int8.
        self.lower: Any = None

    def add_marker(self) -> nn.Linear:
        """A head on each token, which says whether it is unsupported.

        It reads the input of the last layer, so that layer can go on running for the first token alone.
        """
        if self.marker is None:
            self.marker = nn.Linear(self.transformer.config.hidden_size, 1)
            nn.init.zeros_(self.marker.weight)
        return self.marker

    def name_outputs(self, labels: Sequence[str]) -> None:
        """Of a cross-encoder, whose last layer has a row for each."""
        config = self.transformer.config
        config.id2label, config.label2id = dict(enumerate(labels)), {one: at for at, one in enumerate(labels)}
        config.problem_type, self.transformer.num_labels = None, len(labels)
        last_layer(self.transformer).out_features = len(labels)
        if config.pad_token_id is None:
            config.pad_token_id = 0  # A decoder's head finds the last token by it.

    @property
    def pad_id(self) -> int:
        return self.transformer.config.pad_token_id or 0

    def forward(self, ids: Tensor, mask: Tensor, types: Tensor) -> Tensor:
        return self.with_marks(ids, mask, types)[0]

    def with_marks(self, ids: Tensor, mask: Tensor, types: Tensor) -> tuple[Tensor, Tensor]:
        """Each row's output, and the marker's logit for each token. With no marker there are no columns of those."""
        transformer, logits = self.transformer, None
        has_types = getattr(transformer.config, "type_vocab_size", 0) > 1
        if self.packed and ids.device.type == "cpu":
            base = transformer.base_model
            first_only = self.kind == "cross" or self.pooling == "first"
            states, marks = encode_packed(base, ids, mask, types * has_types, first_only, self.marker, self.lower)
            if self.kind == "cross" and transformer.config.model_type == "deberta-v2":
                logits = transformer.classifier(transformer.dropout(transformer.pooler(states)))
            elif self.kind == "cross":
                logits = transformer.classifier(base.pooler(states) if base.pooler else states)
        else:
            inputs = {"input_ids": ids, "attention_mask": mask} | ({"token_type_ids": types} if has_types else {})
            output = transformer(**inputs, output_hidden_states=self.marker is not None)
            marks = self.marker(output.hidden_states[-2])[..., 0] if self.marker else mask[:, :0]
            if self.kind == "cross":
                logits = output.logits
            else:
                states = output.last_hidden_state
        if logits is not None:
            return logits.float(), marks.float()
        with torch.autocast(ids.device.type, enabled=False):
            pooled = self._pooled(states.float(), mask)
            return self.head(pooled) if self.kind == "classify" else functional.normalize(pooled), marks.float()

    def _pooled(self, states: Tensor, mask: Tensor) -> Tensor:
        if self.pooling == "first":
            return states[:, 0]
        if self.pooling == "max":
            return states.masked_fill(mask[..., None] == 0, -1e30).amax(1)
        if self.pooling == "last":
            return (states * (mask.cumsum(1) == mask.sum(1, keepdim=True))[..., None] * mask[..., None]).sum(1)
        return (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)

    def spec(self, origin: str, int8: bool = False) -> NetworkSpec:
        config = self.transformer.config
        names = config.id2label if self.kind == "cross" else {}
        if self.kind == "classify":
            names = {index: str(index) for index in range(self.head.out_features)}
        outputs, longest = [names[index] for index in sorted(names)], longest_input(config.to_dict())
        return NetworkSpec(self.kind, origin, self.pad_id, longest, outputs, self.pooling, int8, bool(self.marker))

    def save_description(self, folder: Path, tokenizer: Tokenizer, origin: str, int8: bool = False) -> None:
        tokenizer.save(str(folder / "tokenizer.json"), pretty=False)
        write_json(folder / SPEC, vars(self.spec(origin, int8)))

    def save(self, folder: Path, tokenizer: Tokenizer, origin: str) -> None:
        self.transformer.config.name_or_path = ""
        with loading(origin):
            self.transformer.save_pretrained(folder)
        if self.kind == "classify":
            save_file(self.head.state_dict(), folder / HEAD)
        if self.marker:
            save_file(self.marker.state_dict(), folder / MARKER)
        self.save_description(folder, tokenizer, origin)

    @classmethod
    def load(cls, folder: Path, packed: bool = True) -> Self:
        spec = NetworkSpec(**read_json(folder / SPEC))
        kind = spec.kind
        with loading(str(folder)):
            transformer = _transformer(str(folder), kind, use_safetensors=True)
        head = load_file(folder / HEAD) if kind == "classify" else {"bias": torch.empty(0)}
        model = cls(transformer, kind, len(head["bias"]), packed, spec.pooling)
        if kind == "classify":
            model.head.load_state_dict(head)
        if spec.marks_words:
            model.add_marker().load_state_dict(load_file(folder / MARKER))
        return model.eval()
