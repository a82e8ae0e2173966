"""The task's labels, found in the data however they are spelled."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace

from claimlab.data.claims import ClaimFile
from claimlab.progress import log
from claimlab.records import NOT_ENOUGH_INFO, REFUTES, SUPPORTS, VERIFICATION_LABELS, ClaimlabError, Task
from claimlab.settings import TaskSettings

MAX_LABELS = 200
_SPELLINGS = {"nei": "not enough info", "not enough information": "not enough info", "notenoughinfo": "not enough info"}
_YES_OR_NO = {"1": "yes", "true": "yes", "0": "no", "false": "no"}
_NOT_SUPPORTED = ("unsupported", "not supported", "not entailment", "non-entailment")
_SYNONYMS = {
    SUPPORTS: ("supports", "support", "supported", "supporting", "entailment", "entails", "entailed"),
    REFUTES: ("refutes", "refute", "refuted", "refuting", "contradiction", "contradict", "contradicts", "contradicted"),
    NOT_ENOUGH_INFO: (
        "not enough info",
        "not enough evidence",
        "insufficient evidence",
        "noinfo",
        "no info",
        "neutral",
        *_NOT_SUPPORTED,
    ),
}
_STANCES = {name: stance for stance, names in _SYNONYMS.items() for name in names}
# Words that mean a stance only where the task is known to be verification.
_EVERYDAY = {
    SUPPORTS: ("true", "correct", "accurate", "confirmed", "verified", "right", "yes"),
    REFUTES: ("false", "incorrect", "inaccurate", "debunked", "wrong", "untrue", "no"),
    NOT_ENOUGH_INFO: ("unproven", "unverified", "unverifiable", "unknown", "unclear"),
}
# And these only as the outputs of a checker.
_OUTPUT_WORDS = {
    SUPPORTS: ("consistent", "faithful", "grounded", "factual", "attributable"),
    NOT_ENOUGH_INFO: ("inconsistent", "unfaithful", "ungrounded", "hallucinated", "hallucination", "not attributable"),
}
# How people and programs write "no label". The last two can also be a class.
_NO_LABEL = ("", "-", "--", "–", "—", "?", "na", "n/a", "#n/a", "<na>", "nan", "null", "none", "-1")


def label_key(label: str) -> str:
    """What the spellings of one label share."""
    key = " ".join(unicodedata.normalize("NFKC", label).replace("_", " ").replace("\0", "").casefold().split())
    key = re.sub(r"(?<=[^\W\d])\.$", "", key)
    if whole_number := re.fullmatch(r"(-?\d+)[.,]0{1,2}", key):
        return whole_number[1]
    return _SPELLINGS.get(key, key)


def stance_of(label: str, label_map: Mapping[str, str] | None = None) -> str | None:
    """SUPPORTS, REFUTES or NOT ENOUGH INFO, if the label means one of them."""
    mapped = {label_key(name): stance for name, stance in (label_map or {}).items()}
    return _STANCES.get(label_key(mapped.get(label_key(label), label)))


def with_everyday_words(label_map: Mapping[str, str], labels: Iterable[str]) -> dict[str, str]:
    """The map, with those of the labels that are words such as True and Unproven."""
    words = {word: stance for stance, some in _EVERYDAY.items() for word in some}
    keys = set(map(label_key, labels)) - set(map(label_key, label_map))
    return {key: words[key] for key in sorted(keys & words.keys())} | dict(label_map)


def usual_stance(label: str) -> str | None:
    return stance_of(label, with_everyday_words({}, [label]))


def output_stances(names: Sequence[str], label_map: Mapping[str, str] | None = None) -> list[str] | None:
    """What each output of a published classifier means, if it is a checker with two labels or three."""
    words = {word: stance for stance, some in _OUTPUT_WORDS.items() for word in some}
    stances = [stance_of(name, words | with_everyday_words(label_map or {}, names)) for name in names]
    is_checker = SUPPORTS in stances and None not in stances and 1 < len(set(stances)) == len(stances)
    return list(map(str, stances)) if is_checker else None


def how_to_map(names: Sequence[str]) -> str:
    example = f"task.label_map.{names[-1]}=SUPPORTS task.label_map.{names[0]}=NEI"
    return f"To use its head, say what each means, as in {example}. The stances are SUPPORTS, REFUTES and NEI."


def _meaning(label: str) -> str:
    return stance_of(label) or label_key(label)


def match_label(label: str, labels: Sequence[str]) -> str | None:
    if label in labels:
        return label
    for key_of in (label_key, _meaning):
        if matched := {key_of(name): name for name in labels}.get(key_of(label)):
            return matched
    return {label_key(name): name for name in labels}.get(_YES_OR_NO.get(label_key(label), ""))


def _placeholders(keys: Collection[str]) -> set[str]:
    """Those of a file's labels that stand for none."""
    placeholders, others = set(keys) & set(_NO_LABEL), set(keys) - set(_NO_LABEL)
    on_a_scale = others <= {"0", "1"} or any(re.fullmatch(r"-\d.*", key) for key in others)
    if "-1" in placeholders and others and on_a_scale:
        placeholders.remove("-1")
    if len(set(keys) - placeholders) == 1:
        placeholders.discard("none")
    return placeholders


def _labels_in(files: Sequence[ClaimFile]) -> tuple[str, ...]:
    """Spellings of one label are merged: into FEVER's where they are FEVER's, otherwise into the commonest."""
    counts = Counter(label for file in files for label in file.claims.labels or ())
    placeholders = _placeholders(set(map(label_key, counts)))
    used = [label for label, _ in counts.most_common() if label_key(label) not in placeholders]
    # A whole number keeps its plain spelling, however often a file wrote it as 1.0.
    spelled = {_meaning(one): key if (key := label_key(one)).lstrip("-").isdecimal() else one for one in used[::-1]}
    if set(map(label_key, spelled.values())) <= set(map(label_key, VERIFICATION_LABELS)):
        return tuple(label for label in VERIFICATION_LABELS if label in spelled)
    return tuple(sorted(spelled.values(), key=label_key))


