"""The files of one training run: their names, their settings, and what their rows say of each other."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from claimlab.data.claims import ClaimFile, text_key
from claimlab.progress import log
from claimlab.records import NOT_ENOUGH_INFO, REFUTES, SUPPORTS, Claims, Task
from claimlab.settings import DataSettings, TrainingSet

# So many rows with no REFUTES among them show that the file says only "supported or not".
ROWS_TO_RULE_OUT = 24


@dataclass(frozen=True)
class TrainingFile:
    name: str
    own: TrainingSet
    layout: DataSettings


def training_files(data: DataSettings) -> list[TrainingFile]:
    """Each of `data.train` is named by its stem or, where stems repeat, by its path."""
    stems, files = [Path(path).name.partition(".")[0] for path in data.train], []
    for number, (path, stem) in enumerate(zip(data.train, stems, strict=True)):
        own = TrainingSet(file=path, weight=data.weights[number] if data.weights else 1.0)
        is_unique = stems.count(stem) == 1 and stem not in data.sets
        files.append(TrainingFile(stem if is_unique else path, own, data.for_file("train", number)))
    return files + [
        TrainingFile(name, own, data.model_copy(update={"columns": own.columns or data.columns}))
        for name, own in data.sets.items()
    ]


def says_only_supported_or_not(file: ClaimFile, task: Task) -> bool:
    """Where the task can tell a refuted claim from one that is merely unsupported, and this file does not."""
    stances = {task.stance(label) for label in file.claims.labels or ()}
    has_both = {REFUTES, NOT_ENOUGH_INFO} <= set(map(task.stance, task.labels))
    is_evident = len(file.claims) >= ROWS_TO_RULE_OUT or file.says_unsupported
    return has_both and is_evident and NOT_ENOUGH_INFO in stances and stances <= {SUPPORTS, NOT_ENOUGH_INFO}


def as_scored(file: ClaimFile, task: Task) -> Claims:
    """A labelled file's claims, marked if they say only "supported or not"."""
    return replace(file.claims, coarse=[True] * len(file.claims) if says_only_supported_or_not(file, task) else None)


def without_superseded(files: Sequence[ClaimFile]) -> list[ClaimFile]:
    """Where a later file has a claim that was picked for labelling again, as a later download does, that one wins."""
    later: dict[str, str] = {}
    kept_files = []
    for file in reversed(files):
        claims = file.claims
        keys, labels = list(map(text_key, claims.in_context)), claims.labels or ()
        picked = [row for row, text in enumerate(claims.texts) if text in file.picked]
        old = [row for row in picked if keys[row] in later]
        changed = [row for row in old if later[keys[row]] != labels[row]]
        later = {keys[row]: labels[row] for row in picked} | later
        if old:
            remark = f"{file.path}: {len(old)} claims are in a later file too, and the later row wins."
            if changed:
                remark += f" For {len(changed)} it has another label, as for line {file.lines[changed[0]]}."
            log.warning("%s", remark)
            kept = sorted(set(range(len(claims))) - set(old))
            lines, remarks = [file.lines[row] for row in kept], [*file.remarks, remark]
            file = replace(file, claims=file.claims.take(kept), lines=lines, remarks=remarks)
        kept_files.append(file)
    return kept_files[::-1]
