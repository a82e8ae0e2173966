"""`claimlab serve` beside `Model.predict`, on the same claims. The clients run on the same machine."""

import http.client
import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import psutil

import claimlab
from benchmarks import common
from benchmarks.common import CONTEST, RUNS, fold_zero, row, timed
from benchmarks.sets import ARCHIVES, reported
from claimlab.networks.int8 import cores

CLIENTS, ROUNDS = 16, 2


@contextmanager
def served(ckpt, archive):
    command = [Path(sys.executable).with_name("claimlab"), "serve", f"ckpt={ckpt}", "port=0"]
    with subprocess.Popen(command + [f"evidence.archive={archive}"] * bool(archive), stdout=subprocess.PIPE) as process:
        try:
            yield int(process.stdout.readline().rpartition(b":")[2]), psutil.Process(process.pid)
        finally:
            process.terminate()


def ask_singly(port, texts):
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        for text in texts:
            connection.request("POST", "/predict", json.dumps({"texts": [text]}), {"Content-Type": "application/json"})
            assert json.load(connection.getresponse())["verdicts"]


def ask_together(port, texts):
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(partial(ask_singly, port), (texts[at::CLIENTS] for at in range(CLIENTS))))


def http_seconds(process):
    """Processor time so far of the clients, and of the server's main thread, which speaks HTTP and runs no model."""
    main_thread = min(process.threads(), key=lambda one: one.id)
    return time.process_time() + main_thread.user_time + main_thread.system_time


def compare(name, model, port, process, texts):
    few, on_http = texts[: len(texts) // 6], []

    def ask_and_count():
        before = http_seconds(process)
        ask_together(port, texts)
        on_http.append(http_seconds(process) - before)

    works = [
        partial(model.predict, texts),
        lambda: [model.predict(texts[at : at + CLIENTS]) for at in range(0, len(texts), CLIENTS)],
        ask_and_count,
        lambda: [model.predict([text]) for text in few],
        partial(ask_singly, port, few),
    ]
    batch, small, together, call, single = np.min([[timed(one)[0] for one in works] for _ in range(ROUNDS)], axis=0)
    limit = small + min(on_http) / cores()
    row(name, len(texts) / batch, batch / together, batch / limit, 1000 * call / len(few), single / call)


def main():
    shares = "16 clients, share of that", "the limit: batches of 16, and HTTP on every core"
    row("model", "batch, claims a second", *shares, "one call, ms", "one request, times that")
    with served("general", ARCHIVES["fm2"]) as (port, process):
        texts = [one["claim"] for one in reported("fm2")[:32]]
        compare("general", claimlab.load(archive=ARCHIVES["fm2"]), port, process, texts)
    small, texts = RUNS / "benchmark-small", list(fold_zero()[1].texts)
    common.claimlab(
        "train",
        f"data.train={CONTEST}",
        "linear=none",
        "trainer.max_steps=20",
        "trainer.max_epochs=1",
        "data.n_folds=100",
        "logger=none",
        f"out={small}",
    )
    with served(small, None) as (port, process):
        compare("one MiniLM", claimlab.load(small), port, process, texts[:480])
        sizes = []
        for start in range(0, 10_000, 2000):
            ask_together(port, texts[start : start + 2000])
            sizes.append(process.memory_info().rss / 1e9)
        row("GB after each 2,000 requests", *sizes)


if __name__ == "__main__":
    main()