def _stances(labels: Sequence[str], label_map: Mapping[str, str]) -> tuple[str, ...] | None:
    for label, stance in label_map.items():
        if not stance_of(stance):
            raise ClaimlabError(f"task.label_map.{label}={stance}: map a label to {', '.join(VERIFICATION_LABELS)}.")
    stances = [stance_of(label, label_map) for label in labels]
    if label_map and None in stances:
        raise ClaimlabError(f"task.label_map leaves out the label {labels[stances.index(None)]!r}. Add it.")
    return None if None in stances else tuple(map(str, stances))


def find_task(settings: TaskSettings, files: Sequence[ClaimFile]) -> Task:
    labels = tuple(settings.labels) if settings.labels else _labels_in(files)
    names = ", ".join(str(file.path) for file in files)
    if not 2 <= len(labels) <= MAX_LABELS:
        raise ClaimlabError(
            f"{names}: training needs 2 to {MAX_LABELS} different labels and found {len(labels)}. "
            "Check the label column, or name it with data.columns.label=NAME."
        )
    positive = match_label(settings.positive, labels) if settings.positive else None
    if settings.positive and positive is None:
        raise ClaimlabError(f"task.positive={settings.positive} is not among the labels of {names}: {labels}.")
    if not settings.labels and (doubtful := [label for label in labels if label_key(label) in _NO_LABEL]):
        others = ",".join(label for label in labels if label not in doubtful)
        log.warning(
            "%s: %r is taken as a class. If it means no label, give task.labels=[%s].", names, doubtful[0], others
        )
    return Task(labels, settings.metric, positive, _stances(labels, settings.label_map))


def task_with_every_stance(settings: TaskSettings, files: Sequence[ClaimFile]) -> Task:
    """Unless task.labels says otherwise, a stance that no row has can still be answered: the rows may just be few."""
    labels = settings.labels or list(_labels_in(files))
    label_map = with_everyday_words(settings.label_map, labels)
    stances = [stance_of(label, label_map) for label in labels]
    if None in stances:
        label = labels[stances.index(None)]
        lines = [
            f"{one.path}, line {one.lines[at]}: "
            for one in files
            for at, said in enumerate(one.claims.labels or ())
            if said == label
        ]
        raise ClaimlabError(
            f"{''.join(lines[:1])}what does the label {label[:60]!r} mean? Correct it, or give its stance as in "
            f"task.label_map.{label[:60]}=SUPPORTS. The stances are {', '.join(VERIFICATION_LABELS)}."
        )
    if not settings.labels:
        by_stance = {
            stance: [one for one in labels if stance_of(one, label_map) == stance] for stance in VERIFICATION_LABELS
        }
        counts = Counter(label_key(label) for file in files for label in file.claims.labels or ())
        mapped, labels = set(map(label_key, settings.label_map)), []
        for stance, some in by_stance.items():
            # True beside SUPPORTS is one label, unless the user's own map names them both.
            named = [one for one in some if label_key(one) in mapped]
            labels += named if len(named) > 1 else [max(some, key=lambda one: counts[label_key(one)], default=stance)]
    return find_task(settings.model_copy(update={"labels": labels, "label_map": label_map}), files)


def _in_task(label: str, task: Task, label_map: Mapping[str, str] | None) -> str | None:
    if matched := match_label(label, task.labels):
        return matched
    stance = stance_of(label, label_map)
    alike = [name for name in task.labels if stance and task.stance(name) == stance]
    return alike[0] if len(alike) == 1 else None


def labelled_rows(file: ClaimFile, task: Task, label_map: Mapping[str, str] | None = None) -> ClaimFile:
    """The rows that have a label, in the task's spelling. The rest are counted."""
    labels = file.claims.labels or ()
    matched = {label: _in_task(label, task, label_map) for label in dict.fromkeys(labels)}
    for label, name in matched.items():
        if name is None and label_key(label) not in _NO_LABEL:
            raise ClaimlabError(
                f"{file.path}, line {file.lines[labels.index(label)]}: the label {label[:60]!r} is not one of "
                f"{', '.join(task.labels)}. Correct it, map it with task.label_map, or train with task.labels=[...]."
            )
    kept = [row for row, label in enumerate(labels) if matched[label]]
    if not kept:
        raise ClaimlabError(f"{file.path}: no row has a label. Fill in the label column.")
    remarks = list(file.remarks)
    if left_out := [label for label, name in matched.items() if name is None]:
        written = ", ".join(repr(label) if label else "blank" for label in left_out)
        cure = " If that is a class, list it in task.labels=[...]." if any(left_out) else ""
        remarks.append(
            f"{file.path}: {len(labels) - len(kept)} rows have no label ({written}), and are left out.{cure}"
        )
        log.warning("%s", remarks[-1])
    says_unsupported = file.says_unsupported or any(label_key(label) in _NOT_SUPPORTED for label in matched)
    claims = replace(file.claims.take(kept), labels=[str(matched[labels[row]]) for row in kept])
    return replace(
        file, claims=claims, lines=[file.lines[row] for row in kept], remarks=remarks, says_unsupported=says_unsupported
    )


def is_label(cell: str) -> bool:
    return label_key(cell) not in _NO_LABEL


def has_labels(file: ClaimFile) -> bool:
    return any(map(is_label, set(file.claims.labels or ())))
