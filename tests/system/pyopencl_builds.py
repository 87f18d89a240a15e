"""Ways of building a program, for a host that knows nothing of Heddle.

    pyopencl_builds.py SCENARIO

Each prints the numbers that its kernels computed. Run it natively for a reference.
"""

import gc
import os
import sys
import warnings
from pathlib import Path

import numpy as np
import pyopencl as cl

warnings.simplefilter("ignore")
os.environ["PYOPENCL_NO_CACHE"] = "1"
KIND = getattr(cl.device_type, os.environ.get("HEDDLE_TEST_DEVICE", "cpu").upper())
DEVICES = next(found for platform in cl.get_platforms()
               if (found := [device for device in platform.get_devices() if device.type & KIND]))
CONTEXT = cl.Context(DEVICES)

CONFIG = """#ifndef CONFIG_H
#define CONFIG_H
enum { STEP = WIDTH };
typedef struct { int first, second; } pair;
#endif
"""
HELPER = """#include "config.h"
#define GAIN 7
typedef struct { char tag; long wide; } own;
static constant int table[] = {10, 20};
static int shape(int x) { return x * x + table[1]; }
int helper(pair given, global int *out) {
  own kept = {1, sizeof(own)};
  out[7] = sizeof(0.5);
  return 1000 * GAIN + 100 * STEP + shape(given.first) + given.second + kept.wide;
}
"""
MAIN = """#include "config.h"
#ifndef GAIN
#define GAIN 1
#endif
typedef struct { short narrow; } own;
static constant int table[] = {30, 40};
static int shape(int x) { return table[1] - x; }
int helper(pair given, global int *out);
kernel void k(global int *out) {
  out[0] = helper((pair){3, 4}, out);
  out[1] = GAIN;
  out[2] = STEP;
  out[3] = shape(6);
  out[4] = sizeof(own);
  out[5] = ONLY_IN_MAIN;
  out[6] = sizeof(0.5);
}
"""


def run(program, count, *arguments, device=DEVICES[0], grid=((1,), None)):
    queue = cl.CommandQueue(CONTEXT, device)
    out = np.zeros(count, np.int32)
    buffer = cl.Buffer(CONTEXT, cl.mem_flags.COPY_HOST_PTR, hostbuf=out)
    cl.Kernel(program, "k")(queue, *grid, buffer, *arguments)
    cl.enqueue_copy(queue, out, buffer)
    return out


def part(source, options="", config=CONFIG):
    return cl.Program(CONTEXT, source).compile(
        options.split(), headers=[("config.h", cl.Program(CONTEXT, config))])


def parts():
    return [part(HELPER, "-DWIDTH=2 -cl-single-precision-constant"),
            part(MAIN, "-DWIDTH=5", "#define ONLY_IN_MAIN 9\n" + CONFIG)]


def from_binary(program):
    return cl.Program(CONTEXT, DEVICES, program.get_info(cl.program_info.BINARIES))


def linked():
    print(*run(cl.link_program(CONTEXT, parts()), 8))


def linked_from_binaries():
    helper, main = parts()
    library = cl.link_program(CONTEXT, [from_binary(helper)], ["-create-library"])
    whole = cl.link_program(CONTEXT, [main, from_binary(library)])
    print(*run(from_binary(whole).build(), 8))


def linked_group_ids():
    """A job that is split runs in batches, and each part must still see the whole grid."""
    program = cl.link_program(CONTEXT, [
        part("int place(void) { return get_group_id(0) + get_num_groups(0); }"),
        part("int place(void); kernel void k(global int *out) {"
             "  out[get_global_id(0)] = place() + get_group_id(0); }")])
    print(*run(program, 4096, grid=((4096,), (1,))))


def failed_links():
    main = part("int absent(void); kernel void k(global int *out) { *out = absent(); }")
    present = part("int absent(void) { return 6; }")
    for inputs in ([main], [main, present, present], [main]):
        try:
            cl.link_program(CONTEXT, inputs)
        except cl.Error as error:
            print(error.code)
        gc.collect()
    print(*run(cl.link_program(CONTEXT, [main, present]), 1))


