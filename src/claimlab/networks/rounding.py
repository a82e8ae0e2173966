"""Rounding a layer's weights to eight bits, with as little harm as a few sample rows can tell."""

from dataclasses import dataclass

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from claimlab.networks.text_model import TextModel
from claimlab.networks.tokens import tokenize

# Made-up pairs. They only have to look like text: what is measured on them is the usual size of each channel.
SAMPLE = (
    ("Velm : The port opened in 1950, and it now has four cranes.", "The port of Velm opened in 1960."),
    ("She won three awards, and was later a popular singer in Oslo.", "She has never won an award."),
    ("Taxes rose by 40 percent last year, didn't they? The minister said so.", "Taxes went up."),
    ("The film (released on 3 May 1999) was only ever shown on television.", "Its director was born in Peru."),
    (
        "In a randomised trial of 1,204 patients, the drug lowered blood pressure (95% CI, 2.1-4.7 mmHg; p < 0.01). "
        "These results suggest that the receptor regulates inflammation in endothelial cells.",
        "Masks and vitamins can protect you from infection",
    ),
    (
        "Home | News | Contact us. The club, founded by railway workers, beat its rivals 2-0 on Saturday. "
        '"We played well," the coach told reporters after the final.',
        "The club won the match, and its coach praised the team.",
    ),
    (
        "The river rises in the northern mountains and flows west for 310 km. During the war, its bridges were "
        "destroyed, and the king's army retreated to the capital.",
        "The longest river of the country has no bridges.",
    ),
    ("De brug is in 1932 gebouwd. 长江流入东海。 افتتح الميناء عام 1950", "De brug is nieuw."),
)


@dataclass(frozen=True)
class Rounded:
    """`(rows * balance) @ weight * step + bias` is close to the layer's output."""

    balance: Tensor
    weight: Tensor
    step: Tensor
    bias: Tensor


def sample_inputs(model: TextModel, tokenizer: Tokenizer) -> dict[nn.Module, Tensor]:
    """For each linear layer, the mean and the root mean square of each input channel."""
    tokens = tokenize(tokenizer, SAMPLE, min(96, model.transformer.config.max_position_embeddings - 2))
    batch = list(map(torch.from_numpy, tokens.padded(np.arange(len(SAMPLE)), model.pad_id)))
    real, seen = batch[1].bool(), {}

    def measure(layer: nn.Module, inputs: tuple[Tensor, ...]) -> None:
        if inputs[0].shape[:-1] == real.shape:
            rows = inputs[0][real]
            seen[layer] = torch.stack([rows.mean(0), rows.square().mean(0).sqrt()])

    hooks = [one.register_forward_pre_hook(measure) for one in model.modules() if isinstance(one, nn.Linear)]
    # The packed layers would not show the hooks a row of tokens for each input.
    was_packed, model.packed = model.packed, False
    model(*batch)
    model.packed = was_packed
    for hook in hooks:
        hook.remove()
    return seen


def in_steps(matrix: Tensor) -> tuple[Tensor, Tensor]:
    """Each column as whole numbers of a step of its own, and those steps."""
    # x86 processors without VNNI add each two neighbouring products in 16 bits. That cannot overflow if the two
    # weights add up to 128 at most.
    neighbours = torch.nn.functional.pad(matrix, (0, 0, 0, len(matrix) % 2)).unflatten(0, (-1, 2)).sum(1)
    step = torch.cat([matrix, neighbours]).abs().amax(0).clamp(min=1e-12) / 127
    return (matrix / step).round().to(torch.int8), step


def rounded(weight: Tensor, bias: Tensor, inputs: Tensor, balanced: bool) -> Rounded:
    """A few input channels are huge whatever the text. `balanced` shares each one's size with its weights."""
    mean, size = inputs
    balance = torch.ones(len(size))
    if balanced:
        balance = (weight.square().mean(0).sqrt().clamp(min=1e-6) / size.clamp(min=size.median() / 4)).sqrt()
    scaled = weight.T / balance[:, None]
    whole, step = in_steps(scaled)
    # What rounding does to the average input is the same for every token, so the bias can undo it.
    return Rounded(balance, whole, step, bias + (mean * balance) @ (scaled - whole * step))
