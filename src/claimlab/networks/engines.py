"""Run a saved network on padded token ids, with torch or with ONNX Runtime."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from claimlab.records import ClaimlabError, Floats, Ints

Engine = Callable[[Ints, Ints, Ints], Floats]
ONNX_INPUTS = ("ids", "mask", "types")
ONNX_FILE = "model.onnx"


def torch_engine(folder: Path, device: str, bf16: bool) -> Engine:
    import torch

    from claimlab.networks.text_model import TextModel

    model = TextModel.load(folder).to(device)
    if bf16:
        # Autocast would otherwise convert every weight again for each batch.
        for layer in model.transformer.modules():
            if isinstance(layer, torch.nn.Linear):
                layer.bfloat16()

    def run(*inputs: Ints) -> Floats:
        with torch.inference_mode(), torch.autocast(torch.device(device).type, torch.bfloat16, enabled=bf16):
            return torch.hstack(model.with_marks(*(torch.from_numpy(one).to(device) for one in inputs))).cpu().numpy()

    return run


@cache
def _int8_saturates() -> bool:
    """On x86 processors that lack VNNI, a sum of two large int8 products is clipped."""
    import onnxruntime

    # One MatMulInteger node. It is a file because importing `onnx` to build it would take a second.
    probe = onnxruntime.InferenceSession(
        Path(__file__).with_name("int8_product.onnx"), providers=["CPUExecutionProvider"]
    )
    [product] = probe.run(None, {"rows": np.full((8, 64), 255, np.uint8), "weights": np.full((64, 16), 127, np.int8)})
    return bool((product != 64 * 127 * 255).any())


def onnx_session(file: Path, threads: int = 0, may_overflow: bool = True) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.log_severity_level, options.intra_op_num_threads, options.enable_mem_pattern = 3, threads, False
    # Idle sessions that spin would take the cores from the one at work.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    if may_overflow and _int8_saturates():
        # Exact for any weights, as those of formats 1 and 2, but slower.
        options.add_session_config_entry("session.x64quantprecision", "1")
    return onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])


def onnx_engine(file: Path) -> Engine:
    if not file.is_file():
        raise ClaimlabError(f"{file} is not there. Make it with `claimlab export ckpt=RUN backend=...`.")
    session = onnx_session(file)
    used = {node.name for node in session.get_inputs()}

    def run(*inputs: Ints) -> Floats:
        return session.run(None, {name: x for name, x in zip(ONNX_INPUTS, inputs, strict=True) if name in used})[0]

    return run
