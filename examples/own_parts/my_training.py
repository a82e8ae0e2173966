"""Parts that only training needs."""

from typing import Any

import torch
from lightning.pytorch import Callback, LightningModule, Trainer

import claimlab


class HumbleClassifier(claimlab.ClaimClassifier):
    """Rewards uncertainty a little, so that it grows less sure of its mistakes."""

    def __init__(self, humility: float = 0.1, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.humility = humility

    def loss(self, logits: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        entropy = -(logits.softmax(1) * logits.log_softmax(1)).sum(1)
        return super().loss(logits, targets) - self.humility * entropy


class GradientNorm(Callback):
    def on_before_optimizer_step(self, trainer: Trainer, module: LightningModule, optimizer: Any) -> None:
        gradients = [weight.grad for weight in module.parameters() if weight.grad is not None]
        module.log("gradient_norm", torch.nn.utils.get_total_norm(gradients))
