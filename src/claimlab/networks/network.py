"""A transformer saved in a folder, ready to run on text. Fine-tuned and frozen ones share the format."""

import base64
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from tokenizers import Tokenizer

from claimlab.networks.engines import Engine, onnx_engine, onnx_file, torch_engine
from claimlab.networks.int8 import Int8Engine, has_int8
from claimlab.networks.memory import Trimmer
from claimlab.networks.pretrained import pretrained_config, revision
from claimlab.networks.runtime import Runtime
from claimlab.networks.spec import SPEC, Kind, NetworkSpec
from claimlab.networks.tokens import Input, Tokens, tokenize
from claimlab.progress import log, progress_bar
from claimlab.records import Floats
from claimlab.storage import read_json

# Raise this whenever a published model would be copied differently, or refused.
SNAPSHOT_VERSION = 2
# And this whenever its int8 graph would give other outputs.
INT8_VERSION = 1
ROWS_PER_CHUNK = 2048
TOKENS_PER_BATCH = {"cpu": 1024, "gpu": 16384}


class Network:
    def __init__(self, folder: Path, runtime: Runtime) -> None:
        self.folder, self.runtime = folder, runtime
        self.spec = NetworkSpec(**read_json(folder / SPEC))
        self._engines: dict[bool, Engine] = {}
        self._loading = threading.Lock()

    @classmethod
    def frozen(cls, model: str, kind: Kind, runtime: Runtime, int8: bool = False) -> Self:
        """A published model, kept in the cache so that saved models can link to it.

        `int8` is passed over where a GPU was asked for, and for architectures that have no such graph.
        """
        int8 = int8 and runtime.accelerator in ("auto", "cpu") and has_int8(pretrained_config(model))
        origin = f"{Path(model).name}@{revision(model)}" + f" int8.{INT8_VERSION}" * int8

        def snapshot(folder: Path) -> None:
            from claimlab.networks.text_model import TextModel, pretrained_parts

            transformer, tokenizer = pretrained_parts(model, kind)
            if int8:
                from claimlab.networks.int8_graph import write_int8

                log.info("Preparing %s, once.", model)
                write_int8(TextModel(transformer, kind), tokenizer, origin, folder)
            else:
                TextModel(transformer, kind).save(folder, tokenizer, origin)

        return cls(runtime.cache.entry("networks", [origin, kind, SNAPSHOT_VERSION], snapshot), runtime)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer.from_file(str(self.folder / "tokenizer.json"))

    def run(self, inputs: Sequence[Input], max_tokens: int, description: str | None) -> Floats:
        """One row of output per input. With a `description` it shows its progress, and says when pairs are cut."""
        outputs = self.run_with_features(inputs, max_tokens, description)
        return outputs[:, : len(self.spec.outputs)] if self.spec.kind == "cross" else outputs

    def run_with_features(self, inputs: Sequence[Input], max_tokens: int, description: str | None) -> Floats:
        """An int8 cross-encoder's logits are followed by the vector that its head read."""
        if not inputs:
            return np.empty((0, len(self.spec.outputs)), np.float32)
        max_tokens = min(max_tokens, self.spec.longest_input)
        # Claims alone run in fp32, so that their scores depend on neither batch nor hardware. Pairs are several
        # times the work and take bf16 where it is on.
        runtime = self.runtime
        by_torch = runtime.backend == "torch" and not self.spec.int8
        bf16 = by_torch and not isinstance(inputs[0], str) and runtime.precision == "bf16-mixed"
        if not (runtime.keeps_outputs and self.spec.is_published):
            return np.concatenate(list(self._chunks(inputs, max_tokens, bf16, description)))

        def compute(missing: list[Input]) -> Iterator[list[str]]:
            for chunk in self._chunks(missing, max_tokens, bf16, description):
                yield [base64.b64encode(row.tobytes()).decode() for row in chunk]

        items = runtime.cache.items([self.spec.origin, self.spec.kind, max_tokens, runtime.backend, bf16])
        return np.stack([np.frombuffer(base64.b64decode(row), np.float32) for row in items.complete(inputs, compute)])

    def _engine(self, bf16: bool) -> Engine:
        with self._loading:
            if bf16 not in self._engines and self.runtime.backend == "torch":
                self._engines[bf16] = torch_engine(self.folder, self.runtime.torch_device, bf16)
            elif bf16 not in self._engines:
                self._engines[bf16] = onnx_engine(onnx_file(self.folder, self.runtime.backend))
            return self._engines[bf16]

    @cached_property
    def _int8_engine(self) -> Int8Engine:
        return Int8Engine(self.folder)

    def _outputs(self, tokens: Tokens, bf16: bool, advance: Callable[[int], object]) -> Floats:
        outputs = []
        if self.spec.int8:
            for some in self._int8_engine.run(tokens):
                outputs.append(some)
                advance(len(some))
            return np.concatenate(outputs)
        engine, on_gpu = self._engine(bf16), self.runtime.backend == "torch" and self.runtime.device != "cpu"
        trim = Trimmer()
        batches = list(tokens.batches_by_length(TOKENS_PER_BATCH["gpu" if on_gpu else "cpu"]))
        for rows in batches:
            outputs.append(engine(*tokens.padded(rows, self.spec.pad_id)))
            advance(len(rows))
            trim()
        return np.concatenate(outputs)[np.argsort(np.concatenate(batches))]

    def _chunks(
        self, inputs: Sequence[Input], max_tokens: int, bf16: bool, description: str | None
    ) -> Iterator[Floats]:
        with progress_bar(description, len(inputs)) as bar:
            for start in range(0, len(inputs), ROWS_PER_CHUNK):
                tokens = tokenize(self.tokenizer, inputs[start : start + ROWS_PER_CHUNK], max_tokens)
                if tokens.rows_cut and not isinstance(inputs[0], str) and description:
                    log.warning(
                        "%s: %d claims with their evidence were cut at %d tokens.",
                        description,
                        tokens.rows_cut,
                        max_tokens,
                    )
                yield self._outputs(tokens, bf16, bar.update)
