"""Program-scope variables and sub-group queries, for a host that knows nothing of Heddle.

    pyopencl_variables.py SCENARIO

Each prints the numbers that it got. Run it natively for a reference.
"""

import sys

import pyopencl as cl

from pyopencl_builds import CONTEXT, DEVICES, run

COUNTER = """
global int count = 100;
kernel void k(global int *out) { *out = ++count; }
"""


def counter():
    """Later versions of PoCL refuse OpenCL C 2.0. Version 3.1 has the variables only there."""
    try:
        return cl.Program(CONTEXT, COUNTER).build(["-cl-std=CL2.0"])
    except cl.Error:
        return cl.Program(CONTEXT, COUNTER).build(["-cl-std=CL3.0"])


def supported():
    try:
        counter()
    except cl.Error:
        sys.exit(1)


def launches():
    program = counter()
    first = run(program, 1)[0]
    other = cl.Program(CONTEXT, "kernel void k(global int *out) { *out = 7; }").build()
    print(first, run(other, 1)[0], run(program, 1)[0], run(program, 1)[0])


def two_programs():
    a, b = counter(), counter()
    print(*(run(program, 1)[0] for program in (a, a, b, a, b)))
    del a, b
    print(run(counter(), 1)[0])


def launch_after_input():
    program = counter()
    print(run(program, 1)[0], flush=True)
    sys.stdin.readline()
    try:
        print(run(program, 1)[0])
    except cl.Error:
        print("failed")
    print(run(counter(), 1)[0])


def sub_groups():
    kernel = cl.Program(CONTEXT, "kernel void k(global int *out) {}").build().k
    info = cl.kernel_sub_group_info
    for question in [(info.MAX_SUB_GROUP_SIZE_FOR_NDRANGE, (8, 4)),
                     (info.SUB_GROUP_COUNT_FOR_NDRANGE, (16, 2, 3)),
                     (info.MAX_NUM_SUB_GROUPS,), (info.COMPILE_NUM_SUB_GROUPS,)]:
        try:
            print(kernel.get_sub_group_info(DEVICES[0], *question))
        except cl.Error as error:
            print(error.code)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
