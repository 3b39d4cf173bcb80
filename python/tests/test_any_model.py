import random
import subprocess
import sys
import warnings

import nonvac
import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse
from sklearn.naive_bayes import GaussianNB


@pytest.mark.parametrize("mistake", [lambda y: y.astype(str), lambda y: y + 1, lambda y: y + 0.5])
def test_predictions_that_match_no_label_are_named(blobs, mistake):
    def train(X, y):
        model = GaussianNB().fit(X, y)
        return lambda rows: mistake(model.predict(rows))

    with pytest.warns(nonvac.DataWarning, match="match no label in y.*the labels are 0, 1, 2"):
        result = nonvac.certify(train, *blobs(100))
    assert "match no label" in str(result)


def test_the_held_out_rows_are_not_offered_as_a_test_of_the_twin(blobs):
    result = nonvac.certify(GaussianNB(), *blobs(100))
    assert "twin has trained on some of the rows in held_out" in str(result)
    assert "no test set for the twin" in nonvac.Certified.__doc__


def test_the_seed_decides_every_generator_and_leaves_them_as_they_were(blobs):
    def draw():
        return torch.rand(1).item(), np.random.random(), random.random()

    def drawn_in_training(seed):
        draws = []
        nonvac.certify(lambda X, y: draws.append(draw()) or GaussianNB().fit(X, y), *blobs(100), seed=seed)
        return draws[0]

    first = drawn_in_training(0)
    between = draw()
    assert drawn_in_training(0) == first
    assert all(a != b for a, b in zip(between + first, draw() + drawn_in_training(1)))


def test_pytorch_is_seeded_even_if_the_function_imports_it():
    script = f"""
import nonvac
def train(X, y):
    import torch
    number = torch.rand(1).item()
    return lambda rows=None: number if rows is None else [0] * len(rows)
number = nonvac.certify(train, list(range(40)), [0, 1] * 20, seed=3).scout()
assert number == {torch.rand(1, generator=torch.Generator().manual_seed(3)).item()}
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_bfloat16_rows_reach_the_model_as_they_are(blobs):
    X, y = blobs(200)
    X = torch.tensor(X).bfloat16()

    def train(rows, labels):
        assert rows[0].dtype == torch.bfloat16
        return lambda fresh: torch.stack(list(fresh))[:, :3].argmax(dim=1).bfloat16()

    for rows in [X, list(X)]:
        assert nonvac.certify(train, rows, y).certificates["scout"].bound < 0.2


@pytest.mark.parametrize("form", [np.asarray, np.ndarray.tolist, pd.DataFrame, sparse.csr_array])
def test_rows_that_repeat_by_chance_raise_no_alarm_and_a_doubled_table_does(blobs, form):
    def certify(X, y):
        nonvac.certify(lambda X, y: lambda rows: [0] * np.shape(rows)[0], form(X), y)

    X = np.random.default_rng(0).integers(2, size=(1000, 14))
    with warnings.catch_warnings(action="error", category=nonvac.DataWarning):
        certify(X, X[:, 0])
    X, y = blobs(300)
    with pytest.raises(ValueError, match="Remove the copies"):
        certify(np.tile(X, (2, 1)), np.tile(y, 2))


def test_labels_that_read_as_one_number_or_as_missing_stay_apart(blobs):
    X, y = blobs(300)
    result = nonvac.certify(GaussianNB(), X, np.array(["3.1", "3.10", "NA"])[y])
    assert result.certificates["scout"].bound < 0.2
