"""Built-in models beside a plain script: python -m benchmarks.domains [fit | score | time | start | twins]

Each domain's claims are shuffled once. The first rows served every choice of design, and `fit`. `score` reports on
the next ones, with each domain's biases fitted on the other four.
"""

import json
import random
import re
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from benchmarks.common import DATA, measured, row, timed
from benchmarks.plain_script import PlainScript, int8_parts, library_parts
from claimlab.cache import Cache
from claimlab.data.claims import clean_text, given_evidence
from claimlab.data.folds import units
from claimlab.evaluation.bootstrap import Estimate, share_with_interval
from claimlab.model.built_in import built_in
from claimlab.networks.runtime import Runtime
from claimlab.records import VERIFICATION_LABELS, Claims, Task, softmax

ARCHIVES = {"fm2": DATA / "domains/fm2/archive.jsonl", "scifact": DATA / "scifact/corpus.jsonl"}
# Rows for design, of which the first serve `fit` too, and then rows to report.
ROWS = {
    "fm2": (400, 250, 300),
    "healthver": (900, 900, 600),
    "scifact": (400, 250, 300),
    "symmetric": (350, 350, 358),
    "wice": (200, 200, 149),
}
TASK, RESAMPLES, TIMED_ROWS = Task(VERIFICATION_LABELS), 2000, 12
MODELS = ("general", "general-fast")
CACHED = Runtime(accelerator="cpu", cache=Cache(), keeps_outputs=True)


def read(domain, part):
    rows = [json.loads(line) for line in (DATA / "domains" / domain / "claims.jsonl").open(encoding="utf-8")]
    texts = sorted({one["claim"] for one in rows})
    random.Random(0).shuffle(texts)
    place, (design, fitted, reported) = {text: at for at, text in enumerate(texts)}, ROWS[domain]
    rows.sort(key=lambda one: place[one["claim"]])
    seen = {one["claim"] for one in rows[:design]}
    fresh = [one for one in rows if one["claim"] not in seen]
    return {"design": rows[:design], "fit": rows[:fitted], "score": fresh[:reported]}[part]


def as_claims(rows):
    evidence = [given_evidence(one["evidence"]) for one in rows] if "evidence" in rows[0] else None
    texts, labels = [clean_text(one["claim"]) for one in rows], [one["label"] for one in rows]
    return Claims([str(one["id"]) for one in rows], texts, labels, evidence=evidence)


def general(domain, runtime=CACHED, name="general", **changes):
    model = built_in(name, runtime)
    reading = model.scorers["reading"]["all"]
    reading.settings = reading.settings.model_copy(update=changes)
    return replace(model, retriever=model.retriever.with_archive(ARCHIVES[domain])) if domain in ARCHIVES else model


def macro_f1(domain, truth, answers, weights=None):
    """Over the domain's own labels. `answers` has a column for each label, and `weights` a row for each resample."""
    if domain == "wice":
        answers = np.column_stack([answers[:, 0], 0 * answers[:, 0], answers[:, 1] + answers[:, 2]])
    truth, weights = np.eye(3)[truth], np.ones(len(truth)) if weights is None else weights
    f1 = 2 * (weights @ (truth * answers)) / np.maximum(weights @ (truth + answers), 1e-9)
    return f1[..., truth.any(axis=0)].mean(axis=-1)


def readings(domain, name="general"):
    """The true labels, and the logits with no biases."""
    claims, model = as_claims(read(domain, "fit")), general(domain, name=name, singly=False)
    reading = model.scorers["reading"]["all"]
    scores = model.consider(claims).scores["reading"]
    logits = np.where(
        scores.scored[:, None], np.log(scores.probabilities) - [*reading.settings.biases, 0], [-30, -30, 0]
    )
    return TASK.encode(claims.labels), logits


def fitted_biases(data):
    """For the best mean macro-F1, smoothed by counting each row as its sharpened probabilities."""

    def loss(biases):
        return -np.mean(
            [macro_f1(name, truth, softmax(2 * (logits + [*biases, 0]))) for name, (truth, logits) in data.items()]
        )

    return minimize(loss, [2.0, 2.0]).x.round(1).tolist()


def resampling(claims):
    """Row weights: all ones, and then a row for each resample of the claims."""
    unit = units(claims)
    count, draw = unit.max() + 1, np.random.default_rng(len(unit) + sum(map(len, claims.texts)))
    return np.vstack([np.ones(len(unit)), draw.multinomial(count, np.full(count, 1 / count), RESAMPLES)[:, unit]])


def shown(value, resamples, sign=""):
    estimate = Estimate.from_resamples(value, resamples, lowest=-1)
    return f"{value:{sign}.3f} [{estimate.low:{sign}.3f}, {estimate.high:{sign}.3f}]"


