import pytest
import torch
from support import DEBERTA_V3
from transformers import AutoConfig, AutoModel, AutoModelForSequenceClassification

from claimlab.finetune.parameters import choose_trained
from claimlab.networks.dropout import added_with_dropout, dropout
from claimlab.networks.text_model import TextModel
from claimlab.settings import EncoderSettings


def model_and_batch(family, kind, width=13):
    torch.manual_seed(0)
    size = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 48}
    if family == "deberta-v3":
        family, size = "deberta-v2", size | DEBERTA_V3
    config = AutoConfig.for_model(family, vocab_size=50, initializer_range=0.2, **size)
    transformer = (AutoModelForSequenceClassification if kind == "cross" else AutoModel).from_config(config)
    model = TextModel(transformer, kind, 3).eval()
    mask = (torch.arange(width) < torch.tensor([[5], [width], [1], [8]])).long()
    ids = torch.where(mask.bool(), torch.randint(3, 50, mask.shape), model.pad_id)
    return model, (ids, mask, torch.randint(0, 2, mask.shape) * mask)


@pytest.mark.parametrize("kind", ["classify", "cross", "embed"])
@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta", "deberta-v3"])
@pytest.mark.parametrize("tuning", [False, True])
def test_the_packed_path_has_the_general_paths_outputs_and_gradients(family, kind, tuning, monkeypatch):
    model, batch = model_and_batch(family, kind)
    if tuning:  # With adapters, and with attention in groups of three heads, as it runs on long rows.
        choose_trained(model, EncoderSettings(lora_rank=2))
        for name, weight in model.named_parameters():
            if "lora_B" in name:
                torch.nn.init.normal_(weight, std=0.05)
        monkeypatch.setattr("claimlab.networks.attention.SCORES_AT_ONCE", 3 * 4 * 16**2)
    assert model.packed
    results = []
    for model.packed in (True, False):
        model.zero_grad()
        output = model(*batch)
        output.sin().sum().backward()
        gradients = {name: one.grad.clone() for name, one in model.named_parameters() if one.grad is not None}
        with torch.inference_mode():
            results.append((output.detach(), model(*batch), gradients))
    torch.testing.assert_close(*results, atol=2e-5, rtol=1e-4)


@pytest.mark.parametrize("width", [9, 13, 40, 70])  # Attention takes rows of each of these in another way.
@pytest.mark.parametrize(("family", "kind", "rank"), [("bert", "classify", 0), ("deberta-v3", "cross", 2)])
def test_both_precisions_stay_close_to_the_general_path(family, kind, rank, width):
    model, batch = model_and_batch(family, kind, width)
    choose_trained(model, EncoderSettings(lora_rank=rank))

    def output_and_gradient(packed, bf16):
        model.packed = packed
        model.zero_grad()
        with torch.autocast("cpu", torch.bfloat16, enabled=bf16):
            output = model(*batch)
        output.sum().backward()
        return output, torch.cat([one.grad.flatten() for one in model.parameters() if one.grad is not None])

    exact, exact_gradient = output_and_gradient(packed=False, bf16=False)
    for bf16, tolerance in ((False, 1e-5), (True, 0.05)):
        output, gradient = output_and_gradient(packed=True, bf16=bf16)
        torch.testing.assert_close(output, exact, atol=tolerance, rtol=0)
        assert (gradient - exact_gradient).norm() < tolerance * exact_gradient.norm()


def test_another_architecture_takes_the_general_path_and_ignores_padding():
    model, (ids, mask, types) = model_and_batch("deberta-v2", "classify")
    assert not model.packed
    torch.testing.assert_close(model(ids, mask, types)[:1], model(ids[:1, :5], mask[:1, :5], types[:1, :5]))


def test_dropout_drops_its_share_independently_and_keeps_the_mean():
    torch.manual_seed(0)
    kept = dropout(torch.ones(100_001, 4), 0.1)
    assert (kept == 0).float().mean(dim=0).tolist() == pytest.approx([0.1] * 4, abs=0.004)
    assert (kept[:, :2] == 0).all(dim=1).float().mean().item() == pytest.approx(0.01, abs=0.002)
    assert kept.mean().item() == pytest.approx(1, abs=0.003)


def test_dropout_masks_are_unrelated_and_follow_the_seed():
    ones = torch.ones(200_000)
    torch.manual_seed(0)
    first, second = dropout(ones, 0.1), dropout(ones, 0.1)
    assert ((first == 0) & (second == 0)).float().mean().item() == pytest.approx(0.01, abs=0.002)
    torch.manual_seed(0)
    torch.testing.assert_close(added_with_dropout(2 * ones, ones, 0.1), 2 + first)


def test_a_mask_first_drawn_at_prediction_can_train():
    with torch.inference_mode():
        dropout(torch.ones(8), 0.37)
    values = torch.ones(8, requires_grad=True)
    (kept := dropout(values, 0.37)).sum().backward()
    torch.testing.assert_close(values.grad, kept.detach())
