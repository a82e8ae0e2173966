"""`general-multilingual` on the same model-written claims in four languages, each against a small archive."""

import json
import tempfile
import tomllib
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.common import row
from benchmarks.domains import CACHED, SURE
from benchmarks.sets import TASK, macro_f1, resampling, shown
from claimlab.model.loading import Changes, load_model
from claimlab.records import NOT_ENOUGH_INFO, REFUTES, SUPPORTS, Claims

PAGES = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))["pages"]
LABELS, OTHERS = [SUPPORTS, REFUTES, NOT_ENOUGH_INFO] * len(PAGES), ("nl", "ar", "zh")


def score(model, claims_in, archive_in):
    claims = Claims.from_texts([text for page in PAGES for text in page[claims_in][1:]])
    claims = replace(claims, groups=[str(number // 3) for number in range(len(claims))])
    with tempfile.TemporaryDirectory() as folder:
        records = (json.dumps({"id": str(number), "text": page[archive_in][0]}) for number, page in enumerate(PAGES))
        (archive := Path(folder) / "archive.jsonl").write_text("\n".join(records))
        loaded = load_model(Path(model), CACHED, Changes(archive))
        verdicts = loaded.decide(loaded.consider(claims))
    truth, labels = TASK.encode(LABELS), TASK.encode([one.label for one in verdicts])
    is_unread = np.array([one.basis == "nothing" for one in verdicts])
    is_sure = np.array([one.confidence >= SURE for one in verdicts]) & ~is_unread
    wrong = (f"{np.sum(some & (labels != truth))} of {some.sum()}" for some in (is_sure, is_unread))
    row(model, claims_in, archive_in, shown(macro_f1(None, truth, np.eye(3)[labels], resampling(claims))), *wrong)


if __name__ == "__main__":
    row("model", f"{len(LABELS)} claims in", "archive in", "macro-F1", "wrong at 0.9 or more", "wrongly found nothing")
    score("general", "en", "en")
    for language in ("en", *OTHERS):
        score("general-multilingual", language, language)
    for language in OTHERS:
        score("general-multilingual", language, "en")
