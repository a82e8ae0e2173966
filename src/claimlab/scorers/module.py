"""The LightningModule behind both the claim-only encoder and the evidence reader."""

import math
from functools import partial
from typing import Any

import torch
from lightning.pytorch import LightningModule
from torch import Tensor
from torch.nn import functional
from torchmetrics import MeanMetric
from torchmetrics.classification import MulticlassF1Score
from transformers import AutoConfig

from claimlab.scorers.datamodule import Batch
from claimlab.scorers.text_model import TextModel, encoder_family


def lr_factor(step: int, total: int, schedule: str, warmup: float) -> float:
    """The share of the peak learning rate. Defined for any step, so that short and extended runs work."""
    if schedule == "constant":
        return 1.0
    peak = max(warmup * total - 1, 0)
    rising = step < peak
    progress = step / peak if rising else min((step - peak) / max(total - 1 - peak, 1), 1)
    if schedule == "linear":
        return (step + 1) / (peak + 1) if rising else 1 - progress
    # The ends are those of torch's OneCycleLR.
    start, end = (1 / 25, 1.0) if rising else (1.0, 1 / 25e4)
    return end + (start - end) * (1 + math.cos(math.pi * progress)) / 2


class ClaimClassifier(LightningModule):
    """Its hyperparameters are plain values that rebuild it, so a checkpoint stands alone and needs no pickle."""

    class_weights: Tensor

    def __init__(
        self,
        config: dict[str, Any],
        tokenizer: str,
        task: dict[str, Any],
        class_weights: list[float],
        encoder: dict[str, Any],
        optimizer: dict[str, Any],
        transformer: Any = None,
    ) -> None:
        super().__init__()
        self.save_hyperparameters(ignore="transformer", logger=False)
        self.labels, self.positive, self.batch_size = task["labels"], task["positive"], encoder["batch_size"]
        if transformer is None:
            family = encoder_family(config["model_type"])
            transformer = family.from_config(AutoConfig.for_model(**config), trust_remote_code=False)
        self.model = TextModel(transformer, "classify", len(self.labels), encoder["packed"]).train()
        transformer.get_input_embeddings().requires_grad_(not encoder["freeze_embeddings"])
        if getattr(transformer, "pooler", None) is not None:
            transformer.pooler.requires_grad_(False)
        self.register_buffer("class_weights", torch.tensor(class_weights), persistent=False)
        self.f1 = MulticlassF1Score(len(self.labels), average=None, sync_on_compute=False)
        self.mean_loss = MeanMetric(sync_on_compute=False)

    def losses(self, batch: Batch) -> tuple[Tensor, Tensor]:
        logits = self.model(batch.ids, batch.mask, batch.types)
        return functional.cross_entropy(logits, batch.targets, self.class_weights, reduction="none"), logits

    def training_step(self, batch: Batch, batch_index: int) -> Tensor:
        # A fixed divisor. The batch's own sum of weights would cancel them in small or accumulated batches.
        return self.losses(batch)[0].sum() / self.batch_size

    def validation_step(self, batch: Batch, batch_index: int) -> None:
        losses, logits = self.losses(batch)
        self.mean_loss.update(losses)
        self.f1.update(logits.argmax(1), batch.targets.argmax(1))

    def on_validation_epoch_end(self) -> None:
        per_class = self.f1.compute()
        # The mean is taken here because torchmetrics' own leaves absent classes out.
        headline = per_class[self.labels.index(self.positive)] if self.positive else per_class.mean()
        by_label = {f"val_f1_{label}": value for label, value in zip(self.labels, per_class, strict=True)}
        self.log_dict({"val_loss": self.mean_loss.compute(), "val_f1": headline, **by_label})
        self.f1.reset()
        self.mean_loss.reset()

    def configure_optimizers(self) -> Any:
        settings = self.hparams["optimizer"]
        family: Any = {
            "adamw": torch.optim.AdamW,
            "adam": torch.optim.Adam,
            "sgd": partial(torch.optim.SGD, momentum=0.9),
        }[settings["name"]]
        # Lightning cannot clip gradients that a fused optimiser has yet to unscale.
        fused = not (self.trainer.gradient_clip_val and self.trainer.precision != "32-true")
        trained = [parameter for parameter in self.parameters() if parameter.requires_grad]
        optimizer = family(trained, lr=settings["lr"], weight_decay=settings["weight_decay"], fused=fused)
        total = int(self.trainer.estimated_stepping_batches)
        scheduler = torch.optim.lr_scheduler.LambdaLR(
            optimizer, lambda step: lr_factor(step, total, settings["schedule"], settings["warmup"])
        )
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}
