"""Time and memory of training and the audit, from the contest's file to one nine times its size.

Arguments are added to the training command.
"""

import sys
import tempfile

from benchmarks.common import CONTEST, DATA, claimlab, row

row("command", "seconds", "on 9 times the rows", "ratio", "peak GB", "on 9 times the rows", "ratio")
for command in ("audit", "train"):
    figures = []
    for file in (CONTEST, DATA / "fever/train_large.csv"):
        with tempfile.TemporaryDirectory() as folder:
            training = [f"out={folder}/run", "trainer.max_epochs=1", *sys.argv[1:]] if command == "train" else []
            figures.append(claimlab(command, f"data.train={file}", f"cache={folder}", "logger=none", *training))
    row(command, *(value for small, large in zip(*figures, strict=True) for value in (small, large, large / small)))
