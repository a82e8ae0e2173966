"""A run's folder: who it belongs to, how far it got, and what it holds."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml
from filelock import FileLock

from claimlab import cache
from claimlab.evidence.archive import archive_files
from claimlab.pipeline.manifest import MANIFEST, read_manifest
from claimlab.progress import log
from claimlab.records import ClaimlabError, DryRun, Ints, Task
from claimlab.scorers.pretrained import downloaded_revision, revision
from claimlab.settings import Recipe, flattened, validated
from claimlab.storage import clear_leftovers, damaged_files, digest, file_digest, read_json, write_json

FORMAT_VERSION = 1
STATE, METRICS, HELD_OUT, MODEL, REPORT = "run.json", "metrics.json", "held_out.jsonl", "model", "report.html"
CONFIG = "config.yaml"
OWN_NAMES = (METRICS, HELD_OUT, MODEL, REPORT, CONFIG, "held_out.csv", "test_predictions.csv", "checkpoints")
STATUSES = ("unfinished", "failed", "finished")
# These change how a run proceeds, never its result.
PASSING_KEYS = (
    "ask.concurrency",
    "ask.max_calls",
    "ask.dry_run",
    "ask.max_wait",
    "ask.timeout",
    "checkpoint.every_steps",
)
FILE_KEYS = ("data.train", "data.validation", "data.test", "evidence.archive", "ask.template")


class Damaged(ClaimlabError):
    """A file of the run that its own command can write again."""


def deciding_settings(recipe: Recipe) -> dict[str, Any]:
    return {key: value for key, value in flattened(recipe.model_dump()).items() if key not in PASSING_KEYS}


def _content(paths: str | list[str] | None) -> Any:
    if isinstance(paths, list):
        return [_content(path) for path in paths]
    if not paths or not (path := Path(paths)).exists():
        return paths
    if path.is_file():
        return [file_digest(path)]
    return digest([[file.relative_to(path).as_posix(), file_digest(file)] for file in archive_files(path)])


def _models(recipe: Recipe) -> dict[str, str]:
    settings = deciding_settings(recipe)
    return {key: name for key, name in settings.items() if key.endswith((".model", ".embedding", ".reranker")) and name}


def _versions(recipe: Recipe) -> dict[str, Any]:
    """What decides a result and is in no setting."""
    models = {name: downloaded_revision(name) for name in _models(recipe).values() if not Path(name).is_dir()}
    return {"claimlab's training code": cache.CODE_VERSION, **models}


def fingerprint(recipe: Recipe) -> dict[str, Any]:
    """The deciding settings, with each file standing as its content, wherever it lies."""
    settings = deciding_settings(recipe)
    files = {key: _content(settings[key]) for key in settings if key in FILE_KEYS or key.endswith(".file")}
    files |= {key: revision(name) for key, name in _models(recipe).items() if (Path(name) / "config.json").is_file()}
    if teacher := recipe.distill.teacher:
        files["distill.teacher"] = _content(str(Path(teacher) / MODEL / MANIFEST))
    return settings | files


def run_name(recipe: Recipe) -> str:
    # Defaults are left out, so that a setting added in a later release does not rename every run.
    defaults = fingerprint(Recipe())
    return digest({key: value for key, value in fingerprint(recipe).items() if defaults.get(key) != value})[:10]


@dataclass(frozen=True)
class Run:
    """What a run left in its folder."""

    folder: Path

    @property
    def state(self) -> dict[str, Any]:
        state = self._read(STATE) if (self.folder / STATE).is_file() else {}
        with self._damage_named(STATE):
            if state != {} and state["format_version"] > FORMAT_VERSION:
                raise ClaimlabError(f"{self.folder} was written by a later claimlab. Upgrade claimlab.")
            needed = ("settings",) if state.get("status") == "failed" else ("settings", "fingerprint")
            if state and not (state["status"] in STATUSES and all(isinstance(state[key], dict) for key in needed)):
                raise ValueError("not a run's state")
        return state

    @cached_property
    def metrics(self) -> dict[str, Any]:
        return self._read(METRICS)

    @property
    def task(self) -> Task:
        return Task.from_json(self.metrics)

    @property
    def warnings(self) -> list[str]:
        """Reasons to think the score too high. Format 1 has them among its notes."""
        noted = [note for note in self.metrics["notes"] if "also training texts" in note or "optimistic" in note]
        return self.metrics.get("warnings", noted)

    def held_out(self) -> list[dict[str, Any]]:
        """Each held-out row's verdict, with its `truth` and every scorer's probabilities."""
        with self._damage_named(HELD_OUT), (self.folder / HELD_OUT).open(encoding="utf-8") as file:
            rows = [json.loads(line) for line in file]
            if len(rows) != self.metrics["rows"]:
                raise ValueError("rows are missing")
        return rows

    def answers(self) -> tuple[Ints, Ints]:
        """The true and the predicted labels of the held-out rows."""
        rows = self.held_out()
        return self.task.encode([row["truth"] for row in rows]), self.task.encode([row["label"] for row in rows])

    def _read(self, name: str) -> Any:
        with self._damage_named(name):
            return read_json(self.folder / name)

    @contextmanager
    def _damage_named(self, name: str) -> Iterator[None]:
        try:
            yield
        except (OSError, ValueError, KeyError, TypeError):
            raise Damaged(f"{self.folder / name} is missing or damaged. Rerun its training command.") from None

    def is_unreadable(self) -> bool:
        """Whether damage keeps it out of a comparison."""
        try:
            return self.state["status"] == "finished" and not self.held_out()
        except Damaged:
            return True

    def _outputs(self) -> dict[str, str]:
        """The digest of each file that the run wrote. The model's manifest has those of its own."""
        paths = [*(self.folder / name for name in OWN_NAMES), *sorted(self.folder.glob("checkpoints/*.ckpt"))]
        return {path.relative_to(self.folder).as_posix(): file_digest(path) for path in paths if path.is_file()}

    def _is_whole(self, state: dict[str, Any]) -> bool:
        try:
            read_manifest(self.folder / MODEL)
            Run(self.folder).held_out()
        except (ClaimlabError, OSError):
            return False
        # Format 1 has no digests to go by.
        expected = [REPORT, CONFIG, "held_out.csv", *["test_predictions.csv"] * bool(state["settings"]["data.test"])]
        present = all((self.folder / name).is_file() for name in expected)
        return present and not damaged_files(self.folder, state.get("outputs", {}))

    def record(self, status: str, **facts: Any) -> None:
        write_json(self.folder / STATE, {"format_version": FORMAT_VERSION, "status": status} | facts)

    @contextmanager
    def claimed(self, recipe: Recipe) -> Iterator[bool]:
        """Hold the folder for this recipe, and record how the block ends. Yields whether there is work to do."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / ".lock"):
            mine = {"settings": deciding_settings(recipe), "fingerprint": fingerprint(recipe)}
            state = self._state_or_config()
            self._refuse_if_anothers(state, mine["fingerprint"])
            clear_leftovers(self.folder)
            if state.get("status") == "finished":
                if self._is_whole(state):
                    self._say_if_stale(state, recipe)
                    yield False
                    return
                log.warning("Some of the files in %s are missing or changed. Writing them again.", self.folder)
            self.record("unfinished", **mine, error=None)
            try:
                yield True
            except (Exception, DryRun) as error:
                said = str(error) if isinstance(error, ClaimlabError | DryRun) else repr(error)
                with suppress(ClaimlabError):  # On a full disk, the first fault is the one to tell.
                    self.record("failed", **mine, error=said)
                raise
            self.record("finished", **mine, error=None, outputs=self._outputs(), versions=_versions(recipe))

    def _state_or_config(self) -> dict[str, Any]:
        """Where run.json is lost, config.yaml still says whose folder this is."""
        with suppress(Damaged):
            if state := self.state:
                return state
        with suppress(ClaimlabError, OSError, ValueError, yaml.YAMLError):
            config = yaml.safe_load((self.folder / CONFIG).read_bytes())
            if isinstance(config, dict) and "folds" in config:
                return {"status": "unfinished", "fingerprint": fingerprint(validated(Recipe, config))}
        return {}

    def _say_if_stale(self, state: dict[str, Any], recipe: Recipe) -> None:
        then = {"claimlab's training code": 1} | state.get("versions", {})
        changed = [name for name, now in _versions(recipe).items() if now and then.get(name) not in (None, now)]
        if changed:
            log.warning(
                "%s is stale: %s changed after it was trained. To redo it, delete the folder or choose another out=.",
                self.folder,
                " and ".join(changed),
            )

    def _refuse_if_anothers(self, state: dict[str, Any], mine: dict[str, Any]) -> None:
        if not state and any((self.folder / name).exists() for name in OWN_NAMES):
            raise ClaimlabError(f"{self.folder} holds files that this run would overwrite. Choose another out=.")
        # A run that failed with nothing to show gives up its folder, so that the mistake can be mended in place.
        if not state or (state["status"] == "failed" and not (self.folder / METRICS).exists()):
            return
        theirs = fingerprint(Recipe()) | state["fingerprint"]
        if differing := [key for key in mine | theirs if mine.get(key) != theirs.get(key)]:
            raise ClaimlabError(
                f"{self.folder} holds a run that differs in {', '.join(differing[:6])}. "
                "Choose another out=, or delete that folder. Scorers that did not change come from the cache."
            )
