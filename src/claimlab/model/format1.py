"""Saved models of format 1, which left to their recipe and to the code what later formats write down."""

from pathlib import Path
from typing import Any

from claimlab.decision.stacker import SENTENCE_FEATURES
from claimlab.decision.stances import STANCES
from claimlab.model.format2 import frozen_verifier
from claimlab.model.model import ALL_ROWS
from claimlab.networks.network import Network
from claimlab.networks.runtime import Runtime
from claimlab.records import Task
from claimlab.scorers.knowledge import KnowledgeScorer
from claimlab.scorers.protocol import Scorer
from claimlab.settings import VoterSettings

RANKING_CONSTANTS = {
    "pages_searched": 10,
    "k1": 0.9,
    "b": 0.4,
    "typical_sentence_terms": 20,
    "page_share": 0.25,
    "subject_bonus": 0.3,
    "first_sentence_bonus": 0.15,
    "lexical_weight": 4.0,
    "rerank_tokens": 160,
    "overlap_counts_numbers": True,
    "searches_given": False,
}
TYPES = {"linear": "linear", "stacked": "linear", "encoder": "encoder", "reader": "encoder"}


def _has_nli(manifest: dict[str, Any]) -> bool:
    return any(name.startswith("nli/") for name in manifest["files"])


def _steps(manifest: dict[str, Any]) -> list[dict[str, Any]]:
    config, fusion = manifest["config"], manifest["config"]["fusion"]
    present = [*manifest["scorers"], *(["knowledge"] if config["knowledge"]["voter"] else [])]
    weights = {
        "linear": 1.0,
        "stacked": min(fusion["weight"], 1),
        "encoder": config["blend"]["weight"],
        "knowledge": config["knowledge"]["weight"],
        "reader": config["reader"]["weight"],
    }
    read = {name: config[section]["sentences"] for name, section in (("stacked", "nli"), ("reader", "reader"))}
    steps = [
        {"scorer": name, "weight": weight, "reads_evidence": name in read, "sentences": read.get(name, 0)}
        for name, weight in weights.items()
        if name in present
    ]
    if _has_nli(manifest):
        join = "product" if fusion["method"] == "weighted" else "feature"
        reading = {"reads_evidence": True, "sentences": config["nli"]["sentences"]}
        steps.append({"scorer": "nli", "weight": fusion["weight"], "join": join, **reading})
    return steps


def _stacker_features(task: Task, scorers: list[str]) -> list[str]:
    """The names of what its stacker took by position."""
    labels = dict.fromkeys(scorers, task.labels) | {"nli": task.labels if task.has_stances else STANCES}
    logits = [f"{name}/logit/{label}" for name in sorted(scorers) for label in labels[name]]
    return [*logits, *(f"nli/probability/{label}" for label in labels["nli"]), *SENTENCE_FEATURES]


def migrated(manifest: dict[str, Any]) -> dict[str, Any]:
    config, decision, steps = manifest["config"], dict(manifest["decision"]), _steps(manifest)
    if decision["stacker"]:
        features = _stacker_features(Task.from_json(manifest["task"]), [step["scorer"] for step in steps])
        decision["stacker"] = decision["stacker"] | {"features": features}
    voters = config["voters"] if config["vote"]["rule"] != "none" else {}
    decision["settings"] = {
        "steps": steps,
        "stacker_weight": config["fusion"]["weight"] if decision["stacker"] else None,
        "voters": list(voters),
        "gate": config["gate"],
        "vote": config["vote"],
    }
    columns = config["data"]["columns"]
    # An evidence column took the archive's place.
    evidence = config["evidence"] | ({"archive": None} if columns["evidence"] else {})
    return manifest | {
        "scorers": {name: {"type": TYPES[name], "members": splits} for name, splits in manifest["scorers"].items()},
        "retrieval": {"settings": evidence, "constants": RANKING_CONSTANTS},
        "voters": config["voters"] if "panel.json" in manifest["files"] else {},
        "decision": decision,
        "columns": columns,
        "precision": [str(config["trainer"]["precision"]), None],
    }


def frozen_scorers(folder: Path, manifest: dict[str, Any], runtime: Runtime) -> dict[str, dict[str, Scorer]]:
    """Those that had no folder among the scorers."""
    config, task, scorers = manifest["config"], Task.from_json(manifest["task"]), {}
    if _has_nli(manifest):
        nli = frozen_verifier(config["nli"], "nli", manifest["task"], folder, Network(folder / "nli", runtime))
        scorers["nli"] = dict[str, Scorer]({ALL_ROWS: nli})
    if config["knowledge"]["voter"]:
        knowledge = KnowledgeScorer(VoterSettings(**config["knowledge"]["voter"]), runtime)
        knowledge.task = task
        scorers["knowledge"] = {ALL_ROWS: knowledge}
    return scorers
