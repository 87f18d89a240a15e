"""Tries an OpenCL C file on the first device, without Heddle. See driver_limits.py.

usage: driver_probe.py FILE [OPTION]...

It builds the file with those options, and makes its kernels. If one is called `probe`, eight
threads run it in two groups, and each must turn its 0 into 1. It prints "trying" first, so that a
failure after that, or a crash, is known to be the driver's.
"""

import sys
from pathlib import Path

import numpy as np
import pyopencl as cl
import pyopencl.array as array

THREADS = 8
WORDS = 1 << 16  # the rest are the probe's to use

path = Path(sys.argv[1])
source = path.read_text()
queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))
options = [f"-I{path.parent}", f"-DLOCAL_MEMORY_BYTES={queue.device.local_mem_size}"]
options += sys.argv[2:]
print("trying", flush=True)
program = cl.Program(queue.context, source).build(options, cache_dir=False)
for kernel in program.all_kernels():
    if kernel.function_name == "probe":
        out = array.to_device(queue, np.zeros(WORDS, np.uint32))
        kernel(queue, (THREADS,), (THREADS // 2,), out.data)
        np.testing.assert_array_equal(out.get()[:THREADS], 1)
