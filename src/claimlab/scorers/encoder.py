"""A fine-tuned transformer that reads the claim alone."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from claimlab.networks.network import Network
from claimlab.networks.runtime import Runtime
from claimlab.records import Claims, Scores, Task, softmax
from claimlab.scorers.finetuned import FineTuned
from claimlab.scorers.protocol import FitContext
from claimlab.scorers.verifier import Verifier
from claimlab.settings import (
    EncoderSettings,
    ReaderSettings,
    ReadingSettings,
    Recipe,
    VerifierSettings,
    merged,
    validated,
)
from claimlab.settings.built_in import VERIFIERS, choice
from claimlab.settings.finetuning import FurtherEncoderSettings
from claimlab.storage import link_folder, read_json, remove, write_json

if TYPE_CHECKING:
    from claimlab.finetune.module import ClaimClassifier


def fine_tuned(key: str, settings: EncoderSettings, recipe: Recipe, runtime: Runtime) -> FineTuned:
    """An encoder or, for a reader's settings, a verifier. Those have their own optimiser and epochs."""
    if not isinstance(settings, ReaderSettings):
        return EncoderScorer.of_recipe(key, settings, recipe, runtime)
    trainer = recipe.trainer.model_copy(update={"max_epochs": settings.max_epochs})
    recipe = recipe.model_copy(update={"optimizer": settings.optimizer, "trainer": trainer})
    encoder = EncoderSettings(**settings.model_dump(include=set(EncoderSettings.model_fields)))
    if not settings.sentences:
        return EncoderScorer.of_recipe(key, encoder, recipe, runtime)
    reading = ReadingSettings.of_reader(settings.sentences, settings.max_tokens)
    if settings.model in VERIFIERS:  # It was trained on passages that are built its own way.
        own = VerifierSettings(**choice("verifier", settings.model)).reading
        reading = own.model_copy(update=settings.model_dump(include={"sentences", "max_tokens"}))
    return Verifier.of_recipe(key, encoder, recipe, runtime, reading=reading, int8=settings.int8)


@dataclass
class EncoderScorer(FineTuned):
    labels: tuple[str, ...] = field(init=False)

    @classmethod
    def from_settings(cls, name: str, settings: Mapping[str, Any], recipe: Recipe, runtime: Runtime) -> Any:
        """Unless it says otherwise, it trains as the encoder does, or with `sentences` as the reader does."""
        like = recipe.reader if settings.get("sentences") else recipe.encoder
        inherited = {"max_epochs": recipe.trainer.max_epochs, "optimizer": recipe.optimizer.model_dump()}
        inherited |= like.model_dump(include={"max_tokens", "batch_size", "max_epochs", "optimizer"})
        key = f"scorers.{name}"
        return fine_tuned(key, validated(FurtherEncoderSettings, merged(inherited, settings), key), recipe, runtime)

    @classmethod
    def from_module(cls, module: "ClaimClassifier", runtime: Runtime | None = None) -> "EncoderScorer | Verifier":
        """A module that was trained elsewhere, as in a plain Lightning script. One that read evidence is a verifier."""
        from claimlab.finetune.checks import check_predicts_alone

        check_predicts_alone("encoder", module)
        settings, reading, runtime = module.settings, module.reading, runtime or Runtime()
        scorer = Verifier(settings, reading=reading, runtime=runtime) if reading else cls(settings, runtime=runtime)
        scorer.adopt(module, scorer._scratch(), "module")
        return scorer

    def fit(self, task: Task, train: Claims, held_out: Claims | None, context: FitContext) -> dict[str, Any]:
        module, facts = self._trained(task, train, held_out, context)
        self.adopt(module, context.folder / "network", self._origin)
        return facts

    def adopt(self, module: "ClaimClassifier", folder: Path, origin: str) -> None:
        remove(folder)
        module.save_network(folder, origin)
        self.labels, self.network = tuple(module.labels), Network(folder, self.runtime)

    def score(self, claims: Claims) -> Scores:
        logits = self.network.run(claims.texts, self.encoder.max_tokens, "encoder")
        return Scores.of(claims.ids, self.labels, softmax(logits) if len(claims) else logits)

    def save(self, folder: Path) -> None:
        link_folder(self.network.folder, folder / "network")
        write_json(folder / "scorer.json", {"labels": self.labels, "max_tokens": self.encoder.max_tokens})

    @classmethod
    def load(cls, folder: Path, runtime: Runtime) -> Self:
        state = read_json(folder / "scorer.json")
        scorer = cls(EncoderSettings(max_tokens=state["max_tokens"]), runtime=runtime)
        scorer.labels, scorer.network = tuple(state["labels"]), Network(folder / "network", runtime)
        return scorer


SCORER = EncoderScorer
