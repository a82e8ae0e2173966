"""The verifier, on tiny real networks."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from support import ROOT

import claimlab
from claimlab import ClaimlabError
from claimlab.data.claims import given_evidence
from claimlab.finetune.module import settled
from claimlab.networks.adapter import load_weights
from claimlab.networks.runtime import Runtime
from claimlab.records import VERIFICATION_LABELS, Claims, Evidence, Task
from claimlab.scorers.protocol import FitContext
from claimlab.scorers.verifier import Verifier
from claimlab.settings import ReadingSettings, Recipe
from claimlab.text.premises import network_inputs

TASK = Task(VERIFICATION_LABELS)
NEI = "NOT ENOUGH INFO"
CITIES = ["paris", "rome", "lima", "oslo", "madrid", "cairo", "tokyo", "berlin"]


def verifier(model, epochs=1, lr=0.01, **settings):
    recipe = Recipe(
        verifier={"model": model, "max_tokens": 64, **settings},
        trainer={"max_epochs": epochs},
        optimizer={"lr": lr},
    )
    return Verifier.of_settings("verifier", recipe.verifier, recipe, Runtime(wanted_precision="32-true"))


def pairs():
    """A claim with "not" in it is refuted, and that word is at fault."""
    rows = [(f"{one} is {word}in {other}", word) for one in CITIES for other in CITIES[:3] for word in ("", "not ")]
    return Claims(
        ids=list(map(str, range(len(rows)))),
        texts=[text for text, _ in rows],
        labels=["REFUTES" if word else "SUPPORTS" for _, word in rows],
        evidence=[given_evidence(text.replace("not ", "")) for text, _ in rows],
        spans=[[(text.index("not"), text.index("not") + 3)] if word else [] for text, word in rows],
    )


def fitted(scorer, claims, folder):
    folder.mkdir(exist_ok=True)
    scorer.fit(TASK, claims, None, FitContext(folder))
    return scorer


@pytest.mark.parametrize("train", ["none", "head", "lora", "all"])
def test_each_way_of_training_keeps_the_contract_and_runs_in_int8(train, tiny_models, tmp_path):
    scorer = verifier(tiny_models["nli"], train=train, finds_deciding=True)
    claimlab.check_scorer(scorer, claims=pairs().take(range(16)), task=TASK)
    assert fitted(scorer, pairs(), tmp_path).network.spec.int8


@pytest.mark.parametrize(("train", "in_layers"), [("head", set()), ("lora", {"weight"}), ("all", {"weight", "bias"})])
def test_only_what_was_asked_for_learns(train, in_layers, tiny_models, tmp_path):
    from claimlab.networks.text_model import pretrained_parts

    scorer = fitted(verifier(tiny_models["nli"], train=train), pairs(), tmp_path)
    before = pretrained_parts(tiny_models["nli"], "cross")[0].state_dict()
    after = load_weights(scorer.start.folder)[0].transformer.state_dict()
    moved = {name for name in before if not torch.allclose(before[name], after[name])}
    assert "classifier.weight" in moved
    assert {name.rpartition(".")[2] for name in moved if ".layer." in name} == in_layers
    assert (scorer.start.folder / "adapter.json").is_file() == (train != "all")


@pytest.mark.parametrize("int8", [True, False])
def test_it_learns_to_mark_the_words_at_fault(int8, tiny_models, tmp_path):
    scorer = fitted(verifier(tiny_models["nli"], 12, train="all", int8=int8), pairs(), tmp_path)
    claims = Claims(["1", "2"], ["oslo is not in rome", "oslo is in rome"], preceding=["", ""])
    wrong, right = scorer.score(replace(claims, evidence=[given_evidence("oslo is in rome")] * 2)).readings
    assert [(span.start, span.text, span.label) for span in wrong.spans] == [(8, "not", "REFUTES")]
    assert (right.label, right.spans) == ("SUPPORTS", ())


def test_an_adapter_over_an_adapter_holds_both(tiny_models, tmp_path):
    first = fitted(verifier(tiny_models["nli"], train="lora", lora_rank=2), pairs(), tmp_path / "first")
    still = fitted(verifier(str(first.start.folder), lr=1e-9, train="lora", lora_rank=3), pairs(), tmp_path / "second")
    shutil.rmtree(tmp_path / "first")
    assert still.score(pairs()).probabilities == pytest.approx(first.score(pairs()).probabilities, abs=0.02)
    untrained = fitted(verifier(tiny_models["nli"]), pairs(), tmp_path / "none")
    assert np.abs(still.score(pairs()).probabilities - untrained.score(pairs()).probabilities).max() > 0.1
    assert load_weights(still.start.folder)[0].marker is not None


@pytest.mark.parametrize("seed", range(5))
def test_not_supported_teaches_only_the_sum_of_the_labels_that_it_allows(seed):
    logits = torch.randn(4, 3, generator=torch.Generator().manual_seed(seed), requires_grad=True)
    allowed = torch.tensor([[0.0, 1, 1], [1, 0, 0], [0, 1, 1], [0, 1, 0]])
    targets, entropy = settled(logits, allowed)
    losses = torch.nn.functional.cross_entropy(logits, targets, reduction="none") - entropy
    wanted = -(logits.softmax(1) * allowed).sum(1).log()
    assert losses.tolist() == pytest.approx(wanted.tolist(), abs=1e-5)
    assert torch.allclose(*(torch.autograd.grad(one.sum(), logits)[0] for one in (losses, wanted)), atol=1e-5)


def test_a_row_of_no_weight_teaches_nothing(tiny_models, tmp_path):
    claims = pairs()
    lies = replace(claims, labels=[NEI] * len(claims), spans=[None] * len(claims), weights=[0.0] * len(claims))
    both = Claims.join([replace(claims, weights=[1.0] * len(claims)), lies, lies])
    scorer = fitted(verifier(tiny_models["nli"], 6, train="all"), both, tmp_path)
    assert scorer.score(claims).probabilities[:, 2].max() < 0.1


@pytest.mark.parametrize(("other", "never"), [("NEI", 1), ("REFUTES", 2)])
def test_a_checker_with_two_labels_keeps_its_head(other, never, tiny_models, tmp_path):
    def checker(**settings):
        scorer = verifier(tiny_models["checker"], **settings)
        return fitted(replace(scorer, label_map={"not_entailment": other}), pairs(), tmp_path)

    published = checker().score(pairs()).probabilities
    assert published[:, never].max() < 1e-6 < published[:, 0].std()
    barely = checker(lr=1e-9, train="head")
    assert barely.score(pairs()).probabilities == pytest.approx(published, abs=0.03)


def test_unknown_labels_are_refused_with_the_way_to_map_them(tiny_models):
    with pytest.raises(ClaimlabError, match="task.label_map.LABEL_1=SUPPORTS"):
        verifier(tiny_models["unnamed"], train="lora")
    with pytest.raises(ClaimlabError, match="no trained classification head"):
        verifier(tiny_models["encoder"])


def test_files_that_calibrate_teach_nothing_and_soften_a_model_that_is_wrong(tiny_models, tmp_path):
    claims = pairs()
    noise = replace(claims, labels=["SUPPORTS", "REFUTES", "REFUTES", "SUPPORTS"] * (len(claims) // 4))
    both = replace(Claims.join([claims, noise]), parts=["good"] * len(claims) + ["noise"] * len(claims))
    scorer = fitted(verifier(tiny_models["nli"], 12, train="all", calibrate_on=["noise"]), both, tmp_path)
    scores = scorer.score(claims)
    assert (scores.predicted == TASK.encode(claims.labels)).all()
    assert scorer.calibration.temperature > 2 and scores.confidence.max() < 0.8


def test_the_passage_parts_its_sources_restates_amounts_and_knows_a_copy():
    found = (
        Evidence("b", 7, "It lasts 120 minutes."),
        Evidence("a", 0, "Kim said:"),
        Evidence("b", 2, "The show is new."),
    )
    claims = Claims(["1", "2"], ["The show lasts 2 hours.", "the show is new"], evidence=[found] * 2)
    inputs, _ = network_inputs(claims, ReadingSettings(parts_sources=True, rules=True))
    assert [passage for passage, _ in inputs] == [
        "The show is new. It lasts 120 minutes (2 hours). | Kim said:",
        "The show is new.",
    ]


def test_quoted_words_that_the_source_lacks_are_not_supported(tiny_models, tmp_path):
    scorer = fitted(verifier(tiny_models["nli"], 12, train="all", rules=True), pairs(), tmp_path)
    texts = ['oslo said "lima is in rome"', 'oslo said "lima is in paris"']
    right, wrong = scorer.score(Claims(["1", "2"], texts, evidence=[given_evidence(texts[0])] * 2)).readings
    assert (right.label, wrong.label) == ("SUPPORTS", NEI)
    assert [span.text for span in wrong.spans] == ["paris"]


@pytest.mark.parametrize("name", ["reading", "adapted", "reader"])
def test_the_scorers_of_format_2_open_as_verifiers_with_the_same_answers(name, tmp_path):
    fixtures = ROOT / "tests/fixtures/format2-verifiers"
    expected = json.loads((fixtures / "expected.json").read_text())[name]
    texts, given = [row["text"] for row in expected], ["Paris is the capital of France. Rome is in Italy."] * 3
    model = claimlab.load(shutil.copytree(fixtures / name, tmp_path / "old"))
    assert isinstance(next(iter(model.scorers[name].values())), Verifier)
    model.save(tmp_path / "new")
    for one in (model, claimlab.load(tmp_path / "new")):
        verdicts = one.predict(texts[:-3]) + one.predict(texts[-3:], given)
        assert [(one.label, one.basis) for one in verdicts] == [(row["label"], row["basis"]) for row in expected]
        shares = np.array([list(verdict.probabilities.values()) for verdict in verdicts])
        assert shares == pytest.approx(np.array([row["probabilities"] for row in expected]), abs=0.02)


def test_a_readers_checkpoint_and_int8_export_of_format_2_still_open(tmp_path):
    fixtures, texts = ROOT / "tests/fixtures/format2-verifiers", [f"{one} is in Peru." for one in CITIES]
    model = claimlab.load(shutil.copytree(fixtures / "reader", tmp_path / "old"), backend="onnx-int8")
    alone = [model.predict([text])[0].confidence for text in texts]
    assert [one.confidence for one in model.predict(texts)] == pytest.approx(alone, abs=1e-6)
    reader = claimlab.load(fixtures / "reader.ckpt", archive=ROOT / "tests/cases/capitals/pages.csv")
    assert reader.predict(["Paris is in France."])[0].basis == "evidence"


@pytest.mark.parametrize("share_passed", [0, 0.5, 1])
def test_a_second_verifier_answers_just_where_the_first_is_unsure(share_passed, tiny_models, tmp_path):
    first, second = (
        fitted(verifier(tiny_models[name], finds_deciding=True), pairs(), tmp_path) for name in ("nli", "checker")
    )
    claims = replace(pairs(), evidence=[(), *pairs().evidence[1:]])
    own, other = first.score(claims), second.score(claims)
    first.second, first.passes_below = second, np.quantile(own.confidence[1:], share_passed) + 1e-9 * share_passed
    (tmp_path / "saved").mkdir()
    first.save(tmp_path / "saved")
    both = Verifier.load(tmp_path / "saved", first.runtime).score(claims)
    expected = [other if row and own.confidence[row] < first.passes_below else own for row in range(len(claims))]
    assert np.mean([one is other for one in expected[1:]]) == pytest.approx(share_passed, abs=0.05)
    assert both.probabilities.tolist() == [one.probabilities[row].tolist() for row, one in enumerate(expected)]
    assert both.readings == [one.readings[row] for row, one in enumerate(expected)]
    assert both.ids == claims.ids and not both.scored[0]
