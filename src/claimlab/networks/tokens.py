"""Text to token ids, and token ids to batches."""

import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np
from tokenizers import Encoding, Tokenizer

from claimlab.records import Ints

# One text, or a (premise, claim) pair.
Input = str | tuple[str, str]
ROWS_PER_CALL = 4096
# A tokenizer holds its limit as a setting, which another thread must not change meanwhile.
_SETTINGS_LOCK = threading.Lock()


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


def _shortened(tokenizer: Tokenizer, text: str, max_tokens: int) -> str:
    """Still too long, but not by much: a cut pair's leftovers are kept in every combination."""
    if len(text) <= 8 * max_tokens:
        return text
    offsets = tokenizer.encode(text, add_special_tokens=False).offsets
    return text[: offsets[2 * max_tokens][1]] if len(offsets) > 2 * max_tokens else text


def _encoded(tokenizer: Tokenizer, inputs: Sequence[Input], max_tokens: int, offsets: bool = False) -> list[Encoding]:
    with _SETTINGS_LOCK:
        tokenizer.no_padding()
        tokenizer.no_truncation()
        # A "[SEP]" typed in a claim is text, not a separator.
        tokenizer.encode_special_tokens = True
        short = partial(_shortened, tokenizer, max_tokens=max_tokens)
        shortened = [short(one) if isinstance(one, str) else (short(one[0]), short(one[1])) for one in inputs]
        tokenizer.enable_truncation(max_tokens)
        return (tokenizer.encode_batch if offsets else tokenizer.encode_batch_fast)(shortened)


def claim_offsets(tokenizer: Tokenizer, pairs: Sequence[Input], max_tokens: int) -> Iterator[Ints]:
    """For each pair, where each token starts and ends in the claim. The other tokens have (0, 0)."""
    for start in range(0, len(pairs), ROWS_PER_CALL):
        for row in _encoded(tokenizer, pairs[start : start + ROWS_PER_CALL], max_tokens, offsets=True):
            yield np.array(row.offsets) * np.array([side == 1 for side in row.sequence_ids])[:, None]


def tokenize(tokenizer: Tokenizer, inputs: Sequence[Input], max_tokens: int) -> Tokens:
    ids, types, rows_cut = [], [], 0
    lengths: list[int] = []
    for start in range(0, len(inputs), ROWS_PER_CALL):
        encodings = _encoded(tokenizer, inputs[start : start + ROWS_PER_CALL], max_tokens)
        ids.append(np.fromiter(chain.from_iterable(row.ids for row in encodings), np.int32))
        types.append(np.fromiter(chain.from_iterable(row.type_ids for row in encodings), np.int8))
        lengths += map(len, encodings)
        rows_cut += sum(bool(row.overflowing) for row in encodings)
    sizes = np.array(lengths)
    return Tokens(np.concatenate(ids), np.concatenate(types), sizes, sizes.cumsum() - sizes, rows_cut)
