"""Checks a run's `scout` on its own CSV, adds a bound to the sweep, and draws it: own_bound.py TRAIN.csv TEST.csv"""

import sys
from collections.abc import Callable

import nonvac
import numpy as np
import pandas as pd

files = {"data.source": sys.argv[1], "data.test": sys.argv[2], "data.label": "label"}
results = nonvac.run(settings={**files, "model.width": [4, 8, 16], "train.max_epochs": 20, "certify.kinds": ["scout"]})

run = nonvac.load(results.folders[0])
rows, scout = run.training_rows(), run.certificates["scout"]
held_out = pd.read_csv(sys.argv[1]).iloc[rows.index[rows.held_out]]
errors = np.sum(run.predict(held_out.drop(columns="label"), net="scout") != held_out["label"].astype(str))
print(scout.bound, nonvac.clopper_pearson_upper(int(errors), len(held_out), 0.035 / scout.evidence["choices"]))


def hoeffding(run: nonvac.Run) -> Callable[[float], float]:
    wrong = run.leads("scout")[run.training_rows().held_out] <= 0
    return lambda delta: float(wrong.mean() + np.sqrt(np.log(1 / delta) / (2 * len(wrong))))


results.add_bound("hoeffding", hoeffding, about="scout", reference="scout")
print(results.table())
results.plot("tracking", x="scout-test-error", series=["hoeffding", "scout"])
