"""A transformer saved in a folder, ready to run on text. Fine-tuned and frozen ones share the format."""

import base64
import threading
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from tokenizers import Tokenizer

from claimlab.networks.engines import ONNX_FILE, Engine, onnx_engine, torch_engine
from claimlab.networks.int8 import EXPORTED, Int8Engine, has_int8
from claimlab.networks.memory import Trimmer
from claimlab.networks.pretrained import origin, own_pooling, pretrained_config
from claimlab.networks.runtime import Runtime
from claimlab.networks.spec import ADAPTER, FINE_TUNED, SPEC, Kind, NetworkSpec
from claimlab.networks.tokens import Input, Tokens, tokenize
from claimlab.progress import log, progress_bar
from claimlab.records import Floats
from claimlab.storage import checksums, digest, read_json

# Raise this whenever a published model would be copied differently, or refused.
SNAPSHOT_VERSION = 2
# And this whenever its int8 graph would give other outputs.
INT8_VERSION = 3
ROWS_PER_CHUNK = 2048
TOKENS_PER_BATCH = {"cpu": 1024, "gpu": 16384}
# The int8 export of formats 1 and 2. It rounds a whole batch on one scale, so it is given one row at a time.
BATCH_SCALED = "model.int8.onnx"


class Output(NamedTuple):
    logits: Floats
    # What the head read. Only an int8 network gives it.
    vector: Floats
    # For each token, the logit of its being unsupported. Empty for a network that marks no words.
    marks: Floats


def architecture(model: str) -> dict[str, Any]:
    """The transformers config of a published model, a saved network, or an adapter's base."""
    is_adapter = (Path(model) / ADAPTER).is_file()
    return pretrained_config(read_json(Path(model) / ADAPTER)["base"] if is_adapter else model)


def embedder_origin(model: str) -> str:
    return origin(model) + ("" if (pooling := own_pooling(model)) == "mean" else f" {pooling}")


