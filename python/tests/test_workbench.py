"""What a run gives out, and a bound of one's own on finished runs."""

import dataclasses
import pickle
import runpy
import sys
from pathlib import Path

import nonvac
import numpy as np
import pandas as pd
import pytest
import torch

EXAMPLE = Path(__file__).parents[2] / "examples/own_bound.py"


@pytest.fixture
def files(blobs):
    for name, (X, y) in {"train.csv": blobs(1500), "test.csv": blobs(500, seed=1)}.items():
        pd.DataFrame(X, columns=list("abcde")).assign(label=y).to_csv(name, index=False)
    return {"data.source": "train.csv", "data.test": "test.csv", "model.width": 8, "train.max_epochs": 5}


def test_the_example_recomputes_the_scout_and_draws_its_own_bound(files, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["own_bound.py", "train.csv", "test.csv"])
    results = runpy.run_path(EXAMPLE)["results"]
    printed = capsys.readouterr().out
    stored, recomputed = map(float, printed.splitlines()[0].split())
    assert recomputed == pytest.approx(stored, abs=1e-12)
    assert len(EXAMPLE.read_text().splitlines()) < 30
    for shown in [printed, Path("figures/tracking.svg").read_text(), repr(results)]:
        assert "‡ hoeffding rests on its author" in shown.replace("\u00a0", " ")

    scout = nonvac.load(results.folders[0]).certificates["scout"].evidence
    slack = np.sqrt(np.log(scout["choices"] / 0.035) / (2 * scout["rows"]))
    own = results.to_pandas().query("kind == 'hoeffding'").iloc[0]
    assert own["bound"] == pytest.approx(scout["errors"] / scout["rows"] + slack)
    assert own["assumes"] == "authors-theorem"


def test_a_bound_around_the_twin_gets_the_twins_price_and_unsure_rows(files):
    results = nonvac.run(settings={**files, "certify.kinds": ["twin"]}, progress=False)

    def recount(run):
        rows = run.training_rows()
        wrong = run.leads("twin")[rows.held_out & rows.sure] <= 0
        return lambda delta: nonvac.clopper_pearson_upper(int(wrong.sum()), len(wrong), delta)

    results.add_bound("recount", recount, about="twin", reference="twin")
    twin, own = results.to_pandas()[["bound", "confidence"]].to_numpy()
    assert own == pytest.approx(twin, abs=1e-12)


def test_a_faulty_bound_raises_and_adds_nothing(files):
    results = nonvac.run(settings={**files, "certify.kinds": ["scout"]}, progress=False)
    before = results.table()
    for measure, reference, error, message in [
        (lambda run: 0.1, "scout", TypeError, "must return a function"),
        (lambda run: lambda delta: 0.1, "scout", ValueError, "ignores the δ"),
        (lambda run: lambda delta: 1 / 0, "scout", ZeroDivisionError, "division"),
        (lambda run: lambda delta: 1 - delta, "prefix", ValueError, "lacks its reference"),
    ]:
        with pytest.raises(error, match=message):
            results.add_bound("mine", measure, about="net", reference=reference)
    assert results.table() == before
    assert pickle.loads(pickle.dumps(results)) == results
    assert set(dataclasses.asdict(results)) == {"rows", "folders", "summary"}


def test_a_named_relabelled_run_gives_its_rows_weights_and_grid():
    settings = {"data.train_rows": 1000, "data.relabel": 0.5, "model.width": 8, "train.max_epochs": 3}
    results = nonvac.run(settings={**settings, "certify.kinds": ["coupled"], "certify.passes": 2}, progress=False)
    run = nonvac.load(results.folders[0])
    rows = run.training_rows()
    assert rows.held_out is None and rows.prefix.sum() == 600 and list(rows.index) == list(range(1000))
    scores = run.to_torch(preprocessing=False)(torch.from_numpy(rows.X)).detach().numpy()
    own = scores[np.arange(1000), rows.y]
    scores[np.arange(1000), rows.y] = -np.inf
    assert run.leads() == pytest.approx(own - scores.max(axis=1), abs=1e-4)
    assert np.mean(run.leads() <= 0) == run.record["train_error"]

    cell, net, prior = run.certificates["coupled"].evidence, run.weights(), run.weights("prior")
    moved = [np.sum((net[name].astype(float) - prior[name]) ** 2) for name in "uv"]
    expected = [(25 + cell["sigma_u"] ** -2) * moved[0] / 2, moved[1] / (2 * cell["sigma_v"] ** 2)]
    assert run.kl_by_layer("coupled") == pytest.approx(expected)
    assert run.weights("init")["u"].std() == pytest.approx(0.1, abs=0.005)
    assert len(run.sigma_grid()) == 256
    frame = results.to_pandas("coupled.kappa", "gap")
    assert frame["coupled.kappa"][0] == cell["kl"]
    assert frame["gap"][0] == run.record["test_error"] - run.record["train_error"]


def test_rows_that_were_in_memory_must_be_given_again(blobs):
    X, y = blobs(300)
    run = nonvac.CertifiedClassifier(settings={"train.max_epochs": 3, "model.width": 8}).fit(X, y).run_
    with pytest.raises(ValueError, match="in memory"):
        run.training_rows()
    with pytest.raises(ValueError, match="not the rows of run"):
        run.training_rows(X[::-1], y[::-1])
    rows = run.training_rows(X, y)
    assert list(rows.y) == list(y[rows.index])
    assert np.sum(run.leads("scout")[rows.held_out] <= 0) == run.certificates["scout"].evidence["errors"]
