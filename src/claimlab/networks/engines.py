"""Run a saved network on padded token ids, with torch or with ONNX Runtime."""

from collections.abc import Callable
from pathlib import Path

from claimlab.records import ClaimlabError, Floats, Ints

Engine = Callable[[Ints, Ints, Ints], Floats]
ONNX_INPUTS = ("ids", "mask", "types")


def onnx_file(folder: Path, backend: str) -> Path:
    return folder / ("model.int8.onnx" if backend == "onnx-int8" else "model.onnx")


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
            return model(*(torch.from_numpy(array).to(device) for array in inputs)).cpu().numpy()

    return run


def onnx_engine(file: Path) -> Engine:
    import onnxruntime

    if not file.is_file():
        raise ClaimlabError(f"{file} is not there. Make it with `claimlab export ckpt=RUN backend=...`.")
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    # Idle sessions that spin would take the cores from the one at work.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    # For int8 files that use all eight bits, which can saturate on x86 processors that lack VNNI.
    options.add_session_config_entry("session.x64quantprecision", "1")
    session = onnxruntime.InferenceSession(file, options, providers=["CPUExecutionProvider"])
    used = {node.name for node in session.get_inputs()}

    def run(*inputs: Ints) -> Floats:
        return session.run(None, {name: x for name, x in zip(ONNX_INPUTS, inputs, strict=True) if name in used})[0]

    return run
