"""The optimiser and its schedule, built-in or the user's."""

import math
from functools import partial
from typing import Any

import torch
from torch.optim.lr_scheduler import LambdaLR, ReduceLROnPlateau

from claimlab.plugins import build
from claimlab.records import ClaimlabError
from claimlab.settings import OptimizerSettings

_FAMILIES: dict[str, Any] = {
    "adamw": torch.optim.AdamW,
    "adam": torch.optim.Adam,
    "sgd": partial(torch.optim.SGD, momentum=0.9),
}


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


def optimizer_and_schedule(
    groups: list[dict[str, Any]],
    settings: OptimizerSettings,
    total_steps: int,
    epochs: int,
    fused: bool,
    key: str = "optimizer",
) -> dict[str, Any]:
    """As Lightning's `configure_optimizers` returns them."""
    if settings.model_extra:
        optimizer = build(key, settings.model_extra, groups, lr=settings.lr, weight_decay=settings.weight_decay)
        if not isinstance(optimizer, torch.optim.Optimizer):
            raise ClaimlabError(f"{key}._target_ must name a torch optimiser.")
    else:
        optimizer = _FAMILIES[settings.name](groups, lr=settings.lr, weight_decay=settings.weight_decay, fused=fused)
    schedule = settings.scheduler or settings.schedule
    if isinstance(schedule, str):
        scheduler = LambdaLR(optimizer, lambda step: lr_factor(step, total_steps, schedule, settings.warmup))
        return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, "interval": "step"}}
    key, interval = f"{key}.{'scheduler' if settings.scheduler else 'schedule'}", schedule.get("interval", "step")
    if interval not in ("step", "epoch"):
        raise ClaimlabError(f"{key}.interval={interval}: give step or epoch.")
    length = total_steps if interval == "step" else epochs
    lengths = dict.fromkeys(("total_steps", "num_training_steps", "T_max"), length)
    own = {name: value for name, value in schedule.items() if name not in ("interval", "monitor")}
    scheduler = build(key, own, optimizer, **lengths, num_warmup_steps=round(settings.warmup * length))
    timing = {"interval": interval}
    if isinstance(scheduler, ReduceLROnPlateau):
        timing = {"interval": "epoch", "monitor": schedule.get("monitor", "val_loss")}
    return {"optimizer": optimizer, "lr_scheduler": {"scheduler": scheduler, **timing}}
