"""The network that fine-tuning starts from: a published model, or one of an earlier claimlab model."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer, normalizers
from torch import nn

from claimlab.data.labels import match_label, stance_of
from claimlab.networks.pretrained import pretrained_config
from claimlab.networks.text_model import TextModel, pretrained_parts
from claimlab.progress import log
from claimlab.records import Task
from claimlab.settings import EncoderSettings


def matching_outputs(task: Task, names: Sequence[str], stances: Sequence[str | None]) -> list[int] | None:
    """For each label, the output that means it, if each has one."""
    by_name = [match_label(label, names) for label in task.labels]
    if all(by_name):
        return [names.index(name) for name in by_name]
    meant = [task.stance(label) for label in task.labels]
    if None not in meant and all(stances.count(stance) == 1 for stance in meant):
        return [stances.index(stance) for stance in meant]
    return None


def last_layer(transformer: Any) -> nn.Linear:
    return [module for module in transformer.modules() if isinstance(module, nn.Linear)][-1]


def _keep_outputs(layer: nn.Linear, rows: list[int] | None, count: int) -> None:
    """With no `rows` to keep, the layer starts afresh."""
    fresh = nn.Linear(layer.in_features, count, layer.bias is not None)
    for name, _ in fresh.named_parameters():
        setattr(layer, name, nn.Parameter(getattr(layer, name).detach()[rows]) if rows else getattr(fresh, name))
    layer.out_features = count


def _with_own_head(transformer: Any, task: Task, rows: list[int] | None, packed: bool) -> TextModel:
    _keep_outputs(last_layer(transformer), rows, len(task.labels))
    config = transformer.config
    config.id2label, config.label2id = dict(enumerate(task.labels)), {one: at for at, one in enumerate(task.labels)}
    config.problem_type, transformer.num_labels = None, len(task.labels)
    if config.pad_token_id is None:
        config.pad_token_id = 0  # A decoder's head finds the last token by it.
    return TextModel(transformer, "cross", packed=packed)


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


def from_published(name: str, task: Task, settings: EncoderSettings) -> tuple[TextModel, Tokenizer]:
    config = pretrained_config(name)
    has_head = any(kind.endswith("ForSequenceClassification") for kind in config.get("architectures") or ())
    names = [label for _, label in sorted(config.get("id2label", {}).items(), key=lambda one: int(one[0]))]
    rows = matching_outputs(task, names, list(map(stance_of, names))) if has_head else None
    if settings.pooling == "model" or (settings.pooling == "auto" and rows):
        if rows:
            log.info("Keeping the trained head of %s.", name)
        transformer, tokenizer = pretrained_parts(name, "cross", 0 if rows else len(task.labels))
        return _with_own_head(transformer, task, rows, settings.packed), _prefixed(tokenizer, settings.prefix)
    transformer, tokenizer = pretrained_parts(name, "classify")
    return _with_new_head(transformer, task, settings), _prefixed(tokenizer, settings.prefix)


def from_earlier(folder: Path, earlier: Task, task: Task, settings: EncoderSettings) -> tuple[TextModel, Tokenizer]:
    """Its pooling and its prefix come with it."""
    model = TextModel.load(folder, settings.packed)
    rows = matching_outputs(task, earlier.labels, [earlier.stance(label) for label in earlier.labels])
    if not rows:
        log.warning("The earlier model has the labels %s, so its head starts afresh.", ", ".join(earlier.labels))
    if model.kind == "cross":
        model = _with_own_head(model.transformer, task, rows, settings.packed)
    else:
        _keep_outputs(model.head, rows, len(task.labels))
    if model.pooling == "last":
        nn.init.zeros_(model.head.bias)
    return model, Tokenizer.from_file(str(folder / "tokenizer.json"))
