"""Sends a run's config, curves and results to W&B, CSV or TensorBoard."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

from claimlab.pipeline.run_folder import MODEL, Run
from claimlab.records import ClaimlabError
from claimlab.reports.dashboard import AXES
from claimlab.reports.pages import worst_errors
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


class LightningTracker(Tracker):
    def __init__(self, kind: str, folder: Path, config: dict[str, Any]) -> None:
        from lightning.pytorch.loggers import CSVLogger, TensorBoardLogger

        try:
            self.logger: Any = CSVLogger(folder, "csv") if kind == "csv" else TensorBoardLogger(folder, "tensorboard")
        except ModuleNotFoundError:
            raise ClaimlabError("logger=tensorboard needs its extra: pip install '.[tensorboard]'.") from None
        self.logger.log_hyperparams(config)

    def point(self, fit: str, point: CurvePoint) -> None:
        self.logger.log_metrics({f"{fit}/{key}": point[key] for key in point if key != "step"}, int(point["step"]))

    def results(self, run: Run) -> None:
        self.logger.log_metrics(headline_figures(run.metrics), 0)

    def close(self, failed: bool) -> None:
        self.logger.finalize("failed" if failed else "success")


def _wandb_mode() -> Any:
    from requests.utils import get_netrc_auth

    host = os.environ.get("WANDB_BASE_URL", "https://api.wandb.ai")
    has_key = os.environ.get("WANDB_API_KEY") or os.environ.get("WANDB_IDENTITY_TOKEN_FILE") or get_netrc_auth(host)
    return os.environ.get("WANDB_MODE") or ("online" if has_key else "offline")


class WandbTracker(Tracker):
    """Uses wandb directly: a second Lightning WandbLogger would join the first trial's run."""

    def __init__(self, settings: LoggerSettings, folder: Path, sweep: Path | None, config: dict[str, Any]) -> None:
        mode = _wandb_mode() if settings.mode == "auto" else settings.mode
        if mode != "online":
            os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
        os.environ.setdefault("WANDB_SILENT", "true")
        import wandb

        self.settings, self.fits = settings, set[str]()
        try:
            self.run = wandb.init(
                project=settings.project or os.environ.get("WANDB_PROJECT", "claimlab"),
                entity=settings.entity,
                group=settings.group or (sweep.absolute().name if sweep else None),
                name=settings.name or folder.absolute().name,
                tags=settings.tags or None,
                config=config | {alias: config[key] for alias, key in AXES.items()},
                dir=os.environ.get("WANDB_DIR") or sweep or folder,
                mode=mode,
                reinit="create_new",
                settings=wandb.Settings(console="off", x_disable_stats=mode != "online"),
            )
        except wandb.Error as error:
            raise ClaimlabError(f"W&B did not start ({error}). Use logger.mode=offline or logger=none.") from None

    def point(self, fit: str, point: CurvePoint) -> None:
        if fit not in self.fits:
            self.fits.add(fit)
            self.run.define_metric(f"{fit}/*", step_metric=f"{fit}/step")
        self.run.log({f"{fit}/{key}": value for key, value in point.items()})

    def results(self, run: Run) -> None:
        import wandb

        errors, (truth, predicted) = worst_errors(run.held_out()), run.answers()
        matrix = wandb.plot.confusion_matrix(
            y_true=truth.tolist(), preds=predicted.tolist(), class_names=run.metrics["labels"]
        )
        table = wandb.Table(columns=list(errors.header), data=errors.rows)
        self.run.log({**headline_figures(run.metrics), "confusion_matrix": matrix, "worst_errors": table})
        if self.settings.log_model:
            artifact = wandb.Artifact(f"model-{self.run.id}", "model")
            # Otherwise W&B keeps two more copies of the weights for every trial.
            artifact.add_dir(str(run.folder / MODEL), policy="immutable", skip_cache=True)
            self.run.log_artifact(artifact)

    def close(self, failed: bool) -> None:
        self.run.finish(exit_code=int(failed))


@contextmanager
def tracking(settings: LoggerSettings, folder: Path, sweep: Path | None, config: dict[str, Any]) -> Iterator[Tracker]:
    tracker = Tracker()
    if settings.kind == "wandb":
        tracker = WandbTracker(settings, folder, sweep, config)
    elif settings.kind != "none":
        tracker = LightningTracker(settings.kind, folder, config)
    failed = True
    try:
        yield tracker
        failed = False
    finally:
        tracker.close(failed)
