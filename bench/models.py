"""Times the models in kernels/models against their twins in NumPy.

usage: models.py PRAGMATA [MODEL]...
"""

import ctypes
import math
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

Array = NDArray[np.float32]
Shape = tuple[int, ...]

ROUNDS = 11
TURN = 0.04
# Long enough for the idle threads of OpenMP and of OpenBLAS to stop spinning.
REST = 0.15
TOLERANCE = 1e-4


def dense(x: Array, weights: Array, bias: Array) -> Array:
    y = x @ weights
    y += bias
    return y


def rectify(x: Array) -> Array:
    np.maximum(x, 0, out=x)
    return x


def perceptron(x: Array, *layers: Array) -> Array:
    x = rectify(dense(x, *layers[0:2]))
    x = rectify(dense(x, *layers[2:4]))
    return dense(x, *layers[4:6])


def attention(q: Array, k: Array, v: Array) -> Array:
    scores = q @ k.transpose(0, 2, 1)
    scores *= 0.125
    scores -= scores.max(axis=2, keepdims=True)
    np.exp(scores, out=scores)
    scores /= scores.sum(axis=2, keepdims=True)
    return scores @ v


def convolve(x: Array, filters: Array, bias: Array) -> Array:
    """As one matrix product, on a copy of the windows."""
    padded = np.pad(x, ((0, 0), (1, 1), (1, 1), (0, 0)))
    windows = sliding_window_view(padded, (3, 3), axis=(1, 2)).transpose(0, 1, 2, 4, 5, 3)
    rows = windows.reshape(-1, filters[0].size)
    return dense(rows, filters.reshape(len(bias), -1).T, bias).reshape(*x.shape[:3], -1)


def pool(x: Array) -> Array:
    rows = np.maximum(x[:, 0::2], x[:, 1::2])
    return np.asarray(np.maximum(rows[:, :, 0::2], rows[:, :, 1::2]))


def convnet(x: Array, *layers: Array) -> Array:
    x = pool(rectify(convolve(x, *layers[0:2])))
    x = pool(rectify(convolve(x, *layers[2:4])))
    y = dense(x.reshape(len(x), -1), layers[4].reshape(10, -1).T, layers[5])
    return y.reshape(-1, 1, 1, 10)


def normalization(x: Array, gain: Array, bias: Array) -> Array:
    y: Array = x - x.mean(axis=1, keepdims=True)
    variance = np.einsum("ij,ij->i", y, y)[:, np.newaxis] / np.float32(x.shape[1])
    y *= 1 / np.sqrt(variance + np.float32(1e-5))
    y *= gain
    y += bias
    return y


@dataclass
class Model:
    twin: Callable[..., Array]
    # The first is compiled as a constant.
    sizes: tuple[int, int]
    shapes: Callable[[int], list[Shape]]


MODELS = [
    Model(
        perceptron,
        (128, 501),
        lambda n: [(n, 784), (784, 512), (512,), (512, 256), (256,), (256, 10), (10,)],
    ),
    Model(attention, (128, 501), lambda n: [(8, n, 64)] * 3),
    Model(
        convnet,
        (8, 51),
        lambda n: [
            (n, 32, 32, 3),
            *[(32, 3, 3, 3), (32,), (64, 3, 3, 32), (64,), (10, 8, 8, 64), (10,)],
        ],
    ),
    Model(normalization, (128, 4001), lambda n: [(n, 768), (768,), (768,)]),
]


def build(pragmata: str, name: str, size: int | None, folder: Path) -> ctypes.CDLL:
    text = (Path(__file__).parent / "kernels/models" / f"{name}.mlir").read_text()
    if size is not None:
        text = re.sub(r"empty\(.*?\)", "empty()", text.replace("?", str(size)))
    library = folder / f"{name}-{size}.so"
    flags = ["--auto", "--fast-math", "--cpu", "native", "-o", str(library)]
    subprocess.run([pragmata, "build", "-", *flags], input=text.encode(), check=True)
    return ctypes.CDLL(str(library))


def descriptor(array: Array) -> ctypes.Array[ctypes.c_int64]:
    strides = [stride // array.itemsize for stride in array.strides]
    words = [array.ctypes.data, array.ctypes.data, 0, *array.shape, *strides]
    return (ctypes.c_int64 * len(words))(*words)


@contextmanager
def pinned() -> Iterator[None]:
    """Keeps the workers off the main thread's core, where Linux can leave them for seconds."""
    allowed = os.sched_getaffinity(0)
    first = {min(allowed)}
    threads = [int(name) for name in os.listdir("/proc/self/task")]
    for thread in threads:
        os.sched_setaffinity(thread, first if thread == os.getpid() else allowed - first)
    yield
    for thread in threads:
        os.sched_setaffinity(thread, allowed)


def seconds(call: Callable[[], object], threads: int) -> float:
    """The time of the fastest call in one turn."""
    time.sleep(REST)
    with threadpool_limits(threads):
        call()  # It may start a worker.
        with pinned():
            best, end = math.inf, time.perf_counter() + TURN
            while (start := time.perf_counter()) < end:
                call()
                best = min(best, time.perf_counter() - start)
    return best


def compare(model: Model, size: int, library: ctypes.CDLL) -> list[list[float]]:
    """For each round, our time and NumPy's on one thread, and then on two."""
    random = np.random.default_rng(1)
    inputs = [random.standard_normal(shape, np.float32) for shape in model.shapes(size)]
    expected = model.twin(*inputs)
    result = np.zeros(expected.shape, np.float32)
    descriptors = [descriptor(array) for array in [*inputs, result]]

    def ours() -> None:
        library._mlir_ciface_kernel(*descriptors)

    def theirs() -> Array:
        return model.twin(*inputs)

    rounds = []
    for _ in range(ROUNDS):
        times = []
        for threads in (1, 2):
            result.fill(0)
            times += [seconds(ours, threads), seconds(theirs, threads)]
            if not np.abs(result - expected).max() <= TOLERANCE * np.abs(expected).max():
                sys.exit(f"at n = {size}, NumPy gives another result for {model.twin.__name__}")
        rounds.append(times)
    return rounds


def main(pragmata: str, names: list[str], folder: Path) -> None:
    print(f"\n| Model | n | Pragmata (µs) | NumPy {np.__version__} (µs) | Speed |", end="")
    print(" Speed on two threads | Our gain from the second |\n|---|" + "--:|" * 6)
    speeds = []
    for model in MODELS:
        name = model.twin.__name__
        for size in model.sizes if name in names or not names else ():
            is_static = size == model.sizes[0]
            rounds = compare(
                model, size, build(pragmata, name, size if is_static else None, folder)
            )
            ours, theirs = (statistics.median(it[at] for it in rounds) * 1e6 for at in (0, 1))
            speed, on_two, gain = (
                statistics.median(it[slow] / it[fast] for it in rounds)
                for slow, fast in ((1, 0), (3, 2), (0, 2))
            )
            print(f"| {name} | {size}{', static' if is_static else ''} | {ours:.0f} |", end="")
            print(f" {theirs:.0f} | {speed:.2f} | {on_two:.2f} | {gain:.2f} |", flush=True)
            speeds.append(speed)
    mean, median = statistics.geometric_mean(speeds), statistics.median(speeds)
    print(f"\nThe geometric mean is {mean:.2f}, the median {median:.2f}", end="")
    print(f" and the lowest speed {min(speeds):.2f}.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], sys.argv[2:], Path(scratch))
