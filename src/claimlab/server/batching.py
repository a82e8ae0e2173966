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
# Clients that were just answered are waited for, up to this long and up to half of their batch's time.
SECONDS_TO_GATHER = 0.04
# A larger batch than this costs no less a claim, and so waits for nobody.
AMPLE_BATCH = 32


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
            answers = self._answers(list(batch.items()))
            seconds = time.perf_counter() - started
            with self._changed:
                expected = len({*self._jobs, *batch})
            for job, answer in zip(batch, answers, strict=True):
                job.tell(answer)
            spent = sum(job.cost(row) for job, rows in batch.items() for row in rows)
            searches = next(iter(batch)).kind[1]
            # It grows by steps, since a few claims that had nothing to read say little of the next.
            wanted = min(spent / seconds * SECONDS_PER_BATCH, 2 * spent, LARGEST_BATCH)
            self._budget[searches] = max(wanted, SMALLEST_BATCH)
            self._gather(expected, min(SECONDS_TO_GATHER, seconds / 2))

    def _gather(self, expected: int, seconds: float) -> None:
        """Clients that ask again at once would otherwise take turns in two small batches, which cost more than one."""

        def is_enough() -> bool:
            claims = sum(len(job.claims) - job.taken for job in self._jobs)
            return len(self._jobs) >= expected or claims >= AMPLE_BATCH or not self._open

        with self._changed:
            self._changed.wait_for(is_enough, seconds)

    def _answers(self, parts: Sequence[tuple[Job, list[int]]]) -> list[list[Verdict] | Exception]:
        model = parts[0][0].model
        try:
            verdicts = iter(model.decide(model.consider(Claims.join([job.claims.take(rows) for job, rows in parts]))))
        except Exception as error:
            # Only the request that caused it should fail.
            return [error] if len(parts) == 1 else [self._answers([part])[0] for part in parts]
        return [[next(verdicts) for _ in rows] for _, rows in parts]
