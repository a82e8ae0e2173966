"""A run's folder: who it belongs to, how far it got, and what it holds."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock

from claimlab.evidence.archive import archive_files
from claimlab.pipeline.manifest import MANIFEST, read_manifest
from claimlab.records import ClaimlabError, DryRun, Ints, Task
from claimlab.scorers.pretrained import revision
from claimlab.settings import Recipe, flattened
from claimlab.storage import digest, file_digest, read_json, remove, write_json

FORMAT_VERSION = 1
STATE, METRICS, HELD_OUT, MODEL, REPORT = "run.json", "metrics.json", "held_out.jsonl", "model", "report.html"
OWN_NAMES = (METRICS, HELD_OUT, MODEL, REPORT, "config.yaml", "held_out.csv", "test_predictions.csv", "checkpoints")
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


def fingerprint(recipe: Recipe) -> dict[str, Any]:
    """The deciding settings, with each file standing as its content, wherever it lies."""
    settings = deciding_settings(recipe)
    files = {key: _content(settings[key]) for key in settings if key in FILE_KEYS or key.endswith(".file")}
    named = (key for key in settings if key.endswith((".model", ".embedding", ".reranker")) and settings[key])
    files |= {key: revision(settings[key]) for key in named if (Path(settings[key]) / "config.json").is_file()}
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
        if state.get("format_version", 0) > FORMAT_VERSION:
            raise ClaimlabError(f"{self.folder} was written by a later claimlab. Upgrade claimlab.")
        return state

    @cached_property
    def metrics(self) -> dict[str, Any]:
        return self._read(METRICS)

    @property
    def task(self) -> Task:
        return Task(tuple(self.metrics["labels"]), self.metrics["metric"], self.metrics["positive"])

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
        except (OSError, ValueError):
            raise ClaimlabError(f"{self.folder / name} is missing or damaged. Rerun its training command.") from None

    def is_whole(self) -> bool:
        try:
            read_manifest(self.folder / MODEL)
            Run(self.folder).held_out()
        except (ClaimlabError, OSError):
            return False
        return self.state.get("status") == "finished" and (self.folder / REPORT).is_file()

    def record(self, status: str, **facts: Any) -> None:
        write_json(self.folder / STATE, self.state | {"format_version": FORMAT_VERSION, "status": status} | facts)

    @contextmanager
    def claimed(self, recipe: Recipe) -> Iterator[bool]:
        """Hold the folder for this recipe, and record how the block ends. Yields whether there is work to do."""
        self.folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self.folder / ".lock"):
            mine = fingerprint(recipe)
            self._refuse_if_anothers(mine)
            if self.state.get("status") == "finished" and self.is_whole():
                yield False
                return
            for left_by_a_kill in self.folder.glob(".partial-*"):
                remove(left_by_a_kill)
            self.record("unfinished", settings=deciding_settings(recipe), fingerprint=mine, error=None)
            try:
                yield True
            except (Exception, DryRun) as error:
                self.record("failed", error=str(error) if isinstance(error, ClaimlabError | DryRun) else repr(error))
                raise
            self.record("finished")

    def _refuse_if_anothers(self, mine: dict[str, Any]) -> None:
        state = self.state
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
