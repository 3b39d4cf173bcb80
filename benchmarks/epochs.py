"""Times an epoch of a GELU net of width 200 on one core, against JAX with the whole epoch in one compiled `lax.scan`."""

import os
import time
from functools import partial
from itertools import pairwise

# JAX sizes its pool of threads by the cores that it may use, so this comes before its import. nonvac inherits it.
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})

import jax
import jax.numpy as jnp
import numpy as np
from programs import Measured, in_turn, nonvac_run, print_header, print_row, ratio

ROWS, FEATURES, CLASSES, WIDTH, BATCH, TIMED_EPOCHS = 60_000, 784, 10, 200, 200, 8
BETA, LEARNING_RATE, MOMENTUM = 5.0, 0.01, 0.9

Layers = list[jax.Array]
State = tuple[Layers, Layers]


def loss(layers: Layers, x: jax.Array, y: jax.Array) -> jax.Array:
    values = BETA * (x @ layers[0])
    for layer in layers[1:]:
        values = jax.nn.gelu(values, approximate=False) @ layer
    return -jnp.take_along_axis(jax.nn.log_softmax(values), y[:, None], axis=1).mean()


@jax.jit
def epoch(state: State, x: jax.Array, y: jax.Array) -> State:
    def step(state: State, batch: tuple[jax.Array, jax.Array]) -> tuple[State, None]:
        layers, velocities = state
        velocities = [MOMENTUM * old + new for old, new in zip(velocities, jax.grad(loss)(layers, *batch))]
        return ([layer - LEARNING_RATE * move for layer, move in zip(layers, velocities)], velocities), None

    return jax.lax.scan(step, state, (x, y))[0]


def jax_epochs(depth: int) -> Measured:
    """Dense products take the same time for any values, so the rows are made up. The first epoch compiles."""
    random = np.random.default_rng(0)
    x = jnp.asarray(random.random((ROWS // BATCH, BATCH, FEATURES), np.float32) / 16)
    y = jnp.asarray(random.integers(CLASSES, size=(ROWS // BATCH, BATCH)))
    sizes = [FEATURES, *[WIDTH] * depth, CLASSES]
    layers = [jnp.asarray(random.normal(0, 0.1, shape), jnp.float32) for shape in pairwise(sizes)]
    state = jax.block_until_ready(epoch((layers, [jnp.zeros_like(layer) for layer in layers]), x, y))
    start = time.perf_counter()
    for _ in range(TIMED_EPOCHS):
        state = epoch(state, x, y)
    jax.block_until_ready(state)
    seconds = time.perf_counter() - start
    return Measured({"seconds": {"train": seconds}}, seconds, 0)


def main() -> None:
    print_header("data", "hidden layers", "epoch in ms, JAX / nonvac")
    for source, depth in [("mnist", 1), ("fashion", 1), ("mnist", 2)]:
        settings = {"data.source": source, "model.width": WIDTH, "model.depth": depth, "certify.kinds": ["test"]}
        settings |= {"train.stop_loss": 0, "train.max_epochs": TIMED_EPOCHS}
        runs = in_turn(partial(jax_epochs, depth), partial(nonvac_run, settings, threads=1))
        theirs, ours = (1000 * run.result["seconds"]["train"] / TIMED_EPOCHS for run in runs)
        print_row(source, depth, ratio(theirs, ours, 0))


if __name__ == "__main__":
    main()
