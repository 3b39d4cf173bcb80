import copy

import nonvac
import numpy as np
import pytest
import torch
from safetensors.torch import load_file
from torch import nn

SETTINGS = {
    "data": {"source": "images.npz", "unit_length": False, "order": "file", "shift": -0.5, "channels": "first"},
    "model": {"kernel": 3, "stride": 2, "padding": 1, "pool": 2, "width": 4, "bias": True, "init": "torch", "beta": 1},
    "train": {"stop_loss": 0, "max_epochs": 5, "batch_size": 64, "learning_rate": 0.1, "warmup": 0.3},
    "train.schedule": "linear",
    "certify.kinds": ["tangent", "twin", "holdout"],
}


@pytest.fixture
def images():
    """Oblong images of two channels. The class is the band of columns that is brightest."""
    random = np.random.default_rng(0)
    y = random.integers(3, size=1000)
    X = random.random((1000, 2, 9, 12)) + (np.arange(12) // 4 == y[:, None, None, None]) / 2
    np.savez("images.npz", x=X.astype(np.float32), y=y)
    return X.astype(np.float32), y


def stored(more):
    return nonvac.load(nonvac.run(settings=SETTINGS | more, progress=False).folders[0])


def new_net(conv=None, pool=None):
    layers = [conv or nn.Conv2d(2, 4, 3, 2, 1), nn.GELU(), pool or nn.AvgPool2d(2), nn.Flatten(), nn.Linear(24, 3)]
    return nn.Sequential(*layers)


def train(X, y, weights, net=None):
    net = net or new_net()
    sgd, steps = torch.optim.SGD(net.parameters(), 0.1, momentum=0.9), 5 * 16
    rate = torch.optim.lr_scheduler.LambdaLR(sgd, lambda step: (1 - step / steps) * min(1, (step + 1) / (0.3 * steps)))
    for batch in 5 * torch.arange(len(X)).split(64):
        sgd.zero_grad()
        (weights[batch] * nn.functional.cross_entropy(net(X[batch]), y[batch], reduction="none")).mean().backward()
        sgd.step()
        rate.step()
    return net


def test_five_epochs_match_pytorch_from_the_same_start(images):
    X, y = images
    folder = nonvac.run(settings=SETTINGS, progress=False).folders[0]
    run, start = nonvac.load(folder), new_net()
    stored_start = load_file(folder / "init.safetensors")
    start.load_state_dict(stored_start)
    theirs = train(torch.tensor(X) - 0.5, torch.tensor(y), torch.ones(len(y)), copy.deepcopy(start))
    ours = run.to_torch(preprocessing=False).state_dict()
    assert list(ours) == ["0.weight", "0.bias", "4.weight", "4.bias"]
    for name, weights in theirs.state_dict().items():
        assert (weights - start.state_dict()[name]).abs().max() > 0.01
        torch.testing.assert_close(ours[name], weights, atol=1e-5, rtol=0)


@pytest.mark.parametrize("channels", ["first", "last"])
def test_to_torch_gives_the_same_scores_and_is_certified_again(images, channels):
    X, y = images
    X = X if channels == "first" else X.transpose(0, 2, 3, 1).copy()
    np.savez("images.npz", x=X, y=y)
    run = stored({"data.channels": channels, "model.beta": 2})
    net = run.to_torch()
    np.testing.assert_allclose(net(torch.tensor(X)).softmax(1).detach(), run.predict_proba(X), atol=1e-5)
    again = nonvac.certify_net(net, X, y, prior=run.to_torch("prior"), prior_rows=600, candidates=4001)
    assert again.certificates["holdout"].bound == run.certificates["holdout"].bound


@pytest.mark.parametrize("make", [new_net, lambda: nn.Sequential(nn.Flatten(), nn.Linear(216, 3))])
def test_certify_training_takes_a_convolution_or_a_probe_and_can_be_saved(images, make):
    X, y = images[0] - 0.5, images[1]
    result = nonvac.certify_training(lambda *rows: train(*rows, make()), X, y)
    assert result.certificates["scout"].bound < result.certificates["tangent"].bound < 0.6
    folder = result.run.save("runs")
    assert nonvac.load(folder).certificates["tangent"].bound == result.certificates["tangent"].bound
    assert nonvac.verify(folder, X, y)
    assert not nonvac.verify(folder, X[::-1], y[::-1])


@pytest.mark.parametrize(
    ("conv", "pool", "name"),
    [
        (nn.Conv2d(2, 4, 3, 2, 2, dilation=2), None, "dilation"),
        (nn.Conv2d(2, 4, 3, 2, 1, groups=2), None, "groups"),
        (nn.Conv2d(2, 4, 3, 2, 1, padding_mode="reflect"), None, "padding_mode"),
        (nn.Conv2d(2, 4, (3, 4), 2, 1), None, "kernel_size"),
        (None, nn.MaxPool2d(2), "MaxPool2d"),
        (None, nn.AvgPool2d(3, 2), "stride"),
        (None, nn.AvgPool2d(2, ceil_mode=True), "ceil_mode"),
        (None, nn.AvgPool2d(2, divisor_override=1), "divisor_override"),
    ],
)
def test_what_the_theorem_does_not_cover_is_refused_by_name(images, conv, pool, name):
    with pytest.raises(ValueError, match=name):
        nonvac.certify_net(new_net(conv, pool), *images, prior=new_net(), prior_rows=500)


def test_channels_must_be_stated_where_the_shape_leaves_them_open(images):
    np.savez("images.npz", x=images[0][:, :, :, :3].repeat(2, axis=1)[:, :3], y=images[1])
    settings = SETTINGS | {"data": {"source": "images.npz", "unit_length": False}}
    with pytest.raises(ValueError, match="data.channels"):
        nonvac.run(settings=settings, progress=False)
