"""`init=`: fine-tuning that goes on from an earlier model."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from claimlab.data.claims import text_mark
from claimlab.experiments.seen_rows import TRAINED_ON
from claimlab.model.loading import current_manifest
from claimlab.model.manifest import find_model
from claimlab.progress import log
from claimlab.records import ClaimlabError, Claims, Task
from claimlab.scorers.encoder import EncoderScorer, Start
from claimlab.scorers.protocol import Scorer
from claimlab.storage import read_json


class Earlier:
    def __init__(self, path: str) -> None:
        if not Path(path).expanduser().is_dir():
            raise ClaimlabError(f"init={path} is not a folder. Give it an earlier run, or its saved model.")
        self.folder = find_model(Path(path).expanduser())
        self.manifest = current_manifest(self.folder)
        self.trained_on = set(read_json(self.folder / TRAINED_ON)) if TRAINED_ON in self.manifest["files"] else None

    def continued(self, scorers: Mapping[str, Scorer]) -> dict[str, Scorer]:
        """Each fine-tuned scorer starts from the earlier one of its name."""
        saved = {name: one["members"][0] for name, one in self.manifest["scorers"].items() if one["type"] == "encoder"}
        task, started = Task.from_json(self.manifest["task"]), {}
        for name, scorer in scorers.items():
            if name in saved and isinstance(scorer, EncoderScorer):
                started[name] = replace(
                    scorer, start=Start(self.folder / "scorers" / name / saved[name] / "network", task)
                )
        if not started:
            raise ClaimlabError(
                f"init={self.folder} has no fine-tuned scorer that this run has too. "
                f"Its own are: {', '.join(saved) or 'none'}."
            )
        log.info("Starting from the %s of %s. Any other scorer starts afresh.", " and ".join(started), self.folder)
        return {**scorers, **started}

    def warnings(self, held_out: Claims) -> list[str]:
        if self.trained_on is None:
            return [f"{self.folder} does not say what it was trained on. If on these rows, the score is too high."]
        seen = sum(text_mark(text) in self.trained_on for text in held_out.texts)
        return [f"The model in init= was trained on {seen} of the {len(held_out)} held-out rows."] if seen else []
