"""Sends a run's config, curves and results to W&B, CSV or TensorBoard."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from claimlab.pipeline.run_folder import Run
from claimlab.records import ClaimlabError
from claimlab.reports.tracker import LoggerSettings, Tracker, headline_figures
from claimlab.scorers.protocol import CurvePoint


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


@contextmanager
def tracking(settings: LoggerSettings, folder: Path, sweep: Path | None, config: dict[str, Any]) -> Iterator[Tracker]:
    tracker = Tracker()
    if settings.kind == "wandb":
        from claimlab.reports.wandb_tracker import WandbTracker

        tracker = WandbTracker(settings, folder, sweep, config)
    elif settings.kind != "none":
        tracker = LightningTracker(settings.kind, folder, config)
    failed = True
    try:
        yield tracker
        failed = False
    finally:
        tracker.close(failed)
