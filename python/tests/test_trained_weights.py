"""What a model has learnt from all rows never gives a bound below its true error, which on coin flips is a half."""

import copy
import functools
import pickle
import warnings
from functools import partial

import nonvac
import numpy as np
import pytest
import torch
from scipy import stats
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import BaggingClassifier, StackingClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, RandomizedSearchCV
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.tree import DecisionTreeClassifier
from skorch import NeuralNetClassifier
from torch import nn

FEATURES = 300


def noise():
    random = np.random.default_rng(0)
    return random.normal(size=(200, FEATURES)).astype(np.float32), random.integers(2, size=200)


def descend(net, X, y, steps):
    optimiser = torch.optim.Adam(net.parameters(), lr=0.01)
    for _ in range(steps):
        nn.functional.cross_entropy(net(torch.tensor(X)), torch.tensor(y)).backward()
        optimiser.step()
        optimiser.zero_grad()
    return net


def new_net(features=FEATURES, classes=2):
    return nn.Sequential(nn.Linear(features, 16), nn.ReLU(), nn.Linear(16, classes))


def trained_net():
    torch.manual_seed(0)
    return descend(new_net(), *noise(), steps=50)


def loaded_net():
    """It bears no trace of its training."""
    net = new_net()
    net.load_state_dict(trained_net().state_dict())
    return net


def exact_weights():
    X, y = noise()
    return np.linalg.lstsq(X, 2.0 * y - 1, rcond=None)[0]


def skorch(module, **settings):
    usual = {"criterion": nn.CrossEntropyLoss, "max_epochs": 2, "train_split": None, "verbose": 0}
    return NeuralNetClassifier(module, **usual | settings)


class Wrapper:
    def __init__(self, net):
        self.net = net

    def fit(self, X, y):
        descend(self.net, X, y, steps=2)
        return self

    def predict(self, X):
        return self.net(torch.tensor(X)).argmax(dim=1)


class WrapperWithParameters(Wrapper, ClassifierMixin, BaseEstimator):
    pass


class OwnNet(Wrapper):
    def __init__(self, features=FEATURES, classes=2):
        self.features, self.classes = features, classes
        self.net = new_net(features, classes)


class FromFile(Wrapper):
    def __init__(self, path):
        self.path = path
        self.net = torch.load(path, weights_only=False)


class Around(nn.Sequential):
    def __init__(self, inner):
        super().__init__(inner)


class Bare(nn.Module):
    """It has no reset_parameters."""

    def __init__(self, weights):
        super().__init__()
        self.weights = nn.Parameter(torch.tensor(np.stack([-weights, weights], axis=1), dtype=torch.float32))

    def forward(self, X):
        return X @ self.weights


class Perceptron:
    def __init__(self, features=FEATURES):
        self.features = features
        self.epochs = 1
        self.weights = np.random.normal(size=features) / 1000

    def fit(self, X, y):
        for _ in range(self.epochs):
            for row, label in zip(X, y):
                self.weights = self.weights + (label - (row @ self.weights > 0)) * row
        return self

    def predict(self, X):
        return (X @ self.weights > 0).astype(int)


class WarmStart(BaseEstimator):
    def __init__(self, start):
        self.start = start

    def fit(self, X, y):
        self.weights_ = np.array(self.start)
        return self

    def predict(self, X):
        return (X @ self.weights_ > 0).astype(int)


class Memory:
    def __init__(self):
        self.known = {}

    def fit(self, X, y):
        self.known.update(zip(X[:, 0].tolist(), y.tolist()))
        return self

    def predict(self, X):
        return [self.known.get(key, 0) for key in X[:, 0].tolist()]


class MemoryInSlots:
    __slots__ = ["known"]
    __init__, fit, predict = Memory.__init__, Memory.fit, Memory.predict


class FitsOnce:
    def __init__(self, model):
        self.saved = model

    def fit(self, X, y):
        return self

    def predict(self, X):
        return (pickle.loads(self.saved) if isinstance(self.saved, bytes) else self.saved).predict(X)


def with_closure():
    net = trained_net()

    class Closure(FitsOnce):
        def predict(self, X):
            return net(torch.tensor(X)).argmax(dim=1)

    return Closure(None)


def with_class_attribute():
    class Shared(Memory):
        known = {}  # noqa: RUF012

        def __init__(self):
            pass

    return Shared().fit(*noise())


def with_weights_set_later():
    model = FitsOnce(None)
    model.saved = Perceptron().fit(*noise())
    return model


def saved(net):
    torch.save(net, "net.pt")
    return "net.pt"


def tree():
    return DecisionTreeClassifier().fit(*noise())


def perceptron():
    model = Perceptron()
    model.epochs = 20
    model.fit(*noise())
    model.epochs = 1
    return model


