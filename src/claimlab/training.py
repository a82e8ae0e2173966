"""One run, from recipe to report."""

import os
from contextlib import ExitStack
from pathlib import Path

from claimlab.cache import Cache
from claimlab.pipeline.experiment import Experiment
from claimlab.pipeline.run_folder import Run, deciding_settings
from claimlab.progress import log
from claimlab.reports.pages import write_run_report
from claimlab.reports.tracker import LoggerSettings
from claimlab.reports.tracking import tracking
from claimlab.settings import Recipe


def train_run(recipe: Recipe, folder: Path, cache: Cache, logger: LoggerSettings, sweep: Path | None = None) -> Run:
    run, tracked = Run(folder), tracking(logger, folder, sweep, deciding_settings(recipe))
    # The logger outlasts the run's folder, so that the run counts as finished before any upload is waited for.
    with ExitStack() as logging:
        with run.claimed(recipe) as has_work:
            if has_work:
                tracker = logging.enter_context(tracked)
                with cache.in_use():
                    Experiment(recipe, cache).run(folder, tracker.point, sweep / ".shared" if sweep else None)
                write_run_report(run)
        if not has_work:
            log.info("%s is already finished.", folder)
            # An agent of W&B may draw the same settings twice, and needs a score each time.
            if "WANDB_SWEEP_ID" not in os.environ:
                return run
            tracker = logging.enter_context(tracked)
        tracker.results(run)
    return run
