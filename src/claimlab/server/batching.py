"""One thread runs the model. Each batch has claims of every waiting request, so a long one cannot starve the rest."""

import asyncio
import threading
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from claimlab.model.model import Model
from claimlab.records import Claims, Verdict

# A batch is filled to last about this long, which is how long a new request waits for its turn.
SECONDS_PER_BATCH = 0.75
SMALLEST_BATCH, LARGEST_BATCH = 2, 512
# So much text costs about as much again as a plain claim.
CHARACTERS_PER_UNIT = 2000


@dataclass(eq=False)
class Job:
    model: Model
    claims: Claims
    loop: asyncio.AbstractEventLoop
    answers: asyncio.Queue[list[Verdict] | Exception] = field(default_factory=asyncio.Queue)
    taken: int = 0

    @property
    def kind(self) -> tuple[int, bool]:
        """Jobs of one kind can share a batch."""
        return id(self.model), self.claims.evidence is None

    def cost(self, row: int) -> float:
        given = self.claims.evidence[row] if self.claims.evidence else ()
        return 1 + (len(self.claims.texts[row]) + sum(len(one.text) for one in given)) / CHARACTERS_PER_UNIT

    def tell(self, result: list[Verdict] | Exception) -> None:
        with suppress(RuntimeError):  # The server has stopped.
            self.loop.call_soon_threadsafe(self.answers.put_nowait, result)


Batch = dict[Job, list[int]]


class Batcher:
    def __init__(self) -> None:
        self._jobs: list[Job] = []
        self._changed = threading.Condition()
        # By whether the claims need searching for: the cost that fits in a batch.
        self._budget = {True: float(SMALLEST_BATCH), False: float(SMALLEST_BATCH)}
        self._open = True
        self._worker = threading.Thread(target=self._work, name="model", daemon=True)
        self._worker.start()

    def close(self) -> None:
        with self._changed:
            self._open = False
            self._changed.notify()
        self._worker.join()

    async def verdicts(self, model: Model, claims: Claims) -> AsyncGenerator[Verdict, None]:
        """In order, as they are ready. Closing the generator drops the claims that are still waiting."""
        job, left = Job(model, claims, asyncio.get_running_loop()), len(claims)
        if not left:
            return
        with self._changed:
            self._jobs.append(job)
            self._changed.notify()
        try:
            while left:
                if isinstance(result := await job.answers.get(), Exception):
                    raise result
                left -= len(result)
                for verdict in result:
                    yield verdict
        finally:
            with self._changed, suppress(ValueError):
                self._jobs.remove(job)

    def _next_batch(self) -> Batch:
        """A claim of each job in turn. Those that are not finished go to the back of the queue."""
        kind, spent = self._jobs[0].kind, 0.0
        batch: Batch = {job: [] for job in self._jobs if job.kind == kind}
        waiting = list(batch)
        while waiting and spent < self._budget[kind[1]]:
            for job in waiting:
                batch[job].append(job.taken)
                spent, job.taken = spent + job.cost(job.taken), job.taken + 1
            waiting = [job for job in waiting if job.taken < len(job.claims)]
        self._jobs = [job for job in self._jobs if job not in batch] + waiting
        return batch

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._jobs or not self._open)
                if not self._open:
                    return
                batch = self._next_batch()
            started = time.perf_counter()
            self._answer(list(batch.items()))
            spent = sum(job.cost(row) for job, rows in batch.items() for row in rows)
            rate = spent / (time.perf_counter() - started)
            searches = next(iter(batch)).kind[1]
            # It grows by steps, since a few claims that had nothing to read say little of the next.
            wanted = min(rate * SECONDS_PER_BATCH, 2 * spent, LARGEST_BATCH)
            self._budget[searches] = max(wanted, SMALLEST_BATCH)

    def _answer(self, parts: Sequence[tuple[Job, list[int]]]) -> None:
        model = parts[0][0].model
        try:
            verdicts = iter(model.decide(model.consider(Claims.join([job.claims.take(rows) for job, rows in parts]))))
        except Exception as error:
            if len(parts) == 1:
                return parts[0][0].tell(error)
            for part in parts:  # Only the request that caused it should fail.
                self._answer([part])
            return
        for job, rows in parts:
            job.tell([next(verdicts) for _ in rows])