TRAINED = {
    "skorch": lambda: skorch(trained_net()),
    "skorch, loaded": lambda: skorch(loaded_net()),
    "skorch, fitted": lambda: skorch(new_net(), max_epochs=100, lr=0.1).fit(*noise()),
    "skorch, in a pipeline": lambda: make_pipeline(FunctionTransformer(), skorch(loaded_net())),
    "skorch, a module's argument": lambda: skorch(Around, module__inner=loaded_net()),
    "module in a search": lambda: GridSearchCV(WrapperWithParameters(None), {"net": [loaded_net()]}, cv=2),
    "module": lambda: Wrapper(trained_net()),
    "module, loaded": lambda: Wrapper(loaded_net()),
    "module as a parameter": lambda: WrapperWithParameters(loaded_net()),
    "module that cannot be reset": lambda: Wrapper(Bare(exact_weights())),
    "module of its own": lambda: functools.reduce(lambda model, _: model.fit(*noise()), range(30), OwnNet()),
    "module from a file": lambda: FromFile(saved(loaded_net())),
    "array of its own": perceptron,
    "array as a parameter": lambda: WarmStart(exact_weights()),
    "list as a parameter": lambda: WarmStart(exact_weights().tolist()),
    "dict": lambda: Memory().fit(*noise()),
    "slots": lambda: MemoryInSlots().fit(*noise()),
    "estimator": lambda: FitsOnce(tree()),
    "pickled estimator": lambda: FitsOnce(pickle.dumps(tree())),
    "attribute set later": with_weights_set_later,
    "closure": with_closure,
    "class attribute": with_class_attribute,
}


@pytest.mark.filterwarnings("ignore::nonvac.DataWarning")
@pytest.mark.parametrize("name", TRAINED)
def test_trained_weights_are_dropped_or_refused(name):
    model = TRAINED[name]()
    try:
        result = nonvac.certify(model, *noise())
    except ValueError as refusal:
        assert "Pass it unfitted" in str(refusal) or "start_independent=True" in str(refusal)
    else:
        assert min(certificate.bound for certificate in result.certificates.values()) >= 0.5


def test_a_module_that_shows_its_training_is_named():
    with pytest.raises(ValueError, match=r"already trained or frozen \(`module\."):
        nonvac.certify(skorch(trained_net()), *noise())


def test_a_module_that_may_be_trained_is_reset_with_a_warning_and_the_users_own_is_kept(blobs):
    net = new_net(5, 3)
    before = copy.deepcopy(net.state_dict())
    with pytest.warns(nonvac.DataWarning, match="drawn anew"):
        result = nonvac.certify(skorch(net, max_epochs=10, lr=0.3), *blobs(600))
    assert result.certificates["twin"].bound < 0.2 and result.certificates["twin"].assumes == ()
    torch.testing.assert_close(net.state_dict(), before)


class Net(nn.Sequential):
    def __init__(self, classes=3):
        super().__init__(*new_net(5, classes))


UNFITTED = {
    "skorch": lambda: skorch(Net, max_epochs=10, lr=0.3, criterion__weight=torch.tensor([1.0, 1.1, 0.9])),
    "skorch, in a pipeline": lambda: make_pipeline(
        FunctionTransformer(), skorch(Net, module__classes=3, max_epochs=10, lr=0.3)
    ),
    "stacking": lambda: StackingClassifier([("bayes", GaussianNB()), ("linear", LogisticRegression())]),
    "voting": lambda: VotingClassifier([("bayes", GaussianNB(priors=np.array([0.3, 0.3, 0.4])))]),
    "bagging": lambda: BaggingClassifier(GaussianNB(), 3, random_state=np.random.RandomState(0)),
    "grid": lambda: GridSearchCV(GaussianNB(), {"var_smoothing": np.logspace(-9, -1, 20)}, cv=2),
    "two grids": lambda: GridSearchCV(GaussianNB(), [{"var_smoothing": [0.1]}, {"priors": [None]}], cv=2),
    "random search": lambda: RandomizedSearchCV(GaussianNB(), {"var_smoothing": stats.loguniform(1e-9, 1)}, n_iter=2),
}


@pytest.mark.parametrize("name", UNFITTED)
def test_an_estimator_that_was_never_fitted_passes_in_silence(blobs, name):
    with warnings.catch_warnings(action="error", category=nonvac.DataWarning):
        twin = nonvac.certify(UNFITTED[name](), *blobs(600)).certificates["twin"]
    assert twin.bound < 0.2 and twin.assumes == ()


