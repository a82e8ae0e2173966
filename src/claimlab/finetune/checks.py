"""Trying the user's own parts before any time is spent on training."""

import inspect
from collections.abc import Mapping
from typing import Any

import torch

from claimlab import plugins
from claimlab.finetune.module import ClaimClassifier, own_loss
from claimlab.finetune.optimizers import optimizer_and_schedule
from claimlab.finetune.trainer import build_trainer, own_callbacks
from claimlab.networks.runtime import Runtime
from claimlab.networks.text_model import TextModel
from claimlab.records import ClaimlabError
from claimlab.settings import EncoderSettings, OptimizerSettings, TrainerSettings


def module_class(key: str, settings: EncoderSettings) -> tuple[type[ClaimClassifier], dict[str, Any]]:
    """The class to train, and its own arguments."""
    if not settings.module:
        return ClaimClassifier, {}
    key = f"{key}.module"
    kind, own = plugins.resolve(key, settings.module), plugins.arguments(key, settings.module)
    if not (inspect.isclass(kind) and issubclass(kind, ClaimClassifier)):
        raise ClaimlabError(f"{key}._target_ must name a subclass of claimlab.ClaimClassifier.")
    try:
        inspect.signature(kind).bind(**dict.fromkeys(inspect.signature(ClaimClassifier).parameters), **own)
    except TypeError as error:
        raise ClaimlabError(f"{key}: {kind.__name__} must take its own keys and pass on **kwargs ({error}).") from None
    named = {name for base in kind.__mro__[:-1] for name in inspect.signature(base).parameters}
    if unknown := own.keys() - named:
        raise ClaimlabError(f"{key}.{unknown.pop()} is not an argument of {kind.__name__}.")
    return kind, own


def check_parts(
    key: str,
    encoder: EncoderSettings,
    optimizer: OptimizerSettings,
    trainer: TrainerSettings,
    callbacks: Mapping[str, Any],
    runtime: Runtime,
) -> None:
    module_class(key, encoder)
    if encoder.loss:
        own_loss(f"{key}.loss", encoder.loss)
    weights = [{"params": [torch.nn.Parameter(torch.zeros(2, 2))]}]
    optimizer_and_schedule(weights, optimizer, 100, 10, False, "optimizer" if key == "encoder" else f"{key}.optimizer")
    build_trainer(trainer, runtime, own_callbacks(callbacks), validate=True)


def check_loss(key: str, config: Mapping[str, Any], labels: int) -> None:
    loss, rows = own_loss(key, config), labels + 2
    try:
        shape = tuple(loss(torch.zeros(rows, labels), torch.arange(rows) % labels).shape)
    except Exception as error:
        raise ClaimlabError(f"{key} fails on logits and label numbers ({type(error).__name__}: {error}).") from error
    if shape not in ((), (rows,)):
        raise ClaimlabError(
            f"{key} must give one number, or one for each row. For {rows} rows it gave the shape {shape}."
        )


def check_predicts_alone(key: str, module: ClaimClassifier) -> None:
    """A saved model holds no code, so it has to answer as the module does without the module."""
    model, was_training = module.model, module.training
    is_plain = type(model) is TextModel and (model.kind == "cross" or type(model.head) is torch.nn.Linear)
    if is_plain and type(module) is ClaimClassifier:
        return
    ids = torch.arange(5, 17, device=module.device).view(2, 6)
    inputs = ids, torch.ones_like(ids), torch.zeros_like(ids)
    with torch.no_grad():
        module.eval()
        same = is_plain and torch.allclose(module(*inputs), TextModel.forward(model, *inputs), atol=1e-4)
        module.train(was_training)
    if not same:
        raise ClaimlabError(
            f"{key}.module: {type(module).__name__} changes the network's answers, which a saved model could not "
            "repeat without its code. Change only how it trains, or make it a scorer of its own (claimlab.Scorer)."
        )
