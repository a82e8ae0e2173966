"""One run, from recipe to report."""

from pathlib import Path

from claimlab.cache import Cache
from claimlab.pipeline.experiment import Experiment
from claimlab.pipeline.run_folder import Run, deciding_settings
from claimlab.progress import log
from claimlab.reports.pages import write_run_report
from claimlab.reports.tracking import LoggerSettings, tracking
from claimlab.settings import Recipe


def train_run(recipe: Recipe, folder: Path, cache: Cache, logger: LoggerSettings, sweep: Path | None = None) -> Run:
    run = Run(folder)
    with run.claimed(recipe) as has_work:
        if not has_work:
            log.info("%s is already finished.", folder)
            return run
        with tracking(logger, folder, sweep, deciding_settings(recipe)) as tracker:
            Experiment(recipe, cache).run(folder, tracker.point, sweep / ".shared" if sweep else None)
            write_run_report(run)
            tracker.results(run)
    return run
