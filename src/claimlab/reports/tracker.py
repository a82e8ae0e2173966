"""What a logger is told of a run."""

from typing import Any, Literal, Self

from pydantic import ConfigDict, model_validator

from claimlab.experiments.run_folder import Run
from claimlab.scorers.protocol import CurvePoint
from claimlab.settings import Settings, UnknownKey


class LoggerSettings(Settings):
    """With `_target_`, the logger is any of Lightning's, and further keys are its arguments."""

    model_config = ConfigDict(extra="allow")
    kind: Literal["wandb", "csv", "tensorboard", "none"] = "none"
    project: str | None = None
    entity: str | None = None
    group: str | None = None
    name: str | None = None
    tags: list[str] = []
    mode: Literal["auto", "online", "offline"] = "auto"
    log_model: bool = False
    log_texts: bool = False
    log_archive: bool = False

    @model_validator(mode="after")
    def _further_keys_have_a_target(self) -> Self:
        if self.model_extra and "_target_" not in self.model_extra:
            raise UnknownKey(next(iter(self.model_extra)))
        return self


def headline_figures(metrics: dict[str, Any]) -> dict[str, float]:
    figures: dict[str, float] = {
        key: metrics[key] for key in ("score", "accuracy", "points", "seconds", "training_seconds") if key in metrics
    }
    figures |= {
        metrics["metric"]: metrics["score"],
        "score_low": metrics["interval"][0],
        "score_high": metrics["interval"][1],
    }
    figures |= {f"f1/{label}": value for label, value in metrics["f1"].items()}
    figures |= {f"files/{name}": one["score"] for name, one in metrics.get("files", {}).items()}
    if "ranking" in metrics:
        figures["auc"] = metrics["ranking"]["auc"]
    if "difference" in metrics.get("adaptation", {}):
        figures["gain"] = metrics["adaptation"]["difference"]
    return figures | {f"scorers/{name}": one["score"] for name, one in metrics["scorers"].items()}


class Tracker:
    """Logs nowhere."""

    def point(self, fit: str, point: CurvePoint) -> None:
        pass

    def results(self, run: Run) -> None:
        pass

    def close(self, failed: bool) -> None:
        pass
