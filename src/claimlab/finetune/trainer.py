"""Lightning's Trainer, with the user's own parts, set up to resume after a kill."""

import inspect
import logging
import pickle
import signal
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import Callback, Trainer
from lightning.pytorch.callbacks import Checkpoint, EarlyStopping, ProgressBar
from lightning.pytorch.plugins.environments import ClusterEnvironment, LightningEnvironment
from lightning.pytorch.utilities.exceptions import MisconfigurationException, SIGTERMException

from claimlab import plugins
from claimlab.finetune.callbacks import KEPT, OUTCOME, RESUME, Checkpoints, Curve, Relay, StopAt
from claimlab.finetune.context import FitContext
from claimlab.finetune.datamodule import ClaimsDataModule
from claimlab.finetune.module import ClaimClassifier
from claimlab.networks.runtime import Runtime
from claimlab.progress import log
from claimlab.records import ClaimlabError
from claimlab.settings import CheckpointSettings, TrainerSettings
from claimlab.settings.base import as_list
from claimlab.storage import read_json

QUIET: dict[str, Any] = {"enable_model_summary": False, "use_distributed_sampler": False, "num_sanity_val_steps": 0}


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


@contextmanager
def _missing_metrics_named() -> Iterator[None]:
    try:
        yield
    except (MisconfigurationException, RuntimeError) as error:
        if isinstance(error, RuntimeError) and "conditioned on metric" not in str(error):
            raise
        raise ClaimlabError(f"Lightning refuses a callback or scheduler: {error}") from error


def own_callbacks(configs: Mapping[str, Any]) -> list[Callback]:
    made = {name: plugins.build(f"callbacks.{name}", config) for name, config in configs.items() if config}
    for name, callback in made.items():
        if not isinstance(callback, Callback):
            raise ClaimlabError(f"callbacks.{name}._target_ must name a subclass of lightning.pytorch.Callback.")
    return list(made.values())


def _strategy(settings: TrainerSettings) -> Any:
    """Plain DDP starts the command again in each child, and with it the whole sweep, so it spawns instead."""
    wanted = (settings.model_extra or {}).get("strategy", "auto")
    several = settings.devices > 1 if isinstance(settings.devices, int) else len(settings.devices) > 1
    if not isinstance(wanted, str):
        return plugins.build("trainer.strategy", wanted, start_method="spawn")
    if wanted in ("auto", "ddp"):
        return "ddp_spawn" if several else "auto"
    return wanted.replace("ddp_find", "ddp_spawn_find")


def build_trainer(
    settings: TrainerSettings,
    runtime: Runtime,
    callbacks: list[Callback],
    validate: bool,
    relay: bool = False,
    outputs: Path | None = None,
) -> Trainer:
    for name in ("lightning.pytorch", "lightning.pytorch.utilities.rank_zero", "lightning.fabric"):
        logging.getLogger(name).setLevel(logging.ERROR)
    logging.getLogger("lightning.pytorch.profilers").setLevel(logging.INFO)
    given = settings.model_dump(exclude={"strategy"})
    if "callbacks" in given:
        raise ClaimlabError("Give a callback as callbacks.NAME._target_=, and not under trainer.")
    if unknown := set(given) - (set(inspect.signature(Trainer).parameters) - {"num_nodes"}):
        raise ClaimlabError(f"trainer.{unknown.pop()} is not an argument of Lightning's Trainer that can be set here.")
    arguments = plugins.arguments("trainer", given)
    arguments.update(accelerator=runtime.device, precision=runtime.precision)
    if isinstance(arguments["val_check_interval"], int):
        arguments["check_val_every_n_epoch"] = None
    if not validate:
        arguments["limit_val_batches"] = 0
    loggers = as_list(arguments.pop("logger", None) or None) + ([Relay(outputs)] if relay else [])
    extensions = as_list(arguments.pop("plugins", None))
    if not any(isinstance(one, ClusterEnvironment) for one in extensions):
        # Under Slurm a trial is one task, whose processes are its own to start.
        extensions.append(LightningEnvironment())
    defaults: dict[str, Any] = QUIET | {
        "enable_checkpointing": any(isinstance(one, Checkpoint) for one in callbacks),
        "enable_progress_bar": any(isinstance(one, ProgressBar) for one in callbacks),
        "default_root_dir": outputs,
        "log_every_n_steps": 1 if relay else 50,
    }
    arguments |= {
        "strategy": _strategy(settings),
        "callbacks": callbacks,
        "logger": loggers or False,
        "plugins": extensions,
    }
    try:
        return Trainer(**defaults | arguments)
    except Exception as error:
        raise ClaimlabError(f"Lightning refuses the trainer settings: {error}") from error