@pytest.mark.filterwarnings("error::nonvac.DataWarning")
def test_weights_that_a_constructor_draws_are_seeded_and_later_settings_are_kept(blobs):
    X, y = blobs(200)
    first, second = (nonvac.certify(OwnNet(5, 3), X, y).twin.net for _ in range(2))
    torch.testing.assert_close(first.state_dict(), second.state_dict())
    model = Perceptron()
    model.epochs = 3
    assert nonvac.certify(model, *noise()).twin.epochs == 3


def test_trained_weights_that_only_code_can_reach_are_stamped(blobs):
    X, y = blobs(200)
    encoder = descend(new_net(5, 3), *blobs(200, seed=1), steps=20)

    def embed(rows):
        return encoder(torch.tensor(rows)).detach().numpy()

    def tune(X, y, weights=None):
        return descend(copy.deepcopy(encoder), np.asarray(X), np.asarray(y), steps=2)

    for certify in [
        partial(nonvac.certify, make_pipeline(FunctionTransformer(embed), GaussianNB()), X, y),
        partial(nonvac.certify, lambda X, y: Wrapper(tune(X, y)), X, y),
        partial(nonvac.certify_training, tune, X, y),
    ]:
        with pytest.raises(ValueError, match="encoder.*start_independent=True"):
            certify()
        with pytest.warns(nonvac.DataWarning, match="encoder"):
            result = certify(start_independent=True)
        assert {certificate.assumes for certificate in result.certificates.values()} == {("start-independent",)}
        assert "start-independent" in str(result) and "start-independent" in str(result.certificates["twin"])


def test_a_function_that_can_read_trained_numbers_is_stamped():
    weights = exact_weights()
    with pytest.warns(nonvac.DataWarning, match="`weights`"):
        result = nonvac.certify(lambda X, y: lambda rows: rows @ weights > 0, *noise(), start_independent=True)
    assert result.certificates["scout"].assumes == ("start-independent",)


@pytest.mark.filterwarnings("ignore::nonvac.DataWarning")
@pytest.mark.parametrize("one_by_one", [False, True])
@pytest.mark.parametrize("make", [LogisticRegression, Memory, lambda: OwnNet(5, 3)])
@pytest.mark.parametrize("wrap", [lambda model: model.predict, lambda model: lambda rows: model.predict(rows)])
def test_a_function_that_refits_one_object_is_refused(blobs, make, wrap, one_by_one):
    shared = make()
    with pytest.raises(ValueError, match="overwrote the scout"):
        nonvac.certify(lambda X, y: wrap(shared.fit(X, y)), *blobs(200), one_by_one=one_by_one, start_independent=True)


@pytest.mark.filterwarnings("ignore::nonvac.DataWarning")
def test_a_training_function_that_returns_copies_of_one_net_is_refused(blobs):
    shared = new_net(5, 3)
    with pytest.raises(ValueError, match="new net on each call"):
        nonvac.certify_training(
            lambda X, y, _: copy.deepcopy(descend(shared, X.numpy(), y.numpy(), 2)), *blobs(200), start_independent=True
        )


@pytest.mark.filterwarnings("ignore::nonvac.DataWarning")
def test_a_training_function_that_reuses_a_layer_is_refused(blobs):
    shared = nn.Linear(5, 8)
    with pytest.raises(ValueError, match="new net on each call"):
        nonvac.certify_training(
            lambda *_: nn.Sequential(shared, nn.ReLU(), nn.Linear(8, 3)), *blobs(100), start_independent=True
        )


def with_a_hook():
    layer = nn.Linear(8, 3)
    layer.register_forward_hook(lambda _, __, scores: -scores)
    return [nn.ReLU(), layer]


@pytest.mark.parametrize(
    "rest, message",
    [
        (lambda: [nn.GELU("tanh"), nn.Linear(8, 3)], "approximate='tanh'"),
        (lambda: [nn.BatchNorm1d(8), nn.ReLU(), nn.Linear(8, 3)], "BatchNorm1d"),
        (lambda: [nn.LeakyReLU(), nn.Linear(8, 3)], "LeakyReLU"),
        (lambda: [nn.ReLU(), nn.Linear(8, 8), nn.Tanh(), nn.Linear(8, 3)], "mixes relu and tanh"),
        (lambda: [nn.Linear(8, 8), nn.Linear(8, 3)], "one activation between"),
        (lambda: [nn.ReLU(), nn.Linear(8, 3), nn.ReLU()], "one activation between"),
        (lambda: [nn.ReLU(), nn.Linear(8, 3).double()], "float32"),
        (lambda: [nn.ReLU(), nn.Linear(8, 4)], "4 outputs"),
        (with_a_hook, "hook"),
    ],
)
def test_a_trained_net_that_the_theorem_does_not_cover_is_refused(blobs, rest, message):
    with pytest.raises(ValueError, match=message):
        nonvac.certify_training(lambda *_: nn.Sequential(nn.Linear(5, 8), *rest()), *blobs(100))
