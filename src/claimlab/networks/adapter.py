"""Trained weights as their small difference from a published model: low-rank terms, and the heads whole."""

from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor, nn

from claimlab.networks.pretrained import pinned
from claimlab.networks.spec import ADAPTER, SPEC, NetworkSpec
from claimlab.networks.text_model import TextModel, pretrained_parts
from claimlab.storage import read_json, write_json

TENSORS = "adapter.safetensors"
# A layer's weight grows by `up @ down`.
UP, DOWN = ".up", ".down"


def write_adapter(folder: Path, model: TextModel, tensors: dict[str, Tensor], start: str, origin: str) -> None:
    """`tensors` are the change from `start`, which is a published model or itself an adapter."""
    if (Path(start) / ADAPTER).is_file():
        earlier, start = load_file(Path(start) / TENSORS), read_json(Path(start) / ADAPTER)["base"]
        shared = [name for name in tensors.keys() & earlier.keys() if name.endswith((UP, DOWN))]
        both = {name: torch.cat([earlier[name], tensors[name]], dim=int(name.endswith(UP))) for name in shared}
        tensors = earlier | tensors | both
    folder.mkdir(parents=True)
    save_file({name: values.detach().cpu().half().contiguous() for name, values in tensors.items()}, folder / TENSORS)
    write_json(folder / ADAPTER, {"base": pinned(start)})
    write_json(folder / SPEC, vars(model.spec(origin)))


def _with_adapter(folder: Path, packed: bool) -> tuple[TextModel, Tokenizer]:
    spec = NetworkSpec(**read_json(folder / SPEC))
    transformer, tokenizer = pretrained_parts(read_json(folder / ADAPTER)["base"], "cross")
    model = TextModel(transformer, "cross", packed=packed)
    if spec.marks_words:
        model.add_marker()
    tensors = {name: values.float() for name, values in load_file(folder / TENSORS).items()}
    for name, values in tensors.items():
        path, _, part = name.rpartition(".")
        layer = model.get_submodule(path)
        if name.endswith(UP):
            layer.weight = nn.Parameter(layer.get_parameter("weight").detach() + values @ tensors[path + DOWN])
        elif not name.endswith(DOWN):
            setattr(layer, part, nn.Parameter(values))
    model.name_outputs(spec.outputs)
    return model.eval(), tokenizer


def load_weights(folder: Path, packed: bool = True) -> tuple[TextModel, Tokenizer]:
    """From a folder that holds a whole network, or an adapter."""
    if (folder / ADAPTER).is_file():
        return _with_adapter(folder, packed)
    return TextModel.load(folder, packed), Tokenizer.from_file(str(folder / "tokenizer.json"))
