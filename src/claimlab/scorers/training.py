"""Lightning's Trainer, set up to resume after a kill, draw a progress bar and keep a learning curve."""

import inspect
import logging
import math
import signal
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.callbacks import EarlyStopping
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.utilities.exceptions import SIGTERMException

from claimlab.progress import log, progress_bar
from claimlab.records import ClaimlabError
from claimlab.scorers.datamodule import ClaimsDataModule
from claimlab.scorers.memory import trim_heap
from claimlab.scorers.module import ClaimClassifier
from claimlab.scorers.protocol import CurvePoint, Workshop
from claimlab.scorers.runtime import Runtime
from claimlab.settings import CheckpointSettings, TrainerSettings
from claimlab.storage import atomic, read_json, write_json

RESUME, KEPT, OUTCOME = "resume.ckpt", "kept.ckpt", "outcome.json"
POINTS_PER_CURVE = 40
# The step after a trim faults its memory in again, and is a tenth slower.
STEPS_PER_TRIM = 25
FIXED_ARGUMENTS: dict[str, Any] = {
    "logger": False,
    "enable_checkpointing": False,
    "enable_progress_bar": False,
    "enable_model_summary": False,
    "use_distributed_sampler": False,
    "num_sanity_val_steps": 0,
}


def _save(trainer: Trainer, path: Path, weights_only: bool) -> None:
    if not trainer.is_global_zero:
        trainer.save_checkpoint(path, weights_only=weights_only)  # Writes nothing, but the others wait for it.
        return
    with atomic(path) as scratch:
        trainer.save_checkpoint(scratch, weights_only=weights_only)


class Curve(Callback):
    def __init__(self, folder: Path, description: str, on_point: Callable[[CurvePoint], None] | None) -> None:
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
        self.points.append({"step": trainer.global_step, **values})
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
        self.losses.append(outputs["loss"] * trainer.accumulate_grad_batches)
        if trainer.global_step == self.step:
            return
        self.step = trainer.global_step
        self.bar.update()
        if self.step % max(1, self.total // POINTS_PER_CURVE) == 0 or self.step == self.total:
            self._add(trainer, {"train_loss": torch.stack(self.losses).mean().item(), "lr": self.lr})
            self.losses = []
        if self.step % STEPS_PER_TRIM == 0:
            trim_heap()

    def on_validation_end(self, trainer: Trainer, pl_module: LightningModule) -> None:
        self._add(trainer, {name: value.item() for name, value in trainer.callback_metrics.items()})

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
        metrics = trainer.callback_metrics
        value = float(-metrics["val_loss"] if self.settings.keep == "best_loss" else metrics["val_f1"])
        if self.settings.keep != "last" and (self.best is None or value > self.best):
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


@contextmanager
def _interruptible() -> Iterator[None]:
    """Lightning answers Ctrl-C by exiting with no word, and leaves the signal ignored."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield
    except SystemExit as stop:
        if isinstance(stop, SIGTERMException) or isinstance(stop.__context__, KeyboardInterrupt):
            raise KeyboardInterrupt from None
        raise
    finally:
        if threading.current_thread() is threading.main_thread():
            for number, handler in handlers.items():
                signal.signal(number, handler)


def build_trainer(settings: TrainerSettings, runtime: Runtime, callbacks: list[Callback], validate: bool) -> Trainer:
    logging.getLogger("lightning.pytorch").setLevel(logging.ERROR)
    logging.getLogger("lightning.pytorch.utilities.rank_zero").setLevel(logging.ERROR)
    logging.getLogger("lightning.fabric").setLevel(logging.ERROR)
    arguments: dict[str, Any] = settings.model_dump() | {"accelerator": runtime.device, "precision": runtime.precision}
    allowed = set(inspect.signature(Trainer).parameters) - {"callbacks", "plugins", "logger", "num_nodes"}
    if unknown := set(arguments) - allowed:
        raise ClaimlabError(f"trainer.{unknown.pop()} is not an argument of Lightning's Trainer that can be set here.")
    if isinstance(arguments["val_check_interval"], int):
        arguments["check_val_every_n_epoch"] = None
    if not validate:
        arguments["limit_val_batches"] = 0
    # Plain "ddp" starts the command again in each child, and with it the whole sweep.
    if arguments.get("strategy", "auto") in ("auto", "ddp"):
        several = settings.devices > 1 if isinstance(settings.devices, int) else len(settings.devices) > 1
        arguments["strategy"] = "ddp_spawn" if several else "auto"
    try:
        # Under Slurm a trial is one task, whose processes are its own to start.
        return Trainer(**FIXED_ARGUMENTS | arguments, callbacks=callbacks, plugins=[LightningEnvironment()])
    except Exception as error:
        raise ClaimlabError(f"Lightning refuses the trainer settings: {error}") from error


def train(
    module: ClaimClassifier,
    data: ClaimsDataModule,
    settings: TrainerSettings,
    checkpoint: CheckpointSettings,
    runtime: Runtime,
    workshop: Workshop,
) -> dict[str, Any]:
    """Leave the kept weights in `module` and in the workshop's kept.ckpt, and return facts for the report."""
    folder = workshop.folder
    # A listener holds an open logger, which cannot follow into other processes.
    curve = Curve(folder, workshop.description, workshop.on_point if settings.devices == 1 else None)
    callbacks: list[Callback] = [curve, Checkpoints(folder, checkpoint)]
    if checkpoint.patience and data.held_out:
        monitor, mode = ("val_loss", "min") if checkpoint.keep == "best_loss" else ("val_f1", "max")
        stopping = EarlyStopping(monitor, patience=checkpoint.patience, mode=mode, check_on_train_epoch_end=False)
        callbacks.append(stopping)
    if workshop.stop_at < 1:
        callbacks.append(StopAt(workshop.stop_at))
    # This is written last, so with it there, training had finished.
    if not (folder / OUTCOME).exists():
        resume = folder / RESUME if _opens(folder / RESUME) else None
        if resume:
            log.info("%s: resuming from its checkpoint.", workshop.description)
        with warnings.catch_warnings(), _interruptible():
            warnings.filterwarnings("ignore", module="lightning")
            trainer = build_trainer(settings, runtime, callbacks, validate=data.held_out is not None)
            trainer.fit(module, datamodule=data, ckpt_path=resume, weights_only=True)
    kept, outcome = torch.load(folder / KEPT, "cpu", weights_only=True, mmap=True), read_json(folder / OUTCOME)
    module.load_state_dict(kept["state_dict"])
    share = kept["global_step"] / outcome["planned_steps"] if checkpoint.looks_at_held_out else 1
    return {"curve": outcome["curve"], "kept_share": min(share, 1)}


def _opens(checkpoint: Path) -> bool:
    try:
        torch.load(checkpoint, "cpu", weights_only=True, mmap=True)
    except Exception:
        return False
    return True
