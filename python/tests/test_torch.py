import nonvac
import pytest
import torch
from torch import nn
from torch.nn.modules.module import register_module_forward_hook, register_module_forward_pre_hook


def new_net(*_):
    return nn.Sequential(nn.Linear(5, 8), nn.ReLU(), nn.Linear(8, 3))


def assert_refused(X, y, message, make=new_net):
    with pytest.raises(ValueError, match=message):
        nonvac.certify_training(make, X, y)
    with pytest.raises(ValueError, match=message):
        nonvac.certify_net(make(), X, y, prior=make(), prior_rows=50)


@pytest.mark.parametrize("register", [register_module_forward_hook, register_module_forward_pre_hook])
def test_a_global_hook_is_refused(blobs, register):
    with register(lambda *_: None):
        assert_refused(*blobs(100), "global forward hook")


def test_a_layer_whose_code_was_replaced_is_refused(blobs, monkeypatch):
    monkeypatch.setattr(nn.ReLU, "forward", lambda _, x: -x)
    assert_refused(*blobs(100), "code of ReLU was replaced")


def test_weights_with_arithmetic_of_their_own_are_refused(blobs):
    class Special(torch.Tensor):
        pass

    def make(*_):
        net = new_net()
        net[0].weight = nn.Parameter(net[0].weight.detach().as_subclass(Special))
        return net

    assert_refused(*blobs(100), "subclass of Tensor", make)


def test_bfloat16_rows_count_as_the_same_numbers_in_float32(blobs):
    X, y = blobs(100)
    X, net, prior = torch.tensor(X).bfloat16(), new_net(), new_net()
    for certify in [
        lambda rows: nonvac.certify_training(new_net, rows, y),
        lambda rows: nonvac.certify_net(net, rows, y, prior=prior, prior_rows=50),
        lambda rows: nonvac.CertifiedClassifier().fit(rows, y).run_,
    ]:
        assert certify(X).certificates == certify(X.float()).certificates
