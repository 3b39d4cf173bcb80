"""Frames of pandas, polars and Arrow are treated alike."""

import datetime
import warnings

import narwhals as nw
import nonvac
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from nonvac import CertifiedClassifier
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

FORMS = {
    "pandas": lambda frame: frame,
    "polars": pl.from_pandas,
    "arrow": pa.Table.from_pandas,
    "arrow batch": pa.RecordBatch.from_pandas,
}
QUICK = {"model.width": 8}


@pytest.fixture(params=FORMS)
def form(request):
    return FORMS[request.param]


@pytest.fixture
def trees(blobs):
    X, y = blobs(300)
    frame = pd.DataFrame(X.astype(float), columns=list("abcde"))
    frame["colour"] = pd.Categorical(np.where(X[:, 0] > 1, "red", "green"))
    frame["site"] = np.where(X[:, 1] > 1, "north", "south")
    return frame, np.array(["ash", "elm", "oak"])[y]


def fit(X, y):
    return CertifiedClassifier(settings=QUICK).fit(X, y)


def test_columns_are_matched_by_name(trees, form):
    X, y = trees
    X = X.assign(count=pd.array([None, 1, 2] * 100, "Int64"), is_tall=pd.array([True, None] * 150, "boolean"))
    X.loc[::7, ["b", "colour", "site"]] = None
    model = fit(form(X), y)
    assert list(model.feature_names_in_) == list(X.columns)
    assert model.run_.record["provenance"]["data_hash"] == fit(X, y).run_.record["provenance"]["data_hash"]
    reordered = form(X[X.columns[::-1]])
    assert (model.predict_proba(reordered) == model.predict_proba(X)).all()
    assert (model.run_.predict(reordered) == model.predict(X)).all()
    with pytest.raises(ValueError, match="missing"):
        model.predict(form(X.rename(columns={"a": "other"})))


def test_numbered_columns_are_matched_by_their_numbers(blobs):
    X, y = blobs(100)
    model = fit(pd.DataFrame(X), y)
    assert (model.predict_proba(pd.DataFrame(X)[[4, 3, 2, 1, 0]]) == model.predict_proba(X)).all()


def test_a_pipeline_gets_a_frame(trees, form):
    X, y = trees
    columns = make_column_transformer((OneHotEncoder(), ["colour", "site"]), (StandardScaler(), ["a", "b", "c"]))
    pipeline = make_pipeline(columns, LogisticRegression())
    result = nonvac.certify(pipeline, form(X), y)
    assert result.certificates == nonvac.certify(pipeline, X, y).certificates
    assert list(result.twin.feature_names_in_) == list(X.columns)


@pytest.mark.parametrize("is_ordered", [False, True])
def test_a_frame_lists_only_its_own_categories_and_they_keep_their_codes(form, is_ordered):
    names = [f"name {row:02}" for row in range(100)]
    X = pd.DataFrame({"name": pd.Categorical(names, categories=names[::-1], ordered=is_ordered)})
    given = form(X)
    if isinstance(given, pl.DataFrame) and is_ordered:
        given = given.cast(pl.Enum(names[::-1]))

    def train(rows, labels):
        own = sorted(nw.from_native(rows)["name"].to_list(), reverse=is_ordered)
        assert codes(rows) == [own.index(name) for name in nw.from_native(rows)["name"]]

        def predict(fresh):
            assert min(codes(fresh)) >= len(own)
            return [0] * len(fresh)

        return predict

    def codes(frame):
        if isinstance(frame, pl.DataFrame):
            return frame["name"].to_physical().to_list()
        return list((frame if isinstance(frame, pd.DataFrame) else frame.to_pandas())["name"].cat.codes)

    nonvac.certify(train, given, [0, 1] * 50)


def test_a_lazy_frame_is_refused(trees):
    with pytest.raises(TypeError, match="Collect it first"):
        fit(pl.from_pandas(trees[0]).lazy(), trees[1])


@pytest.mark.parametrize("declare", [pd.Categorical, np.array])
@pytest.mark.parametrize("names", [["1.1", "1.10"], ["01", "1"], ["NA", "nan"], ["true", "True"]])
def test_categories_and_strings_stay_as_they_are_written(form, declare, names):
    y = np.arange(200) % 2
    X = form(pd.DataFrame({"code": declare(np.array(names)[y]), "noise": np.random.default_rng(0).random(200)}))
    assert fit(X, y).score(X, y) == 1


