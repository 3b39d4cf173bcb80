"""Embeddings as people keep them. Each form must get the certificates of the matrix that it stands for."""

import datasets
import nonvac
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import torch
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from torch import nn

QUICK = {"model.width": 8, "train.max_epochs": 3}


def data_set(X):
    return datasets.Dataset.from_dict({"v": X.tolist()})


COLUMNS = {
    "pandas lists": lambda X: pd.Series(X.tolist()),
    "pandas arrays": lambda X: pd.Series(list(X), index=np.arange(len(X))[::-1]),
    "pandas on arrow": lambda X: pd.Series(X.tolist(), dtype=pd.ArrowDtype(pa.list_(pa.float32()))),
    "polars list": lambda X: pl.Series(X.tolist()),
    "polars array": pl.Series,
    "arrow": lambda X: pa.table({"v": X.tolist()})["v"],
    "datasets": lambda X: data_set(X)["v"],
    "datasets as numpy": lambda X: data_set(X).with_format("numpy")["v"],
    "datasets as torch": lambda X: data_set(X).with_format("torch")["v"],
}
FRAMES = {
    "pandas frame": lambda X: pd.DataFrame({"a": X[:, 0], "v": list(X[:, 1:])}, index=np.arange(len(X))[::-1]),
    "polars frame": lambda X: pl.DataFrame({"v": X[:, :2].tolist(), "w": X[:, 2:]}),
    "arrow table": lambda X: pa.table({"v": X[:, :4].tolist(), "a": X[:, 4]}),
}


def class_means(X, y, weights):
    layer = nn.Linear(5, 3, bias=False)
    layer.weight.data = (weights[:, None] * nn.functional.one_hot(y, 3)).T @ X / len(X)
    return layer


@pytest.mark.parametrize("name", COLUMNS | FRAMES)
def test_lists_are_read_as_the_matrix(blobs, name):
    form = (COLUMNS | FRAMES)[name]
    X, y = blobs(200)
    result = nonvac.certify_training(class_means, form(X), y)
    assert result.certificates == nonvac.certify_training(class_means, X, y).certificates
    assert nonvac.verify(result.run.save("runs"), form(X), y)
    assert list(result.run.predict(form(X))) == list(result.run.predict(X))

    model = nonvac.CertifiedClassifier(settings=QUICK).fit(form(X), y)
    plain = nonvac.CertifiedClassifier(settings=QUICK).fit(X, y)
    assert model.certificates_ == plain.certificates_
    assert (model.predict_proba(form(X)) == plain.predict_proba(X)).all()


@pytest.mark.parametrize("name", COLUMNS)
def test_any_estimator_takes_a_column_of_lists(blobs, name):
    X, y = blobs(200)
    expected = nonvac.certify(LogisticRegression(), X, y).certificates["scout"].bound
    assert nonvac.certify(LogisticRegression(), COLUMNS[name](X), y).certificates["scout"].bound == expected


def test_a_test_frame_with_its_columns_in_another_order_is_refused(blobs):
    X, y = blobs(200)
    frame = pd.DataFrame(X, columns=list("abcde"))
    with pytest.raises(ValueError, match="columns of X, in the same order"):
        nonvac.certify_training(class_means, frame[:100], y[:100], X_test=frame[100:][list("edcba")], y_test=y[100:])


def test_lists_of_different_lengths_reach_a_model_of_ones_own_as_they_are():
    tokens = pd.Series([[row] * (1 + row % 2) for row in np.random.default_rng(0).permutation(100)])
    result = nonvac.certify(lambda X, y: lambda rows: rows.map(len), tokens, tokens.map(len))
    assert result.certificates["scout"].evidence["errors"] == 0


def test_a_classifier_predicts_from_the_parquet_file_of_its_frame(blobs):
    X, y = blobs(200)
    frame = pd.DataFrame({"v": list(X), "site": np.where(X[:, 0] > 1, "north", "south")})
    frame.to_parquet("rows.parquet")
    model = nonvac.CertifiedClassifier(settings=QUICK).fit(frame, y)
    assert (model.run_.predict_proba("rows.parquet") == model.predict_proba(frame[["site", "v"]])).all()


@pytest.mark.parametrize("cell, message", [([1.0], r"different lengths.*row 8 has \(1,\)"), (None, "row 8 has None")])
@pytest.mark.parametrize(
    "form",
    [
        pd.Series,
        lambda cells: pd.DataFrame({"v": cells}),
        lambda cells: pl.DataFrame({"v": cells}),
        lambda cells: datasets.Dataset.from_dict({"v": cells})["v"],
    ],
)
def test_a_list_that_is_short_or_missing_is_named(blobs, form, cell, message):
    X, y = blobs(100)
    cells = X.tolist()
    cells[7] = cell
    with pytest.raises(ValueError, match=message):
        nonvac.certify_training(class_means, form(cells), y)
    with pytest.raises(ValueError, match=message):
        nonvac.CertifiedClassifier().fit(form(cells), y)


@pytest.mark.parametrize("format", [None, "torch"])
def test_a_data_sets_texts_and_labels_are_taken_but_not_its_mark_for_no_label(blobs, format):
    def columns(labels):
        features = datasets.Features({"text": datasets.Value("string"), "label": datasets.ClassLabel(num_classes=3)})
        rows = datasets.Dataset.from_dict({"text": texts, "label": labels}, features).with_format(format)
        return rows["text"], rows["label"]

    X, y = blobs(100)
    texts = [f"word{label} number{row}" for row, label in enumerate(y)]
    model = make_pipeline(CountVectorizer(), LogisticRegression())
    assert nonvac.certify(model, *columns(y)).certificates == nonvac.certify(model, texts, y).certificates
    y[4] = -1
    with pytest.raises(ValueError, match="-1 in row 5"):
        nonvac.certify(model, *columns(y))
    with pytest.raises(ValueError, match="-1 in row 5"):
        nonvac.CertifiedClassifier().fit(torch.tensor(X), columns(y)[1])
