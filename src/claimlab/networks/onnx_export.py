"""One saved network for ONNX Runtime, written into its own folder."""

import warnings
from pathlib import Path

import torch

from claimlab.networks.adapter import load_weights
from claimlab.networks.engines import ONNX_FILE, ONNX_INPUTS
from claimlab.networks.int8 import EXPORTED, has_int8
from claimlab.networks.int8_graph import write_int8
from claimlab.networks.spec import SPEC
from claimlab.networks.text_model import TextModel
from claimlab.progress import log
from claimlab.records import ClaimlabError
from claimlab.storage import read_json, remove

# Protocol buffers hold 2 GiB, a little of it taken by the graph.
MAX_WEIGHT_BYTES = 2_000_000_000


def export_int8(folder: Path) -> Path:
    """Returns what it wrote. An architecture that has no int8 form gets plain ONNX."""
    if not has_int8(config := read_json(folder / "config.json")):
        log.warning("A %s network has no int8 form, so it runs in fp32.", config["model_type"])
        return export_fp32(folder)
    remove(folder / EXPORTED)
    (folder / EXPORTED).mkdir()
    write_int8(*load_weights(folder), read_json(folder / SPEC)["origin"], folder / EXPORTED)
    return folder / EXPORTED


def export_fp32(folder: Path) -> Path:
    if (folder / "model.safetensors").stat().st_size > MAX_WEIGHT_BYTES:
        raise ClaimlabError(f"{folder} is past the 2 GB that one ONNX file holds. Use backend=torch.")
    model = TextModel.load(folder, packed=False)
    model.transformer.set_attn_implementation("eager")
    log.info("Exporting a %s network (%s).", model.transformer.config.model_type, model.kind)
    ids = torch.full((2, 8), model.pad_id + 1)
    # The example has padding, or the trace would leave the mask out.
    mask = (torch.arange(8) < torch.tensor([[8], [5]])).long()
    axes = {name: {0: "rows", 1: "tokens"} for name in ONNX_INPUTS}
    remove(file := folder / ONNX_FILE)
    with warnings.catch_warnings(action="ignore"):
        inputs = (ids, mask, torch.zeros_like(ids))
        torch.onnx.export(model, inputs, str(file), input_names=list(ONNX_INPUTS), dynamic_axes=axes, dynamo=False)
    return file
