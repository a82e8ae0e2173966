"""The task's labels, found in the data however they are spelled."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from claimlab.data.claims import ClaimFile
from claimlab.records import VERIFICATION_LABELS, ClaimlabError, Claims, Task
from claimlab.settings import TaskSettings

MAX_LABELS = 200
_SPELLINGS = {"nei": "not enough info", "not enough information": "not enough info", "notenoughinfo": "not enough info"}
_YES_OR_NO = {"1": "yes", "1.0": "yes", "true": "yes", "0": "no", "0.0": "no", "false": "no"}


def label_key(label: str) -> str:
    key = " ".join(label.replace("_", " ").casefold().split())
    return _SPELLINGS.get(key, key)


def match_label(label: str, labels: Sequence[str]) -> str | None:
    known, key = {label_key(name): name for name in labels}, label_key(label)
    return known.get(key) or known.get(_YES_OR_NO.get(key, ""))


def find_task(settings: TaskSettings, files: Sequence[ClaimFile]) -> Task:
    """Spellings of one label are merged: into FEVER's where they are FEVER's, otherwise into the commonest."""
    counts = Counter(label for file in files for label in file.claims.labels or ())
    spelled = {label_key(label): label for label, _ in reversed(counts.most_common())}
    if settings.labels:
        labels = tuple(settings.labels)
    elif set(spelled) <= set(map(label_key, VERIFICATION_LABELS)):
        labels = tuple(label for label in VERIFICATION_LABELS if label_key(label) in spelled)
    else:
        labels = tuple(spelled[key] for key in sorted(spelled))
    names = ", ".join(str(file.path) for file in files)
    if not 2 <= len(labels) <= MAX_LABELS:
        raise ClaimlabError(
            f"{names}: training needs 2 to {MAX_LABELS} different labels and found {len(labels)}. "
            "Check the label column, or name it with data.columns.label=NAME."
        )
    positive = match_label(settings.positive, labels) if settings.positive else None
    if settings.positive and positive is None:
        raise ClaimlabError(f"task.positive={settings.positive} is not among the labels of {names}: {labels}.")
    return Task(labels, settings.metric, positive)


def with_task_labels(file: ClaimFile, task: Task) -> Claims:
    labels = file.claims.labels or ()
    matched = {}
    for label in dict.fromkeys(labels):
        if (name := match_label(label, task.labels)) is None:
            raise ClaimlabError(
                f"{file.path}, line {file.lines[labels.index(label)]}: the label {label[:60]!r} is not one of "
                f"{', '.join(task.labels)}. Correct it, or train with task.labels=[...]."
            )
        matched[label] = name
    return replace(file.claims, labels=[matched[label] for label in labels])