def recall(rows, cited):
    hits = [
        float(
            bool({(str(page), line) for page, line in one["gold"]} & {(found.page, found.line) for found in some[:5]})
        )
        for one, some in zip(rows, cited, strict=True)
        if one["gold"]
    ]
    estimate = share_with_interval(hits)
    return f"{estimate.value:.3f} [{estimate.low:.3f}, {estimate.high:.3f}] of {len(hits)}"


def score():
    plain = {}
    for domain in ROWS:
        plain[domain] = PlainScript(ARCHIVES.get(domain), *int8_parts(CACHED)).answer(as_claims(read(domain, "score")))
    for name in MODELS:
        data, table = {domain: readings(domain, name) for domain in ROWS}, {}
        row("domain", "rows", "plain script", f"{name}, left out", "difference", "as shipped", "gold among five")
        for domain in ROWS:
            rows = read(domain, "score")
            claims, biases = as_claims(rows), fitted_biases({key: one for key, one in data.items() if key != domain})
            models = [general(domain, name=name, singly=False, **changes) for changes in ({"biases": biases}, {})]
            verdicts = [model.decide(model.consider(claims)) for model in models]
            answers = [plain[domain][0], *(TASK.encode([one.label for one in some]) for some in verdicts)]
            truth, weights = TASK.encode(claims.labels), resampling(claims)
            table[domain] = np.array([macro_f1(domain, truth, np.eye(3)[said], weights) for said in answers])
            cited = (plain[domain][1], [one.evidence for one in verdicts[1]]) if domain in ARCHIVES else ()
            show(domain, len(rows), table[domain], ", against ".join(recall(rows, some) for some in cited[::-1]))
        show("mean", "", np.mean(list(table.values()), axis=0), "")


def show(name, rows, scores, remark):
    """`scores` has a row for each system: its score, and then its resamples."""
    plain, left_out, shipped = scores
    parts = ((plain, ""), (left_out, ""), (left_out - plain, "+"), (shipped, ""))
    row(name, rows, *(shown(one[0], one[1:], sign) for one, sign in parts), remark)


def time():
    """Archives are already embedded, and nothing else is cached. The contenders take turns on each domain."""
    runtime, parts, totals = Runtime(accelerator="cpu", cache=Cache()), library_parts(), np.zeros(1 + len(MODELS))
    row("s a claim", "plain script", *MODELS)
    for domain in ROWS:
        claims, models = (
            as_claims(read(domain, "score")[:TIMED_ROWS]),
            [general(domain, runtime, one) for one in MODELS],
        )
        seconds = []
        for answer in (PlainScript(ARCHIVES.get(domain), *parts).answer, *(model.consider for model in models)):
            answer(claims.take([0]))
            seconds.append(timed(partial(answer, claims))[0] / TIMED_ROWS)
        row(domain, *seconds)
        totals += seconds
    row("mean", *totals / len(ROWS))
    row("times the plain script", *totals[0] / totals)


def start():
    """A command for one claim that is in no cache, and the memory of one for many."""
    row("", "first answer, s", "peak GB")
    for name in MODELS:
        command = [Path(sys.executable).with_name("claimlab"), "predict", f"ckpt={name}"]
        command += [f"evidence.archive={ARCHIVES['fm2']}"]
        claims = [f"{one['claim']} ({random.randrange(10**6)})" for one in read("fm2", "score")[:35]]
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder) / "claims.json").write_text(json.dumps([{"claim": text} for text in claims[3:]]))
            _, peak = measured(*command, f"input={file}")
        row(name, np.median([measured(*command, f"text={text}")[0] for text in claims[:3]]), peak)


def twins():
    """True fm2 claims with a number, and the same with that number changed."""
    rows = [json.loads(line) for line in (DATA / "domains/fm2/claims.jsonl").open(encoding="utf-8")]
    rows = [one for one in rows if one["label"] == "SUPPORTS" and re.search(r"\d", one["claim"])]
    true = [clean_text(one["claim"]) for one in rows]
    false = [re.sub(r"\d+", lambda number: str(int(number[0]) + 37), text, count=1) for text in true]
    row("claims", "with evidence", "a gold sentence among five")
    for name, texts in (("true", true), ("false twin", false)):
        found = general("fm2").retriever.search(texts)
        row(name, np.mean([bool(some) for some in found]), recall(rows, found))


def fit():
    for name in MODELS:
        data = {domain: readings(domain, name) for domain in ROWS}
        print(name, "biases:", biases := fitted_biases(data))
        for domain, (truth, logits) in data.items():
            row(domain, float(macro_f1(domain, truth, np.eye(3)[(logits + [*biases, 0]).argmax(axis=1)])))


if __name__ == "__main__":
    # `start` comes first, since a command's peak memory is never less than that of the process that started it.
    for part in sys.argv[1:] or ("start", "score", "twins", "time"):
        {"fit": fit, "score": score, "time": time, "start": start, "twins": twins}[part]()
