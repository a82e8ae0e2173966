"""The models that need no training."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from claimlab.evidence.hybrid import HybridRetriever
from claimlab.model.model import Model
from claimlab.networks.runtime import Runtime
from claimlab.records import VERIFICATION_LABELS, ClaimlabError, Claims, Task
from claimlab.scorers.reading import ReadingScorer
from claimlab.settings import EvidenceSettings, ReadingSettings

DEFAULT = "general"


def recipes() -> dict[str, Any]:
    return yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())


def is_built_in(path: Path) -> bool:
    """An existing path wins over the name."""
    return str(path) in recipes() and not path.exists()


def built_in(name: str, runtime: Runtime) -> Model:
    if runtime.backend != "torch":
        raise ClaimlabError(
            f"{name} runs with backend=torch. To export it, save it first: claimlab.load({name!r}).save(FOLDER)."
        )
    recipe, task = recipes()[name], Task(VERIFICATION_LABELS)
    reading = ReadingScorer(ReadingSettings(**recipe["reading"]), runtime)
    reading.fit(task, Claims([], []), None, None)
    retriever = HybridRetriever.build(EvidenceSettings(**recipe["evidence"]), runtime)
    return replace(Model.assemble(task, {"reading": reading}), retriever=retriever)
