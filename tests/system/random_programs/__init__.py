"""Random OpenCL C programs, of two families.

The language defines the results of those from program.py completely. `python3 -m random_programs
SEED`, run in tests/system, prints one. They follow the conventions of kernels/language/slots.h.

Those from warps.py rely on lockstep, and come with a model that gives their results.
"""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path
from typing import Iterator

FIRST_SEED = int(os.environ.get("HEDDLE_TEST_SEED", 1))
SEEDS = range(FIRST_SEED, FIRST_SEED + int(os.environ.get("HEDDLE_TEST_PROGRAMS", 2)))


@contextlib.contextmanager
def kept_on_failure(test, seed: int, path: Path) -> Iterator[None]:
    """A subtest that keeps its program if it fails, and says how to repeat it."""
    with test.subTest(seed=seed):
        try:
            yield
        except Exception as error:
            kept = shutil.copy(path, tempfile.mkdtemp(prefix="heddle-random-"))
            raise AssertionError(
                f"{error}\nThe program is kept as {kept}. To repeat this:\n  HEDDLE_TEST_SEED="
                f"{seed} HEDDLE_TEST_PROGRAMS=1 tests/run {type(test).__name__}") from None
