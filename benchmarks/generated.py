"""What `experiment=tune` gains from an archive with no labels, on Fool Me Twice.

It learns from pairs generated from the pages that no reported claim is about.
"""

import json

import numpy as np

from benchmarks.common import RUNS, claimlab, row
from benchmarks.domains import answered, general
from benchmarks.sets import ARCHIVES, TASK, as_claims, macro_f1, reported, resampling, shown

NAME, PAIRS = "fm2", 800


def main():
    rows, archive, run = reported(NAME), RUNS / "benchmark-pages.jsonl", RUNS / "benchmark-generated"
    cited = {page for one in rows for page, _ in one["gold"]}
    RUNS.mkdir(exist_ok=True)
    pages = [line for line in ARCHIVES[NAME].open(encoding="utf-8") if json.loads(line)["id"] not in cited]
    archive.write_text("".join(pages), encoding="utf-8")
    claimlab(
        "train",
        "experiment=tune",
        f"evidence.archive={archive}",
        f"generate.pairs={PAIRS}",
        "logger=none",
        f"out={run}",
    )
    claims = as_claims(rows)
    answers = (np.eye(3)[answered(general(NAME, model=one), claims)[0]] for one in ("general", run))
    before, after = (macro_f1(NAME, TASK.encode(claims.labels), one, resampling(claims)) for one in answers)
    row("macro-F1 of general", "tuned", "difference")
    row(shown(before), shown(after), shown(after - before, "+"))


if __name__ == "__main__":
    main()
