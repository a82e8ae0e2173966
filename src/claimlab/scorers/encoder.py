"""A fine-tuned transformer as a scorer: of the claim alone, or, as the reader, of the claim beside its evidence."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from claimlab.progress import log
from claimlab.records import ClaimlabError, Claims, Evidence, Floats, Mask, Scores, Task, softmax
from claimlab.scorers.network import Network
from claimlab.scorers.pretrained import position_limit, revision
from claimlab.scorers.protocol import Workshop
from claimlab.scorers.runtime import Runtime
from claimlab.scorers.tokens import Input, tokenize
from claimlab.settings import CheckpointSettings, EncoderSettings, OptimizerSettings, TrainerSettings
from claimlab.storage import link_folder, read_json, remove, write_json


def premise(sentences: tuple[Evidence, ...]) -> str:
    """Sentences as one passage. Each page's title stands before them, since "He was born..." names nobody."""
    parts, title = [], ""
    for sentence in sentences:
        parts.append(f"{sentence.title} : {sentence.text}" if sentence.title not in ("", title) else sentence.text)
        title = sentence.title
    return " ".join(parts)


@dataclass
class EncoderScorer:
    """With `sentences` above zero it is the reader, and abstains on claims that have no evidence."""

    encoder: EncoderSettings = field(default_factory=EncoderSettings)
    optimizer: OptimizerSettings = field(default_factory=OptimizerSettings)
    trainer: TrainerSettings = field(default_factory=TrainerSettings)
    checkpoint: CheckpointSettings = field(default_factory=CheckpointSettings)
    sentences: int = 0
    seed: int = 0
    runtime: Runtime = field(default_factory=Runtime)
    labels: tuple[str, ...] = field(init=False)
    network: Network = field(init=False)

    def check(self) -> None:
        model = str(self.encoder.model)
        if self.encoder.max_tokens > (limit := position_limit(model)):
            raise ClaimlabError(f"{model} reads at most {limit} tokens. Lower max_tokens.")
        # Lightning is slow to import, so it is asked only about arguments that the settings do not check.
        if self.trainer.model_extra or self.trainer.devices != 1 or self.trainer.accelerator != "auto":
            from claimlab.scorers.training import build_trainer

            build_trainer(self.trainer, self.runtime, [], validate=True)

    def identity(self) -> Any:
        return [
            self.encoder.model_dump(exclude={"model"}),
            revision(str(self.encoder.model)),
            self.optimizer.model_dump(),
            self.trainer.model_dump(exclude={"accelerator", "precision"}),
            self.checkpoint.model_dump(exclude={"every_steps"})
            | ({"version": 2} if self.checkpoint.looks_at_held_out else {}),
            [self.sentences, self.seed, self.runtime.device, self.runtime.precision],
        ]

    def reads(self, claims: Claims) -> Any:
        inputs, readable = self._inputs(claims)
        return [inputs, readable.tolist(), claims.soft_labels]

    def _inputs(self, claims: Claims) -> tuple[list[Input], Mask]:
        if not self.sentences:
            return list(claims.texts), np.ones(len(claims), dtype=bool)
        pairs = zip(claims.found, claims.texts, strict=True)
        return [(premise(found[: self.sentences]), text) for found, text in pairs if found], claims.covered

    def fit(self, task: Task, train: Claims, held_out: Claims | None, workshop: Workshop) -> dict[str, Any]:
        import torch

        from claimlab.scorers import training
        from claimlab.scorers.datamodule import ClaimsDataModule, Examples
        from claimlab.scorers.module import ClaimClassifier
        from claimlab.scorers.text_model import pretrained_parts

        settings, model = self.encoder, str(self.encoder.model)
        torch.manual_seed(self.seed)
        transformer, tokenizer = pretrained_parts(model, "classify")

        def examples(claims: Claims | None) -> Examples | None:
            inputs, readable = self._inputs(claims) if claims else ([], None)
            if not claims or not inputs:
                return None
            targets = claims.soft_labels or np.eye(len(task.labels))[task.encode(claims.labels)]
            return Examples(tokenize(tokenizer, inputs, settings.max_tokens), np.array(targets)[readable])

        if (taught := examples(train)) is None:
            raise ClaimlabError("No training claim has evidence for the reader. `claimlab audit` shows the coverage.")
        rows, cut = len(taught.targets), taught.tokens.rows_cut
        log.info("%s: %d rows, %d cut at %d tokens.", workshop.description, rows, cut, settings.max_tokens)
        module = ClaimClassifier(
            config=json.loads(transformer.config.to_json_string(use_diff=False)) | {"_name_or_path": ""},
            tokenizer=tokenizer.to_str(),
            task={"labels": list(task.labels), "metric": task.metric, "positive": task.positive},
            class_weights=self._class_weights(taught.targets),
            encoder=settings.model_dump(exclude={"model"}) | {"sentences": self.sentences},
            optimizer=self.optimizer.model_dump(),
            transformer=transformer,
        )
        # One validation at the very end would only repeat the scoring that follows.
        one_look = self.trainer.max_epochs == 1 and not self.trainer.val_check_interval
        watched = None if one_look else examples(held_out)
        batching = settings.batch_size, settings.group_by_length, self.seed
        data = ClaimsDataModule(taught, watched, module.model.pad_id, *batching)
        facts = training.train(module, data, self.trainer, self.checkpoint, self.runtime, workshop)
        self._adopt(module, workshop.folder / "network", f"fine-tuned {Path(model).name}@{revision(model)}")
        return facts | {"rows_cut": cut}

    def _class_weights(self, targets: Floats) -> list[float]:
        rows, classes = targets.shape
        if not self.encoder.class_weights:
            return [1.0] * classes
        return (rows / (classes * np.maximum(targets.sum(axis=0), 1))).tolist()

    def _adopt(self, module: Any, folder: Path, origin: str) -> None:
        from tokenizers import Tokenizer

        remove(folder)
        module.model.save(folder, Tokenizer.from_str(module.hparams["tokenizer"]), origin)
        self.labels, self.network = tuple(module.labels), Network(folder, self.runtime)

    @classmethod
    def from_checkpoint(cls, path: Path, scratch: Path, runtime: Runtime) -> tuple[Self, Task]:
        """The encoder in a Lightning checkpoint, unpacked into `scratch`."""
        import torch

        from claimlab.scorers.module import ClaimClassifier

        try:
            # Not load_from_checkpoint, which imports any `_instantiator` that the file names.
            saved = torch.load(path, "cpu", weights_only=True)
            module = ClaimClassifier(**saved["hyper_parameters"])
            module.load_state_dict(saved["state_dict"])
        except Exception as error:
            raise ClaimlabError(f"{path} is damaged, or is not a claimlab checkpoint. Use the run's folder.") from error
        encoder, task = dict(module.hparams["encoder"]), module.hparams["task"]
        scorer = cls(sentences=encoder.pop("sentences"), encoder=EncoderSettings(**encoder), runtime=runtime)
        scorer._adopt(module, scratch, path.name)
        return scorer, Task(scorer.labels, task["metric"], task["positive"])

    def score(self, claims: Claims) -> Scores:
        inputs, readable = self._inputs(claims)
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
