"""What the scorers share that fine-tune a transformer: their settings, their cache key, and one run of Lightning."""

import shutil
import tempfile
import weakref
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from claimlab import plugins
from claimlab.data.labels import output_stances
from claimlab.networks.int8 import has_int8
from claimlab.networks.network import Network, architecture
from claimlab.networks.pretrained import longest_input, origin, revision
from claimlab.networks.runtime import Runtime
from claimlab.networks.spec import ADAPTER, SPEC, NetworkSpec
from claimlab.progress import log
from claimlab.records import ClaimlabError, Claims, Task
from claimlab.scorers.protocol import FitContext, Scorer
from claimlab.settings import (
    CheckpointSettings,
    EncoderSettings,
    OptimizerSettings,
    ReadingSettings,
    Recipe,
    TrainerSettings,
)
from claimlab.settings.built_in import weights_of
from claimlab.storage import read_json
from claimlab.text.premises import network_inputs

if TYPE_CHECKING:
    from tokenizers import Tokenizer

    from claimlab.finetune.module import ClaimClassifier
    from claimlab.networks.text_model import TextModel


class Start(NamedTuple):
    """A folder of weights that claimlab trained, and what their outputs mean."""

    folder: Path
    task: Task


def start_of(model: str) -> Start | None:
    """For the name of a built-in model, or a folder with an adapter."""
    if not ((folder := Path(weights_of(model))) / ADAPTER).is_file():
        return None
    names = read_json(folder / SPEC)["outputs"]
    return Start(folder, Task(tuple(names), stances=tuple(output_stances(names) or ()) or None))


@dataclass
class FineTuned(Scorer):
    encoder: EncoderSettings = field(default_factory=EncoderSettings)
    optimizer: OptimizerSettings = field(default_factory=OptimizerSettings)
    trainer: TrainerSettings = field(default_factory=TrainerSettings)
    checkpoint: CheckpointSettings = field(default_factory=CheckpointSettings)
    seed: int = 0
    runtime: Runtime = field(default_factory=Runtime)
    callbacks: dict[str, Any] = field(default_factory=dict)
    # In place of `encoder.model`.
    start: Start | None = None
    # Where its settings stand in the config, for messages.
    key: str = "encoder"
    # What a published head's labels mean, where their names do not say.
    label_map: dict[str, str] = field(default_factory=dict)
    # None for one that reads the claim alone.
    reading: ReadingSettings | None = None
    network: Network = field(init=False)

    watches_held_out = True

    @classmethod
    def of_recipe(cls, key: str, settings: EncoderSettings, recipe: Recipe, runtime: Runtime, **own: Any) -> Self:
        callbacks = {name: config for name, config in recipe.callbacks.items() if config}
        training = recipe.optimizer, recipe.trainer, recipe.checkpoint, recipe.seed, runtime, callbacks
        return cls(settings, *training, start_of(str(settings.model)), key, recipe.task.label_map, **own)

    @property
    def source(self) -> str:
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
        if self.encoder.max_tokens > (limit := longest_input(architecture(self.source))):
            raise ClaimlabError(f"{self.source} reads at most {limit} tokens. Lower {self.key}.max_tokens.")
        if self.start:
            self._check_inherited(NetworkSpec(**read_json(self.start.folder / SPEC)))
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

    def _check_inherited(self, spec: NetworkSpec) -> None:
        pooling = "model" if spec.kind == "cross" else spec.pooling
        if self.encoder.pooling not in ("auto", pooling):
            raise ClaimlabError(
                f"The model in init= has {pooling} pooling, and keeps it. Give {self.key}.pooling=auto."
            )
        if self.encoder.prefix:
            raise ClaimlabError(f"The model in init= keeps the prefix that it has. Leave {self.key}.prefix out.")

    def identity(self) -> Any:
        settings, runtime = self._settings(), self.runtime
        start = [revision(self.source), self.start and asdict(self.start.task), self.label_map]
        reading = self.reading and self.reading.model_dump()
        return [settings, plugins.code_digests(settings), start, reading, self.seed, runtime.device, runtime.precision]

    def reads(self, claims: Claims) -> Any:
        inputs, readable = network_inputs(claims, self.reading)
        return [inputs, readable.tolist(), claims.soft_labels, claims.spans]

    def _trained(
        self, task: Task, train: Claims, held_out: Claims | None, context: FitContext
    ) -> tuple["ClaimClassifier", dict[str, Any]]:
        """The module, and facts for the report."""
        import torch

        from claimlab.finetune import checks, start, trainer
        from claimlab.finetune.datamodule import ClaimsDataModule

        settings = self.encoder
        torch.manual_seed(self.seed)
        if self.start:
            model, tokenizer = start.from_earlier(self.start.folder, self.start.task, task, settings)
        else:
            model, tokenizer = start.from_published(self.source, task, settings, self.label_map)
        if settings.int8 and model.packed and self.runtime.device == "cpu":
            self._round_frozen(model, tokenizer)
        # One validation at the very end would only repeat the scoring that follows, unless the user's code watches it.
        is_watched = (
            self.trainer.max_epochs > 1 or self.trainer.val_check_interval or any(plugins.targets(self._settings()))
        )
        batching = settings.model_dump(include={"max_tokens", "batch_size", "group_by_length"})
        data = ClaimsDataModule(
            task, train, held_out if is_watched else None, **batching, reading=self.reading, seed=self.seed
        )
        data.use_tokenizer(tokenizer, model.pad_id)
        tokens = data.train.tokens
        said = "%s: %d rows of %d tokens in all, %d cut at %d tokens."
        log.info(said, context.description, len(tokens.lengths), len(tokens.ids), tokens.rows_cut, settings.max_tokens)
        if settings.loss:
            checks.check_loss(f"{self.key}.loss", settings.loss, len(task.labels))
        kind, own = checks.module_class(self.key, settings)
        module = kind.starting_at(model, tokenizer, data, settings, self.optimizer, **own)
        checks.check_predicts_alone(self.key, module)
        facts = trainer.train(module, data, self.trainer, self.checkpoint, self.callbacks, self.runtime, context)
        checks.check_predicts_alone(self.key, module)
        return module, facts | {"rows_cut": tokens.rows_cut, "pooling": module.settings.pooling}

    def _round_frozen(self, model: "TextModel", tokenizer: "Tokenizer") -> None:
        from claimlab.networks import frozen_products
        from claimlab.networks.lower_layers import LowerLayers

        config, frozen = model.transformer.config, self.encoder.freeze_layers
        if not has_int8(config.to_dict()) or frozen >= config.num_hidden_layers:
            return
        if frozen:
            model.lower = LowerLayers.of(model, tokenizer, frozen, revision(self.source), self.runtime.cache)
        if self.encoder.lora_rank and frozen_products.is_faster(self.runtime.precision):
            frozen_products.round_frozen(model, tokenizer, frozen)

    @property
    def _origin(self) -> str:
        return origin(str(self.encoder.model)) if not self.start else read_json(self.start.folder / SPEC)["origin"]

    def _scratch(self) -> Path:
        """A folder that lasts as long as this scorer."""
        folder = Path(tempfile.mkdtemp(prefix="claimlab-"))
        weakref.finalize(self, shutil.rmtree, folder, ignore_errors=True)
        return folder
