"""Rows in groups, bounds by class, and the page of a result."""

import pickle
from pathlib import Path

import nonvac
import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

QUICK = {"model.width": 8, "train.max_epochs": 5}


def visits(patients, seed=0):
    """A patient's visits lie close together, and say little of another patient's."""
    random = np.random.default_rng(seed)
    groups = np.repeat(np.arange(patients), random.integers(2, 9, patients))
    ill = random.random(patients) < 0.4
    X = (random.normal(size=(patients, 3)) + ill[:, None])[groups] + 0.01 * random.normal(size=(len(groups), 3))
    return pd.DataFrame(X.round(4), columns=list("abc")), np.where(ill[groups], "ill", "well"), groups


def test_with_groups_the_bound_holds_on_new_patients_and_without_them_it_does_not():
    X, y, groups = visits(300)
    fresh, truth, whose = visits(3000, seed=1)
    with pytest.raises(ValueError, match="neighbouring rows"):
        nonvac.certify(KNeighborsClassifier(1), X, y)
    grouped = nonvac.certify(KNeighborsClassifier(1), X, y, groups=groups)
    ignoring = nonvac.certify(KNeighborsClassifier(1), X, y, independent=True)
    risk = pd.Series(grouped.scout.predict(fresh) != truth).groupby(whose).mean().mean()
    scout = grouped.certificates["scout"]
    assert ignoring.certificates["scout"].bound < risk < scout.bound
    assert (list(grouped.certificates), grouped.twin, scout.groups) == (["scout"], None, 120)
    assert set(scout.by_class) == {"ill", "well"} and "counts alike" in repr(grouped)

    ((seen, held),) = nonvac.HeldOutSplit().split(X, y, groups)
    assert list(held) == list(grouped.held_out) and not set(groups[seen]) & set(groups[held])
    assert list(next(nonvac.HeldOutSplit().split(X))[1]) == list(ignoring.held_out)
    assert len(cross_val_score(LogisticRegression(), X, y, groups=groups, cv=nonvac.HeldOutSplit())) == 1


def test_a_search_that_splits_by_groups_gets_them():
    X, y, groups = visits(100)
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 25]}, cv=GroupKFold(3))
    assert nonvac.certify(search, X, y, groups=groups).scout.best_score_ < 0.95


def test_groups_that_cannot_be_used_are_refused_and_an_id_that_repeats_is_named():
    X, y, groups = visits(40)
    for given, message in [(groups[1:], "one value for each"), (np.where(groups == 3, np.nan, groups), "has no group")]:
        with pytest.raises(ValueError, match=message):
            nonvac.certify(LogisticRegression(), X, y, groups=given)
    with pytest.raises(ValueError, match="patient_id.*groups="):
        nonvac.certify(LogisticRegression(), X.assign(patient_id=groups), y)


def test_the_classifier_gives_the_commands_run_and_verifies(command):
    X, y, groups = visits(80)
    model = nonvac.CertifiedClassifier(settings=QUICK).fit(X, y, groups=groups)
    folder = model.run_.save("runs")
    X.assign(patient=groups, label=y).to_csv("visits.csv", index=False)
    assert nonvac.verify(folder, X, y, groups=groups, replay=True)
    assert nonvac.verify(folder, data="visits.csv", groups="patient")
    assert not nonvac.verify(folder, X, y)
    options = [f"--set={key}={value}" for key, value in QUICK.items()]
    assert folder.name in command("fit", "visits.csv", "--group", "patient", *options).stdout
    assert "groups=groups" in model.run_._repr_html_()


def test_each_class_has_a_bound_and_the_page_shows_them(blobs):
    X, y = blobs(1500)
    result = nonvac.certify(LogisticRegression(), X, np.array(["<a>", "b", "c"])[y])
    held = result.held_out[y[result.held_out] == 0]
    errors = int(np.sum(result.scout.predict(X[held]) != "<a>"))
    scout, twin = (result.certificates[kind].by_class["<a>"] for kind in ["scout", "twin"])
    assert scout == pytest.approx(nonvac.clopper_pearson_upper(errors, len(held), 0.035 / 3))
    assert twin > nonvac.clopper_pearson_upper(errors, len(held), 0.02 / 3)
    page = pickle.loads(pickle.dumps(result)).report("page.html")
    assert result._repr_html_() in Path(page).read_text(encoding="utf-8")
    assert f"<td>&lt;a&gt;</td><td>{len(held) - errors}</td>" in result._repr_html_()
