"""The LightningModule behind every fine-tuned scorer."""

import inspect
import json
from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any, Self

import torch
from lightning.pytorch import LightningModule
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn import functional
from torchmetrics import MeanMetric
from torchmetrics.classification import MulticlassF1Score
from transformers import AutoConfig, AutoModelForSequenceClassification

from claimlab import plugins
from claimlab.finetune.datamodule import NOT_MARKED, Batch, ClaimsDataModule
from claimlab.finetune.optimizers import optimizer_and_schedule
from claimlab.finetune.parameters import choose_trained, parameter_groups, trained_change, without_lora
from claimlab.finetune.start import from_published
from claimlab.networks.adapter import write_adapter
from claimlab.networks.spec import ADAPTER, SPEC, fine_tuned
from claimlab.networks.text_model import TextModel, encoder_family
from claimlab.records import ClaimlabError, Task
from claimlab.settings import EncoderSettings, OptimizerSettings, ReadingSettings, validated

Loss = Callable[[Tensor, Tensor], Tensor]


def own_loss(key: str, config: Mapping[str, Any]) -> Loss:
    """A class is made with its arguments, and a function is given them at each call."""
    if inspect.isclass(target := plugins.resolve(key, config)):
        return plugins.build(key, config)
    return partial(target, **plugins.arguments(key, config))


