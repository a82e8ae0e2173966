import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import torch
from support import CLAIMS, DEBERTA_V3, read_csv
from transformers import AutoConfig, AutoModelForSequenceClassification, AutoTokenizer

from claimlab.cache import Cache
from claimlab.finetune.parameters import choose_trained, without_lora
from claimlab.finetune.start import from_published
from claimlab.networks import frozen_products
from claimlab.networks.engines import onnx_session
from claimlab.networks.int8 import GRAPH
from claimlab.networks.network import Network
from claimlab.networks.rounding import rounded
from claimlab.networks.runtime import Runtime
from claimlab.networks.tokens import tokenize
from claimlab.records import Task
from claimlab.settings import EncoderSettings
from claimlab.storage import read_json

TEXTS = [row["claim"] for row in read_csv(CLAIMS)[:40]]
PAIRS = [(" ".join(TEXTS[at : at + at % 7 + 1]), TEXTS[at]) for at in range(30)]


def saved(family, tiny_models, folder):
    torch.manual_seed(0)
    tokenizer = AutoTokenizer.from_pretrained(tiny_models["nli"])
    size = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 48}
    size |= DEBERTA_V3 if family == "deberta-v2" else {}
    config = AutoConfig.for_model(family, vocab_size=len(tokenizer), initializer_range=0.15, num_labels=3, **size)
    model = AutoModelForSequenceClassification.from_config(config)
    for name, values in model.named_parameters():
        if name.endswith("bias"):
            torch.nn.init.normal_(values, std=0.1)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


@pytest.mark.parametrize("kind", ["cross", "embed"])
@pytest.mark.parametrize("family", ["bert", "roberta", "deberta-v2"])
def test_int8_is_close_to_fp32_and_no_row_depends_on_another(family, kind, tiny_models, tmp_path):
    model, runtime = saved(family, tiny_models, tmp_path / "model"), Runtime("torch", "cpu", "32", Cache(tmp_path))
    exact, rough = (Network.frozen(model, kind, runtime, int8) for int8 in (False, True))
    inputs = PAIRS if kind == "cross" else TEXTS
    expected, together = exact.run(inputs, 128, None), rough.run(inputs, 128, None)
    assert rough.spec.int8 and not (rough.folder / "model.safetensors").exists()
    assert 0 < (together - expected).std() < 0.1 * (expected - expected.mean(axis=0)).std()
    singly = np.concatenate([rough.run([one], 128, None) for one in inputs])
    np.testing.assert_allclose(together, singly, atol=1e-6)


@pytest.mark.parametrize(("family", "rounding"), [("bert", 1e-5), ("deberta-v2", 0.05)])
def test_attention_gives_the_same_in_pieces_of_any_size(family, rounding, tiny_models, tmp_path, monkeypatch):
    model = saved(family, tiny_models, tmp_path / "model")
    network = Network.frozen(model, "cross", Runtime(cache=Cache(tmp_path)), int8=True)
    results = []
    for scores in (2**30, 2**11, 1):
        monkeypatch.setattr("claimlab.networks.pieces.SCORES_PER_PIECE", scores)
        results.append(network.run([*PAIRS, ("", "")], 128, None))
    spread = (results[0] - results[0].mean(axis=0)).std()
    assert all((one - results[0]).std() < rounding * spread for one in results[1:])


def test_a_deberta_of_format_2_answers_as_it_did():
    folder = Path(__file__).parents[1] / "fixtures/format2-deberta"
    expected = read_json(folder / "expected.json")
    logits = Network(folder / "network", Runtime()).run(list(map(tuple, expected["pairs"])), 64, None)
    np.testing.assert_allclose(logits, expected["logits"], atol=1e-3)


def test_another_architecture_stays_as_it_is(tiny_models, tmp_path):
    model = saved("electra", tiny_models, tmp_path / "model")
    network = Network.frozen(model, "cross", Runtime(cache=Cache(tmp_path)), int8=True)
    assert not network.spec.int8 and network.run(PAIRS, 128, None).shape == (30, 3)


@pytest.mark.parametrize("width", [7, 64])
def test_no_two_neighbouring_products_can_pass_16_bits(width):
    torch.manual_seed(0)
    weight = torch.randn(40, width) + torch.arange(40)[:, None] % 3 - 1
    whole = rounded(weight, torch.zeros(40), torch.rand(2, width), balanced=True).weight.int()
    assert 255 * max(whole[at : at + 2].sum(0).abs().max() for at in range(0, width, 2)) < 2**15
    assert whole.abs().amax(0).min() >= 63


def test_the_fast_kernel_gives_the_outputs_of_the_exact_one(tiny_models, tmp_path):
    model, runtime = saved("deberta-v2", tiny_models, tmp_path / "model"), Runtime(cache=Cache(tmp_path))
    fast, exact = (Network.frozen(model, "cross", runtime, int8=True) for _ in range(2))
    exact._int8_engine.session = onnx_session(exact.folder / GRAPH, may_overflow=True)
    assert np.median(abs(fast.run(PAIRS, 128, None) - exact.run(PAIRS, 128, None))) < 1e-4


@pytest.mark.skipif(not shutil.which("qemu-x86_64"), reason="qemu-user is not installed")
def test_a_processor_without_vnni_gives_the_same_answers(tiny_models, tmp_path):
    model = saved("deberta-v2", tiny_models, tmp_path / "model")
    network = Network.frozen(model, "cross", Runtime(cache=Cache(tmp_path)), int8=True)
    script = f"""
import numpy, pathlib
from claimlab.networks import engines, network, runtime
assert engines._int8_saturates()
outputs = network.Network(pathlib.Path({str(network.folder)!r}), runtime.Runtime()).run({PAIRS!r}, 128, None)
numpy.save({str(tmp_path / "outputs.npy")!r}, outputs)
"""
    subprocess.run(["qemu-x86_64", "-cpu", "Haswell", sys.executable, "-c", script], check=True)
    assert np.median(abs(np.load(tmp_path / "outputs.npy") - network.run(PAIRS, 128, None))) < 1e-4


@pytest.mark.parametrize("precision", ["32-true", "bf16-mixed"])
@pytest.mark.parametrize("family", ["bert", "roberta", "deberta-v2"])
def test_lora_learns_the_same_over_int8_matrices(family, precision, tiny_models, tmp_path):
    if not frozen_products.is_faster(precision):
        pytest.skip("This processor has no quick int8 kernels for that precision")
    folder, task = saved(family, tiny_models, tmp_path), Task(("a", "b", "c"))
    settings, gradients = EncoderSettings(model=folder, lora_rank=4, pooling="mean"), []
    for int8 in (False, True):
        torch.manual_seed(0)
        model, tokenizer = from_published(folder, task, settings)
        if int8:
            frozen_products.round_frozen(model, tokenizer, 0)
        choose_trained(model, settings)
        batch = map(torch.from_numpy, tokenize(tokenizer, PAIRS, 128).padded(np.arange(30), model.pad_id))
        with torch.autocast("cpu", enabled=int8 and precision == "bf16-mixed"):
            logits = model.eval()(*batch)
        torch.nn.functional.cross_entropy(logits, torch.arange(30) % 3).backward()
        gradients.append(torch.cat([one.grad.flatten() for name, one in model.named_parameters() if "lora_B" in name]))
    assert 0 < (gradients[1] - gradients[0]).norm() < 0.1 * gradients[0].norm()
    assert not any(hasattr(part, "in_int8") for part in without_lora(model).modules())
