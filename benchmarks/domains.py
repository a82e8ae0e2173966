"""Built-in models beside a plain script: python -m benchmarks.domains [score | time | start] [MODEL ...]

The script gets two biases and a temperature for each set, fitted on the other sets.
"""

import json
import random
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import minimize, minimize_scalar

from benchmarks.common import measured, row, timed
from benchmarks.plain_script import PlainScript, int8_parts, library_parts
from benchmarks.sets import (
    ARCHIVES,
    DOMAINS,
    REPORTED_ROWS,
    TASK,
    as_claims,
    as_scored,
    macro_f1,
    reported,
    resampling,
    shown,
)
from claimlab.cache import Cache
from claimlab.model.loading import Changes, load_model
from claimlab.networks.runtime import Runtime
from claimlab.records import softmax

TIMED_ROWS, SURE = 12, 0.9
MODELS = ("general", "general-fast")
THREE_LABELS = ("healthver", "scifact", "factcheck")
CACHED = Runtime(accelerator="cpu", cache=Cache(), keeps_outputs=True)


def general(name, runtime=CACHED, model="general", finds_deciding=False):
    """For one set. Finding the deciding sentences changes no verdict."""
    loaded = load_model(Path(model), runtime, Changes(ARCHIVES.get(name)))
    for verifier in loaded.scorers["verifier"].values():
        for one in filter(None, (verifier, verifier.second)):
            one.reading = one.reading.model_copy(update={"finds_deciding": finds_deciding})
    return loaded


def for_timing(name, model, passes_on=True):
    """With every network loaded: a cascade would load its second only when a claim is first passed on."""
    loaded = general(name, Runtime(accelerator="cpu", cache=Cache()), model, finds_deciding=True)
    for verifier in loaded.scorers["verifier"].values():
        verifier.second = verifier.second if passes_on else None
        for one in filter(None, (verifier, verifier.second)):
            one.network.read([("It rained.", "It was wet.")], 16, None)
    return loaded


def answered(model, claims):
    """Each claim's label, by its number, and the confidence in it."""
    verdicts = model.decide(model.consider(replace(claims, labels=None)))
    return TASK.encode([one.label for one in verdicts]), np.array([one.confidence for one in verdicts])


def plain_answers(sets):
    logits = {name: PlainScript(ARCHIVES.get(name), *int8_parts(CACHED)).answer(one)[0] for name, one in sets.items()}
    truths, answers = {name: TASK.encode(claims.labels) for name, claims in sets.items()}, {}

    def lost_f1(biases, names):
        """Smoothed, by counting each row as its sharpened probabilities."""
        return -sum(macro_f1(one, truths[one], softmax(2 * (logits[one] + [*biases, 0]))) for one in names)

    def log_loss(temperature, names):
        shares = {one: as_scored(one, softmax(logits[one] / temperature)) for one in names}
        return -sum(np.log(shares[one][np.arange(len(truths[one])), truths[one]]).mean() for one in names)

    for name in sets:
        biases = minimize(lost_f1, [2.0, 2.0], ([one for one in DOMAINS if one != name],)).x
        temperature = minimize_scalar(log_loss, bounds=(0.5, 10), args=([one for one in sets if one != name],)).x
        labels = (logits[name] + [*biases, 0]).argmax(axis=1)
        answers[name] = labels, softmax(logits[name] / temperature)[np.arange(len(labels)), labels]
    return answers


def figures(sets, answers):
    """By name, each figure and then its resamples."""
    results, counts = {}, np.zeros((5, 1))
    for name, claims in sets.items():
        (labels, confidence), truth, weights = answers[name], TASK.encode(claims.labels), resampling(claims)
        results[name] = macro_f1(name, truth, np.eye(3)[labels], weights)
        is_right, is_sure = as_scored(name, np.eye(3)[labels]).argmax(axis=1) == truth, confidence >= SURE
        refutes = (labels == 1) & (name in THREE_LABELS)
        counts = (
            counts
            + np.array([np.ones(len(truth)), is_sure, is_sure & ~is_right, refutes, refutes & is_right]) @ weights.T
        )
    every, sure, sure_and_wrong, refuting, rightly_refuting = counts
    return results | {
        "mean of the five domains": np.mean([results[name] for name in DOMAINS], axis=0),
        "verdicts at 0.9 or more": sure / every,
        "wrong among those": sure_and_wrong / np.maximum(sure, 1),
        "REFUTES is right": rightly_refuting / np.maximum(refuting, 1),
    }


def score(models):
    sets = {name: as_claims(reported(name)) for name in REPORTED_ROWS}
    plain, means = figures(sets, plain_answers(sets)), {}
    for model in models:
        ours = figures(sets, {name: answered(general(name, model=model), claims) for name, claims in sets.items()})
        row("", "rows", "plain script", model, "difference")
        for name in ours:
            rows = len(sets.get(name, ())) or ""
            row(name, rows, shown(plain[name]), shown(ours[name]), shown(ours[name] - plain[name], "+"))
        means[model] = ours["mean of the five domains"]
        row(f"that mean, less that of {models[0]}", "", "", "", shown(means[model] - means[models[0]], "+"))


def time(models):
    """Archives are already embedded, and nothing else is cached. The contenders take turns on each domain."""
    parts, totals = library_parts(), np.zeros(1 + len(models))
    row("s a claim", "plain script", *models)
    for name in DOMAINS:
        claims, seconds = as_claims(reported(name)[: TIMED_ROWS + 1]), []
        ours = [for_timing(name, one).consider for one in models]
        for answer in (PlainScript(ARCHIVES.get(name), *parts).answer, *ours):
            answer(claims.take([TIMED_ROWS]))
            seconds.append(timed(partial(answer, claims.take(range(TIMED_ROWS))))[0] / TIMED_ROWS)
        row(name, *seconds)
        totals += seconds
    row("mean", *totals / len(DOMAINS))
    row("times the plain script", *totals[0] / totals)


def start(models):
    """A command for one claim that is in no cache, and the memory of one for many."""
    row("", "first answer, s", "peak GB")
    for name in models:
        command = [Path(sys.executable).with_name("claimlab"), "predict", f"ckpt={name}"]
        command += [f"evidence.archive={ARCHIVES['fm2']}"]
        claims = [f"{one['claim']} ({random.randrange(10**6)})" for one in reported("fm2")[:35]]
        with tempfile.TemporaryDirectory() as folder:
            (file := Path(folder) / "claims.json").write_text(json.dumps([{"claim": text} for text in claims[3:]]))
            _, peak = measured(*command, f"input={file}")
        row(name, np.median([measured(*command, f"text={text}")[0] for text in claims[:3]]), peak)


if __name__ == "__main__":
    # `start` comes first, since a command's peak memory is never less than that of the process that started it.
    parts = {"start": start, "score": score, "time": time}
    for part in [word for word in sys.argv[1:] if word in parts] or parts:
        parts[part]([word for word in sys.argv[1:] if word not in parts] or MODELS)
