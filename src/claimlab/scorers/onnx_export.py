"""One saved network as an ONNX file."""

import logging
import tempfile
import warnings
from pathlib import Path

import torch

from claimlab.progress import log
from claimlab.records import ClaimlabError
from claimlab.scorers.engines import ONNX_INPUTS
from claimlab.scorers.text_model import TextModel

# Protocol buffers hold 2 GiB, a little of it taken by the graph.
MAX_WEIGHT_BYTES = 2_000_000_000


def export_network(folder: Path, file: Path, int8: bool) -> None:
    from onnxruntime.quantization import QuantType, quantize_dynamic

    if (folder / "model.safetensors").stat().st_size > MAX_WEIGHT_BYTES:
        raise ClaimlabError(f"{folder} is past the 2 GB that one ONNX file holds. Use backend=torch.")
    model = TextModel.load(folder, packed=False)
    model.transformer.set_attn_implementation("eager")
    log.info("Exporting a %s network (%s).", model.transformer.config.model_type, model.kind)
    ids = torch.full((2, 8), model.pad_id + 1)
    # The example has padding, or the trace would leave the mask out.
    mask = (torch.arange(8) < torch.tensor([[8], [5]])).long()
    axes = {name: {0: "rows", 1: "tokens"} for name in ONNX_INPUTS}
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        plain = Path(scratch) / "plain.onnx" if int8 else file
        inputs = (ids, mask, torch.zeros_like(ids))
        torch.onnx.export(model, inputs, str(plain), input_names=list(ONNX_INPUTS), dynamic_axes=axes, dynamo=False)
        if int8:
            logging.disable(logging.WARNING)  # The quantiser writes advice to the root logger.
            try:
                quantize_dynamic(plain, file, ["MatMul"], per_channel=True, weight_type=QuantType.QInt8)
            finally:
                logging.disable(logging.NOTSET)
