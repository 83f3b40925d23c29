"""Calls the library of classifier.mlir, whose path is the argument."""

import ctypes
import sys

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float32]
library = ctypes.CDLL(sys.argv[1])


def descriptor(array: Array, shape: tuple[int, ...]) -> ctypes.Array[ctypes.c_int64]:
    if array.dtype != np.float32 or array.shape != shape or not array.flags.c_contiguous:
        raise ValueError(f"expected a dense float32 array of shape {shape}, in row-major order")
    strides = [stride // array.itemsize for stride in array.strides]
    words = [array.ctypes.data, array.ctypes.data, 0, *shape, *strides]
    return (ctypes.c_int64 * len(words))(*words)


def classify(x: Array, weights: Array, bias: Array) -> Array:
    samples, (features, classes) = len(x), weights.shape
    result = np.empty((samples, classes), np.float32)
    library._mlir_ciface_classify(
        descriptor(x, (samples, features)),
        descriptor(weights, (features, classes)),
        descriptor(bias, (classes,)),
        descriptor(result, (samples, classes)),
    )
    return result


random = np.random.default_rng(1)
x, weights, bias = (random.random(shape, np.float32) for shape in [(500, 64), (64, 30), (30,)])
powers = np.exp(x @ weights + bias)
expected = powers / powers.sum(axis=1, keepdims=True)
np.testing.assert_allclose(classify(x, weights, bias), expected, rtol=1e-4)
print("agrees with NumPy")
