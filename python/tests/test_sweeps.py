"""Experiment files from Python, beside the command."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import nonvac
import numpy as np
import pytest

EXPERIMENT = """
data.source = "rows.npz"
model.width = [4, 8]
train.max_epochs = 5
certify.kinds = ["tangent", "twin", "margin"]
"""


@pytest.fixture
def rows(blobs):
    X, y = blobs(600)
    np.savez("rows.npz", x=X, y=y)
    Path("sweep.toml").write_text(EXPERIMENT)
    return X, y


def test_a_sweep_gives_the_commands_bounds_as_a_tidy_frame(rows, command, capsys):
    results = nonvac.run("sweep.toml")
    assert "100% 2 of 2 runs" in capsys.readouterr().err
    frame = results.to_pandas()
    assert list(frame["model.width"]) == [4, 4, 4, 8, 8, 8]
    assert command("run", "sweep.toml", "--out", "other").returncode == 0
    for row in frame.itertuples():
        assert (
            row.bound == json.loads(Path("other", row.id, "record.json").read_text())["certificates"][row.kind]["bound"]
        )
    assert str(results) == command("table", "sweep.toml").stdout.strip()


def test_a_stored_run_prints_predicts_and_verifies_as_the_command_does(rows, command):
    X, _ = rows
    [folder] = nonvac.run("sweep.toml", {"model.width": np.int64(8)}, progress=False).folders
    run = nonvac.load(folder)
    assert str(run) in command("run", "sweep.toml", "--set", "model.width=8").stdout
    in_full = run.summary(all_certificates=True)
    assert in_full in command("run", "sweep.toml", "--set", "model.width=8", "--all-certificates").stdout
    assert run.summary() == str(run) != in_full
    for net in run.nets:
        expected = json.loads(command("predict", folder, "rows.npz", "--net", net, "--json").stdout)
        assert list(run.predict(X, net)) == list(nonvac.predict(folder, "rows.npz", net)) == expected
    assert nonvac.verify(folder, replay=True)

    (folder / "net.safetensors").write_bytes((folder / "twin.safetensors").read_bytes())
    with pytest.raises(ValueError, match="net.safetensors"):
        nonvac.load(folder)
    assert not nonvac.verify(folder)


def test_bad_input_has_the_commands_message(rows, command):
    with pytest.raises(ValueError) as refusal:
        nonvac.run("sweep.toml", {"model.activation": "gleu"})
    refused = command("run", "sweep.toml", "--set", 'model.activation="gleu"')
    assert refused.returncode == 2 and str(refusal.value) in refused.stderr
    with pytest.raises(ValueError, match="absent.toml"):
        nonvac.run("absent.toml")
    with pytest.raises(TypeError, match="model.width must be"):
        nonvac.run("sweep.toml", {"model.width": {1, 2}})


def test_a_failed_run_is_a_warning_unless_all_fail(rows):
    settings = {"model.width": 4, "train.learning_rate": [0.01, 1e30]}
    with pytest.warns(nonvac.DataWarning, match="failed"):
        results = nonvac.run("sweep.toml", settings, progress=False)
    assert [row["state"] for row in results.rows] == ["finished"] * 3 + ["failed"]
    with pytest.raises(RuntimeError, match="failed"):
        nonvac.run("sweep.toml", {**settings, "train.learning_rate": 1e30}, progress=False)


@pytest.mark.skipif(sys.platform == "win32", reason="it sends SIGINT")
def test_other_threads_run_during_a_long_call_and_ctrl_c_ends_it(rows):
    script = """
import signal, sys, threading, nonvac
signal.signal(signal.SIGINT, signal.default_int_handler)
is_training = threading.Event()
class Bar:
    def write(self, text): "training" in text and is_training.set()
    def flush(self): pass
sys.stderr = Bar()
threading.Thread(target=lambda: is_training.wait() and print("training", flush=True), daemon=True).start()
try:
    nonvac.run("sweep.toml", {"train.stop_loss": 0, "train.max_epochs": 10**9})
except KeyboardInterrupt:
    print("stopped")
"""
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) as child:
        try:
            assert child.stdout.readline() == "training\n"
            child.send_signal(signal.SIGINT)
            assert child.communicate(timeout=120)[0] == "stopped\n"
        finally:
            child.kill()
