"""A fine-tuned network as one of transformers' own classifiers, with the same probabilities.

Those classifiers read the first token, through a dense layer and an activation. claimlab's head is linear, and may
read the mean of all tokens. Both are built here from the stock parts:

- An activation is passed linearly by sending it a tiny logit and its negative, and taking the difference.
- The mean comes from one more layer, whose attention is uniform. Its layer norm would rescale the logits, so two
  huge constant channels pin the norm.
"""

import copy
from typing import Any

import torch
from torch import nn
from transformers import AutoModelForSequenceClassification

from claimlab.networks.text_model import TextModel
from claimlab.records import ClaimlabError

TINY, LOUD, PIN = 1e-4, 1e7, 1e12
MEAN_FAMILIES = ("bert", "roberta", "xlm-roberta", "camembert", "electra", "distilbert", "deberta-v2")


def unsupported(model: TextModel) -> ClaimlabError:
    return ClaimlabError(
        f"transformers has no {model.transformer.config.model_type} classifier that can repeat {model.pooling} "
        "pooling. Train with encoder.pooling=model, which uses its own."
    )


def _linears(module: nn.Module) -> list[nn.Linear]:
    return [part for part in module.modules() if isinstance(part, nn.Linear)]


def _fill(layer: nn.Linear, weight: torch.Tensor | None = None, bias: torch.Tensor | None = None) -> None:
    """Zeros, with the given values in the top left corner."""
    for values in layer.parameters():
        values.zero_()
    if weight is not None:
        layer.weight[: weight.shape[0], : weight.shape[1]] = weight
    if bias is not None:
        layer.bias[: len(bias)] = bias


def _make_mean_layer(layer: nn.Module, head: nn.Linear) -> None:
    """Leaves the logits, scaled down, in the first channels of every token."""
    for part in layer.modules():
        if isinstance(part, nn.LayerNorm):
            part.reset_parameters()
        elif isinstance(part, nn.Linear):
            _fill(part)
    _, _, value, output, *_ = _linears(layer)
    _fill(value, head.weight, head.bias)
    _fill(output, LOUD * torch.eye(head.out_features))
    output.bias[-2:] = torch.tensor([PIN, -PIN])


@torch.no_grad()
def stock_classifier(model: TextModel, labels: tuple[str, ...], probe: tuple[torch.Tensor, ...]) -> Any:
    """`probe` is a batch, on which the scale that the detour loses is measured."""
    if model.kind == "cross":
        return model.transformer
    config, count, by_mean = copy.deepcopy(model.transformer.config), len(labels), model.pooling == "mean"
    if (by_mean and config.model_type not in MEAN_FAMILIES) or 2 * count + 2 > config.hidden_size:
        raise unsupported(model)
    config.id2label, config.label2id = dict(enumerate(labels)), {label: index for index, label in enumerate(labels)}
    config.pad_token_id, config.problem_type = model.pad_id, None
    config.num_hidden_layers += by_mean
    try:
        stock = AutoModelForSequenceClassification.from_config(config).eval()
    except ValueError:
        raise unsupported(model) from None
    stock.base_model.load_state_dict(model.transformer.state_dict(), strict=False)
    *below, last = _linears(stock)
    if model.pooling == "last":
        _fill(last, model.head.weight)
        return stock
    weight, bias = TINY * model.head.weight, TINY * model.head.bias
    if by_mean:
        _make_mean_layer(next(part for part in stock.modules() if isinstance(part, nn.ModuleList))[-1], model.head)
        weight, bias = torch.eye(count), torch.zeros(count)
    if below[-1].bias is None:
        raise unsupported(model)
    _fill(below[-1], torch.cat([weight, -weight]), torch.cat([bias, -bias]))
    _fill(last, torch.cat([torch.eye(count), -torch.eye(count)], dim=1))
    ids, mask, types = probe
    has_types = getattr(config, "type_vocab_size", 0) > 1
    got = stock(input_ids=ids, attention_mask=mask, **({"token_type_ids": types} if has_types else {})).logits
    wanted, got = (logits - logits.mean(1, keepdim=True) for logits in (model(*probe), got))
    last.weight *= (wanted * got).sum() / (got * got).sum()
    return stock
