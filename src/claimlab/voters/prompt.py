"""What a language model is asked, and how its reply is read."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from string import ascii_uppercase
from typing import Any, NamedTuple, Self

import numpy as np
from jinja2 import StrictUndefined, Template, TemplateError
from jinja2.sandbox import SandboxedEnvironment

from claimlab.data.files import read_text
from claimlab.data.labels import match_label
from claimlab.records import NOT_ENOUGH_INFO, REFUTES, SUPPORTS, ClaimlabError, Claims, Task, Vote
from claimlab.settings import Recipe

LEAST_LETTER_MASS = 0.01
_MEANINGS = {SUPPORTS: "True", REFUTES: "False", NOT_ENOUGH_INFO: "Not known"}
_REFUSAL = re.compile(r"\b(I (can ?not|can't|won't|am unable|'m unable)|I'm sorry|I am sorry)\b", re.IGNORECASE)


class Reply(NamedTuple):
    text: str
    # "stop", or why there is no answer.
    ending: str

    @classmethod
    def without_answer(cls, ending: str) -> "Reply":
        return cls(ending, ending)


def is_lasting(reply: Any) -> bool:
    """Whether it is an answer or a true refusal. Earlier releases also cached cut-off replies and passing faults."""
    text, ending = reply
    return ending in ("stop", "refusal") and isinstance(text, str) and bool(text)


def letter_shares(masses: Sequence[float]) -> list[float]:
    """Each letter's share, or nothing where the model was about to write something else."""
    total = sum(masses)
    return [mass / total for mass in masses] if total >= LEAST_LETTER_MASS else []


def _quoted(text: str) -> str:
    # Escaping "<" keeps a chat template's control tokens, such as <|im_end|>, out of the prompt.
    return json.dumps(text, ensure_ascii=False).replace("<", "\\u003c").replace("[INST]", "\\u005bINST]")


@dataclass(frozen=True)
class Prompt:
    template: str
    examples: list[dict[str, str]]

    @classmethod
    def build(cls, recipe: Recipe, task: Task, train: Claims) -> Self:
        """Examples take the labels in turn, from `train` alone."""
        name = "checkworthy" if recipe.task.name == "checkworthy" else "verification"
        template = read_text(Path(recipe.ask.template or Path(__file__).parent / "prompts" / f"{name}.jinja"))
        if recipe.ask.examples > len(train):
            raise ClaimlabError("ask.examples needs rows that no fold holds out. Use fewer folds or data.validation=.")
        order = np.random.default_rng(recipe.data.split_seed).permutation(len(train))
        truth = task.encode(train.labels)[order]
        turn = np.empty_like(truth)
        for label in range(len(task.labels)):
            turn[truth == label] = np.arange((truth == label).sum())
        chosen = train.take(order[np.argsort(turn, kind="stable")][: recipe.ask.examples])
        pairs = zip(chosen.texts, chosen.labels or (), strict=True)
        prompt = cls(template, [{"text": text, "label": label} for text, label in pairs])
        if prompt.render("one", task.labels) == prompt.render("another", task.labels):
            raise ClaimlabError(f"{recipe.ask.template} never shows the passage. Put {{{{ text | quoted }}}} in it.")
        return prompt

    @cached_property
    def _compiled(self) -> Template:
        # Sandboxed, since the template travels inside saved models.
        environment = SandboxedEnvironment(undefined=StrictUndefined)
        environment.filters["quoted"] = _quoted
        return environment.from_string(self.template)

    def render(self, text: str, labels: Sequence[str]) -> str:
        try:
            return self._compiled.render(text=text, labels=labels, examples=self.examples)
        except TemplateError as error:
            raise ClaimlabError(
                f"The prompt template is faulty ({error}). It can use text, labels, examples."
            ) from None


def letters_for(labels: Sequence[str]) -> str:
    if len(labels) > len(ascii_uppercase):
        raise ClaimlabError(f"A knowledge voter can choose among at most {len(ascii_uppercase)} labels.")
    return ascii_uppercase[: len(labels)]


def choice_prompt(text: str, task: Task) -> str:
    """A question whose answer is one letter, so that one forward pass gives every label's probability."""
    meanings = [_MEANINGS.get(task.stance(label) or "", label) for label in task.labels]
    shown = meanings if len(set(meanings)) == len(meanings) else task.labels
    options = (f"{letter}. {name}" for letter, name in zip(letters_for(task.labels), shown, strict=True))
    return "\n".join(["From what you know, which fits the claim? Reply with one letter.", *options, _quoted(text)])


def read_reply(voter: str, reply: Reply, labels: Sequence[str]) -> Vote:
    if reply.ending != "stop":
        return Vote(voter, None, abstained=reply.ending)
    # An unfinished think block is all thought, and holds no answer.
    answer = re.sub(r"^\s*<think>.*?(</think>|\Z)|^[^{]*?</think>", "", reply.text, count=1, flags=re.DOTALL)
    votes, decoder, position = {}, json.JSONDecoder(strict=False), 0
    while (start := answer.find("{", position)) >= 0:
        try:
            found, position = decoder.raw_decode(answer, start)
        except (ValueError, RecursionError):
            position = start + 1
            continue
        fields = {key.casefold(): value for key, value in found.items()}
        if label := match_label(str(fields.get("label", "")).strip(" ."), labels):
            reasoning = str(fields.get("reasoning", "")).encode(errors="replace").decode()
            votes[label] = Vote(voter, label, reasoning)
    if len(votes) == 1:
        return votes.popitem()[1]
    return Vote(voter, None, abstained="refusal" if not votes and _REFUSAL.search(answer) else "unusable")
