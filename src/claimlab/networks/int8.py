"""Runs a frozen network in int8, without torch. Each core works on a batch of its own."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from claimlab.networks.engines import onnx_session
from claimlab.networks.families import has_known_layers
from claimlab.networks.pieces import PIECES, attention_inputs
from claimlab.networks.relative import distance_rows
from claimlab.networks.spec import SPEC, NetworkSpec
from claimlab.networks.tokens import Tokens
from claimlab.records import Floats, Ints
from claimlab.storage import read_json

GRAPH = "graph.onnx"
# Where an export puts a network's int8 form, inside its folder.
EXPORTED = "int8"
# A key of config.json, where the weights were rounded so that no sum of two products passes 16 bits.
CANNOT_OVERFLOW = "int8_cannot_overflow"
TOKENS_PER_BATCH = 384


def has_int8(config: dict[str, Any]) -> bool:
    is_gelu = {config.get("hidden_act"), config.get("pooler_hidden_act", "gelu")} == {"gelu"}
    return is_gelu and has_known_layers(config)


def cores() -> int:
    """As many as torch would use."""
    wanted = os.environ.get("OMP_NUM_THREADS", "")
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return (int(wanted) if wanted.isdecimal() else allowed) or 1


class Int8Engine:
    def __init__(self, folder: Path) -> None:
        self.config, self.spec = read_json(folder / "config.json"), NetworkSpec(**read_json(folder / SPEC))
        self.tables = {file.stem: np.load(file, mmap_mode="r", allow_pickle=False) for file in folder.glob("*.npy")}
        self.session = onnx_session(folder / GRAPH, threads=1, may_overflow=CANNOT_OVERFLOW not in self.config)
        # The graphs of formats 1 and 2 attend to whole rows, and look each distance up.
        self.takes_pieces = any(one.name == PIECES for one in self.session.get_inputs())
        self.workers = ThreadPoolExecutor(cores())

    def _inputs(self, ids: Ints, types: Ints, lengths: Ints) -> dict[str, Any]:
        inputs = {"embedded": self.tables["words"][ids].astype(np.float32), "lengths": lengths.astype(np.int64)}
        if "positions" in self.tables:
            kinds, places = self.tables["types"], np.concatenate([np.arange(length) for length in lengths])
            inputs["embedded"] += kinds[types * (len(kinds) > 1)] + self.tables["positions"][places]
        if self.takes_pieces:
            return inputs | attention_inputs(self.config, lengths)
        if "positions" in self.tables:
            return inputs
        rows = [distance_rows(self.config, length) for length in lengths]
        return inputs | {"spans": [np.array(row[:2], np.int64) for row in rows], "distances": [row[2] for row in rows]}

    def _pooled(self, states: Floats, firsts: Ints, lengths: Ints) -> Floats:
        if self.spec.pooling == "mean":
            return np.add.reduceat(states, firsts) / lengths[:, None].astype(np.float32)
        if self.spec.pooling == "max":
            return np.maximum.reduceat(states, firsts)
        return states[firsts if self.spec.pooling == "first" else firsts + lengths - 1]

    def batches(self, tokens: Tokens) -> Iterator[tuple[list[Floats], Ints]]:
        """The graph's outputs for each batch in order, and the lengths of its rows."""

        def batch(rows: Ints) -> tuple[list[Floats], Ints]:
            starts, lengths = tokens.starts[rows], tokens.lengths[rows]
            span = slice(starts[0], starts[-1] + lengths[-1])
            return self.session.run(None, self._inputs(tokens.ids[span], tokens.types[span], lengths)), lengths

        # A few rows are still shared between the cores.
        total = int(tokens.lengths.sum())
        count = cores() * -(-total // (cores() * TOKENS_PER_BATCH))
        number = (tokens.starts + tokens.lengths // 2) * count // total
        return self.workers.map(batch, np.split(np.arange(len(number)), np.flatnonzero(np.diff(number)) + 1))

    def run(self, tokens: Tokens) -> Iterator[list[Floats]]:
        """A row for each input, a batch at a time. Logits are followed by the vector that gave them, and any marks."""
        for outputs, lengths in self.batches(tokens):
            firsts = lengths.cumsum() - lengths
            marks = np.split(outputs.pop()[:, 0], firsts[1:]) if self.spec.marks_words else None
            if self.spec.kind == "embed":
                pooled = self._pooled(outputs[0], firsts, lengths)
                outputs = [pooled / np.linalg.norm(pooled, axis=1, keepdims=True)]
            elif self.spec.kind == "classify":
                pooled = self._pooled(outputs[0], firsts, lengths)
                # Summed row by row, since a matrix product would round by the size of the batch.
                outputs = [(pooled[:, None] * self.tables["head"]).sum(axis=2) + self.tables["head_bias"], pooled]
            heads = np.hstack(outputs)
            yield list(map(np.hstack, zip(heads, marks, strict=True))) if marks else list(heads)
