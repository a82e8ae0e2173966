"""Flip 5% of the English check-worthiness labels, and find them again beside cleanlab."""

import tempfile
from pathlib import Path

import numpy as np
from cleanlab.filter import find_label_issues

import claimlab
from benchmarks.common import DATA, row
from claimlab.data.claims import read_claims
from claimlab.data.predictions import write_json_lines
from claimlab.evaluation.audits import likely_label_errors
from claimlab.experiments.run_folder import Run
from claimlab.settings import DataSettings

LABELS = ["No", "Yes"]
path = DATA / "checkthat/CT24_checkworthy_english_train.tsv"
claims = read_claims(path, DataSettings(), labelled=True, max_skipped_share=0.01).claims
flipped = np.random.default_rng(0).permutation(len(claims)) < 0.05 * len(claims)
noisy = (np.array(claims.labels) == "Yes").astype(int) ^ flipped
with tempfile.TemporaryDirectory() as scratch:
    folder = Path(scratch)
    with (folder / "noisy.jsonl").open("w", encoding="utf-8") as file:
        write_json_lines(
            file, ({"id": n, "text": text, "label": LABELS[noisy[n]]} for n, text in enumerate(claims.texts))
        )
    claimlab.train(
        folder / "run",
        data={"train": folder / "noisy.jsonl"},
        folds="all",
        encoder={"model": None},
        linear={"embedding": None},
    )
    held = Run(folder / "run").held_out()

probabilities = np.array([one["scorers"]["linear"] for one in held])
found = {
    f"claimlab, confidence={level}": [int(one["id"]) for one in likely_label_errors(held, LABELS, level)]
    for level in (0.7, 0.8, 0.9)
}
found["cleanlab"] = np.flatnonzero(find_label_issues(noisy, probabilities, n_jobs=1))
row("finder", "flagged", "precision", "recall")
for name, rows in found.items():
    row(name, len(rows), flipped[rows].mean(), flipped[rows].sum() / flipped.sum())
