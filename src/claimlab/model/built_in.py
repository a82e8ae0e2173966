"""The models that need no training: the built-in ones, and any published checker behind `general`'s search."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from claimlab.data.claims import read_claims
from claimlab.decision.correction import Prior
from claimlab.evidence.hybrid import retriever_class
from claimlab.model.model import Model
from claimlab.networks.network import Network
from claimlab.networks.runtime import Runtime
from claimlab.records import VERIFICATION_LABELS, Claims, Task
from claimlab.scorers.few_labels import FewLabels
from claimlab.scorers.linear import LinearScorer
from claimlab.scorers.verifier import Verifier
from claimlab.settings import DataSettings, LinearSettings, Recipe, merged, validated
from claimlab.settings.built_in import CHECKWORTHY, DEFAULT, VERIFIERS, built_in_settings, choice

WORTHY_TASK = Task(("No", "Yes"), "f1", "Yes")
WORTHY_EXAMPLES = Path(__file__).with_name("checkworthy.tsv")


def is_published(path: Path) -> bool:
    """Whether it names a built-in model, a hub model or a transformers folder. An existing path wins over a name."""
    if path.exists():
        return (path / "config.json").is_file()
    # Where the first part is a folder here, the rest is more likely a mistyped run.
    is_hub_name = re.fullmatch(r"\w[\w.-]*/\w[\w.@-]*", path.as_posix()) and not path.parent.exists()
    return str(path) in (*VERIFIERS, CHECKWORTHY) or bool(is_hub_name and path.parent.name != "runs")


def checkworthy_head(settings: LinearSettings, embedder: Network) -> LinearScorer:
    """Fitted here, on model-written examples."""
    examples = read_claims(WORTHY_EXAMPLES, DataSettings(), labelled=True).claims
    settings = settings.model_copy(update={"form": True})
    return FewLabels().head(WORTHY_TASK, settings, embedder, examples, choices=[Prior("head", biases=1, head=4)])[0]


def untrained_model(recipe: Recipe, task: Task, runtime: Runtime, name: str = "verifier") -> Model:
    """The recipe's verifier as it starts, behind the recipe's search."""
    verifier = Verifier.of_settings("verifier", recipe.verifier.model_copy(update={"train": "none"}), recipe, runtime)
    verifier.fit(task, Claims([], []), None, None)
    retriever = retriever_class(recipe.evidence.method).build(recipe.evidence, runtime)
    return replace(Model.assemble(task, {name: verifier}), retriever=retriever)


def published_model(path: Path, runtime: Runtime, search: Mapping[str, Any], label_map: Mapping[str, str]) -> Model:
    name = path.as_posix()
    if name == CHECKWORTHY and not path.exists():
        embedder = Network.frozen(choice("evidence", DEFAULT)["embedder"], "embed", runtime, int8=True)
        return Model.assemble(WORTHY_TASK, {"linear": checkworthy_head(LinearSettings(words=False), embedder)})
    if name in VERIFIERS and not path.exists():
        values = built_in_settings(name)
    else:
        values = built_in_settings(DEFAULT) | {"verifier": choice("verifier", "checker") | {"model": name}}
    recipe = validated(Recipe, merged(values, {"evidence": search, "task": {"label_map": label_map}}))
    return untrained_model(recipe, Task(VERIFICATION_LABELS), runtime)
