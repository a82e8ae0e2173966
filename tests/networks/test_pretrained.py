"""Published models that are not what the recipe takes them for."""

import io
import shutil

import numpy as np
import pytest
import torch
from support import CLAIMS, PAGES, read_csv
from transformers import AutoTokenizer, BertForSequenceClassification, T5Config, T5Model

import claimlab
from claimlab import ClaimlabError
from claimlab.cache import Cache
from claimlab.evidence.retrieval import Retriever
from claimlab.networks.pretrained import loading, pretrained_tokenizer
from claimlab.networks.runtime import Runtime
from claimlab.networks.tokens import _encoded, tokenize
from claimlab.settings import EvidenceSettings, Recipe


def ranked(reranker, tmp_path):
    settings = EvidenceSettings(archive=str(PAGES), reranker=str(reranker))
    retriever = Retriever.build(settings, Runtime(wanted_precision="32", cache=Cache(tmp_path / "cache")))
    found = retriever.search(["Paris is a city.", "Lima has a river."])
    return [(one.page, one.line, round(one.relevance, 3)) for sentences in found for one in sentences]


@pytest.mark.parametrize(("names", "sign"), [(["LABEL_0", "LABEL_1"], 1), (["relevant", "not relevant"], -1)])
def test_a_reranker_with_two_outputs_ranks_as_its_twin_with_one(tiny_models, tmp_path, names, sign):
    model = BertForSequenceClassification.from_pretrained(tiny_models["reranker"])
    for name, values in model.classifier.named_parameters():
        setattr(model.classifier, name, torch.nn.Parameter(torch.cat([-values, values]) * sign / 2))
    model.config.id2label = dict(enumerate(names))
    model.save_pretrained(shutil.copytree(tiny_models["reranker"], tmp_path / "two"))
    assert ranked(tmp_path / "two", tmp_path) == ranked(tiny_models["reranker"], tmp_path)


@pytest.mark.parametrize(("kind", "message"), [("encoder", "no trained classification head"), ("nli", "one output")])
def test_what_is_no_reranker_is_refused(tiny_models, tmp_path, kind, message):
    with pytest.raises(ClaimlabError, match=message):
        ranked(tiny_models[kind], tmp_path)


def test_t5_with_only_a_sentencepiece_file_trains(tmp_path):
    import sentencepiece

    pieces, texts = io.BytesIO(), (row["claim"] for row in read_csv(CLAIMS))
    special = {"pad_id": 0, "eos_id": 1, "unk_id": 2, "bos_id": -1}
    sentencepiece.SentencePieceTrainer.train(sentence_iterator=texts, model_writer=pieces, vocab_size=120, **special)
    T5Model(T5Config(vocab_size=256, d_model=16, d_kv=8, d_ff=32, num_layers=1, num_heads=2)).save_pretrained(
        tmp_path / "t5"
    )
    (tmp_path / "t5/spiece.model").write_bytes(pieces.getvalue())
    assert len(pretrained_tokenizer(str(tmp_path / "t5")).encode("Paris is a city").ids) > 2
    models = {"encoder": {"model": tmp_path / "t5"}, "linear": {"embedding": tmp_path / "t5"}}
    claimlab.train(tmp_path / "run", data={"train": CLAIMS}, trainer={"max_epochs": 1}, **models)
    for path in (tmp_path / "run", tmp_path / "run/checkpoints/encoder-fold0.ckpt"):
        assert sum(claimlab.load(path).predict(["Paris"])[0].probabilities.values()) == pytest.approx(1)


def test_a_gated_model_and_a_full_disk_are_not_blamed_on_the_network():
    from huggingface_hub.errors import GatedRepoError

    gated = OSError("could not fetch")
    gated.__cause__ = GatedRepoError.__new__(GatedRepoError)
    for error, message in ((gated, "gated.*hf auth login"), (OSError(28, "No space left on device"), "no room")):
        with pytest.raises(ClaimlabError, match=message), loading("some/model"):
            raise error


def test_a_long_pair_is_cut_as_ever_and_leaves_few_leftovers(tiny_models):
    pair = "paris is a city . " * 5000, "rome is not old . " * 5000
    tokenizer = pretrained_tokenizer(tiny_models["encoder"])
    assert len(_encoded(tokenizer, [pair], 33)[0].overflowing) < 50
    expected = AutoTokenizer.from_pretrained(tiny_models["encoder"])(
        *(text[:900] for text in pair), truncation=True, max_length=33
    )
    tokens = tokenize(tokenizer, [pair], 33)
    assert np.array_equal(tokens.ids, expected["input_ids"]) and tokens.rows_cut == 1


def test_scoring_stays_on_the_gpu_that_trains(monkeypatch, tmp_path):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert Runtime.for_training(Recipe(trainer={"devices": [1]}), Cache(tmp_path)).torch_device == "cuda:1"
