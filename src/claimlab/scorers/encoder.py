"""A fine-tuned transformer as a scorer: of the claim alone, or, as the reader, of the claim beside its evidence."""

import shutil
import tempfile
import weakref
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from claimlab import plugins
from claimlab.networks.network import Network
from claimlab.networks.pretrained import longest_input, pretrained_config, revision
from claimlab.networks.runtime import Runtime
from claimlab.networks.tokens import network_inputs
from claimlab.progress import log
from claimlab.records import ClaimlabError, Claims, Scores, Task, softmax
from claimlab.scorers.protocol import FitContext, Scorer
from claimlab.settings import (
    CheckpointSettings,
    EncoderSettings,
    FurtherEncoderSettings,
    OptimizerSettings,
    ReaderSettings,
    Recipe,
    TrainerSettings,
    merged,
    validated,
)
from claimlab.storage import link_folder, read_json, remove, write_json

if TYPE_CHECKING:
    from claimlab.finetune.module import ClaimClassifier


class Start(NamedTuple):
    """An earlier model's network, to train on from."""

    folder: Path
    task: Task


@dataclass
class EncoderScorer(Scorer):
    """With `sentences` above zero it is the reader, and abstains on claims that have no evidence."""

    encoder: EncoderSettings = field(default_factory=EncoderSettings)
    optimizer: OptimizerSettings = field(default_factory=OptimizerSettings)
    trainer: TrainerSettings = field(default_factory=TrainerSettings)
    checkpoint: CheckpointSettings = field(default_factory=CheckpointSettings)
    sentences: int = 0
    seed: int = 0
    runtime: Runtime = field(default_factory=Runtime)
    callbacks: dict[str, Any] = field(default_factory=dict)
    start: Start | None = None
    # Where its settings stand in the config, for messages.
    key: str = "encoder"
    labels: tuple[str, ...] = field(init=False)
    network: Network = field(init=False)

    watches_held_out = True

    def __post_init__(self) -> None:
        self.reads_evidence = self.sentences > 0

    @classmethod
    def of_recipe(cls, key: str, settings: EncoderSettings, recipe: Recipe, runtime: Runtime) -> Self:
        optimizer, trainer, sentences = recipe.optimizer, recipe.trainer, 0
        if isinstance(settings, ReaderSettings):
            optimizer, sentences = settings.optimizer, settings.sentences
            trainer = trainer.model_copy(update={"max_epochs": settings.max_epochs})
            settings = EncoderSettings(**settings.model_dump(include=set(EncoderSettings.model_fields)))
        callbacks = {name: config for name, config in recipe.callbacks.items() if config}
        return cls(settings, optimizer, trainer, recipe.checkpoint, sentences, recipe.seed, runtime, callbacks, key=key)

    @classmethod
    def from_settings(cls, name: str, settings: Mapping[str, Any], recipe: Recipe, runtime: Runtime) -> Self:
        """Unless it says otherwise, it trains as the encoder does, or with `sentences` as the reader does."""
        like = recipe.reader if settings.get("sentences") else recipe.encoder
        inherited = {
            "sentences": 0,
            "max_epochs": recipe.trainer.max_epochs,
            "optimizer": recipe.optimizer.model_dump(),
        }
        inherited |= like.model_dump(include={"max_tokens", "batch_size", "max_epochs", "optimizer"})
        key = f"scorers.{name}"
        return cls.of_recipe(key, validated(FurtherEncoderSettings, merged(inherited, settings), key), recipe, runtime)

    @property
    def _source(self) -> str:
        return str(self.start.folder if self.start else self.encoder.model)

    def _settings(self) -> dict[str, Any]:
        return {
            self.key: self.encoder.model_dump(exclude={"model"}),
            "optimizer" if self.key == "encoder" else f"{self.key}.optimizer": self.optimizer.model_dump(),
            "trainer": self.trainer.model_dump(exclude={"accelerator", "precision"}),
            "checkpoint": self.checkpoint.model_dump(exclude={"every_steps"}),
            "callbacks": self.callbacks,
        }

    def check(self) -> None:
        if self.encoder.max_tokens > (limit := longest_input(pretrained_config(self._source))):
            raise ClaimlabError(f"{self._source} reads at most {limit} tokens. Lower max_tokens.")
        if self.start and (self.encoder.pooling != "auto" or self.encoder.prefix):
            self._check_inherited(self.start)
        trainer = self.trainer
        # Lightning is slow to import, so it is asked only about what the settings cannot check.
        if (
            plugins.code_digests(self._settings())
            or trainer.model_extra
            or trainer.devices != 1
            or trainer.accelerator != "auto"
        ):
            from claimlab.finetune.checks import check_parts

            check_parts(self.key, self.encoder, self.optimizer, trainer, self.callbacks, self.runtime)

    def _check_inherited(self, start: Start) -> None:
        network = Network(start.folder, self.runtime)
        pooling = "model" if network.spec.kind == "cross" else network.spec.pooling
        if self.encoder.pooling not in ("auto", pooling):
            raise ClaimlabError(
                f"The model in init= has {pooling} pooling, and keeps it. Give {self.key}.pooling=auto."
            )
        if self.encoder.prefix:
            raise ClaimlabError(f"The model in init= keeps the prefix that it has. Leave {self.key}.prefix out.")

    def identity(self) -> Any:
        settings = self._settings()
        start = [revision(self._source), self.start and asdict(self.start.task)]
        return [
            settings,
            plugins.code_digests(settings),
            start,
            self.sentences,
            self.seed,
            self.runtime.device,
            self.runtime.precision,
        ]

    def reads(self, claims: Claims) -> Any:
        inputs, readable = network_inputs(claims, self.sentences)
        return [inputs, readable.tolist(), claims.soft_labels]

    def fit(self, task: Task, train: Claims, held_out: Claims | None, context: FitContext) -> dict[str, Any]:
        import torch

        from claimlab.finetune import checks, start, trainer
        from claimlab.finetune.datamodule import ClaimsDataModule

        settings = self.encoder
        torch.manual_seed(self.seed)
        if self.start:
            model, tokenizer = start.from_earlier(self.start.folder, self.start.task, task, settings)
        else:
            model, tokenizer = start.from_published(self._source, task, settings)
        # One validation at the very end would only repeat the scoring that follows, unless the user's code watches it.
        is_watched = (
            self.trainer.max_epochs > 1 or self.trainer.val_check_interval or any(plugins.targets(self._settings()))
        )
        batching = settings.model_dump(include={"max_tokens", "batch_size", "group_by_length"})
        data = ClaimsDataModule(
            task, train, held_out if is_watched else None, **batching, sentences=self.sentences, seed=self.seed
        )
        data.use_tokenizer(tokenizer, model.pad_id)
        rows, cut = len(data.train.targets), data.train.tokens.rows_cut
        log.info("%s: %d rows, %d cut at %d tokens.", context.description, rows, cut, settings.max_tokens)
        if settings.loss:
            checks.check_loss(f"{self.key}.loss", settings.loss, len(task.labels))
        kind, own = checks.module_class(self.key, settings)
        module = kind.starting_at(model, tokenizer, data, settings, self.optimizer, **own)
        checks.check_predicts_alone(self.key, module)
        facts = trainer.train(module, data, self.trainer, self.checkpoint, self.callbacks, self.runtime, context)
        checks.check_predicts_alone(self.key, module)
        self._adopt(module, context.folder / "network", f"{Path(str(settings.model)).name}@{revision(self._source)}")
        return facts | {"rows_cut": cut, "pooling": module.settings.pooling}

    def _adopt(self, module: "ClaimClassifier", folder: Path, origin: str) -> None:
        remove(folder)
        module.save_network(folder, origin)
        self.labels, self.network = tuple(module.labels), Network(folder, self.runtime)

    @classmethod
    def from_module(cls, module: "ClaimClassifier", runtime: Runtime | None = None) -> Self:
        """A module that was trained elsewhere, as in a plain Lightning script."""
        from claimlab.finetune.checks import check_predicts_alone

        check_predicts_alone("encoder", module)
        scorer = cls(module.settings, sentences=module.hparams["encoder"]["sentences"], runtime=runtime or Runtime())
        scratch = Path(tempfile.mkdtemp(prefix="claimlab-"))
        weakref.finalize(scorer, shutil.rmtree, scratch, ignore_errors=True)
        scorer._adopt(module, scratch, "module")
        return scorer

    def score(self, claims: Claims) -> Scores:
        inputs, readable = network_inputs(claims, self.sentences)
        logits = self.network.run(inputs, self.encoder.max_tokens, "reader" if self.sentences else "encoder")
        return Scores.of(claims.ids, self.labels, softmax(logits) if inputs else logits, readable)

    def save(self, folder: Path) -> None:
        link_folder(self.network.folder, folder / "network")
        state = {"labels": self.labels, "max_tokens": self.encoder.max_tokens, "sentences": self.sentences}
        write_json(folder / "scorer.json", state)

    @classmethod
    def load(cls, folder: Path, runtime: Runtime) -> Self:
        state = read_json(folder / "scorer.json")
        scorer = cls(EncoderSettings(max_tokens=state["max_tokens"]), sentences=state["sentences"], runtime=runtime)
        scorer.labels, scorer.network = tuple(state["labels"]), Network(folder / "network", runtime)
        return scorer


SCORER = EncoderScorer
