"""The callbacks of every fit: its learning curve, its checkpoints and its end."""

import math
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.loggers import Logger

from claimlab.finetune.context import CurvePoint
from claimlab.networks.memory import Trimmer
from claimlab.progress import progress_bar
from claimlab.records import ClaimlabError
from claimlab.settings import CheckpointSettings
from claimlab.storage import atomic, write_json

RESUME, KEPT, OUTCOME = "resume.ckpt", "kept.ckpt", "outcome.json"
POINTS_PER_CURVE = 40


def _save(trainer: Trainer, path: Path, weights_only: bool) -> None:
    if not trainer.is_global_zero:
        trainer.save_checkpoint(path, weights_only=weights_only)  # Writes nothing, but the others wait for it.
        return
    with atomic(path) as scratch:
        trainer.save_checkpoint(scratch, weights_only=weights_only)


class Relay(Logger):
    """Holds what the user's own code logs until the next point of the curve, which reaches every logger."""

    name, version = "", ""

    def __init__(self, folder: Path | None) -> None:
        super().__init__()
        self.folder = folder
        self.latest: CurvePoint = {}

    @property
    def save_dir(self) -> str | None:
        """Lightning's profilers and checkpoints write where the first logger does."""
        return str(self.folder) if self.folder else None

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        self.latest |= {name: value for name, value in metrics.items() if name != "epoch" and math.isfinite(value)}

    def log_hyperparams(self, *_: Any, **__: Any) -> None:
        pass


class Curve(Callback):
    def __init__(self, folder: Path, description: str, on_point: Callable[[CurvePoint], None] | None) -> None:
        self.trim = Trimmer()
        self.folder, self.description, self.on_point = folder, description, on_point
        self.points: list[CurvePoint] = []
        self.losses: list[torch.Tensor] = []

    def state_dict(self) -> dict[str, Any]:
        return {"points": self.points}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.points = state_dict["points"]

    def _add(self, trainer: Trainer, values: CurvePoint) -> None:
        if not all(map(math.isfinite, values.values())):
            raise ClaimlabError(f"The loss became NaN by step {trainer.global_step}. Lower the learning rate.")
        logged: CurvePoint = {}
        for relay in trainer.loggers:
            if isinstance(relay, Relay):
                logged, relay.latest = relay.latest, {}
        logged = {name: value for name, value in logged.items() if name not in ("train_loss", "val_loss", "val_f1")}
        self.points.append({**logged, "step": trainer.global_step, **values})
        if self.on_point:
            self.on_point(self.points[-1])

    def on_train_start(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.total = int(trainer.estimated_stepping_batches)
        self.bar = progress_bar(self.description, self.total, "step")
        self.bar.update(trainer.global_step)
        self.step = trainer.global_step

    def on_train_batch_start(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        self.lr = trainer.optimizers[0].param_groups[0]["lr"]

    def on_train_batch_end(
        self, trainer: Trainer, pl_module: LightningModule, outputs: Any, *_: Any, **__: Any
    ) -> None:
        if outputs and "loss" in outputs:
            self.losses.append(outputs["loss"] * trainer.accumulate_grad_batches)
        if trainer.global_step == self.step:
            return
        self.step = trainer.global_step
        self.bar.update()
        if self.losses and (self.step % max(1, self.total // POINTS_PER_CURVE) == 0 or self.step == self.total):
            self._add(trainer, {"train_loss": torch.stack(self.losses).mean().item(), "lr": self.lr})
            self.losses = []
        self.trim()

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if not trainer.sanity_checking:
            metrics = trainer.callback_metrics.items()
            self._add(trainer, {name: value.item() for name, value in metrics if name.startswith("val_")})

    def on_fit_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self.bar.close()
        if trainer.is_global_zero:
            write_json(self.folder / OUTCOME, {"curve": self.points, "planned_steps": self.total})


class Checkpoints(Callback):
    """Saves the whole state now and then, and the weights to keep: the last, or the best on the held-out rows."""

    def __init__(self, folder: Path, settings: CheckpointSettings) -> None:
        self.folder, self.settings = folder, settings
        self.best: float | None = None
        self.saved_step = 0

    def state_dict(self) -> dict[str, Any]:
        return {"best": self.best, "saved_step": self.saved_step}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.best, self.saved_step = state_dict["best"], state_dict["saved_step"]

    def on_train_batch_end(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        due = trainer.global_step >= self.saved_step + self.settings.every_steps
        done = trainer.fit_loop.epoch_loop.batch_idx + 1
        in_all = trainer.fit_loop.epoch_loop.total_batch_idx + 1
        validates = (done if trainer.check_val_every_n_epoch else in_all) % (trainer.val_check_batch or math.inf) == 0
        # Lightning resumes exactly only from within an epoch, and not between a step and its validation.
        if (
            due
            and done < trainer.num_training_batches
            and not validates
            and done % trainer.accumulate_grad_batches == 0
        ):
            self.saved_step = trainer.global_step
            _save(trainer, self.folder / RESUME, weights_only=False)

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if self.settings.keep == "last" or trainer.sanity_checking:
            return
        metrics = trainer.callback_metrics
        value = float(-metrics["val_loss"] if self.settings.keep == "best_loss" else metrics["val_f1"])
        if self.best is None or value > self.best:
            self.best = value
            _save(trainer, self.folder / KEPT, weights_only=True)

    def on_train_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        if self.best is None:
            _save(trainer, self.folder / KEPT, weights_only=True)


class StopAt(Callback):
    """Ends training after a share of its steps, with the learning rate as it would be in the whole."""

    def __init__(self, share: float) -> None:
        self.share = share

    def on_train_batch_end(self, trainer: Trainer, *_: Any, **__: Any) -> None:
        if trainer.global_step >= max(1, round(self.share * trainer.estimated_stepping_batches)):
            trainer.should_stop = True