def test_an_empty_name_does_not_make_a_column_an_index(form):
    random = np.random.default_rng(0)
    X = pd.DataFrame({"": random.integers(10, size=200), "noise": random.random(200)})
    y = X[""] > 4
    model = fit(form(X), y)
    assert model.score(form(X), y) > 0.95
    assert model.score(form(X[X.columns[::-1]]), y) > 0.95


@pytest.mark.parametrize("names", [["'1'", "'2'", "'3'"], ["3.1", "3.10", "3.2"], ["NA", "?", "01"], ["1", "1.0", "2"]])
def test_text_labels_stay_as_they_are_written(blobs, names):
    X, y = blobs(200)
    labels = np.array(names)[y]
    model = fit(X, labels)
    assert model.score(X, labels) > 0.9
    assert (model.run_.predict(X) == model.predict(X)).all()


@pytest.mark.parametrize("names", [["9", "10", " 2"], [5.0, -1.0, 20.0]])
def test_labels_come_back_as_they_were_given(blobs, names):
    X, y = blobs(200)
    labels = np.array(names)[y]
    assert fit(X, labels).score(X, labels) > 0.9


def test_question_marks_that_read_csv_leaves_are_still_gaps(trees, form):
    X, y = trees
    X.loc[::7, ["b", "site"]] = None
    marked = X.assign(b=X["b"].map(repr).replace("nan", "?"), site=X["site"].fillna("?"))
    with pytest.warns(nonvac.DataWarning, match="'b' holds numbers as text"):
        model = fit(form(marked), y)
    assert (model.predict_proba(form(marked[:9])) == fit(X, y).predict_proba(X[:9])).all()


@pytest.mark.parametrize(
    "as_dates",
    [
        lambda days: days,
        lambda days: days.tz_localize("UTC") + pd.Timedelta(seconds=1.5),
        lambda days: days.date,
        lambda days: pd.Categorical(days.date),
        lambda days: days.strftime("%Y-%m-%d"),
    ],
)
def test_dates_are_left_out_with_a_word_on_drift(trees, form, as_dates):
    X, y = trees
    days = pd.date_range("2020-01-01", periods=30).repeat(10)
    with pytest.warns(nonvac.DataWarning, match="drift"):
        model = fit(form(X.assign(day=as_dates(days))), y)
    later = form(X.assign(day=as_dates(days + datetime.timedelta(days=400))))
    with warnings.catch_warnings(action="error", category=nonvac.DataWarning):
        assert model.run_.preprocess(later).shape == fit(X, y).run_.preprocess(X).shape
        assert (model.predict(X.assign(day=None).to_numpy()) == model.predict(later)).all()


def test_a_model_of_ones_own_keeps_its_dates_with_a_word_on_drift(trees, form):
    X, y = trees
    X = form(X.assign(day=pd.date_range("2020-01-01", periods=300)))
    with pytest.warns(nonvac.DataWarning, match="'day'.*drift in time"):
        nonvac.certify(lambda X, y: lambda rows: ["ash"] * len(rows), X, y)


def test_a_duration_is_its_seconds(trees, form):
    X, y = trees
    seconds = np.arange(300) % 50 * 1.5
    as_duration = fit(form(X.assign(wait=pd.to_timedelta(seconds, unit="s"))), y)
    assert as_duration.certificates_ == fit(X.assign(wait=seconds), y).certificates_


def test_rows_unlike_the_training_rows_draw_a_warning(trees, form):
    X, y = trees
    model = fit(form(X), y)
    with warnings.catch_warnings(action="error", category=nonvac.DataWarning):
        model.predict(form(X))
    for predict in [model.predict, model.predict_proba, model.run_.predict, model.run_.preprocess]:
        with pytest.warns(nonvac.DataWarning, match="site.*NORTH|site.*SOUTH") as caught:
            predict(form(X.assign(site=X["site"].str.upper())))
        assert caught[0].filename == __file__
        with pytest.warns(nonvac.DataWarning, match='"b"'):
            predict(form(X.assign(b=X["b"] * 1000)))


def test_a_row_of_gaps_gets_its_own_answer(trees, form):
    X, y = trees
    model = fit(X, y)
    X.loc[1] = None
    with warnings.catch_warnings(action="ignore"):
        assert (np.delete(model.predict(form(X)), 1) == model.predict(X.drop(1))).all()
