"""Checked answers against their true labels, and against another version's answers."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from claimlab.checking.logs import Line
from claimlab.data.answer_logs import Answer
from claimlab.data.files import kind_of, opened
from claimlab.evaluation.answers import balanced_accuracy, marked_characters_f1, mean_difference
from claimlab.records import SUPPORTS, ClaimlabError

# Of fewer answers that differ, even all in one direction would be chance more than one time in twenty.
FEWEST_DIFFERENCES = 6


def _characters(spans: Sequence[Sequence[int]]) -> set[int]:
    return {at for start, end in spans for at in range(start, end)}


def _scores(rows: Sequence[tuple[Answer, Line]]) -> dict[str, Any]:
    truth, groups = [answer.label == SUPPORTS for answer, _ in rows], [answer.group for answer, _ in rows]
    # An unsupported answer in which nobody marked a word says nothing of which words are wrong.
    marked = [(answer, line) for answer, line in rows if answer.spans or answer.label == SUPPORTS]
    estimates = {
        "balanced_accuracy": balanced_accuracy(truth, [line["label"] in (SUPPORTS, None) for _, line in rows], groups),
        "balanced_accuracy_of_support": balanced_accuracy(truth, [line["support"] >= 0.5 for _, line in rows], groups),
        "span_f1": marked_characters_f1(
            [_characters(answer.spans or ()) for answer, _ in marked],
            [_characters([(span["start"], span["end"]) for span in line["spans"]]) for _, line in marked],
            [answer.group for answer, _ in marked],
        ),
    }
    counts = {"rows": len(rows), "supported": sum(truth), "groups": len(set(groups))}
    return counts | {name: estimate and asdict(estimate) for name, estimate in estimates.items()}


def score_answers(answers: Sequence[Answer], lines: Sequence[Line]) -> dict[str, Any]:
    """Of all rows, and under `parts` of each part. A figure that the labels cannot give is None."""
    rows, parts = list(zip(answers, lines, strict=True)), sorted({answer.part for answer in answers})
    each = {part: _scores([row for row in rows if row[0].part == part]) for part in parts if len(parts) > 1}
    return _scores(rows) | {"parts": each}


def holds_checked_answers(path: Path) -> bool:
    if not path.is_file() or kind_of(path) != ".jsonl":
        return False
    with opened(path, None) as file:
        return _parsed(next((text for text in file if text.strip()), "")) is not None


def _parsed(text: str) -> Line | None:
    try:
        line = json.loads(text)
    except (ValueError, RecursionError):
        return None
    is_line = isinstance(line, dict) and line.keys() >= {"id", "label", "faithfulness"}
    return line if is_line and isinstance(line["faithfulness"], float | int | None) else None


def _by_id(path: Path) -> dict[tuple[str, int], float | None]:
    """Each answer's faithfulness. An id that repeats is told apart by its turn."""
    turns: Counter[str] = Counter()
    found = {}
    with opened(path, None) as file:
        for number, text in enumerate(file, 1):
            if not text.strip():
                continue
            if (line := _parsed(text)) is None:
                raise ClaimlabError(f"{path}, line {number} is not a checked answer. Run claimlab check on the log.")
            turns[row_id := str(line["id"])] += 1
            found[row_id, turns[row_id]] = np.nan if "error" in line else line["faithfulness"]
    return found


def compare_answers(first: Path, second: Path) -> dict[str, Any]:
    """On the ids for which both files have an answer that states something."""
    files = [_by_id(first), _by_id(second)]
    if len(files[0]) != len(files[1]) and all(_is_numbered(file) for file in files):
        raise ClaimlabError(
            f"{first} has {len(files[0])} answers and {second} has {len(files[1])}, and their ids are row numbers. "
            "Give each question an id, or both logs the same questions in the same order."
        )
    both = np.array([[file[key] for file in files] for key in files[0] if key in files[1]], dtype=float).reshape(-1, 2)
    paired = both[~np.isnan(both).any(axis=1)]
    if len(paired) < 2:
        raise ClaimlabError(f"{first} and {second} share fewer than two ids whose answers state something in both.")
    whole = (paired == 1).astype(float)
    gain, differing = mean_difference(paired[:, 1] - paired[:, 0]), int((paired[:, 0] != paired[:, 1]).sum())
    is_clear = differing >= FEWEST_DIFFERENCES and not gain.low <= 0 <= gain.high
    return {
        "names": [str(first), str(second)],
        "answers": [len(file) for file in files],
        "stating_nothing": [sum(value is None for value in file.values()) for file in files],
        "failed": [sum(value != value for value in file.values()) for file in files],
        "paired": len(paired),
        "differing": differing,
        "faithfulness": {"means": paired.mean(axis=0).tolist(), "difference": asdict(gain)},
        "wholly_supported": {
            "means": whole.mean(axis=0).tolist(),
            "difference": asdict(mean_difference(whole[:, 1] - whole[:, 0])),
        },
        "second_is": ("more faithful" if gain.value > 0 else "less faithful") if is_clear else None,
    }


def _is_numbered(file: dict[tuple[str, int], float | None]) -> bool:
    return all(row_id == str(number) for number, (row_id, _) in enumerate(file, 1))
