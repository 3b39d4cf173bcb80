"""The process-wide random generators."""

import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np


@contextmanager
def seeded(seed: int) -> Iterator[None]:
    """Seeds those of Python, NumPy and, if it is imported, PyTorch. Afterwards they are as they were."""
    with ExitStack() as restoring:
        restoring.callback(random.setstate, random.getstate())
        restoring.callback(np.random.set_state, np.random.get_state())
        random.seed(int(seed))
        np.random.seed(seed % 2**32)
        if torch := sys.modules.get("torch"):
            # Asking for a GPU's state would start a GPU that the model may never use.
            gpus = range(torch.cuda.device_count() if torch.cuda.is_initialized() else 0)
            restoring.enter_context(torch.random.fork_rng(gpus))
            torch.manual_seed(seed)
        yield
