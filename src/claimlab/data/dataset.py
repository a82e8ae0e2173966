"""A recipe's files, read and split."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from claimlab.cache import Cache
from claimlab.data.claims import describe, read_claims, text_key
from claimlab.data.download import download
from claimlab.data.folds import assign_folds, lasting_folds, subject
from claimlab.data.labels import find_task, labelled_rows, task_with_every_stance, with_everyday_words
from claimlab.progress import log
from claimlab.records import ClaimlabError, Claims, Ints, Task
from claimlab.settings import DataSettings, Recipe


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


def read_dataset(recipe: Recipe) -> Dataset:
    data = recipe.data
    if not data.train:
        raise ClaimlabError("There is nothing to train on. Give data.train=FILE.")
    sources = [(path, data.for_file("train", number)) for number, path in enumerate(data.train)]
    sources += [(data.validation, data.for_file("validation"))] if data.validation else []
    _say_encodings(sources + ([(data.test, data.for_file("test"))] if data.test else []))
    files = [read_claims(*source, labelled=True, max_skipped_share=data.max_skipped_share) for source in sources]
    label_map, adapts_reader = recipe.task.label_map, bool(recipe.adapt.base and recipe.has_evidence)
    task = (task_with_every_stance if adapts_reader else find_task)(recipe.task, files[: len(data.train)])
    if adapts_reader:
        label_map = with_everyday_words(label_map, (label for file in files for label in file.claims.labels or ()))
    files = [labelled_rows(file, task, label_map) for file in files]
    claims = Claims.join([file.claims for file in files])
    if data.group_by == "subject":
        claims = replace(claims, groups=list(map(subject, claims.texts)))
    notes = [f"Skipped {describe(file.path, row)}" for file in files for row in file.skipped]
    notes += [remark for file in files for remark in file.remarks]
    held_out: dict[str, Ints]
    picked = sum(text in file.picked for file in files for text in file.claims.texts)
    if picked:
        notes.append(
            f"{picked} rows were picked for labelling. If they are the hard ones, other claims will score higher."
        )
    if data.validation:
        first = len(claims) - len(files[-1].claims)
        held_out = {"validation": np.arange(first, len(claims))}
        warnings = _leaks(claims.take(range(first)), claims.take(held_out["validation"]))
    elif recipe.adapt.base:
        fold = lasting_folds(claims, data.n_folds, data.split_seed)
        held_out, warnings = {f"fold{number}": np.flatnonzero(fold == number) for number in np.unique(fold)}, []
    else:
        fold = assign_folds(claims, task, data.n_folds, data.split_seed)
        held_out, warnings = {f"fold{number}": np.flatnonzero(fold == number) for number in recipe.fold_numbers}, []
    test = read_claims(data.test, data.for_file("test"), labelled=False).claims if data.test else None
    return Dataset(task, claims, held_out, test, notes, warnings)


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
