"""Tokenised once, then served in batches that waste little on padding."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from lightning.pytorch import LightningDataModule
from tokenizers import Tokenizer
from torch import Tensor
from torch.utils.data import DataLoader

from claimlab.data.dataset import read_dataset
from claimlab.networks.tokens import Tokens, claim_offsets, tokenize
from claimlab.records import ClaimlabError, Claims, Floats, Ints, Task
from claimlab.settings import ReadingSettings, Recipe, validated
from claimlab.text.premises import network_inputs

# Rows are sorted by length within pools of this many batches, so that batches still differ between epochs.
BATCHES_PER_POOL = 16
TOKENS_PER_VALIDATION_BATCH = 1024
NOT_MARKED = -1


class Examples(NamedTuple):
    tokens: Tokens
    # A probability for each label: one-hot, or a teacher's. Where any of several labels will do, each has a 1.
    targets: Floats
    weights: Floats
    # For each token, end to end: 1 where it is unsupported, 0 where not, and NOT_MARKED where nothing is to be learnt.
    marks: Ints


class Batch(NamedTuple):
    ids: Tensor
    mask: Tensor
    types: Tensor
    targets: Tensor
    weights: Tensor
    marks: Tensor


def token_marks(claims: Claims, offsets: Iterable[Ints]) -> Iterator[Ints]:
    """Only a claim with marked words teaches which: they are asked for only once a claim is found unsupported."""
    for text, read_as, spans, places in zip(claims.texts, claims.in_context, claims.spans or (), offsets, strict=True):
        starts, ends = (places - (len(read_as) - len(text))).T
        marks = np.where((ends > 0) & bool(spans), 0, NOT_MARKED)
        for start, end in spans or ():
            marks[(starts < end) & (ends > start)] = 1
        yield marks


def epoch_batches(lengths: Ints, batch_size: int, group_by_length: bool, seed: tuple[int, int]) -> list[Ints]:
    random = np.random.default_rng(seed)
    order = random.permutation(len(lengths))
    if group_by_length:
        order = order[np.lexsort((lengths[order], np.arange(len(order)) // (batch_size * BATCHES_PER_POOL)))]
    batches = [order[start : start + batch_size] for start in range(0, len(order), batch_size)]
    return [batches[index] for index in random.permutation(len(batches))]


class ClaimsDataModule(LightningDataModule):
    """Labelled claims for a ClaimClassifier. With `sentences`, each is read beside that much of its evidence.

    `reading` says in full how, in place of `sentences`.
    """

    def __init__(
        self,
        task: Task,
        train: Claims,
        held_out: Claims | None = None,
        *,
        max_tokens: int = 48,
        batch_size: int = 32,
        group_by_length: bool = True,
        sentences: int = 0,
        reading: ReadingSettings | None = None,
        seed: int = 0,
    ) -> None:
        super().__init__()
        self.task, self.claims, self.seed = task, (train, held_out), seed
        self.reading = reading or (ReadingSettings.of_reader(sentences, max_tokens) if sentences else None)
        self.max_tokens, self.batch_size, self.group_by_length = max_tokens, batch_size, group_by_length

    @classmethod
    def from_files(
        cls,
        train: str | Path,
        validation: str | Path | None = None,
        columns: Mapping[str, str] | None = None,
        **options: Any,
    ) -> Self:
        """Read as `train.py` reads them. With no validation file, the first of five folds is held out."""
        data = {"train": str(train), "validation": validation and str(validation), "columns": columns or {}}
        dataset = read_dataset(validated(Recipe, {"data": data}))
        [held] = dataset.held_out.values()
        if columns and columns.get("evidence"):
            options = {"sentences": 2, "max_tokens": 128} | options
        return cls(dataset.task, dataset.claims.without(held), dataset.claims.take(held), **options)

    @property
    def settings(self) -> dict[str, Any]:
        return {"max_tokens": self.max_tokens, "batch_size": self.batch_size, "group_by_length": self.group_by_length}

    def use_tokenizer(self, tokenizer: Tokenizer, pad_id: int) -> None:
        train, self.held_out = (self._examples(claims, tokenizer) if claims else None for claims in self.claims)
        if train is None:
            raise ClaimlabError("No training claim has evidence for the reader. `claimlab audit` shows the coverage.")
        self.train, self.pad_id = train, pad_id

    def _examples(self, claims: Claims, tokenizer: Tokenizer) -> Examples | None:
        inputs, readable = network_inputs(claims, self.reading)
        if not inputs:
            return None
        claims, tokens = claims.take(np.flatnonzero(readable)), tokenize(tokenizer, inputs, self.max_tokens)
        marks = np.full(len(tokens.ids), NOT_MARKED, np.int8)
        if self.reading and any(claims.spans or ()):
            marks[:] = np.concatenate(list(token_marks(claims, claim_offsets(tokenizer, inputs, self.max_tokens))))
        targets = np.array(claims.soft_labels or self.task.allowed(claims), float)
        return Examples(tokens, targets, np.array(claims.weights or [1.0] * len(claims)), marks)

    @property
    def has_marks(self) -> bool:
        return bool((self.train.marks == 1).any())

    @property
    def class_weights(self) -> list[float]:
        rows, classes = (targets := self.train.targets).shape
        counts = (targets / targets.sum(axis=1, keepdims=True).round()).sum(axis=0)
        return (rows / (classes * np.maximum(counts, 1))).tolist()

    def batch(self, examples: Examples, rows: Ints | list[int]) -> Batch:
        rows = np.asarray(rows)
        floats = (values[rows].astype(np.float32) for values in (examples.targets, examples.weights))
        marks = replace(examples.tokens, ids=examples.marks).padded(rows, NOT_MARKED)[0]
        return Batch(*map(torch.from_numpy, (*examples.tokens.padded(rows, self.pad_id), *floats, marks)))

    def train_dataloader(self) -> "TrainingBatches":
        return TrainingBatches(self, self.trainer)

    def val_dataloader(self) -> Any:
        return ValidationBatches(self, self.held_out) if self.held_out else []

    def predict_dataloader(self) -> Any:
        """The held-out rows, in their order."""
        if not self.held_out:
            return []
        rows: Any = range(len(self.held_out.targets))
        return DataLoader(rows, batch_size=self.batch_size, collate_fn=partial(self.batch, self.held_out))


class TrainingBatches:
    """This process's share of the epoch. The order follows from seed and epoch, so a resumed run carries on exactly."""

    def __init__(self, data: ClaimsDataModule, trainer: Any) -> None:
        self.data, self.trainer = data, trainer

    def __len__(self) -> int:
        return -(
            -len(self.data.train.targets) // (self.data.batch_size * (self.trainer.world_size if self.trainer else 1))
        )

    def __iter__(self) -> Iterator[Batch]:
        data, trainer = self.data, self.trainer
        epoch, done, processes, rank = 0, 0, 1, 0
        if trainer:
            epoch, done = trainer.current_epoch, trainer.fit_loop.epoch_loop.batch_progress.current.ready
            processes, rank = trainer.world_size, trainer.global_rank
        batches = epoch_batches(data.train.tokens.lengths, data.batch_size, data.group_by_length, (data.seed, epoch))
        for step in range(done, len(self)):
            # Processes must take equally many steps, so the last may wrap round.
            position = step * processes + rank
            torch.manual_seed(np.random.SeedSequence((data.seed, epoch, position)).generate_state(1)[0])
            yield data.batch(data.train, batches[position % len(batches)])


class ValidationBatches:
    """Every held-out row once. Each process reads them all, so none is repeated as padding."""

    def __init__(self, data: ClaimsDataModule, examples: Examples) -> None:
        self.data, self.examples = data, examples
        self.rows = list(examples.tokens.batches_by_length(TOKENS_PER_VALIDATION_BATCH))

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Batch]:
        return (self.data.batch(self.examples, rows) for rows in self.rows)
