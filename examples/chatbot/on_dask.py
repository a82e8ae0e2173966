"""Check a folder of Parquet files on a Dask cluster: python on_dask.py logs/ checked/ [MODEL]

Each file needs the columns id, question, answer and contexts, and gets a file of JSON Lines. One that has it already
is skipped, so a stopped job goes on. For several machines, give Client your scheduler's address. Each worker then
needs claimlab, and the same paths to both folders and to the model.
"""

import json
import sys
from pathlib import Path

from distributed import Client, LocalCluster
from pyarrow import parquet

import claimlab


def line_of(row: dict, model: str) -> dict:
    # Only the model's name travels. A worker loads it at its first answer, and keeps it.
    report = claimlab.check(row["answer"], row["contexts"], row["question"], model)
    return report.as_json() | {"id": str(row["id"])}


def check_file(source: Path, target: Path, model: str) -> None:
    unfinished = target.with_suffix(".unfinished")
    with unfinished.open("w", encoding="utf-8") as file:
        for batch in parquet.ParquetFile(source).iter_batches(256):
            file.writelines(json.dumps(line_of(row, model), ensure_ascii=False) + "\n" for row in batch.to_pylist())
    unfinished.replace(target)


def main(logs: str, checked: str, model: str = "general") -> None:
    Path(checked).mkdir(exist_ok=True)
    targets = {source: Path(checked) / f"{source.stem}.jsonl" for source in sorted(Path(logs).glob("*.parquet"))}
    if not targets:
        sys.exit(f"{logs} has no Parquet files.")
    # Reachable from this machine only, and with no dashboard.
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster, Client(cluster) as client:
        waiting = [pair for pair in targets.items() if not pair[1].exists()]
        client.gather([client.submit(check_file, source, target, model) for source, target in waiting])


if __name__ == "__main__":
    main(*sys.argv[1:])
