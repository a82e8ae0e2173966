"""How scores become a verdict."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from claimlab.settings.base import (
    NonNegative,
    Settings,
    Share,
)


class BlendSettings(Settings):
    weight: Share = 0.7
    # Each fine-tuned transformer is trained so many times, and answers with the mean of their probabilities.
    seeds: PositiveInt = 1
    # Fit every share of the blend, starting from the given weights.
    learn: bool = False
    # `auto` fits them only for the F1 of one label, where they are the decision threshold.
    bias: bool | Literal["auto"] = "auto"
    threshold: Annotated[float, Field(gt=0, lt=1)] | None = None


class FusionSettings(Settings):
    method: Literal["none", "weighted", "stacked", "stacker", "evidence"] = "stacker"
    weight: NonNegative = 1.0


class GateSettings(Settings):
    confidence: Share = 0.9
    calibrate: bool = False


class VoteSettings(Settings):
    rule: Literal["none", "f1_weighted", "majority", "k_of_n", "inclusive", "auto"] = "auto"
    k: PositiveInt = 4
    classifier: bool = True


class Step(Settings):
    """How one scorer joins the result of the steps before it.

    `mean` gives it the share `weight`, `product` raises it to that power, and `feature` leaves it to the stacker.
    """

    scorer: str
    weight: NonNegative = 1.0
    join: Literal["mean", "product", "feature"] = "mean"
    reads_evidence: bool = False
    # How many of a claim's sentences it reads, or 0 for all.
    sentences: NonNegativeInt = 0


class DecisionSettings(Settings):
    """All that a decision is told. The rest it fits."""

    steps: list[Step] = []
    learn_weights: bool = False
    # How much of the stacker's correction is applied. With None there is no stacker.
    stacker_weight: NonNegative | None = None
    # The scorer that alone judges evidence which came with its claim.
    judge_of_given: str | None = None
    fit_biases: bool = False
    threshold: float | None = None
    voters: list[str] = []
    gate: GateSettings = GateSettings()
    vote: VoteSettings = VoteSettings()
