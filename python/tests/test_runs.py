import multiprocessing
import subprocess
import sys

import nonvac
import numpy as np
import pandas as pd
import pytest
from nonvac import CertifiedClassifier


def test_a_training_error_stands_only_beside_the_net_that_has_it(blobs):
    X, y = blobs(300)
    np.savez("rows.npz", x=X, y=y)
    settings = {
        "data.source": "rows.npz",
        "train.max_epochs": 3,
        "certify.kinds": ["tangent", "twin", "scout", "holdout"],
    }
    results = nonvac.run(settings=settings, progress=False)
    errors = results.to_pandas().set_index("certifies")["train_error"]
    run = nonvac.load(results.folders[0])
    assert errors["net"] == pytest.approx((run.predict(X) != y.astype(str)).mean())
    assert errors[["twin", "scout", "prior"]].isna().all()


@pytest.mark.parametrize("n_jobs", [-2, -1000])
def test_a_negative_n_jobs_counts_back_from_all_cores(blobs, n_jobs):
    rows = blobs(100)
    assert CertifiedClassifier(n_jobs=n_jobs).fit(*rows).certificates_ == CertifiedClassifier().fit(*rows).certificates_


@pytest.fixture
def table(blobs):
    X, y = blobs(200)
    table = pd.DataFrame(X.round(3).astype(float), columns=list("abcde")).round(3)
    table.insert(2, "tree", np.array(["ash", "elm", "oak"])[y])
    table["site"] = np.where(X[:, 0] > 1, "north", "south")
    table.loc[::9, "b"] = np.nan
    table.to_csv("trees.csv", index=False)
    return table


def saved(X, y):
    return CertifiedClassifier(settings={"model.width": 8}).fit(X, y).run_.save("runs")


def test_a_run_on_a_frame_is_verified_against_its_csv(table, command):
    folder = saved(table.drop(columns="tree"), table["tree"])
    done = command("verify", folder, "--data", "trees.csv", "--label", "tree", "--replay")
    assert done.returncode == 0, done.stdout + done.stderr
    assert nonvac.verify(folder, data="trees.csv", label="tree")
    assert "--label" in command("verify", folder, "--data", "trees.csv").stderr

    table.rename(columns={"a": "b", "b": "a"}).to_csv("renamed.csv", index=False)
    assert not nonvac.verify(folder, data="renamed.csv", label="tree")
    table.assign(a=table["a"] + 1).to_csv("changed.csv", index=False)
    assert not nonvac.verify(folder, data="changed.csv", label="tree")


@pytest.mark.parametrize("columns", [list("acde"), list("abcde")])
@pytest.mark.parametrize("form", [pd.DataFrame, np.array])
def test_a_run_on_some_columns_is_verified_against_the_whole_csv(table, command, columns, form):
    folder = saved(form(table[columns]), table["tree"])
    others = [name for name in table if name not in [*columns, "tree"]]
    assert nonvac.verify(folder, data="trees.csv", label="tree", drop=others)
    drops = [f"--drop={name}" for name in others]
    assert command("verify", folder, "--data", "trees.csv", "--label", "tree", *drops).returncode == 0


FORKING = """
import multiprocessing, sys
import nonvac, numpy as np, torch
from torch import nn

torch.set_num_threads(1)
X = np.random.default_rng(0).normal(size=(300, 5)).astype(np.float32)
y = (X[:, 0] > 0).astype(int)
np.savez("rows.npz", x=X, y=y)

def net(*_):
    return nn.Sequential(nn.Linear(5, 8), nn.ReLU(), nn.Linear(8, 2))

def everything():
    kinds = ["tangent", "twin", "margin"]
    settings = {"data.source": "rows.npz", "model.width": [4, 8], "train.max_epochs": 2, "certify.kinds": kinds}
    folder = nonvac.run(settings=settings, force=True, progress=False).folders[0]
    assert nonvac.verify(folder, replay=True)
    nonvac.load(folder).predict(X)
    nonvac.CertifiedClassifier().fit(X, y).predict(X)
    nonvac.certify(lambda X, y: lambda rows: rows[:, 0] > 0, X, y)
    nonvac.certify_training(net, X, y)
    nonvac.certify_net(net(), X, y, prior=net(), prior_rows=100)

everything()
child = multiprocessing.get_context("fork").Process(target=everything)
child.start()
child.join(120)
child.kill()
sys.exit(child.exitcode != 0)
"""


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="it forks")
def test_every_call_works_in_a_child_that_was_forked_after_it():
    subprocess.run([sys.executable, "-c", FORKING], check=True)
