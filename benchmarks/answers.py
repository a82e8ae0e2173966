"""Whole answers against their sources: python -m benchmarks.answers [fit | score | time | article] [MODEL]

The sources that `experiment=general` holds out are halved. One half fits the constants of checking/support.py, and the
other is reported. The sets are subsets, so these figures do not compare with published ones.
"""

import resource
import sys
from functools import partial

import numpy as np

from benchmarks.common import DATA, row, timed
from benchmarks.domains import for_timing, general
from benchmarks.plain_script import NLI
from benchmarks.sets import NEVER_FITTED, reported
from claimlab.checking.check import Checker
from claimlab.checking.logs import check_answers
from claimlab.checking.scoring import score_answers
from claimlab.checking.support import support_features
from claimlab.data.answer_logs import read_answers
from claimlab.records import SUPPORTS
from claimlab.settings import Columns, FileLayout
from claimlab.storage import digest
from claimlab.text.sentences import split_sentences

REPORTED = {"ragtruth": 160, "summedits": 130, "qags": 120, "faithbench": 80}
FITTED = {"ragtruth": 100, "summedits": 80}
TIMED_ANSWERS, ARTICLE_SENTENCES, CHUNK_TOKENS = 20, 120, 400
FAST_COLUMNS = ("general-fast", "times general", "if it passed nothing on")


def answers_of(name, for_fitting=False):
    def is_wanted(group):
        is_held_out = int(digest(group, 0), 16) % 5 == 0
        return name in NEVER_FITTED or (is_held_out and int(digest(group, "half"), 16) % 2 == for_fitting)

    answers = read_answers(DATA / f"grounding/{name}.jsonl", FileLayout(), Columns(), True, None)
    some = sorted((one for one in answers if is_wanted(one.group)), key=lambda one: digest(one.id))
    # Answers to one source stand together, as in a log, so that it is prepared once.
    return sorted(some[: (FITTED if for_fitting else REPORTED)[name]], key=lambda one: one.group)


def checked(answers, model):
    return list(check_answers(Checker(general(None, model=model)), answers))


def fit(model):
    from sklearn.linear_model import LogisticRegression

    answers = [one for name in FITTED for one in answers_of(name, for_fitting=True)]
    supports = [[one["support"] for one in line["sentences"] if one["checked"]] for line in checked(answers, model)]
    rows = [
        (support_features(some), one.label == SUPPORTS) for some, one in zip(supports, answers, strict=True) if some
    ]
    fitted = LogisticRegression(C=10).fit(*zip(*rows, strict=True))
    print("INTERCEPT, WEIGHTS =", fitted.intercept_[0].round(2), fitted.coef_[0].round(2))


def score(model):
    keys, means = ("balanced_accuracy", "balanced_accuracy_of_support", "span_f1"), []
    row("set", "answers", "sources", "balanced accuracy of label", "of support", "F1 of the marked characters")
    for name in REPORTED:
        answers = answers_of(name)
        scores = score_answers(answers, checked(answers, model))
        cells = ("{value:.3f} [{low:.3f}, {high:.3f}]".format(**scores[key]) if scores[key] else "" for key in keys)
        row(name, scores["rows"], scores["groups"], *cells)
        means.append([list(scores[key].values()) for key in keys[:2]])
    # The sets are independent, so their intervals add in quadrature.
    values, lows, highs = np.transpose(means)
    reach = np.sqrt(np.square((highs - lows) / 2).sum(axis=1)) / len(REPORTED)
    cells = (f"{one:.3f} [{one - by:.3f}, {one + by:.3f}]" for one, by in zip(values.mean(axis=1), reach, strict=True))
    row("mean", "", "", *cells, "")


def every_sentence_with_every_chunk():
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(NLI)
    model = AutoModelForSequenceClassification.from_pretrained(NLI, dtype=torch.float32)

    @torch.inference_mode()
    def check(answer):
        ids = tokenizer(" ".join(map(str, answer.sources)), add_special_tokens=False)["input_ids"]
        chunks = [tokenizer.decode(ids[at : at + CHUNK_TOKENS]) for at in range(0, len(ids), CHUNK_TOKENS)]
        sentences = split_sentences(answer.text)
        return [
            model(**tokenizer([chunk] * len(sentences), sentences, padding=True, return_tensors="pt")).logits
            for chunk in chunks
        ]

    return check


def time():
    """Each answer has a source of its own, and nothing is cached."""
    warm_up, *answers = list({one.group: one for one in answers_of("ragtruth")}.values())[: TIMED_ANSWERS + 1]

    def seconds(check):
        check(warm_up)
        return sum(timed(partial(check, one))[0] for one in answers) / len(answers)

    def built_in(model, passes_on=True):
        checker = Checker(for_timing(None, model, passes_on))
        return seconds(lambda one: checker.check(one.text, one.sources, one.question))

    ours = built_in("general")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e9 / 1024)
    fast, alone = built_in("general-fast"), built_in("general-fast", passes_on=False)
    plain = seconds(every_sentence_with_every_chunk())
    row("s an answer, transformers", "general", "times as fast", "general's peak GB", *FAST_COLUMNS)
    row(plain, ours, plain / ours, peak, fast, ours / fast, ours / alone)


def article():
    """Fool Me Twice's claims as one text. The archive is already embedded, and nothing else is cached."""
    claims = [one["claim"] for one in reported("fm2")]
    warm_up, text = " ".join(claims[-4:]), "\n\n".join(claims[:ARTICLE_SENTENCES])

    def seconds(model, passes_on=True):
        checker = Checker(for_timing("fm2", model, passes_on))
        checker.check(warm_up)
        return timed(partial(checker.check, text))[0]

    ours, fast, alone = seconds("general"), seconds("general-fast"), seconds("general-fast", passes_on=False)
    row(f"s an article of {ARTICLE_SENTENCES} sentences, general", *FAST_COLUMNS)
    row(ours, fast, ours / fast, ours / alone)


if __name__ == "__main__":
    named = [word for word in sys.argv[1:] if word.startswith("general")] or ["general"]
    parts = {"fit": partial(fit, *named), "score": partial(score, *named), "time": time, "article": article}
    for part in [word for word in sys.argv[1:] if word not in named] or ("time", "article", "score"):
        parts[part]()
