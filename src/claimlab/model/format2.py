"""Saved models of format 2, in which four types of scorer read evidence. Each opens as a verifier."""

from pathlib import Path
from typing import Any

from claimlab.data.labels import output_stances
from claimlab.networks.network import Network
from claimlab.networks.runtime import Runtime
from claimlab.records import REFUTES, SUPPORTS
from claimlab.scorers.verifier import STATE, Verifier
from claimlab.settings import ReadingSettings
from claimlab.storage import read_json

# What the code of that format fixed.
PASSAGE_CHARACTERS, SOFTENING = 1100, 3.0


def migrated(manifest: dict[str, Any]) -> dict[str, Any]:
    """Those scorers keep their earlier type under `saved_as`."""
    readers = {step["scorer"] for step in manifest["decision"]["settings"]["steps"] if step.get("reads_evidence")}
    verifiers = {
        name: saved | {"type": "verifier", "saved_as": saved["type"]}
        for name, saved in manifest["scorers"].items()
        if name in readers and saved["type"] in ("nli", "reading", "adapted", "encoder")
    }
    return manifest | {"scorers": manifest["scorers"] | verifiers}


def load_verifier(folder: Path, saved_as: str, task: dict[str, Any], runtime: Runtime) -> Verifier:
    saved, network = read_json(folder / STATE), Network(folder / "network", runtime)
    if saved_as != "encoder":
        return frozen_verifier(saved["settings"], saved_as, task, folder, network)
    reading = ReadingSettings.of_reader(saved["sentences"], saved["max_tokens"]).model_dump()
    state = {"model": None, "reading": reading, "task": task, "outputs": task}
    return Verifier.from_state(state | {"calibration": {"temperature": 1.0, "biases": {}}}, folder, network)


def frozen_verifier(
    settings: dict[str, Any], saved_as: str, task: dict[str, Any], folder: Path, network: Network
) -> Verifier:
    reading = {key: value for key, value in settings.items() if key in ReadingSettings.model_fields}
    if saved_as == "nli":
        reading |= {"passage": "singly"}
    else:
        reading |= {"characters": PASSAGE_CHARACTERS, "finds_deciding": settings["singly"]}
    # That format knew an output by the start of its name.
    starts = {"entail": "entailment", "contradict": "contradiction", "neutral": "neutral"}
    names = [next(starts[start] for start in starts if name.lower().startswith(start)) for name in network.spec.outputs]
    outputs = {"labels": names, "metric": "macro_f1", "positive": None, "stances": output_stances(names)}
    biases = dict(zip((SUPPORTS, REFUTES), settings.get("biases", ()), strict=False))
    state = {"model": settings["model"], "reading": reading, "task": task, "outputs": outputs}
    calibration = {"temperature": 1.0, "biases": biases, "softening": SOFTENING}
    return Verifier.from_state(state | {"calibration": calibration}, folder, network)
