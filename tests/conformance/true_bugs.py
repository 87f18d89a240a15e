"""The bugs in outside programs' kernels: what the checker must find there, and all that it may.
A resumable run must skip a fault in exactly the same kernels.

An entry needs Oclgrind's word or a reading of the kernel. The checker's own is not enough.
"""

from dataclasses import dataclass
from typing import Any

from outside_programs import Verdict


@dataclass(frozen=True)
class Bug:
    kind: str
    kernels: tuple[str, ...]
    reason: str
    everywhere: bool = True  # otherwise, a program has it only in its kernels for some devices


# By SUITE/NAME.
TRUE_BUGS = {
    "execute/bswap.cl": [
        Bug("out-of-bounds", ("v_bswap_v2u16",), "24 threads index buffers of 8 elements")],
    "execute/builtin/atomic/atomic_int64_cmpxchg-local.cl": [
        Bug("out-of-bounds", ("simple_long", "simple_ulong"),
            "two longs are used of a local argument that is given 8 bytes")],
    "execute/clz-optimizations.cl": [
        Bug("out-of-bounds", ("v_clz_u16", "v_firstbit_u16"),
            "34 threads index buffers of 18 elements")],
    "execute/constant-load.cl": [
        Bug("out-of-bounds", ("constant_load_global_store_1",),
            "an int2 is stored in a buffer of one int")],
    "execute/pyrit-wpa-psk.cl": [
        Bug("out-of-bounds", ("opencl_pmk_kernel",),
            "a struct of ten words is stored in a buffer of eight")],
}

TRUE_BUGS |= {
    "programs/opencv": [
        Bug("race", ("stage2_hysteresis",),
            "threads mark the pixels that others test, which at worst visits one twice")],
    "programs/hashcat": [
        Bug("access-mode", ("gpu_bzero",), "it clears a buffer that was made read-only")],
    "programs/darktable": [
        Bug("uninitialized", ("colorout",), "Lab_to_XYZ computes with a lane that it never sets")],
    "programs/openmm": [
        Bug("race", ("integrateVerletPart2",),
            "all threads load dt[0] while the first writes a lane of it, which they do not use"),
        Bug("race", ("findBlocksWithInteractions", "computeNonbonded"),
            "the lanes of a warp share local memory with no barrier", everywhere=False),
        Bug("uninitialized", ("sortBoxData",),
            "it reads the old positions before the first are stored", everywhere=False),
        Bug("uninitialized", ("findBlocksWithInteractions",),
            "it moves a whole tile of its buffer, however much of that is filled",
            everywhere=False),
        Bug("uninitialized", ("VkFFT_main",),
            "idle threads compute with values that were never loaded", everywhere=False)],
}

# The generator of these has the same bug for every type.
SCALARS = "char uchar short ushort int uint long ulong half float double".split()
TRUE_BUGS |= {
    f"generated/vload/{function}-{scalar}-{space}.cl": [
        Bug("out-of-bounds", (f"{function}3_{space}_offset",),
            "eight elements are copied from a buffer of seven")]
    for function, scalar in [*(("vload", scalar) for scalar in SCALARS), ("vload_half", "float")]
    for space in ("local", "private")}


def judge_skipped_faults(title: str, kernels: frozenset[str]) -> Verdict:
    bugs = [bug for bug in TRUE_BUGS.get(title, []) if bug.kind == "out-of-bounds"]
    listed = {kernel for bug in bugs for kernel in bug.kernels}
    complaints = [f"not a listed bug: a fault in {kernel}" for kernel in sorted(kernels - listed)]
    complaints += [f"no fault in {kernel}" for kernel in sorted(listed - kernels)]
    return Verdict(not complaints,
                   "\n".join(complaints or [f"skipped a fault: {bug.reason}" for bug in bugs]))


def judge_findings(title: str, findings: list[dict[str, Any]]) -> Verdict:
    bugs = TRUE_BUGS.get(title, [])
    listed = {(bug.kind, kernel) for bug in bugs for kernel in bug.kernels}
    due = {(bug.kind, kernel) for bug in bugs if bug.everywhere for kernel in bug.kernels}
    found = {(finding["kind"], finding["kernel"]): finding for finding in findings}
    complaints = [f"not a listed bug: {kind} in {kernel}, line {finding['line']}: "
                  f"{finding['message']}"
                  for (kind, kernel), finding in found.items() if (kind, kernel) not in listed]
    complaints += [f"not found: {kind} in {kernel}" for kind, kernel in sorted(due - set(found))]
    seen = [f"found {bug.kind}: {bug.reason}" for bug in bugs
            if any((bug.kind, kernel) in found for kernel in bug.kernels)]
    return Verdict(not complaints, "\n".join(complaints or seen))
