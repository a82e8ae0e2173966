"""A recipe's files, read and split."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from claimlab.cache import Cache
from claimlab.data.claims import ClaimFile, describe, read_claims, text_key
from claimlab.data.download import download
from claimlab.data.folds import assign_folds, lasting_folds, subject
from claimlab.data.labels import find_task, labelled_rows, task_with_every_stance, with_everyday_words
from claimlab.data.training_files import TrainingFile, says_only_supported_or_not, training_files, without_superseded
from claimlab.progress import log
from claimlab.records import SUPPORTS, ClaimlabError, Claims, Ints, Task
from claimlab.settings import DataSettings, Recipe, TrainingSet
from claimlab.storage import digest

VALIDATION = "validation"


@dataclass(frozen=True)
class Dataset:
    task: Task
    # Training rows, then those of a validation file.
    claims: Claims
    # By split name, the rows held out. All others train.
    held_out: dict[str, Ints]
    test: Claims | None
    notes: list[str]
    # Reasons to think that a score on these rows is too high.
    warnings: list[str]


def local_files(data: DataSettings, cache: Cache) -> DataSettings:
    """With `data.url`, a bare file name that is not on disk stands for a download."""

    def local(name: str | None) -> str | None:
        remote = data.url and name and Path(name).name == name and not Path(name).exists()
        return str(download(str(data.url), str(name), cache)) if remote else name

    paths = {"train": list(map(local, data.train)), "validation": local(data.validation), "test": local(data.test)}
    return data.model_copy(update=paths)


def read_file(file: TrainingFile) -> ClaimFile:
    return read_claims(file.own.file, file.layout, labelled=True, max_skipped_share=file.layout.max_skipped_share)


def read_dataset(recipe: Recipe, read: Callable[[TrainingFile], ClaimFile] = read_file) -> Dataset:
    data, sources = recipe.data, training_files(recipe.data)
    if not sources:
        raise ClaimlabError("There is nothing to train on. Give data.train=FILE.")
    count, layouts = len(sources), [(one.own.file, one.layout) for one in sources]
    if data.validation:
        sources.append(TrainingFile(VALIDATION, TrainingSet(file=data.validation), data.for_file("validation")))
        layouts.append((data.validation, sources[-1].layout))
    _say_encodings(layouts + ([(data.test, data.for_file("test"))] if data.test else []))
    task, files = _labelled(recipe, list(map(read, sources)), count)
    files[:count] = without_superseded(files[:count])
    notes = [f"Skipped {describe(file.path, row)}" for file in files for row in file.skipped]
    notes += [remark for file in files for remark in file.remarks]
    # Adapting fits a few rows as they are, and its labels may lack a stance by chance.
    coarse = [not recipe.adapt.base and says_only_supported_or_not(file, task) for file in files]
    if names := [source.name for source, is_coarse in zip(sources, coarse, strict=True) if is_coarse]:
        notes.append(f'No row of {", ".join(names)} is refuted, so their labels are read as "supported or not".')
    if picked := sum(text in file.picked for file in files for text in file.claims.texts):
        notes.append(
            f"{picked} rows were picked for labelling. If they are the hard ones, other claims will score higher."
        )
    is_named = count > 1 or bool(data.sets or recipe.generate.pairs or (recipe.verifier.model and data.validation))
    parts = [_as_part(*one, data, is_named) for one in zip(files, sources, coarse, strict=True)]
    claims, warnings = joined(parts), []
    if data.validation:
        first = len(claims) - len(parts[-1])
        held_out: dict[str, Ints] = {VALIDATION: np.arange(first, len(claims))}
        warnings = _leaks(claims.take(range(first)), claims.take(held_out[VALIDATION]))
    else:
        # "Yes." in two answers is not one claim, so statements are split by their answers' groups alone.
        keys = [
            (part.groups if file.from_answers else None) or part.texts for file, part in zip(files, parts, strict=True)
        ]
        held_out = _folds(recipe, task, replace(claims, texts=[key for some in keys for key in some]))
    test = read_claims(data.test, data.for_file("test"), labelled=False).claims if data.test else None
    return _sampled(Dataset(task, claims, held_out, test, notes, warnings), sources)


def _labelled(recipe: Recipe, files: list[ClaimFile], training: int) -> tuple[Task, list[ClaimFile]]:
    """The task that the first `training` files set, and all the files in its spelling."""
    label_map = recipe.task.label_map
    has_evidence = recipe.has_evidence or any(file.claims.evidence for file in files)
    if recipe.verifier.model and (has_evidence or not recipe.adapt.base):
        task = task_with_every_stance(recipe.task, files[:training])
        label_map = with_everyday_words(label_map, (label for file in files for label in file.claims.labels or ()))
    else:
        task = find_task(recipe.task, files[:training])
    return task, [labelled_rows(file, task, label_map) for file in files]


def _as_part(file: ClaimFile, source: TrainingFile, is_coarse: bool, data: DataSettings, is_named: bool) -> Claims:
    claims, rows = file.claims, len(file.claims)
    if data.group_by == "subject":
        claims = replace(claims, groups=list(map(subject, claims.texts)))
    if data.group_by == "evidence" and claims.evidence and not any(claims.groups or ()):
        claims = replace(
            claims, groups=[digest([one.text for one in given]) if given else "" for given in claims.evidence]
        )
    return replace(
        claims,
        parts=[source.name] * rows if is_named else None,
        weights=[source.own.weight] * rows if source.own.weight != 1 else None,
        coarse=[True] * rows if is_coarse else None,
    )


def joined(parts: Sequence[Claims]) -> Claims:
    """A column that only some parts have is filled in for the others."""
    blanks = {
        "groups": "",
        "evidence": (),
        "preceding": "",
        "spans": None,
        "parts": "",
        "weights": 1.0,
        "coarse": False,
    }
    used: dict[str, Any] = {name: blank for name, blank in blanks.items() if any(getattr(one, name) for one in parts)}
    return Claims.join(
        [replace(one, **{name: getattr(one, name) or [used[name]] * len(one) for name in used}) for one in parts]
    )


def _folds(recipe: Recipe, task: Task, claims: Claims) -> dict[str, Ints]:
    data = recipe.data
    if not (recipe.adapt.base or recipe.verifier.model):
        fold = assign_folds(claims, task, data.n_folds, data.split_seed)
        return {f"fold{number}": np.flatnonzero(fold == number) for number in recipe.fold_numbers}
    # These runs may have few rows, or none of some label, so their folds are not stratified.
    fold = lasting_folds(claims, data.n_folds, data.split_seed)
    used = np.unique(fold)
    if not recipe.adapt.base and len(used) < 2:
        raise ClaimlabError(
            "The rows are too few, or too closely joined by their claims, groups and evidence, for some to be held "
            "out. Add rows, or give data.validation=FILE or data.group_by=null."
        )
    numbers = used if recipe.adapt.base else used[[number % len(used) for number in recipe.fold_numbers]]
    return {f"fold{number}": np.flatnonzero(fold == number) for number in numbers}


def _sample(dataset: Dataset, rows: Ints, count: int | None, supported_share: float | None = None) -> list[int]:
    """The same rows each time. Without a share to reach, groups stay whole."""
    claims, task = dataset.claims, dataset.task
    if count is None:
        return rows.tolist()
    if supported_share is None:
        return sorted(rows.tolist(), key=lambda row: digest(claims.groups and claims.groups[row] or claims.ids[row]))[
            :count
        ]
    order, labels = sorted(rows.tolist(), key=lambda row: digest(claims.ids[row])), claims.labels or ()
    supported, others = (
        [row for row in order if (task.stance(labels[row]) == SUPPORTS) == side] for side in (True, False)
    )
    others = others[: max(round(count * (1 - supported_share)), count - len(supported))]
    return others + supported[: count - len(others)]


def _sampled(dataset: Dataset, sources: Sequence[TrainingFile]) -> Dataset:
    """Without the rows past each file's own limits."""
    if all(one.own.rows is None and one.own.held_out_rows is None for one in sources):
        return dataset
    is_held = np.isin(np.arange(len(dataset.claims)), np.concatenate(list(dataset.held_out.values())))
    rows = []
    for source in sources:
        own, inside = source.own, np.array(dataset.claims.parts) == source.name
        rows += _sample(dataset, np.flatnonzero(inside & ~is_held), own.rows, own.supported_share)
        rows += _sample(dataset, np.flatnonzero(inside & is_held), own.held_out_rows, own.supported_share)
    kept = np.sort(rows)
    held_out: dict[str, Ints] = {name: np.flatnonzero(np.isin(kept, held)) for name, held in dataset.held_out.items()}
    return replace(dataset, claims=dataset.claims.take(kept), held_out=held_out)


def _say_encodings(sources: list[tuple[str, DataSettings]]) -> None:
    """UTF-8 read as a legacy code page is garbled without any error, so the user is shown what applies where."""
    if len(sources) > 1 and any(layout.encoding for _, layout in sources):
        each = ", ".join(f"{path} as {layout.encoding or 'utf-8'}" for path, layout in sources)
        log.warning("Reading %s. One file's own is data.train_encoding, validation_encoding or test_encoding.", each)


def _leaks(train: Claims, validation: Claims) -> list[str]:
    leaks, texts, groups = [], set(map(text_key, train.texts)), set(train.groups or ()) - {""}
    if repeats := sum(text_key(text) in texts for text in validation.texts):
        leaks.append(f"{repeats} of {len(validation)} validation texts are also training texts.")
    if shared := sum(group in groups for group in validation.groups or ()):
        leaks.append(f"{shared} of {len(validation)} validation rows are in a group that training rows are in too.")
    for leak in leaks:
        log.warning(leak)
    return leaks
