"""What a few labels gain: python -m benchmarks.few_labels [curve | picks | time | setfit]

Labels are drawn from rows that `general` did not learn from. Scores are on the reported rows, which share neither a
claim nor evidence with those.
"""

import json
import sys
import tempfile
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks import common
from benchmarks.checkworthy_splits import part
from benchmarks.common import RUNS, row
from benchmarks.domains import CACHED, general
from benchmarks.sets import (
    ARCHIVES,
    DOMAINS,
    TASK,
    as_claims,
    macro_f1,
    reported,
    resampling,
    shown,
    spare,
    spare_sample,
)
from claimlab.decision.decide import ScoredClaims
from claimlab.evaluation.bootstrap import Labelled, PairedRows
from claimlab.experiments.suggestion import uncertain_and_varied, unseen_rows
from claimlab.model.built_in import WORTHY_TASK, checkworthy_head
from claimlab.networks.network import Network
from claimlab.reports.charts import Series, chart
from claimlab.reports.pages import write_page
from claimlab.scorers.few_labels import FewLabels
from claimlab.settings import MINILM, LinearSettings

DRAWS, SIZES, POOL = 10, (16, 64), 128


class Domain:
    def __init__(self, name):
        self.name, self.general = name, general(name)
        pool = spare_sample(name, POOL)
        self.pool, self.test = (self.general.retriever.retrieve(as_claims(rows)) for rows in (pool, reported(name)))
        self.verifier, self.weights = self.general.scorers["verifier"]["all"], resampling(self.test)
        self.before = self.scores(self.verifier)

    def verdicts(self, verifier, claims):
        return self.general.decide(ScoredClaims(claims, {"verifier": verifier.score(claims)}))

    def scores(self, verifier):
        answers = np.eye(3)[TASK.encode([one.label for one in self.verdicts(verifier, self.test)])]
        return macro_f1(self.name, TASK.encode(self.test.labels), answers, self.weights)

    def gain(self, rows):
        """The gain over `general` from these rows' labels, and then its resamples."""
        return self.scores(FewLabels().corrected(self.verifier, self.pool.take(rows))[0]) - self.before

    def drawn(self, count, seed):
        return np.random.default_rng(seed).permutation(len(self.pool))[:count]

    def suggested(self, count, seed, method):
        """From four fifths of the pool, so that the draws differ."""
        rows = unseen_rows(self.pool, set(), seed)
        rows = np.array(rows[: len(rows) * 4 // 5])
        if method == "random":
            return rows[:count]
        return rows[uncertain_and_varied(self.verdicts(self.verifier, self.pool.take(rows)), [], count)]


@cache
def domains():
    return [Domain(name) for name in DOMAINS]


def table(columns):
    """Each column has a function from a domain and a seed to a gain. Returns the means over the draws."""
    row("domain", *columns)
    means = {}
    for domain in domains():
        means[domain.name] = [np.mean([gain(domain, seed) for seed in range(DRAWS)], 0) for gain in columns.values()]
        row(domain.name, *(shown(one, "+") for one in means[domain.name]))
    means["mean"] = np.mean(list(means.values()), axis=0)
    row("mean", *(shown(one, "+") for one in means["mean"]))
    return means


def curve():
    means = table({f"{n} labels": lambda domain, seed, n=n: domain.gain(domain.drawn(n, seed)) for n in SIZES})
    charts = [
        chart(
            name,
            "labels",
            "macro-F1 over general",
            [
                Series(
                    "", "dots", [(at, one[0], *np.quantile(one[1:], [0.025, 0.975])) for at, one in enumerate(some)]
                ),
                Series("", "guide", [(-0.5, 0), (len(SIZES) - 0.5, 0)]),
            ],
            list(map(str, SIZES)),
        )
        for name, some in means.items()
    ]
    write_page(RUNS / "few_labels.html", "figures", title="What a few labels gain", lines=[], charts=charts)


def picks():
    def lead(domain, seed, count):
        uncertain, random = (domain.gain(domain.suggested(count, seed, one)) for one in ("uncertain", "random"))
        return uncertain - random

    table({f"uncertain less random, {n}": lambda domain, seed, n=n: lead(domain, seed, n) for n in (16, 48)})


def time():
    """The whole command on 64 rows that are not in the cache. Networks and archives are prepared."""
    row("domain", "seconds", "GB")
    for name in DOMAINS:
        with tempfile.TemporaryDirectory() as folder:
            fresh = [one | {"claim": f"{one['claim']} ({Path(folder).name[-2:]})"} for one in spare(name)[:64]]
            (file := Path(folder) / "rows.jsonl").write_text("\n".join(map(json.dumps, fresh)))
            source = f"evidence.archive={ARCHIVES[name]}" if name in ARCHIVES else "data.columns.evidence=evidence"
            words = ["experiment=adapt", f"data.train={file}", source, "logger=none", f"out={folder}/run"]
            row(name, *common.claimlab("train", *words))


def setfit_answers(train, test, task, seed):
    """SetFit (Tunstall et al., 2022): 20 like and 20 unlike pairs a row tune the encoder, under a logistic head."""
    import torch
    from sentence_transformers import SentenceTransformer
    from sklearn.linear_model import LogisticRegression

    torch.manual_seed(seed)
    draw, truth, model = (
        np.random.default_rng(seed),
        task.encode(train.labels),
        SentenceTransformer(MINILM, device="cpu"),
    )
    pairs = [
        (one, draw.choice(np.flatnonzero((truth == truth[one]) == alike)), alike)
        for one in range(len(train))
        for alike in 20 * (True, False)
    ]
    batches = np.array_split(draw.permutation(pairs), len(pairs) // 16)
    optimizer = torch.optim.AdamW(model.train().parameters(), 2e-5, fused=True)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / (0.1 * len(batches)), (1 - step / len(batches)) / 0.9)
    )
    for batch in batches:
        # A sentence that is in several pairs of the batch is encoded once.
        rows, place = np.unique(batch[:, :2], return_inverse=True)
        with torch.autocast("cpu", torch.bfloat16, enabled=CACHED.precision != "32-true"):
            vectors = model(model.preprocess([train.texts[at] for at in rows]))["sentence_embedding"].float()
        cosines = torch.cosine_similarity(*vectors[torch.from_numpy(place.reshape(-1, 2).T)])
        (cosines - torch.from_numpy(batch[:, 2])).square().mean().backward()
        optimizer.step()
        schedule.step()
        optimizer.zero_grad()
    return LogisticRegression().fit(model.encode(train.texts), truth).predict(model.encode(test.texts))


def setfit(count=32, draws=5, with_setfit=True):
    """English check-worthiness, with labels from the training debates, on the reported ones."""
    claims, test, task = part("english", "train"), part("english", "report"), WORTHY_TASK
    order, settings = np.array(unseen_rows(claims, set(), 1)), LinearSettings(words=False)
    embedder = Network.frozen(MINILM, "embed", CACHED)
    built_in = checkworthy_head(settings, embedder)

    def ours(train, start):
        return FewLabels().head(task, settings, embedder, train, start)[0].score(test).predicted

    methods = {
        "a head on the rows alone": lambda train, _: ours(train, None),
        "experiment=adapt task=checkworthy": lambda train, _: ours(train, built_in),
        "checkworthy, with no labels": lambda *_: built_in.score(test).predicted,
        "always Yes": lambda *_: np.ones(len(test), int),
    } | ({"SetFit": lambda train, seed: setfit_answers(train, test, task, seed)} if with_setfit else {})
    samples = [(claims.take(order[seed * count :][:count]), seed) for seed in range(draws)]
    answers = [method(*one) for method in methods.values() for one in samples]
    paired = PairedRows(Labelled(task, task.encode(test.labels)), answers)
    scores = paired.scores(paired.counts) + np.vstack([np.zeros(len(answers)), paired.noise()])
    scores = scores.reshape(-1, len(methods), draws).mean(axis=2).T
    row(f"{count} labels", "F1 of Yes", "from the first")
    for name, one, lead in zip(methods, scores, scores - scores[0], strict=True):
        row(name, shown(one), shown(lead, "+"))


if __name__ == "__main__":
    for name in sys.argv[1:] or ("curve", "picks", "time", "setfit"):
        {"curve": curve, "picks": picks, "time": time, "setfit": setfit}[name]()