class Network:
    def __init__(self, folder: Path, runtime: Runtime) -> None:
        self.folder, self.runtime = folder, runtime
        self.spec = NetworkSpec(**read_json(folder / SPEC))
        exported = runtime.backend == "onnx-int8" and (folder / EXPORTED).is_dir()
        self._int8_folder = folder if self.spec.int8 else folder / EXPORTED if exported else None
        self._is_batch_scaled = runtime.backend == "onnx-int8" and (folder / BATCH_SCALED).is_file()
        self._engines: dict[bool, Engine] = {}
        self._loading = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy, as in another process, opens the folder for itself."""
        return type(self), (self.folder, self.runtime)

    @classmethod
    def frozen(cls, model: str, kind: Kind, runtime: Runtime, int8: bool = False) -> Self:
        """A published model, or a folder of trained weights, kept in the cache so that saved models can link to it.

        `int8` is passed over where a GPU was asked for, and for architectures that have no such graph.
        """
        int8 = int8 and runtime.accelerator in ("auto", "cpu") and has_int8(architecture(model))
        is_trained = kind != "embed" and (Path(model) / SPEC).is_file()
        if is_trained:
            start = read_json(Path(model) / SPEC)["origin"].removeprefix(FINE_TUNED).strip()
            name = f"{start} with the weights {digest(checksums(Path(model)))}"
        else:
            name = embedder_origin(model) if kind == "embed" else origin(model)
        name += f" int8.{INT8_VERSION}" * int8

        def snapshot(folder: Path) -> None:
            from claimlab.networks.adapter import load_weights
            from claimlab.networks.int8_graph import write_int8
            from claimlab.networks.text_model import TextModel, pretrained_parts

            if int8:
                log.info("Preparing %s, once.", name.partition("@")[0])
            if is_trained:
                network, tokenizer = load_weights(Path(model))
            else:
                transformer, tokenizer = pretrained_parts(model, kind)
                network = TextModel(transformer, kind, pooling=own_pooling(model) if kind == "embed" else "mean")
            if int8:
                write_int8(network, tokenizer, name, folder)
            else:
                network.save(folder, tokenizer, name)

        return cls(runtime.cache.entry("networks", [name, kind, SNAPSHOT_VERSION], snapshot), runtime)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return Tokenizer.from_file(str(self.folder / "tokenizer.json"))

    @cached_property
    def _vector_size(self) -> int:
        return read_json(self.folder / "config.json")["hidden_size"] if self._int8_folder else 0

    def run(self, inputs: Sequence[Input], max_tokens: int, description: str | None) -> Floats:
        """Each input's logits or embedding. With a `description` it shows its progress, and says when pairs are cut."""
        if not inputs:
            return np.empty((0, len(self.spec.outputs)), np.float32)
        if self.spec.kind == "embed":
            return np.stack(self._rows(inputs, max_tokens, description))
        return np.stack([one.logits for one in self.read(inputs, max_tokens, description)])

    def read(self, inputs: Sequence[Input], max_tokens: int, description: str | None) -> list[Output]:
        """All that a classifier says of each input."""
        outputs = []
        for row in self._rows(inputs, max_tokens, description):
            # Formats 1 and 2 named no outputs of a linear head, and had no marks.
            count = len(self.spec.outputs) or len(row) - self._vector_size
            outputs.append(Output(row[:count], *np.split(row[count:], [self._vector_size])))
        return outputs

    def _rows(self, inputs: Sequence[Input], max_tokens: int, description: str | None) -> list[Floats]:
        if not inputs:
            return []
        max_tokens = min(max_tokens, self.spec.longest_input)
        # Claims alone run in fp32, so that their scores depend on neither batch nor hardware. Pairs are several
        # times the work and take bf16 where it is on.
        runtime = self.runtime
        by_torch = runtime.backend == "torch" and not self.spec.int8
        bf16 = by_torch and not isinstance(inputs[0], str) and runtime.precision == "bf16-mixed"
        if not (runtime.keeps_outputs and self.spec.is_published):
            return [row for chunk in self._chunks(inputs, max_tokens, bf16, description) for row in chunk]

        def compute(missing: list[Input]) -> Iterator[list[str]]:
            for chunk in self._chunks(missing, max_tokens, bf16, description):
                yield [base64.b64encode(row.tobytes()).decode() for row in chunk]

        items = runtime.cache.items([self.spec.origin, self.spec.kind, max_tokens, runtime.backend, bf16])
        return [np.frombuffer(base64.b64decode(row), np.float32) for row in items.complete(inputs, compute)]

    def _engine(self, bf16: bool) -> Engine:
        with self._loading:
            if bf16 not in self._engines and self.runtime.backend == "torch":
                self._engines[bf16] = torch_engine(self.folder, self.runtime.torch_device, bf16)
            elif bf16 not in self._engines:
                self._engines[bf16] = onnx_engine(self.folder / (BATCH_SCALED if self._is_batch_scaled else ONNX_FILE))
            return self._engines[bf16]

    @cached_property
    def _int8_engine(self) -> Int8Engine:
        assert self._int8_folder
        return Int8Engine(self._int8_folder)

    def _outputs(self, tokens: Tokens, bf16: bool, advance: Callable[[int], object]) -> list[Floats]:
        outputs: list[Floats] = []
        if self._int8_folder:
            for some in self._int8_engine.run(tokens):
                outputs += some
                advance(len(some))
            return outputs
        engine, on_gpu = self._engine(bf16), self.runtime.backend == "torch" and self.runtime.device != "cpu"
        trim, size = Trimmer(), 1 if self._is_batch_scaled else TOKENS_PER_BATCH["gpu" if on_gpu else "cpu"]
        batches = list(tokens.batches_by_length(size))
        for rows in batches:
            outputs += list(engine(*tokens.padded(rows, self.spec.pad_id)))
            advance(len(rows))
            trim()
        return [outputs[at] for at in np.argsort(np.concatenate(batches))]

    def _chunks(
        self, inputs: Sequence[Input], max_tokens: int, bf16: bool, description: str | None
    ) -> Iterator[list[Floats]]:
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
