"""One run, from recipe to report."""

import os
from contextlib import ExitStack
from pathlib import Path

from claimlab.cache import Cache
from claimlab.experiments.adaptation import Adaptation
from claimlab.experiments.experiment import Experiment
from claimlab.experiments.fingerprint import deciding_settings
from claimlab.experiments.run_folder import MODEL, Run
from claimlab.progress import log
from claimlab.reports.pages import write_run_report
from claimlab.reports.tracker import LoggerSettings
from claimlab.reports.tracking import tracking
from claimlab.settings import Recipe
from claimlab.storage import share_copies


def train_run(recipe: Recipe, folder: Path, cache: Cache, logger: LoggerSettings, sweep: Path | None = None) -> Run:
    run, tracked = Run(folder), tracking(logger, folder, sweep, deciding_settings(recipe))
    # The logger outlasts the run's folder, so that the run counts as finished before any upload is waited for.
    with ExitStack() as logging:
        with run.claimed(recipe) as has_work:
            if has_work:
                tracker = logging.enter_context(tracked)
                with cache.in_use():
                    if recipe.adapt.base:
                        Adaptation(recipe, cache).run(folder)
                    else:
                        Experiment(recipe, cache).run(folder, tracker.point)
                if sweep:
                    # A cache on another disk cannot be linked to, and each trial would hold its own weights.
                    for weights in (folder / MODEL, folder / "checkpoints"):
                        share_copies(weights, sweep / ".shared")
                write_run_report(run)
        if not has_work:
            log.info("%s is already finished.", folder)
            # An agent of W&B may draw the same settings twice, and needs a score each time.
            if "WANDB_SWEEP_ID" not in os.environ:
                return run
            tracker = logging.enter_context(tracked)
        tracker.results(run)
    return run
