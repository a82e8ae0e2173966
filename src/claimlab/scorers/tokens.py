"""Text to token ids, and token ids to batches."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from tokenizers import Tokenizer

from claimlab.records import Ints

# One text, or a (premise, claim) pair.
Input = str | tuple[str, str]
ROWS_PER_CALL = 4096


@dataclass(frozen=True)
class Tokens:
    """The tokens of many rows, end to end."""

    ids: Ints
    types: Ints
    lengths: Ints
    starts: Ints
    rows_cut: int

    def padded(self, rows: Ints, pad_id: int) -> tuple[Ints, Ints, Ints]:
        """Ids, mask and token types of some rows, as wide as the longest."""
        columns = np.arange(self.lengths[rows].max())
        mask = columns < self.lengths[rows, None]
        positions = (self.starts[rows, None] + columns) * mask
        ids, types = np.where(mask, self.ids[positions], pad_id), self.types[positions] * mask
        return ids.astype(np.int64), mask.astype(np.int64), types.astype(np.int64)

    def batches_by_length(self, tokens_per_batch: int) -> Iterator[Ints]:
        order = np.argsort(-self.lengths, kind="stable")
        while len(order):
            count = max(1, tokens_per_batch // int(self.lengths[order[0]]))
            yield order[:count]
            order = order[count:]


def tokenize(tokenizer: Tokenizer, inputs: Sequence[Input], max_tokens: int) -> Tokens:
    tokenizer.no_padding()
    tokenizer.enable_truncation(max_tokens)
    # A "[SEP]" typed in a claim is text, not a separator.
    tokenizer.encode_special_tokens = True
    ids, types, rows_cut = [], [], 0
    lengths: list[int] = []
    for start in range(0, len(inputs), ROWS_PER_CALL):
        encodings = tokenizer.encode_batch_fast(list(inputs[start : start + ROWS_PER_CALL]))
        ids.append(np.fromiter(chain.from_iterable(row.ids for row in encodings), np.int32))
        types.append(np.fromiter(chain.from_iterable(row.type_ids for row in encodings), np.int8))
        lengths += map(len, encodings)
        rows_cut += sum(bool(row.overflowing) for row in encodings)
    sizes = np.array(lengths)
    return Tokens(np.concatenate(ids), np.concatenate(types), sizes, sizes.cumsum() - sizes, rows_cut)
