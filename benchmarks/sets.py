"""The labelled sets that built-in models are scored on, split as `experiment=general` splits them.

Fold 0 is reported, and `general` learns nothing from it. Rows that share a claim, a source or their evidence are in one
fold.
"""

import json
from dataclasses import replace

import numpy as np

from benchmarks.common import DATA
from claimlab.data.claims import clean_text, given_evidence
from claimlab.data.folds import lasting_folds, units
from claimlab.evaluation.bootstrap import Estimate
from claimlab.records import VERIFICATION_LABELS, Claims, Task
from claimlab.settings.built_in import choice
from claimlab.storage import digest

TASK, RESAMPLES = Task(VERIFICATION_LABELS), 2000
ARCHIVES = {"fm2": DATA / "domains/fm2/archive.jsonl", "scifact": DATA / "scifact/corpus.jsonl"}
DOMAINS = ("fm2", "healthver", "scifact", "symmetric", "wice")
# At most so many rows of each are reported.
REPORTED_ROWS = {
    "fm2": 160,
    "healthver": 300,
    "scifact": 130,
    "symmetric": 150,
    "wice": 100,
    "factcheck": 260,
    "expertqa": 120,
    "multihop": 100,
    "qags": 120,
}
# These say only "supported or not".
TWO_LABELS = ("wice", "expertqa", "multihop", "qags")
# No row of these trains or calibrates anything, so all folds but one are reported.
NEVER_FITTED = ("healthver", "qags", "faithbench")


def read_rows(name):
    path = DATA / (f"domains/{name}/claims.jsonl" if name in DOMAINS else f"grounding/{name}.jsonl")
    return [json.loads(line) for line in path.open(encoding="utf-8")]


def as_claims(rows):
    texts, labels = [clean_text(one["claim"]) for one in rows], [one["label"] for one in rows]
    claims = Claims([str(one["id"]) for one in rows], texts, labels)
    if "evidence" not in rows[0]:
        return claims
    evidence = [given_evidence(one["evidence"]) for one in rows]
    groups = [
        one.get("group") or digest([part.text for part in given]) for one, given in zip(rows, evidence, strict=True)
    ]
    return replace(claims, evidence=evidence, groups=groups)


def _split(name):
    rows = read_rows(name)
    folds = lasting_folds(as_claims(rows), 5, 0)
    is_reported = folds != 1 if name in NEVER_FITTED else folds == 0
    return ([rows[at] for at in np.flatnonzero(side)] for side in (is_reported, ~is_reported))


def reported(name):
    rows, others = _split(name)
    # Claims that are searched for have no evidence to be split by, so their gold sentences stand in for it.
    seen = {tuple(gold) for one in others for gold in one.get("gold", ())}
    kept = [one for one in rows if seen.isdisjoint(map(tuple, one.get("gold", ())))]
    return sorted(kept, key=lambda one: digest(one["id"]))[: REPORTED_ROWS.get(name)]


def spare(name):
    """Rows that are not reported, and that `general` did not learn from either."""
    _, rows = _split(name)
    claims, used = as_claims(rows), choice("experiment", "general")["data"]["sets"].get(name, {}).get("rows", 0)
    order = sorted(range(len(rows)), key=lambda at: digest((claims.groups or claims.ids)[at]))
    return [rows[at] for at in order[used:]]


def spare_sample(name, count):
    return sorted(spare(name), key=lambda one: digest(one["id"]))[:count]


def long_pairs(count):
    """Passages and claims, for timing. Each pair has over 300 tokens, to be cut to the length wanted."""
    rows = ((" ".join(one["evidence"]).split(), one["claim"]) for one in read_rows("wice"))
    return [(" ".join(words[:300]), claim) for words, claim in rows if len(words) > 300][:count]


def as_scored(name, answers):
    """`answers` has a column for each label. With two labels, REFUTES is one way of saying "not supported"."""
    if name not in TWO_LABELS:
        return answers
    return np.column_stack([answers[:, 0], 0 * answers[:, 0], answers[:, 1] + answers[:, 2]])


def macro_f1(name, truth, answers, weights=None):
    """Over the set's own labels. `weights` has a row for each resample."""
    answers, truth = as_scored(name, answers), np.eye(3)[truth]
    weights = np.ones(len(truth)) if weights is None else weights
    f1 = 2 * (weights @ (truth * answers)) / np.maximum(weights @ (truth + answers), 1e-9)
    return f1[..., truth.any(axis=0)].mean(axis=-1)


def resampling(claims):
    """Row weights: all ones, and then a row for each resample of the claims."""
    unit = units(claims)
    count, draw = unit.max() + 1, np.random.default_rng(len(unit) + sum(map(len, claims.texts)))
    return np.vstack([np.ones(len(unit)), draw.multinomial(count, np.full(count, 1 / count), RESAMPLES)[:, unit]])


def shown(values, sign=""):
    """A figure with its interval, from the figure followed by its resamples."""
    estimate = Estimate.from_resamples(values[0], values[1:], lowest=-1)
    return f"{values[0]:{sign}.3f} [{estimate.low:{sign}.3f}, {estimate.high:{sign}.3f}]"
