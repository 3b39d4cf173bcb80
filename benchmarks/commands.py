"""Times every command and Python call on a small input and on one ten times as large, beside its obvious rival.

A command is timed as a whole process. A rival and a Python call are timed without Python's start-up and imports.
It needs the `nonvac` package. The rows are made up, and nothing in nonvac was tuned on them.
"""

import argparse
import contextlib
import copy
import json
import shutil
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from statistics import median

import nonvac
import numpy as np
import pandas as pd
import torch
from matplotlib.figure import Figure
from programs import NONVAC, REPEATS, print_header, print_row, ratio
from safetensors.torch import save_file
from scipy.stats import kendalltau
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.neural_network import MLPClassifier
from torch import Tensor, nn

FEATURES, CLASSES, EPOCHS = 20, 4, 10
# The rows of the table, and the seeds of a sweep of twelve settings.
SIZES = [(10_000, 3), (100_000, 30)]
MEASURES = "[weight-norm,distance,frobenius-product,spectral-product,path-norm,inverse-margin,flatness]"
ONE_RUN = f"""
data = {{ source = "rows.csv", unit_length = false }}
model = {{ beta = 1, bias = true, init = "torch" }}
train = {{ stop_loss = 0, max_epochs = {EPOCHS} }}
certify.kinds = ["tangent", "twin", "scout"]
"""
SWEEP = """
results = "results.jsonl"
data = {{ source = "few.csv", test = "test.csv" }}
model.width = [4, 8, 16, 32]
train = {{ stop_loss = 0, max_epochs = [1, 2, 4], seed = {seeds} }}
certify = {{ kinds = ["twin", "scout"], measures = ["distance"] }}
[[figure]]
name = "sweep"
x = "distance"
series = ["scout", "test-error"]
colour = "train.max_epochs"
"""
IMPORTED = (
    "--set=data.unit_length=false --set=model.activation=gelu --set=coupling.prefix=0.8 --set=coupling.max_epochs=0"
)

Work = Callable[[], object]


def table_of(rows: int, seed: int) -> pd.DataFrame:
    """Each class is three overlapping clouds, so that a linear model does poorly."""
    centres = np.random.default_rng(0).normal(0, 0.7, (3 * CLASSES, FEATURES))
    random = np.random.default_rng(seed)
    cloud = random.integers(len(centres), size=rows)
    values = (centres[cloud] + random.normal(size=(rows, FEATURES))).astype(np.float32)
    return pd.DataFrame(values).add_prefix("x").assign(label=cloud % CLASSES)


def command(arguments: str) -> Work:
    return lambda: subprocess.run([NONVAC, *arguments.split()], check=True, capture_output=True)


def afresh(arguments: str) -> Work:
    """A command whose folder of runs starts empty."""

    def work() -> None:
        shutil.rmtree("fresh", ignore_errors=True)
        command(f"{arguments} --out=fresh")()

    return work


def start_python() -> None:
    """What a script pays before its first line of work. No other rival's time includes it."""
    subprocess.run([sys.executable, "-c", "import pandas"], check=True)


def mlp(frame: pd.DataFrame, **settings: object) -> MLPClassifier:
    return MLPClassifier(random_state=0, **settings).fit(frame.drop(columns="label"), frame["label"])


def three_mlps() -> None:
    """As many as a run with `tangent` trains, though they get no certificate."""
    frame = pd.read_csv("rows.csv")
    for _ in range(3):
        mlp(frame, solver="sgd", max_iter=EPOCHS, n_iter_no_change=EPOCHS)


def train_head(
    X: Tensor, y: Tensor, weights: Tensor, start: nn.Module | None = None, epochs: int = EPOCHS
) -> nn.Module:
    head = start or nn.Sequential(nn.Linear(FEATURES, 64), nn.GELU(), nn.Linear(64, CLASSES))
    optimiser = torch.optim.SGD(head.parameters(), lr=0.01, momentum=0.9)
    for _ in range(epochs):
        for batch in torch.randperm(len(X)).split(200):
            optimiser.zero_grad()
            (weights[batch] * nn.functional.cross_entropy(head(X[batch]), y[batch], reduction="none")).mean().backward()
            optimiser.step()
    return head


