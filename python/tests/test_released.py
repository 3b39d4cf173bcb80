"""What each release stored still opens in Python. tests/released/README.md has the figures."""

import pickle
from pathlib import Path

import nonvac
import pandas as pd
import pytest

RELEASED = Path(__file__).parents[2] / "tests/released"


@pytest.mark.parametrize(
    "folder, kind, bound, file, errors",
    [
        ("format-2", "twin", 0.231569374148, "table.csv", 145),
        ("format-3", "scout", 0.206943222889, "visits.csv", 50),
    ],
)
def test_a_pickled_classifier_keeps_its_bound_and_its_answers(folder, kind, bound, file, errors):
    model = pickle.loads((RELEASED / folder / "classifier.pickle").read_bytes())
    table = pd.read_csv(RELEASED / folder / file)
    assert model.certificates_[kind].bound == pytest.approx(bound, abs=1e-12)
    assert model.run_.certificates[kind].bound == model.certificates_[kind].bound
    assert (model.predict(table[list(model.feature_names_in_)]) != table["kind"]).sum() == errors
    assert model.get_params()["independent"] is False


def test_a_run_that_was_stored_under_an_alarm_predicts_but_has_no_certificate():
    folder = RELEASED / "format-3/voided/dfaf5890ed300b10"
    table = RELEASED / "format-3/doubled.csv"
    with pytest.warns(nonvac.DataWarning, match="WITHHELD"):
        run = nonvac.load(folder)
    assert (run.certificates, sorted(run.withheld)) == ({}, ["scout", "twin"])
    assert len(run.predict(table)) == 300
    assert not nonvac.verify(folder, data=table)
