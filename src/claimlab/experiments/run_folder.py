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

from claimlab.experiments.fingerprint import completed, deciding_settings, fingerprint, versions
from claimlab.model.manifest import read_manifest
from claimlab.progress import log
from claimlab.records import ClaimlabError, Claims, DryRun, Ints, Task
from claimlab.settings import DataSettings, Recipe, validated
from claimlab.storage import clear_leftovers, damaged_files, file_digest, read_json, write_json

FORMAT_VERSION = 3
STATE, METRICS, HELD_OUT, MODEL, REPORT = "run.json", "metrics.json", "held_out.jsonl", "model", "report.html"
CONFIG = "config.yaml"
# The held-out answers of the model that the run started from.
UNTUNED = "untuned.csv"
# Stands between the split and the seed in the name of a member that is one of several seeds.
SEED_MARK = "-seed"
OWN_NAMES = (METRICS, HELD_OUT, MODEL, REPORT, CONFIG, UNTUNED, "held_out.csv", "test_predictions.csv", "checkpoints")
STATUSES = ("unfinished", "failed", "finished")


class Damaged(ClaimlabError):
    """A file of the run that its own command can write again."""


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

    def held_out_claims(self) -> Claims:
        rows = self.held_out()
        ids, texts, labels = ([row[key] for row in rows] for key in ("id", "text", "truth"))
        groups, coarse = ([row[key] for row in rows] if key in rows[0] else None for key in ("group", "coarse"))
        return Claims(ids, texts, labels, groups, coarse=coarse)

    def all_sources(self) -> list[tuple[Path, DataSettings]]:
        """Its training files and then any validation file, and how they were read."""
        with self._damage_named(CONFIG):
            data = DataSettings(**yaml.safe_load((self.folder / CONFIG).read_bytes())["data"])
        layouts = [data.for_file("train", number) for number in range(len(data.train))] + [data.for_file("validation")]
        paths = self.state.get("sources") or [path for path in (*data.train, data.validation) if path]
        return list(zip(map(Path, paths), layouts, strict=False))

    def sources(self) -> list[tuple[Path, DataSettings]]:
        """Those that its held-out rows came from."""
        sources = self.all_sources()
        return sources[-1:] if sources and sources[0][1].validation else sources

    def answers(self) -> tuple[Ints, Ints]:
        """The true and the predicted labels of the held-out rows."""
        claims = self.held_out_claims()
        return self.task.encode(claims.labels), self.task.answers(claims, [row["label"] for row in self.held_out()])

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
            state = self._state_or_config(recipe)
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
            sources = [str(Path(path).absolute()) for path in (*recipe.data.train, recipe.data.validation) if path]
            self.record(
                "finished", **mine, error=None, outputs=self._outputs(), versions=versions(recipe), sources=sources
            )

    def _state_or_config(self, recipe: Recipe) -> dict[str, Any]:
        """Where run.json is lost, config.yaml still says whose folder this is."""
        with suppress(Damaged):
            if state := self.state:
                return state
        with suppress(ClaimlabError, OSError, ValueError, yaml.YAMLError):
            config = yaml.safe_load((self.folder / CONFIG).read_bytes())
            if isinstance(config, dict) and "folds" in config:
                theirs, mine = deciding_settings(validated(Recipe, config)), deciding_settings(recipe)
                # Only settings are compared: a fingerprint would import whatever the file names.
                changed = {key: theirs.get(key) for key in theirs | mine if theirs.get(key) != mine.get(key)}
                return {"status": "unfinished", "fingerprint": fingerprint(recipe) | changed}
        return {}

    def _say_if_stale(self, state: dict[str, Any], recipe: Recipe) -> None:
        then = {"claimlab's training code": 1} | state.get("versions", {})
        changed = [name for name, now in versions(recipe).items() if now and then.get(name) not in (None, now)]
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
        theirs = completed(state["fingerprint"], mine)
        if differing := [key for key in mine | theirs if mine.get(key) != theirs.get(key)]:
            raise ClaimlabError(
                f"{self.folder} holds a run that differs in {', '.join(differing[:6])}. "
                "Choose another out=, or delete that folder. Scorers that did not change come from the cache."
            )
