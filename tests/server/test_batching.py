import asyncio
import threading

import numpy as np

from claimlab import Claims, Model, Scorer, Scores, Task
from claimlab.server import batching
from claimlab.server.batching import Batcher


class Held(Scorer):
    """Records its batches, holds the first until it is let go, and fails on "bad"."""

    def __init__(self):
        self.batches, self.let_go = [], threading.Event()

    def score(self, claims):
        self.batches.append(list(claims.texts))
        assert self.let_go.wait(60)
        if "bad" in claims.texts:
            raise ValueError("bad")
        return Scores.of(claims.ids, ("a", "b"), np.tile([0.9, 0.1], (len(claims), 1)))


def test_requests_share_a_batch_and_a_failed_or_abandoned_one_harms_no_other():
    scorer, batcher = Held(), Batcher()
    model = Model.assemble(Task(("a", "b")), {"held": scorer})

    async def ask(*texts):
        return [one.text async for one in batcher.verdicts(model, Claims.from_texts(texts))]

    async def scene():
        long = asyncio.create_task(ask(*map(str, range(500))))
        while not scorer.batches:
            await asyncio.sleep(0.01)
        good, bad, left = (asyncio.create_task(ask(text)) for text in ("good", "bad", "left"))
        await asyncio.sleep(0)
        left.cancel()
        await asyncio.sleep(0)
        scorer.let_go.set()
        return await asyncio.gather(long, good, bad, return_exceptions=True)

    long, good, bad = asyncio.run(scene())
    batcher.close()
    assert (long, good, type(bad)) == (list(map(str, range(500))), ["good"], ValueError)
    assert {"2", "good", "bad"} <= set(scorer.batches[1]) and not any("left" in batch for batch in scorer.batches)


def test_quick_single_claims_do_not_let_an_article_take_one_huge_batch():
    scorer, batcher = Held(), Batcher()
    model = Model.assemble(Task(("a", "b")), {"held": scorer})
    scorer.let_go.set()

    async def scene():
        for texts in [["quick"]] * 8 + [["slow"] * 40]:
            assert len([one async for one in batcher.verdicts(model, Claims.from_texts(texts))]) == len(texts)

    asyncio.run(scene())
    batcher.close()
    assert len(scorer.batches[8]) <= 3


def test_clients_that_ask_again_at_once_come_to_share_one_batch(monkeypatch):
    monkeypatch.setattr(batching, "SECONDS_TO_GATHER", 60)
    scorer, batcher = Held(), Batcher()
    model = Model.assemble(Task(("a", "b")), {"held": scorer})

    async def ask(*texts):
        for text in texts:
            assert [one async for one in batcher.verdicts(model, Claims.from_texts([text]))]

    async def scene():
        early = asyncio.create_task(ask("first", "again"))
        while not scorer.batches:
            await asyncio.sleep(0.01)
        late = asyncio.create_task(ask("late"))
        await asyncio.sleep(1)  # The wait is for half of a batch's time at most.
        scorer.let_go.set()
        await asyncio.gather(early, late)

    asyncio.run(scene())
    batcher.close()
    assert scorer.batches == [["first"], ["late", "again"]]