def records() -> pd.DataFrame:
    rows = []
    for path in Path("sweep").glob("*/record.json"):
        record = json.loads(path.read_text())
        model, train = record["config"]["model"], record["config"]["train"]
        row = {"width": model["width"], "epochs": train["max_epochs"], "seed": train["seed"]}
        row |= {kind: certificate["bound"] for kind, certificate in record["certificates"].items()}
        rows.append(row | record["measures"] | {"error": record["test_error"]})
    return pd.DataFrame(rows)


def scipy_intervals() -> None:
    """One τ with its interval. The command gives six."""
    runs = records().pivot(index="seed", columns=["width", "epochs"])
    bounds, errors = runs["scout"].to_numpy(), runs["error"].to_numpy()
    for seeds in np.random.default_rng(0).integers(len(runs), size=(1000, len(runs))):
        kendalltau(bounds[seeds].ravel(), errors[seeds].ravel())


def matplotlib_figure() -> None:
    runs, figure = records(), Figure()
    axes = figure.subplots()
    for series in ("scout", "error"):
        axes.scatter(runs["distance"], runs[series], c=runs["epochs"], label=series)
    axes.legend()
    for extension in ("svg", "png", "pdf"):
        figure.savefig(f"rival.{extension}")


def paths(rows: int, seeds: int) -> dict[str, tuple[Work, Work | None]]:
    """Writes the inputs into the working folder. Each path has our work, and its rival's if there is one."""
    frame = table_of(rows, 1)
    frame.to_csv("rows.csv", index=False)
    frame.to_parquet("rows.parquet")
    table_of(500, 2).to_csv("few.csv", index=False)
    table_of(500, 3).to_csv("test.csv", index=False)
    Path("one.toml").write_text(ONE_RUN)
    Path("sweep.toml").write_text(SWEEP.format(seeds=list(range(seeds))))
    columns, y = frame.drop(columns="label"), frame["label"].to_numpy()
    X = np.ascontiguousarray(columns.to_numpy())
    tensors = torch.tensor(X), torch.tensor(y), torch.ones(rows)
    prior_rows = rows * 4 // 5
    prior = train_head(tensors[0][:prior_rows], tensors[1][:prior_rows], tensors[2])
    net = train_head(*tensors, start=copy.deepcopy(prior), epochs=1)
    save_file(prior.state_dict(), "prior.safetensors")
    save_file(net.state_dict(), "net.safetensors")

    folder = nonvac.run("one.toml", out="one", progress=False).folders[0]
    run, fitted = nonvac.load(folder), mlp(frame, max_iter=1)
    results = nonvac.run("sweep.toml", out="sweep", progress=False)
    names = (f"mine{number}" for number in range(1000))

    def predict_with_scikit_learn() -> None:
        pd.Series(fitted.predict(pd.read_csv("rows.csv").drop(columns="label"))).to_csv("rival.csv")

    def hoeffding(run: nonvac.Run) -> Callable[[float], float]:
        counts = run.certificates["scout"].evidence
        return lambda delta: counts["errors"] / counts["rows"] + np.sqrt(np.log(1 / delta) / (2 * counts["rows"]))

    def two_regressions(rows: object) -> Work:
        return lambda: [LogisticRegression().fit(rows, y) for _ in range(2)]

    sweep = "sweep.toml --out=sweep"
    return {
        "starting, beside Python with pandas": (command("--version"), start_python),
        "reading CSV": (command("run --data=rows.csv --dry-run"), lambda: pd.read_csv("rows.csv")),
        "reading Parquet": (command("run --data=rows.parquet --dry-run"), lambda: pd.read_parquet("rows.parquet")),
        "`run`": (afresh("run one.toml"), three_mlps),
        "`run` with seven measures": (afresh(f"run one.toml --set=certify.measures={MEASURES}"), three_mlps),
        "`fit`": (afresh("fit rows.csv --label=label"), lambda: mlp(pd.read_csv("rows.csv"), early_stopping=True)),
        "`certify`": (
            command(f"certify --data=rows.csv --net=net.safetensors --prior=prior.safetensors {IMPORTED}"),
            None,
        ),
        "`predict`": (command(f"predict {folder} rows.csv"), predict_with_scikit_learn),
        "`verify`": (command(f"verify {folder}"), None),
        "`report` of a run": (command(f"report {folder} --to=pages"), None),
        "`status`": (command(f"status {sweep}"), None),
        "`table`": (command(f"table {sweep}"), lambda: records().groupby(["width", "epochs"]).agg(["mean", "std"])),
        "`table --correlate`": (command(f"table {sweep} --correlate"), scipy_intervals),
        "`table --correlate --granulated`": (command(f"table {sweep} --correlate --granulated"), None),
        "`plot`": (command(f"plot {sweep} --to=pages"), matplotlib_figure),
        "`report` of a sweep": (command(f"report {sweep} --to=pages"), None),
        "`export`": (command(f"export {sweep}"), None),
        "`submit --print`": (afresh("submit sweep.toml --print"), None),
        "`data list`": (command("data list"), None),
        "`devices`": (command("devices"), None),
        "`completions`": (command("completions bash"), None),
        "`CertifiedClassifier.fit`": (
            lambda: nonvac.CertifiedClassifier().fit(X, y),
            lambda: mlp(frame, early_stopping=True),
        ),
        "`certify` of an array": (lambda: nonvac.certify(LogisticRegression(), X, y), two_regressions(X)),
        "`certify` of a frame": (lambda: nonvac.certify(LogisticRegression(), columns, y), two_regressions(columns)),
        "`certify`, beside cross-validation and a fit": (
            lambda: nonvac.certify(LogisticRegression(), X, y),
            lambda: (cross_val_score(LogisticRegression(), X, y), LogisticRegression().fit(X, y)),
        ),
        "`certify_training`": (
            lambda: nonvac.certify_training(train_head, X, y),
            lambda: [train_head(*tensors) for _ in range(3)],
        ),
        "`certify_net`": (lambda: nonvac.certify_net(net, X, y, prior=prior, prior_rows=prior_rows), None),
        "`Run.predict`": (lambda: run.predict(X), lambda: fitted.predict(columns)),
        "`Run.predict_proba`": (lambda: run.predict_proba(X), lambda: fitted.predict_proba(columns)),
        "`load` and `to_torch`": (lambda: nonvac.load(folder).to_torch(), None),
        "`leads` and `kl_by_layer`": (lambda: (run.leads(), run.kl_by_layer("tangent")), None),
        "`nonvac.verify`": (lambda: nonvac.verify(folder), None),
        "`nonvac.run`, finished": (lambda: nonvac.run("sweep.toml", out="sweep", progress=False).to_pandas(), records),
        "`add_measure`": (lambda: results.add_measure(next(names), lambda run: run.weights()["u"].max()), None),
        "`add_bound`": (lambda: results.add_bound(next(names), hoeffding, about="scout", reference="scout"), None),
    }


def seconds(work: Work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def cell(ours: Work, theirs: Work | None) -> str:
    """They take turns, so that a slow spell of the machine slows both."""
    if theirs is None:
        return f"{median(seconds(ours) for _ in range(REPEATS)):.3f}"
    rounds = [(seconds(theirs), seconds(ours)) for _ in range(REPEATS)]
    return ratio(median(pair[0] for pair in rounds), median(pair[1] for pair in rounds), 3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--only", nargs="+", default=[""], help="time only the paths whose names hold one of these")
    wanted = parser.parse_args().only
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)

    cells: dict[str, list[str]] = {}
    for rows, seeds in SIZES:
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            for name, (ours, theirs) in paths(rows, seeds).items():
                if any(part in name for part in wanted):
                    cells.setdefault(name, []).append(cell(ours, theirs))
    print_header("seconds, rival / nonvac", *(f"{rows:,} rows or {12 * seeds} runs" for rows, seeds in SIZES))
    for name, row in cells.items():
        print_row(name, *row)


if __name__ == "__main__":
    main()