def with_headers():
    """Its headers are reached in every way: beside it, upwards, through -I and through a macro."""
    here = Path.cwd()
    for name, text in {"near.h": "#define NEAR 1", "../up.h": "#define UP 20",
                       "dir/searched.h": '#include "nested/deep.h"',
                       "dir/nested/deep.h": "#define DEEP 300", "far/named.h": "#define FAR 4000",
                       }.items():
        (here / name).parent.mkdir(parents=True, exist_ok=True)
        (here / name).write_text(text + "\n")
    source = """#include "near.h"
#include "../up.h"
#include <searched.h>
#define QUOTE(x) #x
#define NAME(x) QUOTE(x)
#include NAME(FOLDER/named.h)
kernel void k(global int *out) { *out = NEAR + UP + DEEP + FAR; }
"""
    return cl.Program(CONTEXT, source).build(["-I", "dir", f"-DFOLDER={here}/far"])


def headers():
    print(*run(with_headers(), 1))


def binary_without_headers():
    program = with_headers()
    for path in Path.cwd().parent.rglob("*.h"):
        path.write_text("#error it was read again\n")
    print(*run(from_binary(program).build(), 1))


def version_1_binary():
    def binary(kind, options, headers, source):
        strings = ["heddle-program-1", f"{kind} {len(options)} {len(headers)}", *options, *headers]
        return cl.Program(CONTEXT, DEVICES[:1], ["\0".join([*strings, source, ""]).encode()])

    Path("old.h").write_text("#define OLD 40\n")
    print(*run(binary(4, ["-DNEW=2"], [], '#include "old.h"\n'
                      "kernel void k(global int *out) { *out = OLD + NEW; }").build(), 1))
    helper = binary(1, ["-DWIDTH=2", "-cl-single-precision-constant"], ["config.h", CONFIG], HELPER)
    print(*run(cl.link_program(CONTEXT, [helper, parts()[1]]), 8))


def build_for_each_device():
    first, second = DEVICES
    program = cl._cl._Program(CONTEXT, "kernel void k(global int *out) { *out = MARK; }")
    program._build(b"-DMARK=1", [first])
    try:
        run(program, 1, device=second)
    except cl.Error as error:
        print(error.code)
    gc.collect()
    program._build(b"-DMARK=2", [second])
    for device, mark in zip(DEVICES, "12"):
        assert mark in program.get_build_info(device, cl.program_build_info.OPTIONS)
    for each in (program, from_binary(program).build()):
        print(*(run(each, 1, device=device)[0] for device in DEVICES))


def overlapping_arguments():
    """No argument holds all of the others, and the last overlaps the first only through another."""
    program = cl.Program(CONTEXT, """
kernel void k(global int *out, global int *a, global uchar *b, global int *c, global int *again,
              int words) {
  a[words] = 1;
  b[0] += 2;
  b[4 * words] = 30;
  c[0] += 400;
  again[1] = 5000;
  out[0] = a[words] + c[0] + a[1] + c[1];
}""").build()
    step = DEVICES[0].mem_base_addr_align // 8
    whole = cl.Buffer(CONTEXT, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(6 * step, np.uint8))
    a, b, c = (whole.get_sub_region(start * step, 2 * step) for start in (1, 2, 3))
    print(*run(program, 1, a, b, c, a, np.int32(step // 4)))


def several_builds():
    """Each has a kernel that is never launched, and tests a macro of the driver's."""
    source = """#ifdef __IMAGE_SUPPORT__
kernel void unused(global int *out) { *out = 0; }
#endif
kernel void k(global int *out) { *out = MARK; }"""
    for options in (b"-DMARK=1", b"-DMARK=2"):
        program = cl._cl._Program(CONTEXT, source)  # PyOpenCL's own class would fetch its binary
        program._build(options, DEVICES)
        print(*run(program, 1))
    print(*run(cl.link_program(CONTEXT, [part(source, "-DMARK=3")]), 1))
    print(*run(cl.link_program(CONTEXT, parts()), 8))


def driver_version():
    print(DEVICES[0].driver_version)


if __name__ == "__main__":
    globals()[sys.argv[1]]()
