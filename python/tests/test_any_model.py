import pickle
import random
import subprocess
import sys
import warnings

import nonvac
import numpy as np
import pandas as pd
import pytest
import torch
from scipy import sparse, stats
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler


def nearest_neighbour(X, y):
    return lambda rows: y[np.abs(rows[:, :1] - X[:, 0]).argmin(axis=1)]


def spy(calls, predict):
    def train(X, y):
        calls.append((X, y))
        return lambda rows: predict(rows)

    return train


def test_a_model_that_memorises_coin_flips_is_certified_under_a_half_no_more_often_than_allowed():
    trials, random = 1000, np.random.default_rng(0)
    below = {"scout": 0, "twin": 0}
    for seed in range(trials):
        X, y = random.random((200, 3)), random.integers(2, size=200)
        for kind, certificate in nonvac.certify(nearest_neighbour, X, y, seed=seed).certificates.items():
            below[kind] += certificate.bound < 0.5
    assert below["twin"] <= 0.035 * trials
    # The scout's bound is nearly exact. It is under 0.5 for at most 31 errors in 80, which has probability 0.028, so
    # its count is held to what chance allows at that rate.
    rate = stats.binom.cdf(31, 80, 0.5)
    least, most = stats.binom.interval(0.999, trials, rate)
    assert rate < 0.035 and least <= below["scout"] <= most


def test_the_bounds_are_those_of_the_counts(blobs):
    X, y = blobs(1500)
    result = nonvac.certify(LogisticRegression(), X, y, choices=3)
    held = result.held_out
    is_sure = result.scout.predict(X[held]) == y[held]
    twin_errors = (result.twin.predict(X[held]) != y[held])[is_sure].sum()

    def limit(errors, rows, delta):
        return stats.beta.isf(delta / 3, errors + 1, rows - errors)

    # The largest N with N³ ≤ 64 · 1500².
    assert len(held) == 524
    unsure = limit((~is_sure).sum(), 524, 0.02)
    twin, scout = result.certificates["twin"], result.certificates["scout"]
    assert scout.bound == pytest.approx(limit((~is_sure).sum(), 524, 0.035), abs=1e-8)
    assert twin.bound == pytest.approx(unsure + (1 - unsure) * limit(twin_errors, is_sure.sum(), 0.015), abs=1e-8)
    assert nonvac.certify(LogisticRegression(), X, y).certificates["twin"].among(3) == pytest.approx(twin.bound)
    assert "true error is at most" in str(result)
    assert pickle.loads(pickle.dumps(result)).certificates == result.certificates


