"""The network that fine-tuning starts from: a published model, or one of an earlier claimlab model."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import torch
from tokenizers import Tokenizer, normalizers
from torch import nn

from claimlab.data.labels import how_to_map, match_label, output_stances, stance_of
from claimlab.networks.adapter import load_weights
from claimlab.networks.pretrained import classifier_outputs
from claimlab.networks.text_model import TextModel, last_layer, pretrained_parts
from claimlab.progress import log
from claimlab.records import SUPPORTS, Task
from claimlab.settings import EncoderSettings

# A checker with two outputs starts this far from ever answering with a third label, in logits.
UNTAUGHT = -4.0


def matching_outputs(task: Task, names: Sequence[str], stances: Sequence[str | None]) -> list[int] | None:
    """For each label, the output that means it, if each has one. Of two outputs, one means all but "supported"."""
    by_name = [match_label(label, names) for label in task.labels]
    if all(by_name):
        return [names.index(name) for name in by_name]
    meant = [task.stance(label) for label in task.labels]
    if None not in meant and all(stances.count(stance) == 1 for stance in meant):
        return [stances.index(stance) for stance in meant]
    if None not in meant and len(set(meant)) == len(meant) and len(set(stances) - {None}) == len(stances) == 2:
        return [stances.index(SUPPORTS) ^ (stance != SUPPORTS) for stance in meant] if SUPPORTS in stances else None
    return None


def _keep_outputs(layer: nn.Linear, rows: list[int] | None, task: Task, stances: Sequence[str | None]) -> None:
    """With no `rows` to keep, the layer starts afresh."""
    fresh = nn.Linear(layer.in_features, len(task.labels), layer.bias is not None)
    for name, _ in fresh.named_parameters():
        setattr(layer, name, nn.Parameter(getattr(layer, name).detach()[rows]) if rows else getattr(fresh, name))
    layer.out_features = len(task.labels)
    if rows and len(set(rows)) < len(rows) and layer.bias is not None:
        layer.bias.data += UNTAUGHT * torch.tensor([task.stance(label) not in stances for label in task.labels])


def _with_new_head(transformer: Any, task: Task, settings: EncoderSettings) -> TextModel:
    pooling: Any = "mean" if settings.pooling == "auto" else settings.pooling
    model = TextModel(transformer, "classify", len(task.labels), settings.packed, pooling)
    if pooling == "last":
        nn.init.zeros_(model.head.bias)
    return model


def _prefixed(tokenizer: Tokenizer, prefix: str) -> Tokenizer:
    """Inside the tokenizer, the prefix goes wherever the model goes."""
    if prefix:
        rest = [tokenizer.normalizer] if tokenizer.normalizer else []
        tokenizer.normalizer = normalizers.Sequence([normalizers.Prepend(f"{prefix.rstrip()} "), *rest])
    return tokenizer


def from_published(
    name: str, task: Task, settings: EncoderSettings, label_map: Mapping[str, str] | None = None
) -> tuple[TextModel, Tokenizer]:
    names = classifier_outputs(name)
    stances: Sequence[str | None] = output_stances(names, label_map) or list(map(stance_of, names))
    rows = matching_outputs(task, names, stances)
    if settings.pooling == "model" or (settings.pooling == "auto" and rows):
        transformer, tokenizer = pretrained_parts(name, "cross", 0 if rows else len(task.labels))
        _keep_outputs(last_layer(transformer), rows, task, stances)
        model = TextModel(transformer, "cross", packed=settings.packed)
        model.name_outputs(task.labels)
    else:
        transformer, tokenizer = pretrained_parts(name, "classify")
        model = _with_new_head(transformer, task, settings)
    if rows and model.kind == "cross":
        log.info("Keeping the trained head of %s.", name)
    elif names and not rows:
        said = "The trained head of %s is replaced, since its labels (%s) are not the task's. %s"
        log.warning(said, name, ", ".join(names), how_to_map(names) if task.has_stances else "")
    elif names:
        log.info("The trained head of %s is replaced, as pooling=%s asks.", name, settings.pooling)
    return model, _prefixed(tokenizer, settings.prefix)


def from_earlier(folder: Path, earlier: Task, task: Task, settings: EncoderSettings) -> tuple[TextModel, Tokenizer]:
    """Its pooling and its prefix come with it."""
    model, tokenizer = load_weights(folder, settings.packed)
    rows = matching_outputs(task, earlier.labels, stances := list(map(earlier.stance, earlier.labels)))
    if not rows:
        log.warning("The earlier model has the labels %s, so its head starts afresh.", ", ".join(earlier.labels))
    _keep_outputs(last_layer(model.transformer) if model.kind == "cross" else model.head, rows, task, stances)
    if model.kind == "cross":
        model.name_outputs(task.labels)
    if model.pooling == "last":
        nn.init.zeros_(model.head.bias)
    return model, tokenizer
