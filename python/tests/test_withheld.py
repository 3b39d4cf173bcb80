"""A bound is true or it is withheld. Every label here is a coin flip, so any true error is 0.5."""

import pickle

import nonvac
import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.ensemble import BaggingClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

QUICK = {"model.width": 8, "train.max_epochs": 3}


def noise(rows=200, columns=300):
    random = np.random.default_rng(0)
    return random.normal(size=(rows, columns)), random.integers(2, size=rows)


def visits():
    """Five visits of each of 60 patients, in a random order."""
    random = np.random.default_rng(1)
    patients = random.permutation(np.repeat(np.arange(60), 5))
    X = random.normal(size=(60, 8))[patients] + 0.1 * random.normal(size=(300, 8))
    return pd.DataFrame(X).add_prefix("x"), random.integers(2, size=60)[patients], patients


@pytest.mark.parametrize("place", ["column", "text column", "index", "named index"])
def test_an_id_that_repeats_is_found_wherever_it_stands(place):
    X, y, patients = visits()
    X, noun = {
        "column": (X.assign(mrn=patients), 'column "mrn"'),
        "text column": (X.assign(mrn=[f"m{it}" for it in patients]), 'column "mrn"'),
        "index": (X.set_index(patients), "the index"),
        "named index": (X.set_index(pd.Index(patients, name="patient")), 'the index "patient"'),
    }[place]

    def model(X, y):
        fitted = KNeighborsClassifier(1).fit(X.filter(like="x"), y)
        return lambda rows: fitted.predict(rows.filter(like="x"))

    with pytest.raises(ValueError, match=f"{noun}.*groups=.*independent=True"):
        nonvac.certify(model, X, y)
    assert nonvac.certify(model, X, y, groups=patients).certificates["scout"].bound > 0.5
    stated = nonvac.certify(model, X, y, independent=True)
    assert "rows-independent" in stated.certificates["twin"].assumes
    assert all("independent is their owner" in text for text in (repr(stated), stated._repr_html_()))

    with pytest.warns(UserWarning, match=f"WITHHELD.*{noun}"):
        classifier = nonvac.CertifiedClassifier(settings=QUICK).fit(X, y)
    assert (classifier.certificates_, sorted(classifier.withheld_)) == ({}, ["scout", "twin"])
    assert len(classifier.predict(X)) == 300
    assert "twin" in nonvac.CertifiedClassifier(settings=QUICK, independent=True).fit(X, y).certificates_


def test_an_index_that_repeats_after_concat_is_no_evidence():
    X, y = noise(300, 5)
    frame = pd.concat([pd.DataFrame(part) for part in np.split(X, 3)])
    assert nonvac.certify(LogisticRegression(), frame, y).certificates["scout"].bound > 0.5


@pytest.mark.filterwarnings("ignore:WITHHELD")
def test_the_classifier_gives_no_certificate_when_another_estimator_fits_it():
    X, y = noise()
    classifier = nonvac.CertifiedClassifier(settings=QUICK)
    pipeline = make_pipeline(SelectKBest(k=10), classifier).fit(X, y)
    search = GridSearchCV(classifier, {"random_state": [0, 1]}, cv=2).fit(X, y)
    [folded, _] = cross_validate(classifier, X, y, cv=2, return_estimator=True)["estimator"]
    [bagged] = BaggingClassifier(classifier, n_estimators=1, bootstrap=False).fit(X, y).estimators_
    for fitted, advice in [
        (pipeline[-1], "pipeline"),
        (search.best_estimator_, "search"),
        (folded, "search"),
        (bagged, "model"),
    ]:
        assert fitted.certificates_ == {} and f"certify({advice}, X, y)" in fitted.withheld_["twin"]
        assert "at most" not in repr(fitted.run_) + fitted.run_._repr_html_()
        assert pickle.loads(pickle.dumps(fitted)).run_.withheld == fitted.withheld_
    assert len(pipeline.predict(X)) == 200
    assert "twin" in Pipeline([("none", "passthrough"), ("net", classifier)]).fit(X, y)[-1].certificates_
    whole = nonvac.certify(make_pipeline(SelectKBest(k=10), classifier), X, y)
    assert whole.certificates["twin"].bound > 0.5


class Spy(ClassifierMixin, BaseEstimator):
    """Fails if it is scored on a patient that it was trained on, whose number is its last column."""

    def __init__(self, unused=0):
        self.unused = unused

    def fit(self, X, y):
        self.classes_, self.patients_ = np.unique(y), set(X[:, -1])
        return self

    def predict(self, X):
        return np.zeros(len(X), dtype=int)

    def score(self, X, y):
        assert not self.patients_ & set(X[:, -1])
        return 1.0


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize("splitter", [GroupKFold(2), nonvac.HeldOutSplit()])
def test_a_search_gets_the_groups_inside_a_pipeline_too(splitter, routing):
    X, y, patients = visits()
    X = np.column_stack([X, patients])
    search = GridSearchCV(Spy(), {"unused": [0, 1]}, cv=splitter, error_score="raise")
    with sklearn.config_context(enable_metadata_routing=routing):
        for model in (search, make_pipeline(StandardScaler(), search)):
            assert nonvac.certify(model, X, y, groups=patients).certificates["scout"].groups == 24


def test_a_fitted_selector_in_a_closure_needs_the_users_word():
    X, y = noise()
    selector = SelectKBest(k=10).fit(X, y)

    def train(X, y):
        fitted = LogisticRegression().fit(selector.transform(X), y)
        return lambda rows: fitted.predict(selector.transform(rows))

    with pytest.raises(ValueError, match="a fitted SelectKBest.*start_independent=True"):
        nonvac.certify(train, X, y)
    with pytest.warns(UserWarning, match="your word"):
        assert "start-independent" in nonvac.certify(train, X, y, start_independent=True).certificates["twin"].assumes


@pytest.mark.parametrize("theorem", [lambda delta: 0.1, lambda delta: 0.0, lambda delta: 4.5])
def test_an_added_bound_must_use_its_delta(tmp_path, theorem):
    settings = {"data.train_rows": 500, "certify.kinds": ["scout"], **QUICK}
    results = nonvac.run(settings=settings, out=tmp_path)
    with pytest.raises(ValueError, match="ignores the δ"):
        results.add_bound("mine", lambda run: theorem, about="scout", reference="scout")
