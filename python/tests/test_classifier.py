import json
import pickle
import subprocess
import sys

import nonvac
import numpy as np
import pandas as pd
import pytest
from nonvac import CertifiedClassifier
from scipy import sparse
from sklearn.base import clone
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

EXCEPTIONS = {
    "check_n_features_in_after_fitting": "it fits on 15 rows, and a certificate needs 20",
    "check_classifier_data_not_an_array": "it fits on 12 rows, and a certificate needs 20",
    "check_fit2d_1feature": "it fits on 10 rows, and a certificate needs 20",
}


@pytest.mark.filterwarnings("ignore::nonvac.DataWarning")
@parametrize_with_checks([CertifiedClassifier()], expected_failed_checks=lambda _: EXCEPTIONS, xfail_strict=True)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.fixture
def frame(blobs):
    X, y = blobs(400)
    table = pd.DataFrame(X.astype(float), columns=list("abcde"))
    table.loc[::7, "b"] = np.nan
    table["colour"] = pd.Categorical(np.where(X[:, 0] > 1, "red", "green"))
    table.loc[::11, "colour"] = np.nan
    return table, np.array(["ash", "elm", "oak"])[y]


def test_a_frame_gets_the_commands_certificates_and_predictions(frame, command):
    X, y = frame
    X.assign(tree=y).to_csv("trees.csv", index=False)
    record = json.loads(command("fit", "trees.csv", "--label", "tree", "--set", "train.seed=3", "--json").stdout)
    model = CertifiedClassifier(random_state=3).fit(X, y)
    assert model.run_.record["certificates"] == record["certificates"]
    assert model.certificates_["twin"].bound < 0.3
    assert list(model.predict(X)) == json.loads(
        command("predict", f"runs/{record['id']}", "trees.csv", "--json").stdout
    )
    assert (model.predict(X[X.columns[::-1]]) == model.predict(X)).all()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_an_array_gets_the_commands_certificates(blobs, command, form):
    X, y = blobs(300)
    np.savez("rows.npz", x=X, y=y)
    record = json.loads(command("fit", "rows.npz", "--json").stdout)
    assert CertifiedClassifier().fit(form(X), y).run_.record["certificates"] == record["certificates"]


def test_the_bound_covers_the_error_on_fresh_rows(blobs):
    model = CertifiedClassifier(confidence=0.99).fit(*blobs(1000))
    twin = model.certificates_["twin"]
    assert 1 - model.score(*blobs(20_000, seed=1)) < twin.bound < 0.15
    assert twin.confidence == pytest.approx(0.99)


def test_the_excepted_checks_hold_with_enough_rows(blobs):
    X, y = blobs(40)
    model = CertifiedClassifier().fit(X[:, :1].tolist(), y.tolist())
    assert model.n_features_in_ == 1 and model.predict(X[:, :1]).shape == (40,)
    with pytest.raises(ValueError, match="X has 5 features, but CertifiedClassifier is expecting 1"):
        model.predict(X)


def test_columns_without_names_are_matched_by_position(blobs):
    X, y = blobs(100)
    X[::5, 1] = np.nan
    model = CertifiedClassifier().fit(X, y)
    assert (model.predict_proba(pd.DataFrame(X, columns=list("abcde"))) == model.predict_proba(X)).all()


def test_it_pickles_clones_and_saves(frame):
    X, y = frame
    model = CertifiedClassifier(settings={"model": {"width": 8}}).fit(X, y)
    for other in [pickle.loads(pickle.dumps(model)), clone(model).fit(X, y)]:
        assert other.certificates_ == model.certificates_
        assert (other.predict_proba(X) == model.predict_proba(X)).all()
    folder = model.run_.save("runs")
    assert nonvac.load(folder).record["config"]["model"]["width"] == 8
    assert nonvac.verify(folder, X, y, replay=True).passed
    with pytest.raises(ValueError, match="in memory as X and y"):
        nonvac.verify(folder)


def test_it_works_in_a_pipeline_under_cross_validation(blobs):
    assert cross_val_score(make_pipeline(StandardScaler(), CertifiedClassifier()), *blobs(450), cv=3).min() > 0.85


def test_a_mistyped_setting_gets_the_commands_message(blobs):
    with pytest.raises(ValueError, match="did you mean `model.width`"):
        CertifiedClassifier(settings={"model.widht": 8}).fit(*blobs(100))


def test_it_needs_only_numpy():
    script = """
import sys
sys.modules.update(dict.fromkeys(["sklearn", "pandas", "scipy", "torch"]))
import numpy as np, nonvac
X = np.random.default_rng(0).normal(size=(300, 3))
assert (nonvac.CertifiedClassifier().fit(X, X[:, 0] > 0).predict(X) == (X[:, 0] > 0)).mean() > 0.9
"""
    subprocess.run([sys.executable, "-c", script], check=True)
