"""Train, compare and ship fact-checking models."""

from importlib import import_module
from typing import Any

from claimlab import telemetry
from claimlab.api import check, load, train
from claimlab.records import ClaimlabError, Claims, Scores, Span, Task, Verdict

# Before any of those libraries starts: the imports above bring in none of them.
telemetry.turn_off()

# Imported on first use, since some bring in torch.
_LAZY = {
    "ClaimClassifier": "finetune.module",
    "ClaimsDataModule": "finetune.datamodule",
    "EncoderScorer": "scorers.encoder",
    "Model": "model.model",
    "Report": "checking.report",
    "Scorer": "scorers.protocol",
    "check_scorer": "scorers.contract",
}
__all__ = ["ClaimlabError", "Claims", "Scores", "Span", "Task", "Verdict", "check", "load", "train"]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'claimlab' has no attribute {name!r}")
    return getattr(import_module(f"claimlab.{_LAZY[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, *_LAZY]
