"""Tokenised once, then served in batches that waste little on padding."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import torch
from lightning.pytorch import LightningDataModule
from torch import Tensor

from claimlab.records import Floats, Ints
from claimlab.scorers.tokens import Tokens

# Rows are sorted by length within pools of this many batches, so that batches still differ between epochs.
BATCHES_PER_POOL = 16
TOKENS_PER_VALIDATION_BATCH = 1024


class Examples(NamedTuple):
    tokens: Tokens
    # A probability for each label: one-hot, or a teacher's.
    targets: Floats


class Batch(NamedTuple):
    ids: Tensor
    mask: Tensor
    types: Tensor
    targets: Tensor


def epoch_batches(lengths: Ints, batch_size: int, group_by_length: bool, seed: tuple[int, int]) -> list[Ints]:
    random = np.random.default_rng(seed)
    order = random.permutation(len(lengths))
    if group_by_length:
        order = order[np.lexsort((lengths[order], np.arange(len(order)) // (batch_size * BATCHES_PER_POOL)))]
    batches = [order[start : start + batch_size] for start in range(0, len(order), batch_size)]
    return [batches[index] for index in random.permutation(len(batches))]


class ClaimsDataModule(LightningDataModule):
    def __init__(
        self, train: Examples, held_out: Examples | None, pad_id: int, batch_size: int, group_by_length: bool, seed: int
    ) -> None:
        super().__init__()
        self.train, self.held_out, self.pad_id = train, held_out, pad_id
        self.batch_size, self.group_by_length, self.seed = batch_size, group_by_length, seed

    def batch(self, examples: Examples, rows: Ints) -> Batch:
        arrays = (*examples.tokens.padded(rows, self.pad_id), examples.targets[rows].astype(np.float32))
        return Batch(*map(torch.from_numpy, arrays))

    def train_dataloader(self) -> "TrainingBatches":
        return TrainingBatches(self, self.trainer)

    def val_dataloader(self) -> "ValidationBatches":
        assert self.held_out is not None
        return ValidationBatches(self, self.held_out)


class TrainingBatches:
    """This process's share of the epoch. The order follows from seed and epoch, so a resumed run carries on exactly."""

    def __init__(self, data: ClaimsDataModule, trainer: Any) -> None:
        self.data, self.trainer = data, trainer

    def __len__(self) -> int:
        return -(-len(self.data.train.targets) // (self.data.batch_size * self.trainer.world_size))

    def __iter__(self) -> Iterator[Batch]:
        data, trainer = self.data, self.trainer
        lengths, epoch = data.train.tokens.lengths, trainer.current_epoch
        batches = epoch_batches(lengths, data.batch_size, data.group_by_length, (data.seed, epoch))
        for step in range(trainer.fit_loop.epoch_loop.batch_progress.current.ready, len(self)):
            # Processes must take equally many steps, so the last may wrap round.
            position = step * trainer.world_size + trainer.global_rank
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
