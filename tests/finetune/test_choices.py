"""Pooling, prefixes, frozen layers, losses, LoRA, kept heads, and starting from an earlier model."""

import shutil

import numpy as np
import pytest
import torch
from lightning.pytorch import Trainer
from safetensors.torch import load_file
from support import CLAIMS, read_csv, read_jsonl
from transformers import AutoConfig, AutoModel, AutoTokenizer, pipeline

import claimlab
from claimlab.finetune.parameters import parameter_groups

TEXTS = [row["claim"] for row in read_csv(CLAIMS)[:12]] + ["paris [SEP] rome", "paris " * 200]
NETWORK = "model/scorers/encoder/fold0/network"
ALONE = {"linear": {"words": False, "embedding": None}}


def module(model, **encoder):
    data = claimlab.ClaimsDataModule.from_files(CLAIMS)
    return claimlab.ClaimClassifier.from_pretrained(model, data, encoder=encoder).eval(), data


def probabilities(run, texts=TEXTS):
    return np.array([list(verdict.probabilities.values()) for verdict in claimlab.load(run).predict(texts)])


@pytest.mark.parametrize("packed", [True, False])
@pytest.mark.parametrize("pooling", ["mean", "first", "last"])
def test_pooling_and_prefix_are_what_they_say(tiny_models, pooling, packed):
    made, data = module(tiny_models["encoder"], pooling=pooling, packed=packed, prefix="is:")
    tokens = AutoTokenizer.from_pretrained(tiny_models["encoder"])(
        f"is: {data.claims[0].texts[0]}", return_tensors="pt"
    )
    [states] = AutoModel.from_pretrained(tiny_models["encoder"])(**tokens).last_hidden_state
    expected = made.model.head({"mean": states.mean(0), "first": states[0], "last": states[-1]}[pooling])
    torch.testing.assert_close(made(*data.batch(data.train, np.arange(40))[:3])[0], expected)


def test_a_loaded_checkpoint_predicts_in_a_plain_trainer(plain_run):
    made = claimlab.ClaimClassifier.load_from_checkpoint(
        plain_run / "checkpoints/encoder-fold0.ckpt", weights_only=True
    )
    answers = torch.cat(
        Trainer(accelerator="cpu", logger=False).predict(made, datamodule=claimlab.ClaimsDataModule.from_files(CLAIMS))
    )
    expected = [row["scorers"]["encoder"] for row in read_jsonl(plain_run / "held_out.jsonl")]
    assert answers.numpy() == pytest.approx(np.array(expected), abs=1e-5)
    made.model.head = torch.nn.Sequential(made.model.head)
    with pytest.raises(claimlab.ClaimlabError, match="changes the network's answers"):
        claimlab.EncoderScorer.from_module(made)


def test_focal_loss_and_smoothing_match_their_definitions(tiny_models):
    logits, targets = torch.tensor([[2.0, 0.0, -1.0]]), torch.tensor([[0.0, 1.0, 0.0]])
    logs = logits.log_softmax(1)[0]
    focal, smooth = (
        module(tiny_models["encoder"], class_weights=False, **one)[0]
        for one in ({"focal_gamma": 2}, {"label_smoothing": 0.3})
    )
    assert focal.loss(logits, targets).item() == pytest.approx(-((1 - logs[1].exp()) ** 2) * logs[1])
    assert smooth.loss(logits, targets).item() == pytest.approx(-0.7 * logs[1] - 0.1 * logs.sum())


def test_each_layer_learns_slower_than_the_one_above(tiny_models):
    made, _ = module(tiny_models["encoder"])
    rates = {
        weight: group["lr"]
        for group in parameter_groups(made, made.model.transformer, 1, 0.5)
        for weight in group["params"]
    }
    base = made.model.transformer
    parts = [made.model.head, base.encoder.layer[1], base.encoder.layer[0], base.embeddings.position_embeddings]
    assert [{rates[weight] for weight in part.parameters()} for part in parts] == [{1}, {0.5}, {0.25}, {0.125}]


@pytest.mark.parametrize(
    ("choice", "changes"),
    [
        ({"freeze_layers": 1}, lambda name: "layer.1" in name),
        (
            {"lora_rank": 2},
            lambda name: (
                "layer." in name and name.endswith(("query.weight", "key.weight", "value.weight", "dense.weight"))
            ),
        ),
    ],
)
def test_only_the_chosen_weights_change(tiny, tiny_models, tmp_path, choice, changes):
    claimlab.train(tmp_path, **tiny | ALONE | {"encoder": tiny["encoder"] | choice})
    before, after = (
        load_file(f"{folder}/model.safetensors") for folder in (tiny_models["encoder"], tmp_path / NETWORK)
    )
    moved = {name: after[name] - before[name] for name in after if not torch.equal(after[name], before[name])}
    assert before.keys() == after.keys() and set(moved) | {"encoder.layer.1.attention.self.key.bias"} >= set(
        filter(changes, after)
    ) >= set(moved)
    assert "lora_rank" not in choice or {int(torch.linalg.matrix_rank(one, rtol=1e-3)) for one in moved.values()} <= {
        1,
        2,
    }
    assert probabilities(tmp_path / "checkpoints/encoder-fold0.ckpt") == pytest.approx(
        probabilities(tmp_path), abs=1e-5
    )


