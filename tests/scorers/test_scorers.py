import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from support import CLAIMS, PAGES

import claimlab
from claimlab import ClaimlabError
from claimlab.data.claims import read_claims
from claimlab.data.tfidf import Tfidf
from claimlab.evidence.retrieval import Retriever
from claimlab.networks.network import Network
from claimlab.networks.runtime import Runtime
from claimlab.networks.tokens import tokenize
from claimlab.records import VERIFICATION_LABELS, Claims, Evidence, Task, softmax
from claimlab.scorers.lineup import scorers_of
from claimlab.scorers.protocol import FitContext
from claimlab.settings import DataSettings, Recipe

TASK = Task(VERIFICATION_LABELS)


@pytest.fixture(scope="module")
def claims():
    return read_claims(CLAIMS, DataSettings(), labelled=True).claims


@pytest.mark.parametrize("name", ["linear", "stacked", "encoder", "reader", "nli", "theirs"])
def test_every_scorer_keeps_the_contract(name, tiny, tiny_models, plain_run):
    theirs = {"theirs": {"file": str(plain_run / "held_out.csv")}}
    settings = {"evidence": {"archive": str(PAGES)}, "fusion": {"method": "stacked"}, "scorers": theirs}
    quick = {"data": {}, "trainer": {"max_epochs": 1}, "reader": {"model": tiny_models["encoder"]}}
    claimlab.check_scorer(scorers_of(Recipe(**tiny | settings | quick), Runtime(wanted_precision="32-true"))[name])


@pytest.mark.parametrize("name", ["linear", "encoder", "reader"])
def test_every_trained_scorer_learns(name, tiny, tiny_models, claims, tmp_path):
    reader = {"model": tiny_models["encoder"], "max_epochs": 20, "optimizer": {"lr": 0.005}}
    longer = {"reader": reader, "trainer": {"max_epochs": 12}}
    recipe = Recipe(**tiny | longer | {"data": {}, "evidence": {"archive": str(PAGES)}})
    runtime = Runtime(wanted_precision="32-true")
    found = Retriever.build(recipe.evidence, runtime).retrieve(claims)
    train, held = found.take(range(140)), found.take(range(140, 185))
    held = replace(held, evidence=[(), *held.evidence[1:]])
    scorer = scorers_of(recipe, runtime)[name]
    scorer.fit(TASK, train, held, FitContext(tmp_path))
    scores = scorer.score(held)
    assert scores.scored.tolist() == [name != "reader"] + [True] * 44
    assert np.mean(scores.predicted == TASK.encode(held.labels)) > 0.6


class Lengths:
    """Follows the protocol without inheriting from it."""

    def __init__(self, scale=1.0):
        self.scale = scale

    def fit(self, task, train, held_out, context):
        self.labels = task.labels

    def lengths(self, claims):
        return [len(text) for text in claims.texts]

    def score(self, claims):
        logits = np.outer(self.lengths(claims), [0, 0.01, 0.02]) * self.scale
        return claimlab.Scores.of(claims.ids, self.labels, softmax(logits))

    def save(self, folder):
        (folder / "state.json").write_text(json.dumps(vars(self)))

    @classmethod
    def load(cls, folder, runtime):
        scorer = cls()
        vars(scorer).update(json.loads((folder / "state.json").read_text()))
        return scorer


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"identity": lambda self: "constant"}, "misses the `scale` setting"),
        ({"reads": lambda self, claims: len(claims)}, "uses the texts"),
        ({"lengths": lambda self, claims: [len(found) for found in claims.found]}, "uses the evidence"),
        ({"lengths": lambda self, claims: range(len(claims))}, "depends on the others"),
        ({"lengths": lambda self, claims: np.random.rand(len(claims))}, "second call"),
        ({"load": classmethod(lambda cls, folder, runtime: Forgetful(7))}, "saved, moved and loaded"),
        ({"fit": lambda self, task, *_: setattr(self, "labels", task.labels[::-1])}, "labels in their order"),
    ],
)
def test_the_contract_catches_a_broken_scorer(fault, message):
    claimlab.check_scorer(Lengths)
    with pytest.raises(AssertionError, match=message):
        claimlab.check_scorer(type("Broken", (Lengths,), fault))


class Forgetful(Lengths, claimlab.Scorer):
    labels = TASK.labels


@pytest.mark.parametrize(
    ("kind", "options"),
    [("words", {"ngram_range": (1, 2)}), ("characters", {"analyzer": "char_wb", "ngram_range": (2, 5)})],
)
def test_tfidf_equals_scikit_learns(kind, options, claims):
    tfidf, _ = Tfidf.fit(kind, claims.texts)
    reference = TfidfVectorizer(sublinear_tf=True, min_df=2, **options).fit(claims.texts)
    weights, texts = np.random.default_rng(0).normal(size=(len(tfidf.idf), 3)), ["Rome is in in Peru!", "☃", "Lima"]
    assert tfidf.project(texts, weights) == pytest.approx(reference.transform(texts) @ weights)
    assert tfidf.project(["☃"], weights).tolist() == [[0, 0, 0]]


def test_tokenising_counts_cut_rows_and_keeps_markers_as_text(tiny_models):
    tokenizer = Network.frozen(tiny_models["encoder"], "embed", Runtime()).tokenizer
    tokens = tokenize(tokenizer, ["paris", "paris " * 20, "paris [SEP] rome"], 10)
    assert (tokens.rows_cut, tokens.lengths[:2].tolist()) == (1, [3, 10])
    assert (tokens.ids == tokenizer.token_to_id("[SEP]")).sum() == 3


def test_nli_labels_are_mapped_by_name(tiny_models):
    def nli(model):
        return scorers_of(Recipe(evidence={"archive": "any"}, nli={"model": tiny_models[model]}), Runtime())["nli"]

    (scorer := nli("nli")).fit(TASK, Claims([], []), None, None)
    scores = scorer.score(Claims(["1"], ["paris"], evidence=[(Evidence("P", 0, "rome"),)]))
    neutral, contradiction, entailment = softmax(scorer.network.run([("rome", "paris")], 160, ""))[0]
    assert scores.probabilities[0, :2] == pytest.approx(
        np.array([entailment, contradiction]) / (1 + min(entailment, contradiction))
    )
    assert scores.readings[0].stances[0] == pytest.approx((entailment, contradiction, neutral))
    with pytest.raises(ClaimlabError, match="id2label"):
        nli("reranker")
