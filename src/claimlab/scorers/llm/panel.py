"""Asks the voters: concurrently, within a budget, and never twice for the same reply."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from filelock import FileLock

from claimlab.cache import Cache, Items
from claimlab.data.votes import read_votes
from claimlab.progress import log, progress_bar
from claimlab.records import ClaimlabError, Claims, DryRun, Scores, Task, Vote
from claimlab.scorers.llm.prompt import Prompt, Reply, choice_prompt, is_lasting, read_reply
from claimlab.scorers.pretrained import revision
from claimlab.scorers.runtime import Runtime
from claimlab.settings import Recipe, VoterSettings
from claimlab.storage import digest

LOCAL_PROMPTS_PER_CALL = 512
# After Ctrl-C, replies that arrive within this many seconds are still kept.
GRACE_SECONDS = 1
# By the kind of question, which answers are cached.
_LASTING: dict[str, Callable[[Any], bool]] = {"reply": is_lasting, "letters": lambda shares: shares is not None}


def stored_votes(
    files: Sequence[str], labels: Sequence[str], known: Claims, encoding: str | None = None
) -> dict[str, Sequence[str | None]]:
    texts = dict(zip(known.ids, known.texts, strict=True))
    votes = read_votes(files, labels, encoding)
    return {key: (label, digest(texts[key]) if key in texts else None) for key, label in votes.items()}


@dataclass
class Panel:
    recipe: Recipe
    task: Task
    prompt: Prompt
    # By voter and id: the stored label, and the digest of the text that had this id in training, if any did.
    stored: dict[str, dict[str, Sequence[str | None]]]
    runtime: Runtime
    cache: Cache
    calls: int = 0
    local_models: dict[str, Any] = field(default_factory=dict)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.task.labels

    def ask(self, claims: Claims) -> list[tuple[Vote, ...]]:
        prompts = [self.prompt.render(text, self.labels) for text in claims.texts]
        models = {name: voter for name, voter in self.recipe.voters.items() if not voter.file}
        replies = self._answers(models, prompts, "reply", lambda model, some: [model.reply(some[0], self.labels)])
        columns = [
            [read_reply(name, Reply(*reply), self.labels) for reply in replies[name]]
            if name in models
            else [self._stored_vote(name, *row) for row in zip(claims.ids, claims.texts, strict=True)]
            for name in self.recipe.voters
        ]
        for name, votes in zip(self.recipe.voters, columns, strict=True):
            if votes and not any(vote.label for vote in votes):
                log.warning("The voter %s abstained on all %d rows (%s).", name, len(votes), votes[0].abstained)
        return list(zip(*columns, strict=True))

    def knowledge(self, claims: Claims) -> Scores:
        """What a model knows of each claim, as label probabilities from one forward pass."""
        assert self.recipe.knowledge.voter is not None
        prompts = [choice_prompt(text, self.task) for text in claims.texts]
        voter = {"knowledge": self.recipe.knowledge.voter}
        rows = self._answers(
            voter, prompts, "letters", lambda model, some: model.label_probabilities(some, self.labels)
        )
        scored = np.array([bool(row) for row in rows["knowledge"]], dtype=bool)
        return Scores.of(claims.ids, self.labels, np.array(list(filter(None, rows["knowledge"]))), scored)

    def _stored_vote(self, name: str, row_id: str, text: str) -> Vote:
        label, voted_on = self.stored[name].get(row_id, (None, None))
        # Another file may use the same ids for other claims.
        label = label if voted_on in (None, digest(text)) else None
        return Vote(name, label, abstained=None if label else "no stored vote")

    def _items(self, voter: VoterSettings, kind: str) -> Items:
        source = voter.model_dump(exclude={"api_key_env"})
        if not voter.base_url:
            source |= {"model": revision(str(voter.model)), "precision": self.runtime.precision}
        return self.cache.items([kind, source, self.labels])

    def _answers(
        self, voters: dict[str, VoterSettings], prompts: list[str], kind: str, call: Callable[..., Sequence[Any]]
    ) -> dict[str, list[Any]]:
        keys, answers = [digest(prompt) for prompt in prompts], {}
        stores = {name: self._items(voter, kind) for name, voter in voters.items()}

        def cached(items: Items) -> dict[str, Any]:
            return {key: answer for key, answer in items.get(keys).items() if _LASTING[kind](answer)}

        if self.recipe.ask.dry_run and voters:
            needed = {name: len(set(keys) - cached(items).keys()) for name, items in stores.items()}
            if any(needed.values()):
                raise DryRun(needed)
        for name, items in stores.items():
            # Parallel trials take turns, so that none pays for a reply that another is fetching.
            with FileLock(items.path.with_suffix(".lock")):
                known = cached(items)
                missing = {key: prompt for key, prompt in zip(keys, prompts, strict=True) if key not in known}
                known |= self._fetch(name, voters[name], missing, items, call, kind)
            answers[name] = [known[key] for key in keys]
        return answers

    def _fetch(
        self,
        name: str,
        voter: VoterSettings,
        missing: dict[str, str],
        items: Items,
        call: Callable[..., Any],
        kind: str,
    ) -> dict[str, Any]:
        budget, fetched = self.recipe.ask.max_calls, {}
        allowed = list(missing)[: None if budget is None else max(budget - self.calls, 0)]
        self.calls += len(allowed)

        def fetch(model: Any, keys: list[str]) -> None:
            answers = dict(zip(keys, call(model, [missing[key] for key in keys]), strict=True))
            # Kept at once, so that they outlive an error or Ctrl-C.
            items.put({key: answer for key, answer in answers.items() if _LASTING[kind](answer)})
            fetched.update(answers)
            bar.update(len(keys))

        with progress_bar(name, len(allowed), "call") as bar:
            if voter.base_url and allowed:
                self._ask_endpoint(name, voter, allowed, fetch)
            else:
                size = LOCAL_PROMPTS_PER_CALL if kind == "letters" else 1
                for start in range(0, len(allowed), size):
                    fetch(self._local_model(voter), allowed[start : start + size])
        if len(allowed) < len(missing):
            raise ClaimlabError(
                f"ask.max_calls={budget} is spent, with {len(missing) - len(allowed)} rows left for {name}. "
                "Finished answers are kept: run the same command again to go on."
            )
        return fetched

    def _ask_endpoint(
        self, name: str, voter: VoterSettings, keys: list[str], fetch: Callable[[Any, list[str]], None]
    ) -> None:
        from claimlab.scorers.llm.endpoint import Endpoint, Signals

        log.info("Asking %s at %s with %s.", name, voter.base_url, voter.api_key_env or "no key")
        signals, faults = Signals(), []
        jobs: list[Future[None]] = []
        endpoint = Endpoint(name, voter, self.recipe.ask, signals)

        def work(key: str) -> None:
            try:
                if not signals.stop.is_set():
                    fetch(endpoint, [key])
            except Exception as error:
                faults.append(error)
                signals.stop.set()

        with ThreadPoolExecutor(self.recipe.ask.concurrency) as pool:
            try:
                jobs.extend(pool.submit(work, key) for key in keys)
                wait(jobs)
            finally:
                signals.stop.set()
                try:
                    wait(jobs, GRACE_SECONDS)
                finally:
                    signals.abandon.set()
        if faults:
            raise faults[0]

    def _local_model(self, voter: VoterSettings) -> Any:
        from claimlab.scorers.llm.local import LocalModel

        if (key := voter.model_dump_json()) not in self.local_models:
            self.local_models[key] = LocalModel(voter, self.runtime)
        return self.local_models[key]
