"""Asks language models: concurrently, within a budget, and never twice for the same answer."""

import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any

from filelock import FileLock

from claimlab.cache import Items
from claimlab.networks.pretrained import revision
from claimlab.networks.runtime import Runtime
from claimlab.progress import log, progress_bar
from claimlab.records import ClaimlabError, DryRun, Task
from claimlab.settings import VoterSettings
from claimlab.storage import digest
from claimlab.voters.permission import Permission
from claimlab.voters.prompt import Reply, choice_prompt, is_lasting

LOCAL_PROMPTS_PER_CALL = 512
# After Ctrl-C, replies that arrive within this many seconds are still kept.
GRACE_SECONDS = 1
# By the kind of question, which answers are cached.
_LASTING: dict[str, Callable[[Any], bool]] = {"reply": is_lasting, "letters": lambda shares: shares is not None}


class Asker:
    def __init__(self, runtime: Runtime) -> None:
        self.runtime, self.permission = runtime, Permission()
        self._local_models: dict[str, Any] = {}
        self._loading = threading.Lock()

    def replies(
        self, voters: Mapping[str, VoterSettings], prompts: list[str], labels: Sequence[str]
    ) -> dict[str, list[Reply]]:
        answers = self._answers(voters, prompts, labels, "reply", lambda model, some: [model.reply(some[0], labels)])
        return {name: [Reply(*reply) for reply in replies] for name, replies in answers.items()}

    def label_shares(
        self, name: str, voter: VoterSettings, texts: Sequence[str], task: Task
    ) -> list[list[float] | None]:
        prompts, labels = [choice_prompt(text, task) for text in texts], task.labels
        return self._answers(
            {name: voter}, prompts, labels, "letters", lambda model, some: model.label_probabilities(some, labels)
        )[name]

    def _items(self, voter: VoterSettings, labels: Sequence[str], kind: str) -> Items:
        source = voter.model_dump(exclude={"api_key_env"})
        if not voter.base_url:
            source |= {"model": revision(str(voter.model)), "precision": self.runtime.precision}
        return self.runtime.cache.items([kind, source, labels])

    def _answers(
        self,
        voters: Mapping[str, VoterSettings],
        prompts: list[str],
        labels: Sequence[str],
        kind: str,
        call: Callable[..., Sequence[Any]],
    ) -> dict[str, list[Any]]:
        if not prompts:
            return {name: [] for name in voters}
        # Every question passes here, and before any of it leaves or any model is looked up on the hub.
        for name, voter in voters.items():
            self.permission.require(name, voter, can_be_replaced=kind == "reply")
        keys, answers = [digest(prompt) for prompt in prompts], {}
        stores = {name: self._items(voter, labels, kind) for name, voter in voters.items()}

        def cached(items: Items) -> dict[str, Any]:
            return {key: answer for key, answer in items.get(keys).items() if _LASTING[kind](answer)}

        if self.runtime.ask.dry_run and voters:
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
        budget, fetched = self.runtime.ask.max_calls, {}
        allowed = [key for key in missing if budget is None or next(self.runtime.calls) < budget]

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
        from claimlab.voters.endpoint import Endpoint, Signals

        log.info("Asking %s at %s with %s.", name, voter.base_url, voter.api_key_env or "no key")
        signals, faults = Signals(), []
        jobs: list[Future[None]] = []
        endpoint = Endpoint(name, voter, self.runtime.ask, signals)

        def work(key: str) -> None:
            try:
                if not signals.stop.is_set():
                    fetch(endpoint, [key])
            except Exception as error:
                faults.append(error)
                signals.stop.set()

        with ThreadPoolExecutor(self.runtime.ask.concurrency) as pool:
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
        from claimlab.voters.local import LocalModel

        with self._loading:
            if (key := voter.model_dump_json()) not in self._local_models:
                self._local_models[key] = LocalModel(voter, self.runtime, self.permission.is_given(voter))
            return self._local_models[key]
