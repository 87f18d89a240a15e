"""Uses of OpenCL C 2.0 that a driver may lack, for a host that knows nothing of Heddle.

    pyopencl_later.py SCENARIO

Each prints the numbers that its kernels computed.
"""

import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

from pyopencl_builds import CONTEXT, DEVICES, run

QUEUE = cl.CommandQueue(CONTEXT, DEVICES[0])
VARIABLES = (Path(__file__).parent / "kernels/later/variables.cl").read_text()


def build(source, *options):
    return cl.Program(CONTEXT, source).build(["-cl-std=CL3.0", *options])


def call(program, name, *arguments):
    out = np.zeros(1, np.int32)
    buffer = cl.Buffer(CONTEXT, cl.mem_flags.COPY_HOST_PTR, hostbuf=out)
    cl.Kernel(program, name)(QUEUE, (1,), (1,), *arguments, buffer)
    cl.enqueue_copy(QUEUE, out, buffer)
    return out[0]


def two_programs():
    a, b = build(VARIABLES), build(VARIABLES)
    for program in (a, a, b, a):
        print(call(program, "add"), call(program, "look", np.int32(2)))


def kept_pointer():
    program = build(VARIABLES)
    print(call(program, "keep"), call(program, "keep"))


def recursive_sibling():
    """PoCL 3.1 has the variables only in OpenCL C 2.0, and apart for each kernel."""
    source = """global int count;
                int depth(int n) { return n ? 1 + depth(n - 1) : count; }
                kernel void k(global int *out) { *out = ++count; }
                kernel void deep(global int *out) { *out = depth(*out); }"""
    program = cl.Program(CONTEXT, source).build(["-cl-std=CL2.0"])
    print(*(call(program, name) for name in ("k", "deep", "k")))


def non_uniform():
    program = build("kernel void k(global int *out) { out[get_global_id(0)] = get_local_size(0); }")
    for _ in range(2):
        print(*run(program, 5, grid=((5,), (3,))))


if __name__ == "__main__":
    globals()[sys.argv[1]]()
