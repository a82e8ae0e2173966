"""A recipe's files, read and split."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from claimlab.cache import Cache
from claimlab.data.claims import describe, read_claims, text_key
from claimlab.data.download import download
from claimlab.data.folds import assign_folds
from claimlab.data.labels import find_task, with_task_labels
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
    paths = [*data.train, *filter(None, [data.validation])]
    files = [read_claims(path, data, labelled=True, max_skipped_share=data.max_skipped_share) for path in paths]
    task = find_task(recipe.task, files[: len(data.train)])
    parts = [with_task_labels(file, task) for file in files]
    claims = Claims.join(parts)
    notes = [f"Skipped {describe(file.path, row)}" for file in files for row in file.skipped]
    held_out: dict[str, Ints]
    if data.validation:
        first = len(claims) - len(parts[-1])
        held_out = {"validation": np.arange(first, len(claims))}
        trained = set(map(text_key, claims.texts[:first]))
        if repeats := sum(text_key(text) in trained for text in parts[-1].texts):
            notes.append(f"{repeats} of {len(parts[-1])} validation texts are also training texts.")
            log.warning(notes[-1])
    else:
        fold = assign_folds(claims, task, data.n_folds, data.split_seed)
        held_out = {f"fold{number}": np.flatnonzero(fold == number) for number in recipe.fold_numbers}
    test = read_claims(data.test, data, labelled=False).claims if data.test else None
    return Dataset(task, claims, held_out, test, notes)
