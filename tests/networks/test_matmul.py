import peft
import pytest
import torch

from claimlab.networks.matmul import OneDnnLinear, linear


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this build of torch has no oneDNN")
@pytest.mark.parametrize(("rows", "learns"), [(1, True), (16, True), (37, True), (16, False)])
def test_outputs_and_gradients_match_torch(rows, learns):
    torch.manual_seed(rows)
    weights = [torch.randn(shape, requires_grad=learns) for shape in ((40, 24), (40,))]
    inputs = [torch.randn(rows, 24, requires_grad=True), *weights]
    upstream = torch.randn(40, rows).T
    ours, theirs = OneDnnLinear.apply(*inputs), torch.nn.functional.linear(*inputs)
    torch.testing.assert_close(ours, theirs)
    wanted = [one for one in inputs if one.requires_grad]
    torch.testing.assert_close(*(torch.autograd.grad(one, wanted, upstream) for one in (ours, theirs)))


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this build of torch has no oneDNN")
def test_an_adapter_over_onednn_matches_peft(monkeypatch):
    monkeypatch.setattr("claimlab.networks.matmul.ONEDNN_IS_FASTER", True)
    config = peft.LoraConfig(r=2, target_modules=["0"], init_lora_weights=False)
    [layer] = peft.inject_adapter_in_model(config, torch.nn.Sequential(torch.nn.Linear(24, 40)))
    rows = torch.randn(16, 24, requires_grad=True)
    wanted = [rows, *(one for one in layer.parameters() if one.requires_grad)]
    results = [(one, torch.autograd.grad(one.sin().sum(), wanted)) for one in (linear(layer, rows), layer(rows))]
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)
