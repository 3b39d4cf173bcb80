"""Modules as people write them. Each form must get the certificates of the plain Sequential that it stands for."""

import copy
import pickle

import nonvac
import numpy as np
import pytest
import torch
from torch import nn

ENCODER = "maker/small-encoder"


def probe(X, y, weights, outputs=3):
    layer = nn.Linear(X.shape[1], outputs)
    optimiser = torch.optim.SGD(layer.parameters(), lr=0.5)
    for _ in range(30):
        scores = layer(X) if outputs > 1 else nn.functional.pad(layer(X), (1, 0))
        optimiser.zero_grad()
        (weights * nn.functional.cross_entropy(scores, y, reduction="none")).mean().backward()
        optimiser.step()
    return layer


def net_and_prior(X, y):
    X, y = torch.tensor(X), torch.tensor(y)
    torch.manual_seed(0)
    return probe(X, y, torch.ones(len(y))), probe(X[:300], y[:300], torch.ones(300))


def certify_probe(X, y, form=nn.Sequential, **more):
    net, prior = net_and_prior(X, y)
    return nonvac.certify_net(form(net), X, y, prior=form(prior), prior_rows=300, **more)


def compiled(module):
    # This backend needs no C++ compiler.
    return torch.compile(module, backend="eager")


FORMS = {
    "bare": lambda layer: layer,
    "softmax": lambda layer: nn.Sequential(layer, nn.Softmax(dim=1)),
    "log-softmax": lambda layer: nn.Sequential(nn.Dropout(), layer, nn.Sequential(nn.LogSoftmax(dim=-1))),
    "compiled": compiled,
    "parallel": nn.DataParallel,
    "all at once": lambda layer: compiled(nn.DataParallel(nn.Sequential(compiled(layer), nn.Softmax(dim=-1)))),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_a_form_gets_the_certificates_of_the_plain_net(blobs, form):
    X, y = blobs(600)
    assert certify_probe(X, y, form).certificates == certify_probe(X, y).certificates

    result = nonvac.certify_training(lambda *rows: form(probe(*rows)), X, y)
    assert result.certificates == nonvac.certify_training(lambda *rows: nn.Sequential(probe(*rows)), X, y).certificates
    assert result.certificates["tangent"].bound < 0.5
    assert list(result.net(torch.tensor(X)).argmax(dim=1).numpy().astype(str)) == list(result.run.predict(X))


def test_a_sigmoid_of_one_score_changes_nothing(blobs):
    X, y = blobs(600)
    plain = nonvac.certify_training(lambda *rows: probe(*rows, outputs=1), X, y == 0)
    squashed = nonvac.certify_training(lambda *rows: nn.Sequential(probe(*rows, outputs=1), nn.Sigmoid()), X, y == 0)
    assert squashed.certificates == plain.certificates
    assert ((squashed.net(torch.tensor(X))[:, 0] > 0.5).numpy() == (plain.run.predict(X) == "1")).all()


def hooked(module):
    module.register_forward_hook(lambda _, __, scores: -scores)
    return module


def with_another_forward(module):
    module.forward = lambda rows: -rows
    return module


class Negated(nn.Linear):
    def forward(self, rows):
        return -super().forward(rows)


@pytest.mark.parametrize(
    "make, message",
    [
        (lambda: nn.Sequential(nn.Linear(5, 3), nn.Softmax(dim=0)), "each row's classes"),
        (lambda: nn.Sequential(nn.Linear(5, 1), nn.Softmax(dim=1)), "same for every row"),
        (lambda: nn.Sequential(nn.Linear(5, 3), nn.Sigmoid()), "several scores"),
        (lambda: nn.Sequential(nn.Linear(5, 3), nn.ReLU(), nn.Softmax(dim=1)), "straight after"),
        (lambda: nn.Sequential(nn.Linear(5, 3), nn.Softmax(dim=1), nn.Linear(3, 3)), "has a layer Softmax"),
        (lambda: nn.Sequential(nn.Linear(5, 3), hooked(nn.Softmax(dim=1))), "hook"),
        (lambda: hooked(nn.Linear(5, 3)), "hook"),
        (lambda: hooked(compiled(nn.Linear(5, 3))), "hook"),
        (lambda: compiled(hooked(nn.Linear(5, 3))), "hook"),
        (lambda: hooked(nn.DataParallel(nn.Linear(5, 3))), "hook"),
        (lambda: with_another_forward(nn.DataParallel(nn.Linear(5, 3))), "hook"),
        (lambda: with_another_forward(compiled(nn.Linear(5, 3))), "not OptimizedModule"),
        (lambda: compiled(nn.DataParallel(Negated(5, 3))), "not Negated"),
        (lambda: nn.Linear(5, 3).double(), "rounding them"),
        (lambda: None, "not NoneType"),
    ],
)
def test_a_form_that_could_label_otherwise_is_refused(blobs, make, message):
    with pytest.raises((ValueError, TypeError), match=message):
        nonvac.certify_net(make(), *blobs(100), prior=make(), prior_rows=50)


def test_a_softmax_over_an_axis_of_the_rows_is_refused(blobs):
    X, y = blobs(100)
    with pytest.raises(ValueError, match="each row's classes"):
        nonvac.certify_training(lambda *_: nn.Sequential(nn.Linear(5, 3), nn.Softmax(dim=1)), X[:, None], y)


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
def test_half_precision_weights_are_certified_as_they_are_in_float32_arithmetic(blobs, dtype):
    X, y = blobs(600)
    net, prior = [layer.to(dtype) for layer in net_and_prior(X, y)]
    with pytest.warns(nonvac.DataWarning, match="float32 arithmetic"):
        run = nonvac.certify_net(net, X, y, prior=prior, prior_rows=300)
    assert net.weight.dtype == dtype
    assert (run.weights()["0.weight"] == net.weight.detach().float().numpy()).all()
    assert run.certificates == certify_probe(X, y, lambda layer: layer.to(dtype).float()).certificates

    with pytest.warns(nonvac.DataWarning, match="float32 arithmetic"):
        result = nonvac.certify_training(lambda *rows: probe(*rows).to(dtype), X, y)
    assert result.net.weight.dtype == torch.float32
    assert (result.run.weights()["0.weight"] == result.net.weight.detach().numpy()).all()
    assert "float32 arithmetic" in repr(result) and "float32 arithmetic" in result._repr_html_()


def error(net, X, y):
    return (net(torch.tensor(X)).argmax(dim=1).numpy() != y).mean()


def test_a_test_set_gives_test_errors_and_a_certificate(blobs):
    X, y = blobs(600)
    X_test, y_test = blobs(500, seed=1)
    test_set = {"X_test": X_test, "y_test": y_test}
    result = nonvac.certify_training(probe, X, y, **test_set)
    run = certify_probe(X, y, **test_set)
    for found, net in [(result.run, result.net), (run, net_and_prior(X, y)[0])]:
        wrong = error(net, X_test, y_test)
        assert found.record["test_error"] == pytest.approx(wrong)
        expected = nonvac.clopper_pearson_upper(round(500 * wrong), 500, 0.035)
        assert found.certificates["test"].bound == pytest.approx(expected)
        folder = found.save("runs")
        assert nonvac.verify(folder, X, y, **test_set)
        assert not nonvac.verify(folder, X, y, X_test=X_test, y_test=y_test[::-1])
    assert f"test error is {error(result.net, X_test, y_test):.4f} for the net" in repr(result)
    assert result.certificates["tangent"] == nonvac.certify_training(probe, X, y).certificates["tangent"]
    assert "test" not in nonvac.certify_training(probe, X, y, choices=2, **test_set).certificates


def test_a_test_set_that_contradicts_the_bounds_withholds_them(blobs):
    X_test, y_test = blobs(500, seed=1)
    with pytest.warns(nonvac.DataWarning, match="WITHHELD"):
        result = nonvac.certify_training(probe, *blobs(600), X_test=X_test, y_test=(y_test + 1) % 3)
    assert list(result.certificates) == ["test"] and "tangent" in result.withheld
    assert "WITHHELD" in repr(result) and "withheld" in result._repr_html_().lower()


def test_a_test_set_of_training_rows_or_new_classes_is_refused(blobs):
    X, y = blobs(600)
    for certify in [
        lambda **more: nonvac.certify_training(probe, X, y, **more),
        lambda **more: certify_probe(X, y, **more),
    ]:
        with pytest.raises(ValueError, match="test set"):
            certify(X_test=X[:200], y_test=y[:200])
        with pytest.raises(ValueError, match="7"):
            certify(X_test=X[:2] + 1, y_test=[0, 7])


@pytest.mark.parametrize(
    "more, message",
    [
        ({"X_test": np.ones((4, 5))}, "both X_test and y_test"),
        ({"X_test": np.ones((4, 6)), "y_test": [0, 1, 2, 0]}, r"X_test has the shape \(6,\)"),
        ({"X_test": np.ones((4, 5)), "y_test": [0, 1]}, "in the test set, y must have one label for each of the 4"),
        ({"encoder": nn.Identity()}, "encoder must be a name"),
    ],
)
def test_a_mistake_in_the_further_arguments_is_named_before_any_training(blobs, more, message):
    with pytest.raises((ValueError, TypeError), match=message):
        nonvac.certify_training(lambda *_: pytest.fail("it trained"), *blobs(100), **more)


def test_the_encoder_is_shown_wherever_the_bound_is(blobs):
    X, y = blobs(600)
    result = nonvac.certify_training(probe, X, y, encoder=ENCODER)
    model = nonvac.CertifiedClassifier(encoder=ENCODER, settings={"model.width": 8}).fit(X, y)
    for found in [result, result.run, certify_probe(X, y, encoder=ENCODER), pickle.loads(pickle.dumps(model)).run_]:
        assert ENCODER in repr(found) and ENCODER in found._repr_html_()
        assert found.certificates and all("encoder" in repr(it) for it in found.certificates.values())
    assert "prior-independent" not in result.certificates["tangent"].assumes


def test_a_classifier_of_depth_zero_is_one_linear_layer(blobs):
    X, y = blobs(600)
    model = nonvac.CertifiedClassifier(settings={"model.depth": 0}).fit(X, y)
    assert {name: it.shape for name, it in model.run_.weights().items()} == {"0.weight": (3, 5), "0.bias": (3,)}
    assert 1 - model.score(*blobs(5000, seed=1)) < model.certificates_["twin"].bound < 0.15
    probabilities = model.run_.to_torch()(torch.tensor(X)).softmax(dim=1).detach()
    np.testing.assert_allclose(probabilities, model.predict_proba(X), atol=1e-5)


def test_a_certified_probe_goes_back_to_torch(blobs):
    X, y = blobs(600)
    [layer] = certify_probe(X, y).to_torch()
    assert torch.equal(layer(torch.tensor(X)), net_and_prior(X, y)[0](torch.tensor(X)))


@pytest.mark.parametrize("shape", [(4, 5), (3, 4, 5), (4, 5, 3)])
@pytest.mark.parametrize("settings", [{}, {"data.unit_length": False}, {"data.unit_length": False, "model.kernel": 2}])
def test_to_torch_takes_the_raw_images_that_predict_takes(shape, settings):
    random = np.random.default_rng(0)
    images, y = random.integers(256, size=(100, *shape), dtype=np.uint8), random.integers(3, size=100)
    np.savez("images.npz", x=images, y=y)
    common = {"data.source": "images.npz", "model.width": 4, "model.beta": 0.01, "certify.kinds": ["scout"]}
    common |= {"train.max_epochs": 1, "data.channels": None}
    if "model.kernel" in settings and len(shape) == 3:
        common["data.channels"] = "first" if shape[0] == 3 else "last"
    run = nonvac.load(nonvac.run(settings=common | settings, progress=False).folders[0])
    net = copy.deepcopy(run.to_torch())
    for rows in [images, images.reshape(100, -1)]:
        np.testing.assert_allclose(net(torch.tensor(rows)).softmax(dim=1).detach(), run.predict_proba(rows), atol=1e-4)
    with pytest.raises(ValueError, match="axes"):
        net(torch.tensor(images).movedim(1, -1))