def train(
    module: ClaimClassifier,
    data: ClaimsDataModule,
    settings: TrainerSettings,
    checkpoint: CheckpointSettings,
    callback_configs: Mapping[str, Any],
    runtime: Runtime,
    context: FitContext,
) -> dict[str, Any]:
    """Leave the kept weights in `module` and in the context's kept.ckpt, and return facts for the report."""
    folder, callbacks, validates = context.folder, own_callbacks(callback_configs), data.held_out is not None
    relay = bool(callbacks) or type(module) is not ClaimClassifier
    if checkpoint.patience:
        monitor, mode = ("val_loss", "min") if checkpoint.keep == "best_loss" else ("val_f1", "max")
        callbacks.append(
            EarlyStopping(monitor, patience=checkpoint.patience, mode=mode, check_on_train_epoch_end=False)
        )
    watching = [one for one in callbacks if str(getattr(one, "monitor", "")).startswith("val")]
    picks = checkpoint.looks_at_held_out or any(isinstance(one, EarlyStopping) for one in watching)
    schedule = module.hparams["optimizer"].get("scheduler") or {}
    if "Plateau" in schedule.get("_target_", "") and schedule.get("monitor", "val").startswith("val"):
        if not validates:
            raise ClaimlabError("A refit has no held-out rows for the scheduler to watch. Give it monitor=train_loss.")
        picks = True
    if not validates:
        callbacks = [one for one in callbacks if one not in watching]
    # A listener holds an open logger, which cannot follow into other processes.
    listener = context.on_point if _strategy(settings) == "auto" else None
    # These come after the user's, which may change the weights as training ends.
    callbacks += [Curve(folder, context.description, listener), Checkpoints(folder, checkpoint)]
    if context.stop_at < 1:
        callbacks.append(StopAt(context.stop_at))
    # This is written last, so with it there, training had finished.
    if not (folder / OUTCOME).exists():
        resume = folder / RESUME if _opens(folder / RESUME) else None
        if resume:
            log.info("%s: resuming from its checkpoint.", context.description)
        with warnings.catch_warnings(), _interruptible(), _missing_metrics_named():
            warnings.filterwarnings("ignore", module="lightning")
            trainer = build_trainer(settings, runtime, callbacks, validates, relay, context.outputs or folder)
            trainer.fit(module, datamodule=data, ckpt_path=resume, weights_only=True)
    try:
        kept = torch.load(folder / KEPT, "cpu", weights_only=True, mmap=True)
    except pickle.UnpicklingError:
        raise ClaimlabError(
            "The module's checkpoint holds objects. Save only plain values and tensors in it."
        ) from None
    module.load_state_dict(kept["state_dict"])
    outcome = read_json(folder / OUTCOME)
    share = min(kept["global_step"] / outcome["planned_steps"], 1)
    return {"curve": outcome["curve"]} | ({"kept_share": share} if picks else {})


def _opens(checkpoint: Path) -> bool:
    try:
        torch.load(checkpoint, "cpu", weights_only=True, mmap=True)
    except Exception:
        return False
    return True
