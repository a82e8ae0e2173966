"""Runs a frozen network in int8, without torch. Each core works on a batch of its own."""

import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from claimlab.networks.engines import onnx_session
from claimlab.networks.families import has_known_layers
from claimlab.networks.relative import distance_rows
from claimlab.networks.tokens import Tokens
from claimlab.records import Floats, Ints
from claimlab.storage import read_json

GRAPH = "graph.onnx"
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
        self.config = read_json(folder / "config.json")
        self.tables = {file.stem: np.load(file, mmap_mode="r", allow_pickle=False) for file in folder.glob("*.npy")}
        self.session, self.workers = onnx_session(folder / GRAPH, threads=1), ThreadPoolExecutor(cores())

    def _inputs(self, ids: Ints, types: Ints, lengths: Ints) -> dict[str, Any]:
        inputs = {"embedded": self.tables["words"][ids].astype(np.float32), "lengths": lengths.astype(np.int64)}
        if "positions" in self.tables:
            kinds, places = self.tables["types"], np.concatenate([np.arange(length) for length in lengths])
            inputs["embedded"] += kinds[types * (len(kinds) > 1)] + self.tables["positions"][places]
            return inputs
        rows = [distance_rows(self.config, length) for length in lengths]
        return inputs | {"spans": [np.array(row[:2], np.int64) for row in rows], "distances": [row[2] for row in rows]}

    def run(self, tokens: Tokens) -> Iterator[Floats]:
        """Outputs in order, a batch at a time. A cross-encoder's logits are followed by the vector that gave them."""

        def batch(rows: Ints) -> Floats:
            starts, lengths = tokens.starts[rows], tokens.lengths[rows]
            span = slice(starts[0], starts[-1] + lengths[-1])
            outputs = self.session.run(None, self._inputs(tokens.ids[span], tokens.types[span], lengths))
            if len(outputs) > 1:
                return np.hstack(outputs)
            sums = np.add.reduceat(outputs[0], starts - starts[0])
            return sums / np.linalg.norm(sums, axis=1, keepdims=True)

        # A few rows are still shared between the cores.
        total = int(tokens.lengths.sum())
        count = cores() * -(-total // (cores() * TOKENS_PER_BATCH))
        number = (tokens.starts + tokens.lengths // 2) * count // total
        return self.workers.map(batch, np.split(np.arange(len(number)), np.flatnonzero(np.diff(number)) + 1))
