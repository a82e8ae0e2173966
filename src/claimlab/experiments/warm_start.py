"""`init=`: fine-tuning that goes on from an earlier model."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from claimlab.data.claims import text_mark
from claimlab.experiments.seen_rows import TRAINED_ON
from claimlab.model.loading import Changes, current_manifest, load_members
from claimlab.model.manifest import find_model
from claimlab.networks.runtime import Runtime
from claimlab.progress import log
from claimlab.records import ClaimlabError, Claims, Task
from claimlab.scorers.finetuned import FineTuned, Start
from claimlab.scorers.protocol import Scorer
from claimlab.scorers.verifier import Verifier
from claimlab.settings import EvidenceSettings
from claimlab.storage import read_json


class EarlierModel:
    def __init__(self, path: str) -> None:
        if not Path(path).expanduser().is_dir():
            raise ClaimlabError(f"init={path} is not a folder. Give it an earlier run, or its saved model.")
        self.folder = find_model(Path(path).expanduser())
        self.manifest = current_manifest(self.folder)
        self.trained_on = set(read_json(self.folder / TRAINED_ON)) if TRAINED_ON in self.manifest["files"] else None

    def _member(self, name: str, runtime: Runtime) -> Scorer:
        return next(iter(load_members(self.folder, self.manifest, name, runtime, Changes()).values()))

    def settings(self) -> dict[str, Any]:
        """Its search, and how its verifier reads."""
        for name in {"verifier", "adapted"} & self.manifest["scorers"].keys():
            if isinstance(verifier := self._member(name, Runtime()), Verifier):
                search = EvidenceSettings(**self.manifest["retrieval"]["settings"])
                reading = verifier.reading.model_dump() | verifier.calibration.temperatures
                return {"evidence": search.model_dump(exclude={"archive", "encoding"}), "verifier": reading}
        return {}

    def continued(self, scorers: Mapping[str, Scorer]) -> dict[str, Scorer]:
        """Each fine-tuned scorer starts from the earlier one of its name."""
        saved = [name for name, one in self.manifest["scorers"].items() if one["type"] in ("encoder", "verifier")]
        started: dict[str, Scorer] = {}
        for name, scorer in scorers.items():
            # What `experiment=adapt` calls its verifier.
            earlier = "adapted" if name == "verifier" and name not in saved else name
            if earlier in saved and isinstance(scorer, FineTuned) and scorer.trains:
                started[name] = self._started(scorer, earlier)
        if not started:
            raise ClaimlabError(
                f"init={self.folder} has no fine-tuned scorer that this run has too. "
                f"Its own are: {', '.join(saved) or 'none'}."
            )
        log.info("Starting from the %s of %s. Any other scorer starts afresh.", " and ".join(started), self.folder)
        return {**scorers, **started}

    def _started(self, scorer: FineTuned, name: str) -> FineTuned:
        earlier = self._member(name, scorer.runtime)
        assert isinstance(earlier, FineTuned)
        if not isinstance(earlier, Verifier):
            return replace(scorer, start=Start(earlier.network.folder, Task.from_json(self.manifest["task"])))
        if isinstance(scorer, Verifier):
            scorer = replace(scorer, calibration=replace(earlier.calibration, **scorer.calibration.temperatures))
        if earlier.start:
            return replace(scorer, start=earlier.start)
        return replace(scorer, start=None, encoder=scorer.encoder.model_copy(update={"model": earlier.encoder.model}))

    def warnings(self, held_out: Claims) -> list[str]:
        if self.trained_on is None:
            return [f"{self.folder} does not say what it was trained on. If on these rows, the score is too high."]
        seen = sum(text_mark(text) in self.trained_on for text in held_out.texts)
        return [f"The model in init= was trained on {seen} of the {len(held_out)} held-out rows."] if seen else []