@torch.no_grad()
def settled(logits: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """Where any of several labels will do, they share the target as the model itself shares them.

    Cross-entropy on those targets, less their entropy, is minus the log of the labels' summed probability, in value
    and in gradient. So a loss that takes probabilities needs no special case. The entropy comes second.
    """
    is_open = targets.sum(1) > 1.5
    shares = logits.masked_fill(targets == 0, -1e9).softmax(1)
    return torch.where(is_open[:, None], shares, targets), torch.special.entr(shares).sum(1) * is_open


class ClaimClassifier(LightningModule):
    """Start one with `from_pretrained`. A subclass may change anything about training, but not what is predicted.

    Its hyperparameters are plain values that rebuild it, so a checkpoint stands alone and needs no pickle.
    """

    class_weights: Tensor

    def __init__(
        self,
        config: dict[str, Any],
        tokenizer: str,
        task: dict[str, Any],
        class_weights: list[float],
        encoder: dict[str, Any],
        optimizer: dict[str, Any],
        transformer: Any = None,
    ) -> None:
        super().__init__()
        plain = {"config": config, "tokenizer": tokenizer, "task": task, "class_weights": class_weights}
        self.save_hyperparameters(plain | {"encoder": encoder, "optimizer": optimizer}, logger=False)
        self.task, self.labels = Task.from_json(task), task["labels"]
        self.settings = EncoderSettings(**{key: encoder[key] for key in encoder.keys() & EncoderSettings.model_fields})
        self.reading = ReadingSettings(**encoder["reading"]) if encoder.get("reading") else None
        self.model = transformer if isinstance(transformer, TextModel) else self._new_model(transformer)
        if encoder.get("marks_words"):
            self.model.add_marker()
        self.model.train(self.settings.dropout)
        choose_trained(self.model, self.settings)
        self.lr = optimizer["lr"]  # Where Lightning's learning-rate finder looks.
        self.own_loss: Loss | None = None
        self.register_buffer("class_weights", torch.tensor(class_weights), persistent=False)
        self.f1 = MulticlassF1Score(len(self.labels), average=None, sync_on_compute=False)
        self.mean_loss = MeanMetric(sync_on_compute=False)

    def _new_model(self, transformer: Any) -> TextModel:
        config, pooling = self.hparams["config"], self.settings.pooling
        if transformer is None:
            family = AutoModelForSequenceClassification if pooling == "model" else encoder_family(config["model_type"])
            transformer = family.from_config(AutoConfig.for_model(**config), trust_remote_code=False)
        if pooling == "model":
            return TextModel(transformer, "cross", packed=self.settings.packed)
        return TextModel(
            transformer, "classify", len(self.labels), self.settings.packed, "mean" if pooling == "auto" else pooling
        )

    @classmethod
    def from_pretrained(
        cls,
        model: str,
        data: ClaimsDataModule,
        *,
        encoder: Mapping[str, Any] | None = None,
        optimizer: Mapping[str, Any] | None = None,
        **own: Any,
    ) -> Self:
        """For the rows of `data`, which gets this model's tokenizer.

        `encoder` and `optimizer` take the config's keys, and `own` the arguments of a subclass.
        """
        settings = validated(EncoderSettings, {**(encoder or {}), **data.settings, "model": model}, "encoder")
        start, tokenizer = from_published(model, data.task, settings)
        data.use_tokenizer(tokenizer, start.pad_id)
        return cls.starting_at(
            start, tokenizer, data, settings, validated(OptimizerSettings, optimizer or {}, "optimizer"), **own
        )

    @classmethod
    def starting_at(
        cls,
        start: TextModel,
        tokenizer: Tokenizer,
        data: ClaimsDataModule,
        settings: EncoderSettings,
        optimizer: OptimizerSettings,
        /,
        **own: Any,
    ) -> Self:
        encoder = settings.model_dump(exclude={"model", "module", "loss"}) | {
            "reading": data.reading and data.reading.model_dump(),
            "marks_words": data.has_marks or start.marker is not None,
            "pooling": "model" if start.kind == "cross" else start.pooling,
        }
        module = cls(
            config=json.loads(start.transformer.config.to_json_string(use_diff=False)) | {"_name_or_path": ""},
            tokenizer=tokenizer.to_str(),
            task=asdict(data.task) | {"labels": list(data.task.labels)},
            class_weights=data.class_weights if settings.class_weights else [1.0] * len(data.task.labels),
            encoder=encoder,
            optimizer=optimizer.model_dump(),
            transformer=start,
            **own,
        )
        if settings.loss:
            module.own_loss = own_loss("loss", settings.loss)
        return module

    def forward(self, ids: Tensor, mask: Tensor, types: Tensor) -> Tensor:
        return self.model(ids, mask, types)

    def loss(self, logits: Tensor, targets: Tensor) -> Tensor:
        """Each row's loss. `targets` has a probability for each label: one-hot, or a teacher's."""
        if self.own_loss is not None:
            are_labels = bool((targets.amax(1) == 1).all())
            losses = self.own_loss(logits, targets.argmax(1) if are_labels else targets)
            return losses if losses.ndim == 0 else losses * (targets @ self.class_weights)
        smoothing, gamma = self.settings.label_smoothing, self.settings.focal_gamma
        losses = functional.cross_entropy(
            logits, targets, self.class_weights, reduction="none", label_smoothing=smoothing
        )
        if gamma:
            return losses * (1 - (logits.softmax(1) * targets).sum(1)).clamp(min=1e-6) ** gamma
        return losses

    def losses(self, batch: Batch) -> tuple[Tensor, Tensor]:
        if self.model.marker is None:
            logits, marks = self(batch.ids, batch.mask, batch.types), None
        else:
            logits, marks = self.model.with_marks(batch.ids, batch.mask, batch.types)
        targets, doubt = settled(logits, batch.targets)
        # A loss that is one number is the batch's mean.
        losses = self.loss(logits, targets).expand(len(logits)) - doubt * (targets @ self.class_weights)
        if marks is not None:
            taught = batch.marks != NOT_MARKED
            by_token = functional.binary_cross_entropy_with_logits(marks, (batch.marks == 1).float(), reduction="none")
            losses = losses + (by_token * taught).sum(1) / taught.sum(1).clamp(min=1)
        return losses * batch.weights, logits

    def training_step(self, batch: Batch, batch_index: int) -> Tensor:
        # A fixed divisor. The batch's own sum of weights would cancel them in small or accumulated batches.
        loss = self.losses(batch)[0].sum() / self.settings.batch_size
        self.log("train_loss", loss, prog_bar=True)
        return loss

    def validation_step(self, batch: Batch, batch_index: int) -> None:
        losses, logits = self.losses(batch)
        self.mean_loss.update(losses)
        self.f1.update(logits.argmax(1), settled(logits, batch.targets)[0].argmax(1))

    def on_validation_epoch_end(self) -> None:
        if not self.f1.update_called:
            return  # A subclass has a validation step of its own.
        per_class = self.f1.compute()
        # The mean is taken here because torchmetrics' own leaves absent classes out.
        headline = per_class[self.task.positive_index] if self.task.positive else per_class.mean()
        by_label = {f"val_f1_{label}": value for label, value in zip(self.labels, per_class, strict=True)}
        self.log_dict({"val_loss": self.mean_loss.compute(), "val_f1": headline, **by_label})
        self.f1.reset()
        self.mean_loss.reset()

    def predict_step(self, batch: Batch) -> Tensor:
        return self(batch.ids, batch.mask, batch.types).softmax(1)

    def setup(self, stage: str) -> None:
        data = getattr(self.trainer, "datamodule", None)
        if isinstance(data, ClaimsDataModule) and not hasattr(data, "train"):
            data.use_tokenizer(Tokenizer.from_str(self.hparams["tokenizer"]), self.model.pad_id)

    def configure_optimizers(self) -> Any:
        settings = OptimizerSettings(**self.hparams["optimizer"] | {"lr": self.lr})
        groups = parameter_groups(self, self.model.transformer, settings.lr, settings.layer_decay)
        # Lightning cannot clip gradients that a fused optimiser has yet to unscale.
        fused = not (self.trainer.gradient_clip_val and self.trainer.precision != "32-true")
        return optimizer_and_schedule(
            groups, settings, int(self.trainer.estimated_stepping_batches), self.trainer.max_epochs or 1, fused
        )

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        # A subclass that saves its own arguments would take the whole starting network in with them.
        checkpoint["hyper_parameters"].pop("transformer", None)

    def save_network(self, folder: Path, origin: str) -> None:
        model = without_lora(self.model) if self.settings.lora_rank else self.model
        model.save(folder, Tokenizer.from_str(self.hparams["tokenizer"]), fine_tuned(origin))

    def save_weights(self, folder: Path, origin: str, start: str) -> None:
        """As an adapter over the weights that it started from where that is possible, and else whole."""
        change, is_own = trained_change(self.model), (Path(start) / SPEC).is_file()
        if change is None or self.settings.prefix or (is_own and not (Path(start) / ADAPTER).is_file()):
            return self.save_network(folder, origin)
        write_adapter(folder, self.model, change, start, fine_tuned(origin))


def from_checkpoint(path: Path) -> ClaimClassifier:
    """The plain classifier in any subclass's checkpoint."""
    try:
        # Not load_from_checkpoint, which imports any `_instantiator` that the file names.
        saved = torch.load(path, "cpu", weights_only=True)
        names = ("config", "tokenizer", "task", "class_weights", "encoder", "optimizer")
        values = {name: saved["hyper_parameters"][name] for name in names}
        if sentences := values["encoder"].get("sentences"):  # As formats 1 and 2 wrote it.
            reading = ReadingSettings.of_reader(sentences, values["encoder"]["max_tokens"])
            values["encoder"] |= {"reading": reading.model_dump()}
        module = ClaimClassifier(**values)
        module.load_state_dict({name: saved["state_dict"][name] for name in module.state_dict()})
    except Exception as error:
        raise ClaimlabError(f"{path} is damaged, or is not a claimlab checkpoint. Use the run's folder.") from error
    return module
