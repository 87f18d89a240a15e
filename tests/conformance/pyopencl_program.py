"""An ordinary PyOpenCL program that checks its results against NumPy's.

usage: pyopencl_program.py [arrays|elementwise|reduction|scan]...

It takes the first GPU if HEDDLE_TEST_DEVICE is gpu, and otherwise the first CPU.
"""

import os
import sys
import warnings

import numpy as np
import pyopencl as cl
import pyopencl.array as cl_array
from pyopencl import characterize
from pyopencl.elementwise import ElementwiseKernel
from pyopencl.reduction import ReductionKernel
from pyopencl.scan import InclusiveScanKernel

COUNT = 10007
X = np.arange(COUNT, dtype=np.int32) % 101 - 50
Y = np.arange(COUNT, dtype=np.int32) % 7


def arrays(queue: cl.CommandQueue) -> None:
    x, y = cl_array.to_device(queue, X), cl_array.to_device(queue, Y)
    np.testing.assert_array_equal((x * y + x).get(), X * Y + X)
    np.testing.assert_array_equal(x[100:200].copy().get(), X[100:200])
    np.testing.assert_array_equal(cl_array.zeros(queue, COUNT, np.float32).get(), 0)


def elementwise(queue: cl.CommandQueue) -> None:
    combine = ElementwiseKernel(queue.context, "int a, const int *x, const int *y, int *z",
                                "int scaled = a * x[i];\nz[i] = scaled + y[i]", "combine")
    z = cl_array.empty(queue, COUNT, np.int32)
    combine(3, cl_array.to_device(queue, X), cl_array.to_device(queue, Y), z)
    np.testing.assert_array_equal(z.get(), 3 * X + Y)


def reduction(queue: cl.CommandQueue) -> None:
    dot = ReductionKernel(queue.context, np.int32, neutral="0", reduce_expr="a + b",
                          map_expr="x[i] * y[i]", arguments="const int *x, const int *y")
    result = dot(cl_array.to_device(queue, X), cl_array.to_device(queue, Y))
    np.testing.assert_array_equal(result.get(), X @ Y)


def scan(queue: cl.CommandQueue) -> None:
    x = cl_array.to_device(queue, X)
    InclusiveScanKernel(queue.context, np.int32, "a + b", neutral="0")(x)
    np.testing.assert_array_equal(x.get(), np.cumsum(X))


def main() -> None:
    # PyOpenCL only warns, and builds from source, when a cached binary is refused.
    warnings.filterwarnings("error", message=".*caching failed")
    kind = getattr(cl.device_type, os.environ.get("HEDDLE_TEST_DEVICE", "cpu").upper())
    device = next(device for platform in cl.get_platforms() for device in platform.get_devices()
                  if device.type & kind)
    # PyOpenCL leaves caching to the drivers that it knows to do it, but its own is under test.
    characterize.has_src_build_cache = lambda device: False
    queue = cl.CommandQueue(cl.Context([device]))
    parts = {part.__name__: part for part in (arrays, elementwise, reduction, scan)}
    for name in sys.argv[1:] or parts:
        parts[name](queue)
        print(f"{name} is right")


if __name__ == "__main__":
    main()