def test_an_nli_head_is_kept_where_the_labels_map_onto_it(tiny, tiny_models, tmp_path):
    untrained = tiny | ALONE | {"encoder": {"model": tiny_models["nli"]}, "optimizer": {"lr": 1e-12}}
    claimlab.train(tmp_path / "kept", **untrained)
    answers = pipeline("text-classification", tiny_models["nli"], top_k=None)(TEXTS[:12])
    expected = [
        [{one["label"]: one["score"] for one in row}[name] for name in ("entailment", "contradiction", "neutral")]
        for row in answers
    ]
    assert probabilities(tmp_path / "kept", TEXTS[:12]) == pytest.approx(np.array(expected), abs=1e-4)
    claimlab.train(tmp_path / "trained", **untrained | {"optimizer": {"lr": 0.01}})
    assert probabilities(tmp_path / "trained/checkpoints/encoder-fold0.ckpt") == pytest.approx(
        probabilities(tmp_path / "trained")
    )
    assert read_jsonl(tmp_path / "trained/held_out.jsonl") != read_jsonl(tmp_path / "kept/held_out.jsonl")
    assert module(tiny_models["nli"], pooling="mean")[0].model.kind == "classify"


def test_init_goes_on_from_an_earlier_model_and_says_what_that_has_seen(tiny, plain_run, tmp_path):
    (tmp_path / "new.csv").write_text(CLAIMS.read_text().replace("SUPPORTS", "Supported").replace("REFUTES", "Refuted"))
    data = {"train": tmp_path / "new.csv", "split_seed": 1}
    results = claimlab.train(
        tmp_path / "next", **tiny | ALONE | {"data": data, "optimizer": {"lr": 1e-12}}, init=plain_run
    )
    assert (
        results["labels"] == ["NOT ENOUGH INFO", "Refuted", "Supported"] and "was trained on" in results["warnings"][0]
    )
    earlier = probabilities(plain_run / "checkpoints/encoder-fold0.ckpt")
    assert probabilities(tmp_path / "next")[:, ::-1] == pytest.approx(earlier, abs=1e-4)
    with pytest.raises(claimlab.ClaimlabError, match="has mean pooling"):
        claimlab.train(tmp_path / "first", **tiny | {"encoder": tiny["encoder"] | {"pooling": "first"}}, init=plain_run)
    assert not claimlab.train(tmp_path / "same fold", **tiny, init=plain_run / "model")["warnings"]


@pytest.mark.parametrize(
    ("family", "choice"),
    [
        ("bert", {"prefix": "is:", "lora_rank": 2}),
        ("bert", {"pooling": "first"}),
        ("roberta", {}),
        ("deberta-v2", {}),
        ("distilbert", {}),
        ("llama", {"pooling": "last"}),
        ("mpnet", {"pooling": "model"}),
    ],
)
def test_the_huggingface_export_gives_the_encoders_probabilities(cli, tiny, tiny_models, tmp_path, family, choice):
    size = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 64}
    config = AutoConfig.for_model(family, vocab_size=400, pad_token_id=int(family == "mpnet"), **size)
    AutoModel.from_config(config).save_pretrained(shutil.copytree(tiny_models["encoder"], "start"))
    claimlab.train("run", **tiny | {"encoder": {"model": "start", **choice}})
    assert "leaves out the blend with linear" in cli("export", "ckpt=run", "format=huggingface", "output=hub").out
    answers = pipeline("text-classification", "hub", top_k=None)(TEXTS, truncation=True, batch_size=5)
    exported = [
        [{one["label"]: one["score"] for one in row}[label] for label in claimlab.load("run").labels] for row in answers
    ]
    assert np.array(exported) == pytest.approx(probabilities("run/checkpoints/encoder-fold0.ckpt"), abs=1e-4)
    assert "the blend with linear" in (tmp_path / "hub/README.md").read_text() and not list(
        (tmp_path / "hub").glob("*.py")
    )


def test_the_reader_exports_too_and_nothing_is_overwritten(cli, reader_run):
    export = ["export", f"ckpt={reader_run}", "format=huggingface", "output=hub", "scorer=reader"]
    assert "the archive" in cli(*export).out
    with pytest.raises(SystemExit, match="not empty"):
        cli(*export)
