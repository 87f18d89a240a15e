"""A PyOpenCL program that makes one launch, for `oclgrind` to run.

usage: oclgrind_host.py FILE KERNEL OPTION...

It takes those options and values of `heddle run` that the checker's tests use, and shares no code
with Heddle. Its `random:` numbers are its own.
"""

import argparse
import math
import re
import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

from differential import DTYPES


def sizes(text):
    return [int(size) for size in re.split("[,x]", text)]


def parse_arguments():
    parser = argparse.ArgumentParser()
    parser.add_argument("file", type=Path)
    parser.add_argument("kernel")
    parser.add_argument("values", nargs="*")
    parser.add_argument("--global", "--items", dest="items", type=sizes)
    parser.add_argument("--groups", type=sizes)
    parser.add_argument("--local", type=sizes)
    parser.add_argument("-D", dest="defines", action="append", default=[])
    return parser.parse_intermixed_args()


def grid(arguments, kernel, device):
    """The global and the local size."""
    extent = arguments.items or arguments.groups
    required = kernel.get_work_group_info(cl.kernel_work_group_info.COMPILE_WORK_GROUP_SIZE, device)
    local = arguments.local or [size or 1 for size in required[:len(extent)]]
    groups = arguments.groups or [math.ceil(items / size) for items, size in zip(extent, local)]
    return [count * size for count, size in zip(groups, local)], local


def contents(value, dtype, lanes):
    if value.startswith("@"):
        return np.load(value[1:]).astype(dtype)
    maker, shape, *filler = value.split(":")
    count = math.prod(sizes(shape)) * lanes
    if maker == "iota":
        return np.arange(count).astype(dtype)
    if maker == "random":
        return (np.random.default_rng(1).random(count) * (1 if dtype.kind == "f" else 100)
                ).astype(dtype)
    return np.full(count, float(filler[0]) if filler else 0, dtype)


def make_argument(context, type_name, value, group_size, earlier):
    scalar, lanes = re.fullmatch(r"([a-z]+)(\d*)\*?", type_name).groups()
    dtype, lanes = np.dtype(DTYPES[scalar]), int(lanes or 1)
    maker, _, rest = value.partition(":")
    if not type_name.endswith("*"):
        return np.array([float(lane) for lane in value.split(",")], dtype)
    if maker == "same":
        return earlier[rest]
    if maker == "local":
        factors = rest.replace("$local", str(group_size)).split("*")
        return cl.LocalMemory(math.prod(map(int, factors)) * lanes * dtype.itemsize)
    return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=contents(value, dtype, lanes))


def main():
    arguments = parse_arguments()
    device = cl.get_platforms()[0].get_devices()[0]
    if "Oclgrind" not in device.name:
        sys.exit(f"the device is not Oclgrind's, but {device.name}")
    context = cl.Context([device])
    # The optimiser would remove the very reads and writes that are in question.
    options = ["-cl-opt-disable", "-cl-kernel-arg-info", *(f"-D{d}" for d in arguments.defines)]
    program = cl.Program(context, arguments.file.read_text()).build(options, cache_dir=False)
    kernel = cl.Kernel(program, arguments.kernel)
    global_size, local_size = grid(arguments, kernel, device)

    values = dict(value.split("=", 1) for value in arguments.values)
    made = {}
    for index in range(kernel.num_args):
        name = kernel.get_arg_info(index, cl.kernel_arg_info.NAME)
        type_name = kernel.get_arg_info(index, cl.kernel_arg_info.TYPE_NAME)
        made[name] = make_argument(context, type_name, values[name], math.prod(local_size), made)
        kernel.set_arg(index, made[name])
    cl.enqueue_nd_range_kernel(cl.CommandQueue(context), kernel, global_size, local_size).wait()


if __name__ == "__main__":
    main()
