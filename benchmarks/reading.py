"""Pairs a second of the NLI model: claimlab beside CrossEncoder and pipeline. `score` gives what int8 costs."""

import sys
from functools import partial

import numpy as np
import torch
import transformers
from sentence_transformers import CrossEncoder

from benchmarks.common import quickest, row, timed
from benchmarks.domains import CACHED
from benchmarks.plain_script import NLI, stance_logits
from benchmarks.sets import TASK, as_claims, long_pairs, macro_f1, reported, resampling, shown
from claimlab.networks.matmul import linear
from claimlab.networks.network import Network
from claimlab.networks.runtime import Runtime
from claimlab.networks.tokens import tokenize
from claimlab.text.premises import premise

DOMAINS, TIMED_PAIRS, ROUNDS = ("symmetric", "healthver"), 32, 4
# The matrices of DeBERTa-base that every token meets: eleven layers, and the last one's queries, keys and values.
WEIGHTS = (11 * 12 + 3) * 768**2


def pairs_of(claims):
    return [(premise(given), text) for given, text in zip(claims.found, claims.texts, strict=True)]


def matrix_rates():
    """Multiplications and additions a second, at this machine's best."""
    rows, layer = torch.randn(1024, 1024), torch.nn.Linear(1024, 1024).requires_grad_(False)
    packed = torch.ops.onednn.qlinear_prepack(torch.randint(-127, 127, (1024, 1024), dtype=torch.int8), None)
    whole, steps, zeros = rows.to(torch.uint8), torch.ones(1024), torch.zeros(1024, dtype=torch.long)
    plain_output = None, 1.0, 0, torch.float32, "none", [], ""
    products = {
        "fp32": partial(linear, layer, rows),
        "int8": partial(torch.ops.onednn.qlinear_pointwise, whole, 1.0, 0, packed, steps, zeros, *plain_output),
    }
    return {name: 2 * 1024**3 / quickest(product) for name, product in products.items()}


def limit_in_int8(lengths, rates):
    """In eleven layers, each token meets every other twice in fp32, and its distance to it twice in int8."""
    attention = 11 * 4 * 768 * (lengths @ lengths)
    return (2 * WEIGHTS * lengths.sum() + attention) / rates["int8"] + attention / rates["fp32"]


def speed():
    transformers.logging.set_verbosity_error()
    short = [pair for name in DOMAINS for pair in pairs_of(as_claims(reported(name)))[::5][: TIMED_PAIRS // 2]]
    compare(short, 512, (8, 24))
    compare(long_pairs(TIMED_PAIRS // 4), 300, (1, 8))


def compare(pairs, max_tokens, batch_sizes):
    runtime = Runtime(accelerator="cpu")
    exact, rough = (Network.frozen(NLI, "cross", runtime, int8) for int8 in (False, True))
    lengths = tokenize(exact.tokenizer, pairs, max_tokens).lengths
    pairs = [pairs[at] for at in np.argsort(lengths)]
    precision, dtype = ("fp32", torch.float32) if runtime.precision == "32-true" else ("bf16", torch.bfloat16)
    cross = CrossEncoder(NLI, device="cpu", max_length=max_tokens).to(dtype)
    piped = transformers.pipeline(
        "text-classification", NLI, device="cpu", dtype=dtype, truncation=True, max_length=max_tokens
    )
    rows = [{"text": first, "text_pair": second} for first, second in pairs]
    contenders = {
        f"CrossEncoder, {size} a batch": partial(cross.predict, pairs, batch_size=size) for size in batch_sizes
    }
    contenders |= {f"pipeline, {size} a batch": partial(piped, rows, batch_size=size) for size in batch_sizes}
    peers = list(contenders)
    contenders |= {
        f"claimlab {name}": partial(one.run, pairs, max_tokens, None)
        for name, one in ((precision, exact), ("int8", rough))
    }
    rounds = [{name: timed(work)[0] for name, work in contenders.items()} for _ in range(ROUNDS)]
    seconds = {name: min(one[name] for one in rounds) for name in contenders}
    seconds["the limit in int8"] = limit_in_int8(lengths, matrix_rates())
    row(f"{lengths.mean():.0f} tokens a pair, peers in {precision}", "pairs a second", "times the fastest peer")
    for name, spent in seconds.items():
        row(name, len(pairs) / spent, min(seconds[peer] for peer in peers) / spent)


def score():
    """One pass over each given pair."""
    networks, changes = [Network.frozen(NLI, "cross", CACHED, int8) for int8 in (False, True)], []
    row("domain", f"macro-F1, {CACHED.precision}", "int8 less that", "same label")
    for name in DOMAINS:
        claims = as_claims(reported(name))
        answers = [stance_logits(one, pairs_of(claims)).argmax(1) for one in networks]
        exact, rough = (
            macro_f1(name, TASK.encode(claims.labels), np.eye(3)[one], resampling(claims)) for one in answers
        )
        changes.append(rough - exact)
        row(name, exact[0], shown(changes[-1], "+"), np.mean(answers[0] == answers[1]))
    row("mean", "", shown(np.mean(changes, axis=0), "+"), "")


if __name__ == "__main__":
    for part in sys.argv[1:] or ("speed", "score"):
        {"speed": speed, "score": score}[part]()
