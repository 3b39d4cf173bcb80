"""The examples of docs/python.md run as they are written."""

import re
from pathlib import Path

import numpy as np

PAGE = Path(__file__).parents[2] / "docs/python.md"


def run_example(heading):
    section = PAGE.read_text(encoding="utf-8").split(f"# {heading}\n")[1]
    names = {}
    exec(re.search("```python\n(.*?)```", section, re.DOTALL)[1], names)  # noqa: S102
    return names


def test_the_first_example():
    assert run_example("Python")["model"].certificates_["twin"].bound < 0.1


def test_the_example_of_any_model():
    assert run_example("Any model")["result"].certificates["twin"].bound < 0.2


def test_the_head_on_frozen_embeddings():
    random = np.random.default_rng(0)
    y = random.integers(4, size=5000)
    np.savez("embeddings.npz", x=random.normal(size=(5000, 32)) + 4 * np.eye(4, 32)[y], y=y)
    assert run_example("A head on frozen embeddings")["result"].certificates["tangent"].bound < 0.5
