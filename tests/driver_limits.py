"""The tests that a driver cannot pass, whatever Heddle does, and why.

Each limit has a probe, an OpenCL C file that the driver gets wrong natively (see driver_probe.py).
A listed test still runs. If it fails, it counts as skipped only if its probe fails too, so a
version of the driver that has lost the limit must pass it.
"""

import fnmatch
import functools
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from system import drivers

TESTS = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Limit:
    cause: str
    probe: str  # under tests/system/kernels
    tests: str  # words, each of which is a glob for the end of a test's name


LIMITS = {"rusticl": [
    Limit("it has no doubles", "limits/doubles.cl",
          "library_arguments.scalars_are_converted* library_arguments.a_conversion_that_changes* "
          ".Language.test_floats .Language.test_integers .Language.test_printing"),
    Limit("it does not offer 64-bit atomics", "limits/wide-atomics.cl",
          ".Language.test_atomics .test_c11_atomics_in_every_space"),
    Limit("it takes an axis past the third for one of the three", "limits/far-axis.cl",
          "library_split.axes_out_of_range* library_split.group_ids_and_local_memory*"),
    Limit("it miscompiles the test's kernel", "limits/control.cl", ".Language.test_control"),
    Limit("it crashes on an initialiser that is partly constant", "limits/mixed-initialiser.cl",
          ".test_initialisers_that_are_partly_constant"),
    *(Limit("it crashes on the test's kernel", f"language/{name}.cl", f".Language.test_{name}")
      for name in ("aggregates", "images", "pointers")),
    Limit("it crashes on the test's kernel", "language/intrinsics.cl",
          ".test_intrinsics_give_their_native_results"),
    Limit("it crashes on clang's own atomics", "limits/clang-atomics.cl",
          ".test_clangs_own_atomics"),
    Limit("it fails to build recursion, before Heddle can refuse it", "limits/recursion.cl",
          ".test_recursion_is_refused"),
    Limit("it fails to build assembly, before Heddle can refuse it", "limits/assembly.cl",
          ".test_inline_assembly_is_refused"),
    Limit("it fails to link dead code, before Heddle can refuse it", "limits/dead-call.cl",
          ".test_an_undefined_function_is_refused"),
    Limit("it has 32 KiB of local memory", "limits/local-memory.cl", ".test_fast_products"),
    Limit("it ends loops after 65,535 trips, so long ones take too many launches",
          "limits/long-loop.cl", ".test_a_check_that_cannot_count_them_is_incomplete"),
], "nvidia": [
    Limit("its clang lacks some of the built-ins", "language/intrinsics.cl",
          ".test_intrinsics_give_their_native_results"),
]}


@functools.cache
def fails_natively(probe: str) -> bool:
    # The language's kernels need LINES.
    result = subprocess.run([sys.executable, TESTS / "driver_probe.py",
                             TESTS / "system/kernels" / probe, "-DLINES=200"],
                            capture_output=True, check=False)
    return result.stdout.startswith(b"trying") and result.returncode != 0


def excuse(test: str) -> str:
    """Why the driver under test cannot pass it, or nothing."""
    for limit in LIMITS.get(drivers.chosen(), []):
        if (any(fnmatch.fnmatch(test, f"*{glob}") for glob in limit.tests.split())
                and fails_natively(limit.probe)):
            return f"{drivers.chosen()} cannot pass it: {limit.cause}"
    return ""
