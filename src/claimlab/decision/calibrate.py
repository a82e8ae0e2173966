"""Per-class biases, which with two labels are a decision threshold, and a temperature."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors.numpy import load_file, save_file

from claimlab.decision.correction import Correction
from claimlab.evaluation.metrics import metric
from claimlab.records import NOT_ENOUGH_INFO, Floats, Ints, Mask, Scores, Task, softmax

CORRECTION = "correction.safetensors"
BIAS_GRID = np.linspace(-3, 3, 61)
# The metric is jagged in the bias, and its highest spike is luck, so neighbours are averaged first.
SMOOTHING = np.array([1, 2, 3, 4, 3, 2, 1]) / 16
TEMPERATURES = np.geomspace(0.25, 8, 61)
FEWEST_ROWS = 30


def fit_biases(task: Task, scores: Scores, truth: Ints) -> Floats:
    logits, one_hot = scores.log(), np.eye(len(task.labels))
    biases = np.zeros(len(task.labels))
    for label in [1] if len(task.labels) == 2 else 2 * list(range(len(task.labels))):
        biases[label] = 0
        values = [metric(task, truth, (logits + biases + step * one_hot[label]).argmax(axis=1)) for step in BIAS_GRID]
        smooth = np.convolve(np.pad(values, len(SMOOTHING) // 2, mode="edge"), SMOOTHING, mode="valid")
        # Among equals, the smallest bias.
        biases[label] = BIAS_GRID[(smooth - 1e-9 * np.abs(BIAS_GRID)).argmax()]
    return biases


def threshold_biases(task: Task, threshold: float) -> Floats:
    """The biases under which the positive label, of two, wins from this probability up."""
    return np.eye(2)[task.positive_index] * np.log((1 - threshold) / threshold)


def fit_temperature(scores: Scores, allowed: Mask) -> float:
    """`allowed` has, for each row, the labels that are right."""
    logits = scores.log()
    likelihoods = [np.log((softmax(logits / one) * allowed).sum(axis=1)).sum() for one in TEMPERATURES]
    return float(TEMPERATURES[np.argmax(likelihoods)])


@dataclass(frozen=True)
class Calibration:
    """What stands between a verifier's network and its probabilities."""

    temperature: float = 1.0
    # Replaces it where the network says NOT ENOUGH INFO, which it also does of evidence that it failed to understand.
    nei_temperature: float | None = None
    # By stance, added to the logits.
    biases: Mapping[str, float] = field(default_factory=dict)
    # Fitted on the user's own labels.
    correction: Correction | None = None

    @classmethod
    def fitted(cls, task: Task, scores: Scores, allowed: Mask) -> Self:
        """A kind of verdict with few rows takes the temperature of all."""
        says_nei = np.array([task.stance(task.labels[index]) == NOT_ENOUGH_INFO for index in scores.predicted], bool)
        kinds = (np.flatnonzero(one | (one.sum() < FEWEST_ROWS)) for one in (~says_nei, says_nei))
        asserting, nei = (fit_temperature(scores.take(rows), allowed[rows]) for rows in kinds)
        return cls(asserting, nei)

    @property
    def temperatures(self) -> dict[str, Any]:
        return {"temperature": self.temperature, "nei_temperature": self.nei_temperature}

    def apply(self, shares: Floats, stances: Sequence[str | None]) -> Floats:
        says_nei = np.array([one == NOT_ENOUGH_INFO for one in stances])[shares.argmax(axis=-1, keepdims=True)]
        temperature = np.where(says_nei, self.nei_temperature or self.temperature, self.temperature)
        moved = shares ** (1 / temperature) * np.exp([self.biases.get(str(one), 0) for one in stances])
        return moved / moved.sum(axis=-1, keepdims=True)

    def save(self, folder: Path) -> dict[str, Any]:
        """Returns what JSON can hold of it."""
        if correction := self.correction:
            save_file({"weights": correction.weights, "intercepts": correction.intercepts}, folder / CORRECTION)
        softening = correction.softening if correction else None
        return self.temperatures | {"biases": dict(self.biases), "softening": softening}

    @classmethod
    def load(cls, folder: Path, saved: Mapping[str, Any]) -> Self:
        has_correction = (folder / CORRECTION).is_file()
        correction = (
            Correction(**load_file(folder / CORRECTION), softening=saved["softening"]) if has_correction else None
        )
        return cls(saved["temperature"], saved.get("nei_temperature"), saved["biases"], correction)
