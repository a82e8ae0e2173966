"""A model's voters: language models and stored votes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from claimlab.data.answers import read_votes
from claimlab.networks.runtime import Runtime
from claimlab.progress import log
from claimlab.records import ClaimlabError, Claims, Task, Vote
from claimlab.settings import Recipe, VoterSettings, merged, validated
from claimlab.storage import digest, read_json, write_json
from claimlab.voters.asking import Asker
from claimlab.voters.prompt import Prompt, read_reply

PANEL = "panel.json"


def _stored_votes(
    voter: VoterSettings, labels: Sequence[str], known: Claims, encoding: str | None = None
) -> dict[str, Sequence[str | None]]:
    texts = dict(zip(known.ids, known.texts, strict=True))
    votes = read_votes(voter.file, labels, voter.encoding or encoding)
    return {key: (label, digest(texts[key]) if key in texts else None) for key, label in votes.items()}


@dataclass(frozen=True)
class Panel:
    voters: dict[str, VoterSettings]
    labels: tuple[str, ...]
    prompt: Prompt
    # By voter and id: the stored label, and the digest of the text that had this id in training, if any did.
    stored: dict[str, dict[str, Sequence[str | None]]]
    asker: Asker

    @classmethod
    def build(
        cls, recipe: Recipe, task: Task, train: Claims, held_out: Claims, test: Claims | None, runtime: Runtime
    ) -> Self:
        """`train` has the rows that no fold holds out."""
        known, stored, asker = Claims.join([test or Claims([], []), train, held_out]), {}, Asker(runtime)
        for name, voter in recipe.voters.items():
            if voter.file:
                stored[name] = _stored_votes(voter, task.labels, known, recipe.data.encoding)
                if stored[name].keys().isdisjoint(held_out.ids):
                    raise ClaimlabError(
                        f"{voter.file[0]} has a vote for none of the held-out rows. Votes are matched by id."
                    )
            else:
                asker.permission.remember(voter)
        return cls(recipe.voters, task.labels, Prompt.build(recipe, task, train), stored, asker)

    def save(self, folder: Path) -> None:
        prompt = {"template": self.prompt.template, "examples": self.prompt.examples}
        write_json(folder / PANEL, {"prompt": prompt, "stored": self.stored})

    @classmethod
    def load(
        cls, folder: Path, saved: Mapping[str, Any], changes: Mapping[str, Any], task: Task, runtime: Runtime
    ) -> Self:
        """`saved` has each voter's settings, and `changes` those that this user gave. A new file is read again."""
        voters = {name: validated(VoterSettings, one, f"voters.{name}") for name, one in merged(saved, changes).items()}
        new_files = [name for name, one in changes.items() if one.get("file")]
        state = read_json(folder / PANEL)
        stored = state["stored"] | {
            name: _stored_votes(voters[name], task.labels, Claims([], [])) for name in new_files
        }
        asker = Asker(runtime)
        for name, one in changes.items():
            if one.get("base_url" if voters[name].base_url else "model"):
                asker.permission.give(voters[name])
        return cls(voters, task.labels, Prompt(**state["prompt"]), stored, asker)

    def ask(self, claims: Claims) -> list[tuple[Vote, ...]]:
        prompts = [self.prompt.render(text, self.labels) for text in claims.texts]
        models = {name: voter for name, voter in self.voters.items() if not voter.file}
        replies = self.asker.replies(models, prompts, self.labels)
        columns = [
            [read_reply(name, reply, self.labels) for reply in replies[name]]
            if name in models
            else [self._stored_vote(name, *row) for row in zip(claims.ids, claims.texts, strict=True)]
            for name in self.voters
        ]
        for name, votes in zip(self.voters, columns, strict=True):
            if votes and not any(vote.label for vote in votes):
                log.warning("The voter %s abstained on all %d rows (%s).", name, len(votes), votes[0].abstained)
        return list(zip(*columns, strict=True))

    def _stored_vote(self, name: str, row_id: str, text: str) -> Vote:
        label, voted_on = self.stored[name].get(row_id, (None, None))
        # Another file may use the same ids for other claims.
        label = label if voted_on in (None, digest(text)) else None
        return Vote(name, label, abstained=None if label else "no stored vote")
