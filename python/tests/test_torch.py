import json

import nonvac
import numpy as np
import pytest
import torch
from torch import nn
from torch.nn.modules.module import register_module_forward_hook, register_module_forward_pre_hook


def train(X, y, weights):
    net = nn.Sequential(nn.Linear(5, 8), nn.GELU(), nn.Linear(8, 3))
    optimiser = torch.optim.SGD(net.parameters(), lr=0.3)
    for _ in range(60):
        optimiser.zero_grad()
        (weights * nn.functional.cross_entropy(net(X), y, reduction="none")).mean().backward()
        optimiser.step()
    return net


def trained(X, y):
    torch.manual_seed(0)
    return train(torch.tensor(X), torch.tensor(y), torch.ones(len(y)))


def error(net, X, y):
    return (net(torch.tensor(X)).argmax(dim=1).numpy() != y).mean()


def test_a_training_function_gets_blank_rows_and_bounds_that_cover_fresh_rows(blobs):
    (X, y), calls = blobs(6000), []
    result = nonvac.certify_training(lambda *given: calls.append(given) or train(*given), X, y)
    for kind, net in [("tangent", result.net), ("twin", result.twin), ("scout", result.scout)]:
        assert error(net, *blobs(50_000, seed=1)) < result.certificates[kind].bound < 0.25

    evidence = result.certificates["tangent"].evidence
    assert evidence["choices"] == 8
    assert [int((weights == 0).sum()) for _, _, weights in calls] == [evidence["held_out"], 0, evidence["rows"]]
    for rows, labels, weights in calls:
        assert not rows[weights == 0].any() and not labels[weights == 0].any()
        assert float(weights.sum()) == pytest.approx(6000)
    scores = result.scout(torch.tensor(X[result.held_out])).detach().numpy()
    is_true = np.eye(3, dtype=bool)[y[result.held_out]]
    lead = scores[is_true] - np.where(is_true, -np.inf, scores).max(axis=1)
    assert evidence["unsure"] == (lead <= evidence["threshold"]).sum()


def test_a_sure_held_out_row_leaves_no_trace_in_the_scout_or_the_twin(blobs):
    X, y = blobs(600)
    before = nonvac.certify_training(train, X, y, threshold=0.5)
    row = max(before.held_out[y[before.held_out] == 0], key=lambda row: X[row, 0])
    X[row], y[row] = [0, 6, 0, 0, 0], 1
    after = nonvac.certify_training(train, X, y, threshold=0.5)
    is_same = [
        torch.equal(getattr(before, it)[0].weight, getattr(after, it)[0].weight) for it in ["scout", "twin", "net"]
    ]
    assert is_same == [True, True, False]


def test_a_net_and_a_prior_get_the_commands_certificates(blobs, command):
    X, y = blobs(6000)
    net, prior = trained(X, y), trained(X[:4000], y[:4000])
    run = nonvac.certify_net(net, X, y, prior=prior, prior_rows=4000, candidates=5)
    assert run.record["train_error"] == pytest.approx(error(net, X, y))
    assert run.certificates["tangent"].assumes == ("prior-independent",)
    assert error(net, *blobs(50_000, seed=1)) < run.certificates["tangent"].bound < 0.25

    np.savez("rows.npz", x=X, y=y)
    for name, module in [("net", net), ("prior", prior)]:
        np.savez(name, **{key: value.numpy() for key, value in module.state_dict().items()})
    stated = ["data.unit_length=false", "model.activation=gelu", "model.beta=1", "coupling.prefix_rows=4000"]
    sets = [f"--set={it}" for it in [*stated, "coupling.max_epochs=4"]]
    done = command("certify", "--net", "net.npz", "--prior", "prior.npz", "--data", "rows.npz", "--json", *sets)
    assert json.loads(done.stdout)["certificates"] == run.record["certificates"]
    with pytest.raises(ValueError, match="prior"):
        nonvac.certify_net(net, X, y, prior=net, prior_rows=4000)


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"model.activation": "shel", "data.binary": True, "data.standardise": True, "data.constant_feature": True},
        {"model": {"activation": "tanh", "depth": 2, "bias": True}, "data": {"unit_length": False, "scale": 0.5}},
    ],
)
def test_a_stored_net_has_the_same_probabilities_in_torch(blobs, settings):
    X, y = blobs(300)
    np.savez("rows.npz", x=X, y=y)
    common = {"data.source": "rows.npz", "model.width": 8, "train.max_epochs": 3, "certify.kinds": ["scout"]}
    run = nonvac.load(nonvac.run(settings=common | settings, progress=False).folders[0])
    for scores in [run.to_torch()(torch.tensor(X)), run.to_torch(preprocessing=False)(torch.tensor(run.preprocess(X)))]:
        both = nn.functional.pad(scores, (1, 0)) if scores.shape[1] == 1 else scores
        np.testing.assert_allclose(both.softmax(dim=1).detach(), run.predict_proba(X), atol=1e-5)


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
