import subprocess
import sys

import numpy as np
import pytest
import torch

torch.set_num_threads(1)


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def blobs():
    """Draws rows of three overlapping classes."""

    def draw(rows, seed=0):
        random = np.random.default_rng(seed)
        y = random.integers(3, size=rows)
        return (random.normal(size=(rows, 5)) + 3 * np.eye(3, 5)[y]).astype(np.float32), y

    return draw


@pytest.fixture(scope="session")
def command():
    """Runs `nonvac`, and gives its exit code with what it printed."""

    def run(*arguments):
        start = [sys.executable, "-c", "from nonvac._command import main; main()"]
        return subprocess.run([*start, *map(str, arguments)], capture_output=True, text=True, check=False)

    return run
