"""Sends a run's config, curves and results to W&B, or to any logger of Lightning's."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from claimlab import plugins
from claimlab.experiments.run_folder import Run
from claimlab.records import ClaimlabError
from claimlab.reports.tracker import LoggerSettings, Tracker, headline_figures
from claimlab.scorers.protocol import CurvePoint


def _lightning_logger(settings: LoggerSettings, folder: Path) -> Any:
    from lightning.pytorch.loggers import CSVLogger, Logger, TensorBoardLogger

    if settings.model_extra:
        named = settings.model_dump(include={"project", "entity", "group", "name", "tags"}, exclude_defaults=True)
        logger = plugins.build("logger", settings.model_extra | named, save_dir=str(folder))
        if not isinstance(logger, Logger):
            raise ClaimlabError("logger._target_ must name a subclass of lightning.pytorch.loggers.Logger.")
        return logger
    try:
        return CSVLogger(folder, "csv") if settings.kind == "csv" else TensorBoardLogger(folder, "tensorboard")
    except ModuleNotFoundError:
        raise ClaimlabError("logger=tensorboard needs its extra: pip install '.[tensorboard]'.") from None


class LightningTracker(Tracker):
    def __init__(self, settings: LoggerSettings, folder: Path, config: dict[str, Any]) -> None:
        self.logger = _lightning_logger(settings, folder)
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
    if settings.model_extra or settings.kind in ("csv", "tensorboard"):
        tracker = LightningTracker(settings, folder, config)
    elif settings.kind == "wandb":
        from claimlab.reports.wandb_tracker import WandbTracker

        tracker = WandbTracker(settings, folder, sweep, config)
    failed = True
    try:
        yield tracker
        failed = False
    finally:
        tracker.close(failed)
