import shutil
from dataclasses import replace

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer
from support import CLAIMS, PAGES

from claimlab import ClaimlabError
from claimlab.cache import Cache
from claimlab.data.claims import read_claims
from claimlab.pipeline.fitting import scorers_of
from claimlab.pipeline.research import Researcher
from claimlab.records import VERIFICATION_LABELS, Claims, Evidence, Task, softmax
from claimlab.scorers.network import Network
from claimlab.scorers.nli import Nli, nli_scores
from claimlab.scorers.protocol import Workshop
from claimlab.scorers.runtime import Runtime
from claimlab.scorers.tfidf import Tfidf
from claimlab.scorers.tokens import tokenize
from claimlab.settings import DataSettings, NliSettings, Recipe

TASK = Task(VERIFICATION_LABELS)


@pytest.fixture(scope="module")
def claims():
    return read_claims(CLAIMS, DataSettings(), labelled=True).claims


@pytest.mark.parametrize("name", ["linear", "stacked", "encoder", "reader"])
def test_every_scorer_learns_saves_and_loads(name, tiny, tiny_models, claims, tmp_path):
    reader = {"model": tiny_models["encoder"], "max_epochs": 8, "optimizer": {"lr": 0.01}}
    settings = {"data": {}, "evidence": {"archive": str(PAGES)}, "fusion": {"method": "stacked"}, "reader": reader}
    recipe, runtime = Recipe(**tiny | settings), Runtime(wanted_precision="32-true")
    researcher = Researcher.build(recipe, runtime, Cache(tmp_path / "cache"))
    read = researcher.read(researcher.retrieve(claims))
    train, held = read.take(range(140)), read.take(range(140, 185))
    held = replace(held, evidence=[(), *held.evidence[1:]])
    scorer = scorers_of(recipe, runtime)[name]
    scorer.fit(TASK, train, held, Workshop(tmp_path / "work"))
    scores = scorer.score(held)
    assert (scores.ids, scores.labels) == (held.ids, TASK.labels)
    assert scores.probabilities.sum(axis=1) == pytest.approx(1)
    assert scores.scored.tolist() == [name != "reader"] + [True] * 44
    assert np.mean(scores.predicted == TASK.encode(held.labels)) > 0.6
    reworded, other_evidence = replace(held, texts=held.texts[::-1]), replace(held, evidence=held.evidence[::-1])
    assert scorer.reads(held) == scorer.reads(replace(held, ids=held.ids[::-1])) != scorer.reads(reworded)
    assert (scorer.reads(held) != scorer.reads(other_evidence)) == (name in ("stacked", "reader"))
    changed = {"linear": recipe.linear.model_copy(update={"C": 9.0}), "seed": 5}
    assert scorers_of(recipe, runtime)[name].identity() == scorer.identity()
    assert scorers_of(recipe.model_copy(update=changed), runtime)[name].identity() != scorer.identity()
    scorer.save(tmp_path / "saved")
    shutil.rmtree(tmp_path / "work", ignore_errors=True)
    loaded = type(scorer).load(tmp_path / "saved", runtime)
    assert (loaded.score(held).probabilities == scores.probabilities).all()
    for row in (0, 7):
        assert loaded.score(held.take([row])).probabilities[0] == pytest.approx(scores.probabilities[row], abs=1e-5)
    assert not [path for path in (tmp_path / "saved").rglob("*.*") if path.suffix not in (".json", ".safetensors")]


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
    network = Network.frozen(tiny_models["nli"], "cross", Runtime())
    read = Nli(network, NliSettings()).read(Claims(["1"], ["paris"], evidence=[(Evidence("P", 0, "rome"),)]))
    neutral, contradiction, entailment = softmax(network.run([("rome", "paris")], 160, ""))[0]
    assert nli_scores(read, TASK).probabilities[0, :2] == pytest.approx(
        np.array([entailment, contradiction]) / (1 + min(entailment, contradiction))
    )
    assert read.evidence[0][0].stance == pytest.approx((entailment, contradiction, neutral))
    with pytest.raises(ClaimlabError, match="id2label"):
        Nli(Network.frozen(tiny_models["reranker"], "cross", Runtime()), NliSettings())
