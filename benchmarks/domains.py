"""`general` beside the plain script on five domains: python -m benchmarks.domains [fit | score | time | twins]

Each domain's claims are shuffled once. The first rows served every choice of design, and `fit`. `score` reports on
the next ones, with each domain's biases fitted on the other four.
"""

import json
import random
import re
import resource
import sys
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from benchmarks.common import DATA, row, timed
from benchmarks.plain_script import PlainScript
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
TASK, RESAMPLES, TIMED_ROWS = Task(VERIFICATION_LABELS), 2000, 20
CACHED = Runtime(accelerator="cpu", cache=Cache(), keeps_outputs=True)


def read(domain, part):
    rows = [json.loads(line) for line in (DATA / "domains" / domain / "claims.jsonl").open(encoding="utf-8")]
    texts = sorted({one["claim"] for one in rows})
    random.Random(0).shuffle(texts)
    place, (design, fitted, reported) = {text: at for at, text in enumerate(texts)}, ROWS[domain]
    rows.sort(key=lambda one: place[one["claim"]])
    seen = {one["claim"] for one in rows[:design]}
    return rows[:fitted] if part == "fit" else [one for one in rows if one["claim"] not in seen][:reported]


def as_claims(rows):
    evidence = [given_evidence(one["evidence"]) for one in rows] if "evidence" in rows[0] else None
    texts, labels = [clean_text(one["claim"]) for one in rows], [one["label"] for one in rows]
    return Claims([str(one["id"]) for one in rows], texts, labels, evidence=evidence)


def general(domain, runtime=CACHED, **changes):
    model = built_in("general", runtime)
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


def readings(domain):
    """The true labels, and the logits with no biases."""
    claims, model = as_claims(read(domain, "fit")), general(domain, singly=False)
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
    data, draw, table, recalls = {domain: readings(domain) for domain in ROWS}, np.random.default_rng(0), {}, []
    print("Biases from all five:", fitted_biases(data))
    row("domain", "rows", "plain script", "general, domain left out", "difference", "general as shipped", "biases")
    for domain in ROWS:
        rows = read(domain, "score")
        claims, biases = as_claims(rows), fitted_biases({name: one for name, one in data.items() if name != domain})
        plain, plain_cited = PlainScript(ARCHIVES.get(domain), CACHED).answer(claims)
        left_out, shipped = general(domain, singly=False, biases=biases), general(domain, singly=False)
        verdicts = [model.decide(model.consider(claims)) for model in (left_out, shipped)]
        answers = [plain, *(TASK.encode([one.label for one in some]) for some in verdicts)]
        unit, truth = units(claims), TASK.encode(claims.labels)
        weights = draw.multinomial(count := unit.max() + 1, np.full(count, 1 / count), RESAMPLES)[:, unit]
        weights = np.vstack([np.ones(len(unit)), weights])
        table[domain] = np.array([macro_f1(domain, truth, np.eye(3)[said], weights) for said in answers])
        show(domain, len(rows), table[domain], biases)
        if domain in ARCHIVES:
            recalls.append((domain, recall(rows, plain_cited), recall(rows, [one.evidence for one in verdicts[1]])))
    show("mean", "", np.mean(list(table.values()), axis=0), "")
    row("a gold sentence among five", "plain script", "general")
    for cells in recalls:
        row(*cells)


def show(name, rows, scores, biases):
    """`scores` has a row for each system: its score, and then its resamples."""
    plain, left_out, shipped = scores
    cells = [
        shown(one[0], one[1:], sign)
        for one, sign in ((plain, ""), (left_out, ""), (left_out - plain, "+"), (shipped, ""))
    ]
    row(name, rows, *cells, biases)


def time():
    """Archives are already embedded, and nothing else is cached."""
    runtime = Runtime(accelerator="cpu", cache=Cache())
    row("domain", "general, s a claim", "plain script", "ratio")
    seconds = {}
    for domain in ROWS:
        model, claims = general(domain, runtime), as_claims(read(domain, "score")[:TIMED_ROWS])
        model.consider(claims.take([0]))
        seconds[domain] = timed(lambda model=model, claims=claims: model.decide(model.consider(claims)))[0] / TIMED_ROWS
        del model
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
    for domain in ROWS:
        script, claims = PlainScript(ARCHIVES.get(domain), runtime), as_claims(read(domain, "score")[:TIMED_ROWS])
        script.answer(claims.take([0]))
        plain = timed(lambda script=script, claims=claims: script.answer(claims))[0] / TIMED_ROWS
        row(domain, seconds[domain], plain, seconds[domain] / plain)
    row("general's peak memory, GB", peak)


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
    data = {domain: readings(domain) for domain in ROWS}
    biases = fitted_biases(data)
    print("biases:", biases)
    for domain, (truth, logits) in data.items():
        row(domain, float(macro_f1(domain, truth, np.eye(3)[(logits + [*biases, 0]).argmax(axis=1)])))


if __name__ == "__main__":
    for name in sys.argv[1:] or ("score", "twins", "time"):
        {"fit": fit, "score": score, "time": time, "twins": twins}[name]()
