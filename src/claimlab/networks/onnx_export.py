"""One saved network as an ONNX file."""

import logging
import tempfile
import warnings
from pathlib import Path

import numpy as np
import torch
from tokenizers import Tokenizer

from claimlab.networks.engines import ONNX_INPUTS
from claimlab.networks.text_model import TextModel
from claimlab.networks.tokens import tokenize
from claimlab.progress import log
from claimlab.records import ClaimlabError

# Protocol buffers hold 2 GiB, a little of it taken by the graph.
MAX_WEIGHT_BYTES = 2_000_000_000
SAMPLE = (
    "Paris is not in France.",
    "The film, released in 1999, was only ever shown on television.",
    "She has won three awards and is a popular singer.",
    "Taxes rose by 40 percent last year, didn't they?",
)


def _even_out_channels(model: TextModel, folder: Path) -> None:
    """Move half of each input channel's size into the weights, which changes no output.

    A few channels of a transformer are huge whatever the text. With one int8 scale for all, they drown the rest.
    """
    layers = [layer for layer in model.transformer.modules() if isinstance(layer, torch.nn.Linear)]
    largest: dict[torch.nn.Linear, torch.Tensor] = {}

    def measure(layer: torch.nn.Linear, inputs: tuple[torch.Tensor, ...]) -> None:
        largest.setdefault(layer, inputs[0].abs().flatten(0, -2).amax(0))

    hooks = [layer.register_forward_pre_hook(measure) for layer in layers]
    tokens = tokenize(Tokenizer.from_file(str(folder / "tokenizer.json")), SAMPLE, 64)
    with torch.no_grad():
        model(*map(torch.from_numpy, tokens.padded(np.arange(len(SAMPLE)), model.pad_id)))
        for hook in hooks:
            hook.remove()
        for layer, sizes in largest.items():
            scale = (sizes / sizes.quantile(0.9).clamp(min=1e-3)).clamp(min=1).sqrt()
            layer.weight.mul_(scale)
            layer.register_forward_pre_hook(lambda _, inputs, inverse=1 / scale: inputs[0] * inverse)


def export_network(folder: Path, file: Path, int8: bool) -> None:
    from onnxruntime.quantization import QuantType, quantize_dynamic

    if (folder / "model.safetensors").stat().st_size > MAX_WEIGHT_BYTES:
        raise ClaimlabError(f"{folder} is past the 2 GB that one ONNX file holds. Use backend=torch.")
    model = TextModel.load(folder, packed=False)
    model.transformer.set_attn_implementation("eager")
    log.info("Exporting a %s network (%s).", model.transformer.config.model_type, model.kind)
    if int8:
        _even_out_channels(model, folder)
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
                # With all eight bits, sums can saturate on x86 processors that lack VNNI.
                quantize_dynamic(
                    plain, file, ["MatMul"], per_channel=True, reduce_range=True, weight_type=QuantType.QInt8
                )
            finally:
                logging.disable(logging.NOTSET)
