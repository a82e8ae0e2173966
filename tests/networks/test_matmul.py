import pytest
import torch

from claimlab.networks.matmul import OneDnnLinear


@pytest.mark.skipif(not torch.backends.mkldnn.is_available(), reason="this build of torch has no oneDNN")
@pytest.mark.parametrize("rows", [1, 16, 37])
def test_outputs_and_gradients_match_torch(rows):
    torch.manual_seed(rows)
    inputs = [torch.randn(shape, requires_grad=True) for shape in ((rows, 24), (40, 24), (40,))]
    upstream = torch.randn(40, rows).T
    ours, theirs = OneDnnLinear.apply(*inputs), torch.nn.functional.linear(*inputs)
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(
        torch.autograd.grad(ours, inputs, upstream), torch.autograd.grad(theirs, inputs, upstream)
    )
