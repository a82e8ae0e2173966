"""Data and measuring tools that the benchmarks share."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from claimlab.data.dataset import read_dataset
from claimlab.records import Claims, Task
from claimlab.settings import Recipe

DATA = Path(os.environ.get("CLAIMLAB_DATA", "../shared/data"))
RUNS = Path(os.environ.get("CLAIMLAB_RUNS", "runs"))
CONTEST = DATA / "contest/train.csv"


def fold_zero() -> tuple[Task, Claims, Claims]:
    data = read_dataset(Recipe.model_validate({"data": {"train": str(CONTEST)}}))
    held = data.held_out["fold0"]
    return data.task, data.claims.take(np.setdiff1d(np.arange(len(data.claims)), held)), data.claims.take(held)


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = work()
    return time.perf_counter() - started, result


def quickest(work: Callable[[], Any], seconds: float = 5) -> float:
    """The best time in a while, since a shared machine can be slow for a second on end."""
    times, until = [], time.perf_counter() + seconds
    while time.perf_counter() < until:
        times.append(timed(work)[0])
    return min(times)


def measured(*command: object) -> tuple[float, float]:
    """Seconds and peak gigabytes of a command."""
    started = time.perf_counter()
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"Failed: {command}")
    return time.perf_counter() - started, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)


def claimlab(*arguments: object) -> tuple[float, float]:
    return measured(Path(sys.executable).with_name("claimlab"), *arguments)


def contest_run(*backends: str) -> Path:
    """The default recipe's encoder alone, exported. It is trained only if the cache lacks it."""
    run = RUNS / "benchmark-encoder"
    claimlab("train", f"data.train={CONTEST}", "linear=none", "logger=none", f"out={run}")
    for backend in backends:
        if not list(run.rglob("int8" if backend == "onnx-int8" else "model.onnx")):
            claimlab("export", f"ckpt={run}", f"backend={backend}")
    return run


def row(*cells: object) -> None:
    print(
        "| " + " | ".join(f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in cells) + " |", flush=True
    )
