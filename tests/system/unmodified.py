"""Running opencl_program.c, which knows nothing of Heddle, under `heddle exec`."""

import re

import numpy as np

from harness import BUILD_DIR, HEDDLE, TEST_KERNELS, read_line
from scenarios import DaemonTest

PROGRAM = BUILD_DIR / "tests/system/opencl_program"
DRIVER = BUILD_DIR / "libheddle-icd.so"
SOURCE = TEST_KERNELS / "opencl_program.cl"
IOTA = np.arange(256)
AFTER_STEPS = (IOTA + 1) * 2 + 110


def scenario(name):
    return [PROGRAM, name, SOURCE]


def numbers(text):
    return [int(word) for word in text.split()]


class ExecTest(DaemonTest):
    def setUp(self):
        super().setUp()
        self.write("headers/constants.h", "#define FROM_HEADER 500\n")

    def exec(self, *arguments, **options):
        return self.heddle("exec", *arguments, **options)

    def spawn_exec(self, *arguments, **options):
        return self.spawn(HEDDLE, "exec", *arguments, **options)

    def next_stop(self, process):
        """The job that the program's next `heddle attach` line names."""
        said = ""
        while line := read_line(process.stderr):
            said += line
            if found := re.search(r"heddle attach\b.*? (\d+)\b", line):
                return int(found[1])
        self.fail(f"the program ended without a stop:\n{said}")

    def rows(self, job, *arguments):
        table = self.heddle_json("threads", job, *arguments)
        return [tuple(row[column] for column in table["columns"]) for row in table["rows"]]

    def release(self, job):
        self.heddle("delete", job)
        self.heddle("continue", job)

    def assert_prints(self, result, expected):
        self.assertEqual(numbers(result.stdout), list(expected), result.stderr)
