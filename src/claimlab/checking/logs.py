"""A log of answers, checked row by row."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any

from filelock import FileLock

from claimlab.checking.check import Check, Checker
from claimlab.data.answer_logs import Answer
from claimlab.progress import log
from claimlab.records import ClaimlabError
from claimlab.storage import remove

# `Report.as_json()`, or for a row that could not be checked the same fields and an `error`.
Line = dict[str, Any]
ANSWERS_PER_BATCH = 8
NO_SOURCES = "it has no sources. Name their column with data.columns.sources=NAME, or give evidence.archive=."


def _failed(answer: Answer, error: str) -> Line:
    nothing: Line = {"label": None, "support": None, "faithfulness": None, "spans": [], "sentences": []}
    return {"id": answer.id, **nothing, "error": error}


def _planned(checker: Checker, answer: Answer) -> Check | Line:
    if answer.fault:
        return _failed(answer, answer.fault)
    if answer.sources is None and checker.verifier.retriever.index is None:
        return _failed(answer, f"{answer.place}: {NO_SOURCES}")
    try:
        return Check(checker, answer.text, answer.sources, answer.question)
    except ClaimlabError as error:
        return _failed(answer, f"{answer.place}: {error}")


def check_answers(checker: Checker, answers: Iterable[Answer]) -> Iterator[Line]:
    """A line for each, in order."""
    waiting = iter(answers)
    while batch := list(islice(waiting, ANSWERS_PER_BATCH)):
        plans = [(answer, _planned(checker, answer)) for answer in batch]
        for searches in (False, True):
            checker.finish(
                [plan for one, plan in plans if isinstance(plan, Check) and (one.sources is None) == searches]
            )
        for answer, plan in plans:
            yield replace(plan.report(), id=answer.id).as_json() if isinstance(plan, Check) else plan


def check_resuming(checker: Checker, answers: Iterable[Answer], journal: Path) -> Iterator[Line]:
    """As `check_answers`. Finished lines wait in `journal` until the last one, so a run that was killed goes on."""
    with FileLock(journal.with_suffix(".lock")):
        with journal.open("a+b") as file:
            file.seek(0)
            done = whole_bytes = 0
            for written in file:
                try:
                    line = json.loads(written)
                except ValueError:
                    break
                if not written.endswith(b"\n"):
                    break
                done, whole_bytes = done + 1, whole_bytes + len(written)
                yield line
            file.seek(whole_bytes)
            file.truncate()
            if done:
                log.info("Going on after %d answers that were checked before.", done)
            for line in check_answers(checker, islice(answers, done, None)):
                file.write(json.dumps(line).encode() + b"\n")
                file.flush()
                yield line
        remove(journal)


@dataclass
class Summary:
    """Of a log's lines."""

    # How many answers have each label. None is for those that state nothing.
    labels: dict[str | None, int] = field(default_factory=dict)
    failed: int = 0
    miscited: int = 0
    stating: int = 0
    total_faithfulness: float = 0

    def add(self, line: Line) -> None:
        if "error" in line:
            self.failed += 1
            return
        self.labels[line["label"]] = self.labels.get(line["label"], 0) + 1
        self.miscited += sum(sentence["miscited"] for sentence in line["sentences"])
        if line["faithfulness"] is not None:
            self.stating += 1
            self.total_faithfulness += line["faithfulness"]

    def __str__(self) -> str:
        counts = sorted(self.labels.items(), key=lambda item: (item[0] is None, -item[1]))
        each = ", ".join(f"{count} {label or 'stating nothing'}" for label, count in counts)
        parts = [f"Answers checked: {sum(self.labels.values())}" + (f" ({each})." if each else ".")]
        parts += [f"Mean faithfulness: {self.total_faithfulness / self.stating:.3f}."] if self.stating else []
        parts += [f"Statements that cite the wrong source: {self.miscited}."] if self.miscited else []
        parts += [f"Rows that could not be checked: {self.failed}."] if self.failed else []
        return " ".join(parts)

    def shortfall(self, least: float) -> str | None:
        """Why the mean faithfulness is not known to reach `least`, if it is not."""
        if not self.stating:
            return "No answer states anything, so there is no faithfulness to measure."
        mean = self.total_faithfulness / (self.stating + self.failed)
        if mean >= least - 1e-9:
            return None
        counting = ", counting each row that could not be checked as 0" if self.failed else ""
        return f"The mean faithfulness is {mean:.3f}{counting}. That is under min_faithfulness={least:g}."
