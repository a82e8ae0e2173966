"""Peak memory of prediction as the input grows: python -m benchmarks.streaming [ROWS]"""

import csv
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from benchmarks.common import claimlab, contest_run, fold_zero, row

texts, run = fold_zero()[1].texts, contest_run("onnx-int8")
row("rows", "seconds", "peak GB")
for rows in (10_000, int(sys.argv[1]) if sys.argv[1:] else 1_000_000):
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder) / "claims.csv"
        with source.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerow(["id", "claim"])
            csv.writer(file).writerows(enumerate(islice(cycle(texts), rows)))
        row(
            rows,
            *claimlab("predict", f"ckpt={run}", "backend=onnx-int8", f"input={source}", f"output={folder}/out.csv"),
        )
