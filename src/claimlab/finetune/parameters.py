"""Which of a transformer's weights learn, and how fast."""

import copy
from typing import Any

from torch import Tensor, nn

from claimlab.networks.adapter import DOWN, UP
from claimlab.networks.text_model import TextModel
from claimlab.records import ClaimlabError
from claimlab.settings import EncoderSettings


def _layers(transformer: Any) -> nn.ModuleList:
    count = transformer.config.num_hidden_layers
    for module in transformer.base_model.modules():
        if isinstance(module, nn.ModuleList) and len(module) == count:
            return module
    kind = transformer.config.model_type
    raise ClaimlabError(f"A {kind} model has no stack of layers for freeze_layers, layer_decay or lora_rank.")


def depths(transformer: Any) -> dict[nn.Parameter, int]:
    """0 for the embeddings, then 1 and up for the layers. What lies above them is left out."""
    layers = _layers(transformer)
    in_layers = {weight: depth for depth, layer in enumerate(layers, 1) for weight in layer.parameters()}
    below = [weight for name, weight in transformer.base_model.named_parameters() if "embed" in name]
    if transformer.config.model_type == "deberta-v2" and hasattr(transformer.base_model.encoder, "LayerNorm"):
        below += transformer.base_model.encoder.LayerNorm.parameters()  # It norms the distance embeddings.
    return dict.fromkeys([*below, *transformer.get_input_embeddings().parameters()], 0) | in_layers


def choose_trained(model: TextModel, settings: EncoderSettings) -> None:
    transformer = model.transformer
    transformer.get_input_embeddings().requires_grad_(not settings.freeze_embeddings)
    if model.kind == "classify" and getattr(transformer, "pooler", None) is not None:
        transformer.pooler.requires_grad_(False)
    if model.pooling == "last":
        model.head.bias.requires_grad_(False)  # transformers' heads for decoders have none, and an export needs one.
    if settings.lora_rank:
        _add_lora(transformer, settings)
    if settings.head_only:
        transformer.base_model.requires_grad_(False)
    if settings.freeze_layers:
        if settings.freeze_layers > (count := len(_layers(transformer))):
            raise ClaimlabError(f"freeze_layers={settings.freeze_layers} is more than the model's {count} layers.")
        for weight, depth in depths(transformer).items():
            weight.requires_grad &= depth > settings.freeze_layers


def _add_lora(transformer: Any, settings: EncoderSettings) -> None:
    import peft

    inside, base = set(_layers(transformer).modules()), set(transformer.base_model.parameters())
    head = [weight for weight in transformer.parameters() if weight not in base]
    matrices = ("Linear", "Conv1D")
    names = [name for name, part in transformer.named_modules() if part in inside and type(part).__name__ in matrices]
    config = peft.LoraConfig(
        r=settings.lora_rank,
        lora_alpha=settings.lora_alpha,
        lora_dropout=settings.lora_dropout,
        target_modules=names,
    )
    peft.inject_adapter_in_model(config, transformer)
    for weight in head:
        weight.requires_grad_(True)


def without_lora(model: TextModel) -> TextModel:
    """A copy with the adapters added into the weights, which then needs no peft."""
    from peft.tuners.lora import LoraLayer

    model = copy.deepcopy(model)
    for name, layer in list(model.named_modules()):
        if isinstance(layer, LoraLayer):
            layer.merge()
            vars(layer.get_base_layer()).pop("in_int8", None)
            model.set_submodule(name, layer.get_base_layer())
    return model


def trained_change(model: TextModel) -> dict[str, Tensor] | None:
    """What an adapter holds. None if weights of the layers themselves were trained, or the head is a new one."""
    from peft.tuners.lora import LoraLayer

    base = model.transformer.base_model
    if model.kind != "cross" or any(one.requires_grad and "lora_" not in name for name, one in base.named_parameters()):
        return None
    inside = set(base.parameters())
    change: dict[str, Tensor] = {name: weight for name, weight in model.named_parameters() if weight not in inside}
    for name, layer in model.named_modules():
        if isinstance(layer, LoraLayer) and layer.lora_B["default"].weight.requires_grad:
            if not isinstance(layer.get_base_layer(), nn.Linear):
                return None
            change[name + UP] = layer.lora_B["default"].get_parameter("weight") * layer.scaling["default"]
            change[name + DOWN] = layer.lora_A["default"].get_parameter("weight")
    return change


def parameter_groups(module: nn.Module, transformer: Any, lr: float, decay: float) -> list[dict[str, Any]]:
    """The trained weights by learning rate, the head's first."""
    trained = [weight for weight in module.parameters() if weight.requires_grad]
    if decay == 1:
        return [{"params": trained}]
    depth, top = depths(transformer), transformer.config.num_hidden_layers + 1
    levels = {level: [weight for weight in trained if depth.get(weight, top) == level] for level in range(top, -1, -1)}
    return [{"params": weights, "lr": lr * decay ** (top - level)} for level, weights in levels.items() if weights]
