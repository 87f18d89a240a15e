"""Versions of OpenCL C, options and headers, for a host that knows nothing of Heddle.

    pyopencl_language.py SCENARIO

Each prints the numbers that its kernels computed. Run it natively for a reference.
"""

import os
import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

from pyopencl_builds import CONTEXT, DEVICES

DEVICE = DEVICES[0]

# From OpenCL C 2.0 on, the helper's pointer is generic. PoCL 3.1 keeps it to private memory.
ORDINARY = """
typedef struct { int values[2]; } pair;
void fill(pair *to, int value) { to->values[0] = value; to->values[1] = __OPENCL_C_VERSION__; }
kernel void k(global int *out) {
  pair first = {0}, second = {0};
  fill(out[0] ? &first : &second, 7);
  out[0] = second.values[0];
  out[1] = second.values[1] + first.values[1];
}
"""


def build(source, options):
    """PyOpenCL's own class would add options."""
    program = cl._cl._Program(CONTEXT, source)
    program._build(options.encode(), [DEVICE])
    return program


def run(program, count):
    out = np.zeros(8, np.int32)
    buffer = cl.Buffer(CONTEXT, cl.mem_flags.COPY_HOST_PTR, hostbuf=out)
    queue = cl.CommandQueue(CONTEXT, DEVICE)
    kernel = cl.Kernel(program, "k")
    kernel.set_arg(0, buffer)
    cl.enqueue_nd_range_kernel(queue, kernel, (1,), (1,))
    cl.enqueue_copy(queue, out, buffer)
    print(*out[:count])


def standards():
    for options in "", "-cl-std=CL1.1", "-cl-std=CL2.0", "-cl-std=CL3.0":
        run(build(ORDINARY, options), 2)


def verdicts():
    for options in ("-g -cl-strict-aliasing -cl-uniform-work-group-size -w", "-cl-no-subgroup-ifp",
                    "-cl-nv-maxrregcount=32", "-cl-nv-arch sm_90", "-O2"):
        try:
            build("kernel void k(global int *out) {}", options)
            print(0)
        except cl.Error as error:
            print(error.code)


def lacking():
    """OpenCL C 2.0 defines the macro for pipes, whatever the device has."""
    run(build("""kernel void k(global int *out) {
                 #ifdef __opencl_c_pipes
                   out[0] = 1;
                 #endif
                   out[1] = __opencl_c_generic_address_space + CL_VERSION_2_0;
                 }""", "-cl-std=CL2.0"), 2)


def headers():
    """count.h is reached by three paths, and has a twin with the same text."""
    for name in "inc", "twin":
        Path(name).mkdir()
        Path(name, "count.h").write_text("#pragma once\n+ 1\n")
    os.symlink("inc", "link")
    program = build("""#define QUOTE(x) #x
                       #define STRING(x) QUOTE(x)
                       kernel void k(global int *out) {
                         out[0] = 0
                       #include "inc/count.h"
                       #include "link/count.h"
                       #include <count.h>
                       #include STRING(TWIN/count.h)
                         ;
                       }""", f"-I . -I {os.path.abspath('inc')} -D TWIN=twin")
    run(program, 1)
    os.remove("link")
    again = cl._cl._Program(CONTEXT, [DEVICE], program.get_info(cl.program_info.BINARIES)[:1])
    again._build(b"", [DEVICE])
    run(again, 1)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
