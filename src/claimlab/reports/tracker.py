"""What a logger is told of a run."""

from typing import Any, Literal

from claimlab.pipeline.run_folder import Run
from claimlab.scorers.protocol import CurvePoint
from claimlab.settings import Settings


class LoggerSettings(Settings):
    kind: Literal["wandb", "csv", "tensorboard", "none"] = "none"
    project: str | None = None
    entity: str | None = None
    group: str | None = None
    name: str | None = None
    tags: list[str] = []
    mode: Literal["auto", "online", "offline"] = "auto"
    log_model: bool = True
    log_texts: bool = True
    log_archive: bool = False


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
    return figures | {f"scorers/{name}": one["score"] for name, one in metrics["scorers"].items()}


class Tracker:
    """Logs nowhere."""

    def point(self, fit: str, point: CurvePoint) -> None:
        pass

    def results(self, run: Run) -> None:
        pass

    def close(self, failed: bool) -> None:
        pass
