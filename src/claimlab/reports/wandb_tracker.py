"""Sends a run to Weights & Biases. Whatever becomes of its server, training goes on."""

import os
from pathlib import Path
from typing import Any

import requests

from claimlab.experiments.run_folder import MODEL, Run
from claimlab.model.manifest import copy_without_archive
from claimlab.progress import log
from claimlab.records import ClaimlabError
from claimlab.reports.dashboard import AXES
from claimlab.reports.pages import worst_errors
from claimlab.reports.tracker import LoggerSettings, Tracker, headline_figures
from claimlab.scorers.protocol import CurvePoint
from claimlab.storage import link_folder, remove

PROBE_SECONDS = 10
# The model is waited for apart, so only small records are left by then.
FINISH_SECONDS = 30
ARTIFACT = ".wandb-model"
# What the client gathers unasked, whatever the account's own settings say.
_NOTHING_GATHERED: dict[str, Any] = {
    "console": "off",  # Messages quote claims.
    "save_code": False,  # The checkout's diff may hold documents.
    "disable_code": True,
    "disable_git": True,
    "disable_job_creation": True,
    "host": "",
    "x_disable_machine_info": True,
    "x_disable_meta": True,
    "x_disable_stats": True,
    "x_save_requirements": False,
}
_announced: set[str] = set()


def _answers(url: str) -> bool:
    try:
        return requests.get(url, timeout=PROBE_SECONDS, allow_redirects=False).status_code < 500
    except requests.RequestException:
        return False


def _mode(wanted: str) -> str:
    """With `auto`, W&B's own settings decide, and a run is online wherever there is a login and a server."""
    import wandb

    own = wandb.setup().settings
    if wanted != "auto":
        return wanted
    if own.mode in ("offline", "dryrun", "disabled"):
        return own.mode
    if not wandb.login(prompt=False, verify=False):
        return "offline"
    if not _answers(own.base_url):
        log.warning("W&B at %s does not answer, so this run is logged offline, for `wandb sync`.", own.base_url)
        return "offline"
    return own.mode


class WandbTracker(Tracker):
    """Uses wandb directly: a second Lightning WandbLogger would join the first trial's run."""

    def __init__(self, settings: LoggerSettings, folder: Path, sweep: Path | None, config: dict[str, Any]) -> None:
        # In a Kubernetes pod, the client would otherwise ask the cluster for the name of the image.
        os.environ.setdefault("WANDB_DOCKER", "unknown")
        os.environ.setdefault("WANDB_SILENT", "true")
        import wandb

        self.settings, self.fits = settings, set[str]()

        def start(mode: Any) -> Any:
            return wandb.init(
                project=settings.project or wandb.setup().settings.project or "claimlab",
                entity=settings.entity,
                group=settings.group or (sweep.absolute().name if sweep else None),
                name=settings.name or folder.absolute().name,
                tags=settings.tags or None,
                config=config | {alias: config[key] for alias, key in AXES.items()},
                # W&B's service may have been started from another working folder.
                dir=Path(os.environ.get("WANDB_DIR") or sweep or folder).absolute(),
                mode=mode,
                reinit="create_new",
                settings=wandb.Settings(**_NOTHING_GATHERED, finish_timeout=FINISH_SECONDS),
            )

        try:
            self.run = start(_mode(settings.mode))
        except wandb.Error as error:
            if settings.mode != "auto":
                raise ClaimlabError(f"W&B did not start ({error}). Use logger.mode=offline or logger=none.") from None
            log.warning("W&B did not start (%s), so this run is logged offline, for `wandb sync`.", error)
            self.run = start("offline")
        self.online = not (self.run.offline or self.run.disabled)
        if self.online:
            self._announce()

    def _announce(self) -> None:
        settings = self.settings
        asked_for = {
            "the claims that it gets most wrong": settings.log_texts,
            "the model": settings.log_model,
            "text from the archive": settings.log_archive,
        }
        further = ", and ".join(what for what, is_sent in asked_for.items() if is_sent)
        notice = f"W&B is sent the settings, curves and scores, and {further or 'no claim, document or model'}."
        if notice not in _announced:
            _announced.add(notice)
            log.info(notice)
        log.info("W&B run: %s", self.run.url)

    def point(self, fit: str, point: CurvePoint) -> None:
        if fit not in self.fits:
            self.fits.add(fit)
            self.run.define_metric(f"{fit}/*", step_metric=f"{fit}/step")
        self.run.log({f"{fit}/{key}": value for key, value in point.items()})

    def results(self, run: Run) -> None:
        import wandb

        truth, predicted = run.answers()
        matrix = wandb.plot.confusion_matrix(
            y_true=truth.tolist(), preds=predicted.tolist(), class_names=run.metrics["labels"]
        )
        tables: dict[str, Any] = {"confusion_matrix": matrix}
        # Without its texts the table would still name rows, and an id can be a title or a tweet's number.
        if self.settings.log_texts or self.settings.log_archive:
            errors = worst_errors(run.held_out(), self.settings.log_texts, self.settings.log_archive)
            tables["worst_errors"] = wandb.Table(columns=list(errors.header), data=errors.rows)
        self.run.log(headline_figures(run.metrics))
        # Tables and the model are artifacts, and the client asks the server about each before it returns.
        if self._has_lost_its_server():
            return
        try:
            self.run.log(tables)
            if self.settings.log_model and not self.run.disabled:
                self._send_model(run)
        except Exception as error:  # The client raises many kinds, and none is worth a finished run.
            log.warning("W&B did not take the run's tables or model (%s). The run's folder has them.", error)

    def _send_model(self, run: Run) -> None:
        import wandb
        from wandb.sdk.artifacts.exceptions import WaitTimeoutError

        # An offline run points at these files until it is synced, so they stay. They are links, and take no room.
        shared = run.folder / ARTIFACT
        remove(shared)
        (link_folder if self.settings.log_archive else copy_without_archive)(run.folder / MODEL, shared)
        artifact = wandb.Artifact(f"model-{self.run.id}", "model")
        # Otherwise W&B keeps two more copies of the weights for every trial.
        artifact.add_dir(str(shared), policy="immutable", skip_cache=True)
        self.run.log_artifact(artifact)
        while self.online and not self._has_lost_its_server():
            try:
                artifact.wait(PROBE_SECONDS)
                return
            except WaitTimeoutError:
                continue

    def _has_lost_its_server(self) -> bool:
        if not self.online or _answers(self.run.settings.base_url):
            return False
        log.warning(
            "W&B stopped answering. The run is finished and saved. Send its figures later with: wandb sync %s",
            self.run.settings.sync_dir,
        )
        return True

    def close(self, failed: bool) -> None:
        self.run.finish(exit_code=int(failed))
