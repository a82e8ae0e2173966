"""The one scorer that reads evidence: a premise builder, a network, a label map and a calibration.

Training is a setting. The network is used as it was published, or its head, LoRA adapters or all its weights learn.
"""

from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from claimlab.data.labels import how_to_map, output_stances
from claimlab.decision.calibrate import Calibration
from claimlab.networks.network import Network, architecture
from claimlab.networks.pretrained import classifier_outputs, revision
from claimlab.networks.runtime import Runtime
from claimlab.networks.spec import WEIGHTS
from claimlab.records import VERIFICATION_LABELS, ClaimlabError, Claims, Scores, Task
from claimlab.scorers.finetuned import FineTuned, Start
from claimlab.scorers.judging import Judge
from claimlab.scorers.protocol import FitContext
from claimlab.settings import EncoderSettings, ReadingSettings, Recipe, VerifierSettings
from claimlab.settings.built_in import DEFAULT, choice, weights_of
from claimlab.storage import link_folder, read_json, remove, write_json

if TYPE_CHECKING:
    from claimlab.finetune.module import ClaimClassifier

STATE, SECOND = "scorer.json", "second"


@dataclass
class Verifier(FineTuned):
    """It abstains on claims that have no evidence."""

    reading: ReadingSettings = field(default_factory=ReadingSettings)
    learns: bool = True
    int8: bool = False
    calibration: Calibration = field(default_factory=Calibration)
    # The parts of the training rows that fit its temperatures, and teach nothing else.
    calibrate_on: tuple[str, ...] = ()
    # It answers in this one's place wherever this one's verdict has a probability below `passes_below`.
    second: "Verifier | None" = None
    passes_below: float = 0.0
    task: Task = field(init=False)
    # The network's outputs, and the stance of each.
    outputs: Task = field(init=False)

    reads_evidence = True

    def __post_init__(self) -> None:
        self.sentences = max(self.reading.sentences, self.second.sentences if self.second else 0)
        self.trains = self.learns or bool(self.calibrate_on)

    @classmethod
    def of_settings(cls, key: str, settings: VerifierSettings, recipe: Recipe, runtime: Runtime) -> Self:
        own = {"reading": settings.reading, "learns": settings.train != "none", "int8": settings.int8}
        calibration = Calibration(settings.temperature, settings.nei_temperature)
        own |= {"calibration": calibration, "calibrate_on": tuple(settings.calibrate_on)}
        if settings.passes_below and settings.train == "none":
            second = VerifierSettings(**choice("verifier", DEFAULT))
            second = second.model_copy(update=settings.model_dump(include={"int8", "finds_deciding"}))
            own |= {"second": cls.of_settings(key, second, recipe, runtime), "passes_below": settings.passes_below}
        layers = architecture(weights_of(str(settings.model))).get("num_hidden_layers", 0)
        if settings.train in ("lora", "all") and 0 < layers <= (settings.freeze_layers or 0):
            raise ClaimlabError(f"{key}.freeze_layers leaves none of the {layers} layers to train. Or give train=head.")
        verifier = cls.of_recipe(key, settings.encoder(layers), recipe, runtime, **own)
        if settings.train == "none" or settings.pooling == "auto":
            verifier.starting_outputs()
        return verifier

    def starting_outputs(self) -> Task:
        if self.start:
            return self.start.task
        names, needs_three = classifier_outputs(self.source), self.reading.passage == "singly"
        stances = output_stances(names, self.label_map)
        if stances and not (needs_three and len(stances) < len(VERIFICATION_LABELS)):
            return Task(tuple(names), stances=tuple(stances))
        if needs_three:
            cure = "Choose a model whose id2label names entailment, contradiction and neutral."
        elif len(names) in (2, 3):
            cure = how_to_map(names)
        else:
            cure = "Choose a sequence classifier with two labels or three."
        has = f"the labels {', '.join(names)}" if names else "no trained classification head"
        raise ClaimlabError(f"The model {self.source} has {has}. {cure}")

    def untuned(self) -> Self | None:
        """The checker that training starts from, if it is one."""
        is_checker = self.start or output_stances(classifier_outputs(self.source), self.label_map)
        return replace(self, learns=False, calibrate_on=()) if self.learns and is_checker else None

    def check(self) -> None:
        if self.learns:
            super().check()

    def identity(self) -> Any:
        network = super().identity() if self.learns else [revision(self.source), self.label_map]
        own = [network, self.reading.model_dump(), self.int8, self.calibration.temperatures, self.calibrate_on]
        return [*own, self.passes_below, self.second.identity()] if self.second else own

    def reads(self, claims: Claims) -> Any:
        return [super().reads(claims), [[repr(one) for one in found] for found in claims.found], claims.parts]

    def fit(self, task: Task, train: Claims, held_out: Claims | None, context: FitContext | None) -> dict[str, Any]:
        if unknown := set(self.calibrate_on) - set(train.parts or ()):
            raise ClaimlabError(f"{self.key}.calibrate_on names {unknown.pop()}, which is no training file's name.")
        calibrating, facts = np.flatnonzero(np.isin(train.parts or [], self.calibrate_on)), dict[str, Any]()
        if self.learns:
            assert context
            module, facts = self._trained(task, train.without(calibrating), held_out, context)
            self.adopt(module, context.folder / WEIGHTS, self._origin)
            # Any biases or correction were fitted to the weights as they were.
            self.calibration = Calibration(**self.calibration.temperatures)
        else:
            self.task, self.outputs = task, self.starting_outputs()
            if not (task.has_stances or self.reading.passage == "singly"):
                raise ClaimlabError("A verifier needs each label's stance. Give them with task.label_map.")
            self.network = Network.frozen(self.source, "cross", self.runtime, self.int8)
        if self.second:
            self.second.fit(task, train, held_out, context)
        if len(calibrating):
            self.calibration = self._calibration(train.take(calibrating))
            facts |= self.calibration.temperatures
        return facts

    def adopt(self, module: "ClaimClassifier", folder: Path, origin: str) -> None:
        remove(folder)
        self.task = self.outputs = module.task
        if self.int8:
            module.save_weights(folder, origin, self.source)
            self.network = Network.frozen(str(folder), "cross", self.runtime, int8=True)
        else:
            module.save_network(folder, origin)
            self.network = Network(folder, self.runtime)
        self.start = Start(folder, module.task)

    def _calibration(self, claims: Claims) -> Calibration:
        reading = self.reading.model_copy(update={"finds_deciding": False})
        scores = replace(self.judge, reading=reading, calibration=Calibration()).scores(claims)
        rows = np.flatnonzero(scores.scored)
        return Calibration.fitted(self.task, scores.take(rows), self.task.allowed(claims.take(rows)))

    @property
    def judge(self) -> Judge:
        return Judge(self.network, self.reading, self.outputs, self.task, self.calibration, self.key)

    def score(self, claims: Claims) -> Scores:
        if not self.second:
            return self.judge.scores(claims)
        scores = self.judge.scores(claims, self.passes_below)
        unsure = scores.scored & (scores.confidence < self.passes_below)
        kept, passed = np.flatnonzero(~unsure), np.flatnonzero(unsure)
        both = Scores.join([scores.take(kept), self.second.score(claims.take(passed))])
        return both.take(np.argsort(np.concatenate([kept, passed])))

    def save(self, folder: Path) -> None:
        link_folder(self.network.folder, folder / "network")
        if self.start and self.start.folder != self.network.folder:
            link_folder(self.start.folder, folder / WEIGHTS)
        state: dict[str, Any] = {
            "reading": self.reading.model_dump(),
            "task": asdict(self.task),
            "outputs": asdict(self.outputs),
        }
        if self.second:
            (folder / SECOND).mkdir()
            self.second.save(folder / SECOND)
            state["passes_below"] = self.passes_below
        model = None if self.start else self.encoder.model
        write_json(folder / STATE, state | {"model": model, "calibration": self.calibration.save(folder)})

    @classmethod
    def load(cls, folder: Path, runtime: Runtime) -> Self:
        verifier = cls.from_state(state := read_json(folder / STATE), folder, Network(folder / "network", runtime))
        if "passes_below" in state:
            verifier.second, verifier.passes_below = cls.load(folder / SECOND, runtime), state["passes_below"]
        return verifier

    @classmethod
    def from_state(cls, state: dict[str, Any], folder: Path, network: Network) -> Self:
        encoder, reading = EncoderSettings(model=state["model"]), ReadingSettings(**state["reading"])
        calibration = Calibration.load(folder, state["calibration"])
        verifier = cls(encoder, runtime=network.runtime, key="verifier", reading=reading, calibration=calibration)
        verifier.task, verifier.outputs = Task.from_json(state["task"]), Task.from_json(state["outputs"])
        verifier.network = network
        if (folder / WEIGHTS).is_dir() or not network.spec.int8:
            verifier.start = Start(
                folder / WEIGHTS if (folder / WEIGHTS).is_dir() else network.folder, verifier.outputs
            )
        return verifier


SCORER = Verifier
