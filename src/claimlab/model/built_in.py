"""The models that need no training."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import yaml

from claimlab.data.claims import read_claims
from claimlab.decision.correction import Freedom
from claimlab.evidence.hybrid import HybridRetriever
from claimlab.model.model import Model
from claimlab.networks.network import Network
from claimlab.networks.runtime import Runtime
from claimlab.records import VERIFICATION_LABELS, ClaimlabError, Claims, Task
from claimlab.scorers.few_labels import FewLabels
from claimlab.scorers.linear import LinearScorer
from claimlab.scorers.reading import ReadingScorer
from claimlab.settings import MINILM, DataSettings, EvidenceSettings, LinearSettings, ReadingSettings

DEFAULT, CHECKWORTHY = "general", "checkworthy"
WORTHY_TASK = Task(("No", "Yes"), "f1", "Yes")
WORTHY_EXAMPLES = Path(__file__).with_name("checkworthy.tsv")


def recipes() -> dict[str, Any]:
    return yaml.safe_load(Path(__file__).with_suffix(".yaml").read_bytes())


def is_built_in(path: Path) -> bool:
    """An existing path wins over the name."""
    return str(path) in (*recipes(), CHECKWORTHY) and not path.exists()


def reading_parts(name: str, evidence: EvidenceSettings | None = None) -> tuple[ReadingSettings, EvidenceSettings]:
    """A built-in model's settings, under those of `evidence` that are not at their defaults."""
    if name not in recipes():
        raise ClaimlabError(f"{name} is not a built-in model. Choose {' or '.join(recipes())}.")
    changes = evidence.model_dump(exclude_defaults=True) if evidence else {}
    recipe = recipes()[name]
    return ReadingSettings(**recipe["reading"]), EvidenceSettings(**recipe["evidence"] | changes)


def checkworthy_head(settings: LinearSettings, embedder: Network) -> LinearScorer:
    """Fitted here, on model-written examples."""
    examples = read_claims(WORTHY_EXAMPLES, DataSettings(), labelled=True).claims
    return FewLabels().head(WORTHY_TASK, settings, embedder, examples, choices=[Freedom("head", biases=1, head=4)])[0]


def built_in(name: str, runtime: Runtime) -> Model:
    if name == CHECKWORTHY:
        embedder = Network.frozen(MINILM, "embed", runtime, int8=True)
        return Model.assemble(WORTHY_TASK, {"linear": checkworthy_head(LinearSettings(words=False), embedder)})
    (settings, evidence), task = reading_parts(name), Task(VERIFICATION_LABELS)
    reading = ReadingScorer(settings, runtime)
    reading.fit(task, Claims([], []), None, None)
    retriever = HybridRetriever.build(evidence, runtime)
    return replace(Model.assemble(task, {"reading": reading}), retriever=retriever)