def test_each_model_gets_copies_of_just_the_rows_that_it_may_see():
    X, y, calls = np.arange(300.0).reshape(-1, 1), np.arange(300) // 150, []
    result = nonvac.certify(spy(calls, lambda rows: rows[:, 0] % 2), X, y)
    held = set(result.held_out)
    (scout_rows, _), (twin_rows, twin_labels) = calls
    assert set(scout_rows[:, 0]) == set(range(300)) - held
    assert set(twin_rows[:, 0]) == set(range(300)) - {row for row in held if row % 2 == y[row]}
    assert (twin_labels == twin_rows[:, 0] // 150).all()
    assert (np.diff(twin_rows[:, 0]) < 0).sum() > 50
    assert not np.shares_memory(twin_rows, X) and twin_rows.base is None


def test_a_frame_tells_nothing_of_the_other_rows():
    names = [f"name {row}" for row in range(100)]
    X = pd.DataFrame({"name": pd.Categorical(names, categories=names[::-1]), "size": np.arange(100.0)}, index=names)
    X.attrs["mean"] = 49.5
    y, calls = pd.Series(pd.Categorical(["a", "b"] * 50, categories=["a", "b", "c"])), []
    nonvac.certify(spy(calls, lambda rows: ["a"] * len(rows)), X, y)
    for rows, labels in calls:
        assert list(rows["name"].cat.categories) == sorted(rows["name"])
        assert list(rows.index) == list(labels.index) == list(range(len(rows)))
        assert list(labels.cat.categories) == ["a", "b"] and not rows.attrs


def test_categories_keep_their_codes_from_training_to_prediction():
    random = np.random.default_rng(0)
    colour = np.concatenate([random.choice(["red", "green"], 300), [f"a{rare}" for rare in range(10)]])
    X = pd.DataFrame({"colour": pd.Categorical(colour), "noise": random.random(310)})

    def by_code(rows, labels):
        red = rows["colour"].cat.categories.get_loc("red")
        return lambda fresh: fresh["colour"].cat.codes == red

    for model in [by_code, HistGradientBoostingClassifier(max_iter=10)]:
        assert nonvac.certify(model, X, colour == "red").certificates["scout"].evidence["errors"] == 0


@pytest.mark.parametrize("guess", [np.nan, None, pd.NA, "other", 7])
def test_a_missing_or_unknown_prediction_is_an_error(blobs, guess):
    result = nonvac.certify(spy([], lambda rows: [guess] * len(rows)), *blobs(100))
    assert [certificate.bound for certificate in result.certificates.values()] == [1, 1]


def test_labels_that_depend_on_the_batch_are_refused_or_taken_alone(blobs):
    X, y = blobs(300)
    above_the_mean = spy([], lambda rows: rows[:, 1] > rows[:, 1].mean())
    with pytest.raises(ValueError, match="fixed function of one row"):
        nonvac.certify(above_the_mean, X, y)
    result = nonvac.certify(above_the_mean, X, y, one_by_one=True)
    assert result.certificates["scout"].evidence["errors"] == (y[result.held_out] != 0).sum()
    with pytest.raises(ValueError, match="fixed function of one row"):
        nonvac.certify(DummyClassifier(strategy="uniform"), X, y)


def test_what_an_estimator_has_learnt_is_dropped_or_refused(blobs):
    X, y = blobs(200)
    forest = RandomForestClassifier(5, warm_start=True)
    fresh = nonvac.certify(forest, X, y)
    assert nonvac.certify(forest.fit(X, y), X, y).certificates == fresh.certificates
    assert fresh.twin.random_state == 0 and forest.random_state is None
    with pytest.raises(ValueError, match="still fitted"):
        nonvac.certify(make_pipeline(FrozenEstimator(StandardScaler().fit(X)), LogisticRegression()), X, y)
    with pytest.raises(ValueError, match="same object twice"):
        nonvac.certify(LogisticRegression().fit, X, y)


def test_it_takes_texts_sparse_rows_and_images(blobs):
    X, y = blobs(400)
    dense = nonvac.certify(LogisticRegression(), X, y).certificates
    assert nonvac.certify(LogisticRegression(), sparse.coo_matrix(X), list(y)).certificates == dense

    def on_images(images, labels):
        model = LogisticRegression().fit(images[:, 0], labels)
        return lambda fresh: model.predict(fresh[:, 0])

    assert nonvac.certify(on_images, X[:, None], y).certificates == dense
    texts = [f"word{label} number{row}" for row, label in enumerate(y)]
    result = nonvac.certify(make_pipeline(CountVectorizer(), LogisticRegression()), texts, np.array(list("abc"))[y])
    assert result.certificates["twin"].evidence["errors"] == 0


@pytest.mark.parametrize(
    "change, error, message",
    [
        ({"y": [0, 1]}, ValueError, "one label for each"),
        ({"y": [0.5] * 100}, ValueError, "continuous"),
        ({"y": ["a"] * 99 + [np.nan]}, ValueError, "missing"),
        ({"y": [1] * 100}, ValueError, "two classes"),
        ({"X": [[1], [2]], "y": [0, 1]}, ValueError, "at least 16"),
        ({"X": 3}, TypeError, "X must be"),
        ({"seed": -1}, ValueError, "seed must be"),
        ({"choices": 0}, ValueError, "choices must be"),
        ({"confidence": 95}, ValueError, "confidence must be"),
        ({"held_out": 0.001}, ValueError, "held-out rows"),
        ({"model": LogisticRegression}, TypeError, "not its class"),
        ({"model": lambda X, y: None}, TypeError, "must return a predictor"),
        ({"model": lambda X, y: lambda rows: rows}, ValueError, "argmax"),
    ],
)
def test_bad_input_is_named(blobs, change, error, message):
    X, y = blobs(100)
    with pytest.raises(error, match=message):
        nonvac.certify(**{"model": LogisticRegression(), "X": X, "y": y, **change})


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
