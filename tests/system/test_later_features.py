"""What instrumented builds have of OpenCL C 2.0 whether or not the driver does: programs that it
rejects, program-scope variables and non-uniform groups."""

import json
import os
import sys
from pathlib import Path

import numpy as np

from harness import BUILD_DIR, SOURCE_DIR, TEST_KERNELS, needs_pyopencl
from inspection import InspectionTest
from unmodified import ExecTest

sys.path.append(str(SOURCE_DIR / "tests/conformance"))

from sides import sanitizer_prefix  # noqa: E402

HOST = [sys.executable, Path(__file__).with_name("pyopencl_later.py")]
WRAPPED_HOST = ["--", *sanitizer_prefix(BUILD_DIR), *HOST]
VERSION_3 = "--cl-option=-cl-std=CL3.0"
VARIABLES = TEST_KERNELS / "later/variables.cl"
PARTIAL = TEST_KERNELS / "later/partial.cl"
GRID = ["--global", "7,5", "--local", "4,3", VERSION_3]
GENERIC = """int twice(const int *p) { return 2 * *p; }
             kernel void k(global int *x) { int own = 3; x[0] = twice(x + 1) + twice(&own); %s }"""


def line_of(path, mark):
    return next(number for number, line in enumerate(path.read_text().splitlines(), 1)
                if line.endswith(f"// {mark}"))


def shapes():
    """What the kernel of that name writes for GRID."""
    rows = []
    for y, x in np.ndindex(5, 7):
        left, top = x - x % 4, y - y % 3
        width, height = min(4, 7 - left), min(3, 5 - top)
        opposite = 7 * (top + height - 1 - y % 3) + left + width - 1 - x % 4
        rows += [y % 3 * width + x % 4, opposite, 10 * height + width, 34, 22, 57]
    return rows


class Commands(InspectionTest):
    def findings(self, *arguments):
        report = self.heddle_json("check", *arguments, "--device", self.device, status=1)
        return {finding["kind"]: finding for finding in report["findings"]}

    def run_generic(self, ending, *options, **expected):
        return self.heddle("run", self.write("generic.cl", GENERIC % ending), "k", "--global", 1,
                           "x=iota:2", "--print", "x", "--device", self.device, *options,
                           **expected)

    def test_a_feature_that_the_driver_lacks_keeps_only_the_native_build_from_running(self):
        before = self.run_generic("", VERSION_3, status=None)
        self.assertRegex(self.run_generic("", VERSION_3, "--resumable").stdout, r"\b8\b")
        after = self.run_generic("", VERSION_3, status=None)
        self.assertEqual(after.returncode, before.returncode)
        if before.returncode:
            self.assertIn("generic.cl did not build", after.stderr)

    def test_a_mistake_still_fails_the_build(self):
        for ending, version in [("x[1] = nowhere;", VERSION_3),
                                ("void missing(void); missing();", VERSION_3),
                                ("", "--cl-option=-cl-std=CL1.2")]:
            refused = self.run_generic(ending, version, "--resumable", status=1)
            self.assertIn("generic.cl did not build", refused.stderr)

    def test_variables_can_be_seen_and_set(self):
        self.start(VARIABLES, "look", "--global", 1, VERSION_3, "index=2", "out=zeros:1",
                   "--break", line_of(VARIABLES, "LOOK"))
        self.assertEqual(self.rows("--select", "first.next->value, totals[3], *stride"),
                         [(7, 400, 1)])
        self.text("set", "last.value = 8")
        self.assert_finishes_with("out", [8000 + 300 + 41])

    def test_variables_are_checked_like_buffers(self):
        found = self.findings(VARIABLES, "collide", "--global", 2, VERSION_3, "out=zeros:2")
        self.assertEqual(set(found), {"race", "out-of-bounds"})
        self.assertEqual(found["race"]["line"], line_of(VARIABLES, "COLLIDE"))
        self.assertIn("totals[4], but totals has 4 ints", found["out-of-bounds"]["message"])

    def test_partial_groups_have_their_own_sizes_and_no_findings(self):
        report = self.heddle_json("check", PARTIAL, "shapes", *GRID, "out=zeros:210", "--print",
                                  "out", "--device", self.device)
        self.assertEqual(report["data"]["out"], shapes())

    def test_absent_threads_are_unused(self):
        stop = self.start(PARTIAL, "shapes", *GRID, "out=zeros:210", "--break",
                          line_of(PARTIAL, "STORE"))
        self.assertEqual(stop["threads"], 35)
        self.assertEqual(self.counts("$state"), {"active": 35})
        self.assertEqual(self.counts("$group.x + 2 * $group.y",
                                     "--where", '$state != "unused"'), {0: 12, 1: 9, 2: 8, 3: 6})
        rows = self.rows("--select", "$gid.y, $gid.x, own, get_local_size(0)")
        self.assertEqual([row[2:] for row in sorted(rows)],
                         [(own, sizes % 10) for own, sizes in zip(shapes()[::6], shapes()[2::6])])
        self.assertEqual(self.ask("thread", 4 * 12 - 1)["state"], "unused")
        self.assert_finishes_with("out", shapes())

    def test_findings_in_a_partial_group_count_only_its_own_threads(self):
        found = self.findings(PARTIAL, "corner", *GRID, "in=iota:12", "out=zeros:34")
        self.assertEqual(set(found), {"out-of-bounds", "barrier-divergence"})
        self.assertEqual(found["out-of-bounds"]["example"]["global_id"][:2], [6, 4])
        self.assertRegex(found["barrier-divergence"]["message"],
                         r"in group 3, 5 waited at \S+( \d+)?, and 1 had left")

    def test_partial_groups_need_a_later_version_of_the_language(self):
        for options in ([], [VERSION_3, "--cl-option=-cl-uniform-work-group-size"]):
            refused = self.heddle("run", self.write("empty.cl", "kernel void k(int n) {}"), "k",
                                  "--global", 5, "--local", 3, "n=0", "--resumable", *options,
                                  status=None)
            self.assertNotEqual(refused.returncode, 0)
            self.assertRegex(refused.stderr, "not a multiple|did not build")


@needs_pyopencl
class Programs(ExecTest):
    def setUp(self):
        super().setUp()
        self.start_daemon()

    def test_each_has_its_own_variables_even_if_only_some_launches_are_chosen(self):
        result = self.exec("--check", "--kernel", "look", *WRAPPED_HOST, "two_programs")
        self.assert_prints(result, [41, 8342, 43, 18344, 41, 8342, 45, 28346])

    def test_a_pointer_to_a_buffer_does_not_outlast_its_launch(self):
        result = self.exec("--check", *WRAPPED_HOST, "kept_pointer", status=1)
        self.assert_prints(result, [9, 0])
        self.assertIn("a pointer that an earlier launch left", result.stderr)

    def test_variables_stay_with_the_driver_if_one_of_their_kernels_must(self):
        native = self.execute(*HOST, "recursive_sibling", status=None)
        if native.returncode:
            self.skipTest("the driver has no program-scope variables, or no recursion")
        result = self.exec("--resumable", *WRAPPED_HOST, "recursive_sibling")
        self.assertEqual(result.stdout, native.stdout)
        self.assertIn("shares program-scope variables with deep", result.stderr)

    def test_non_uniform_groups_run_chosen_or_not_and_from_a_capture(self):
        result = self.exec("--resumable", "--launch", 1, "--capture", "saved", *WRAPPED_HOST,
                           "non_uniform")
        self.assert_prints(result, 2 * [3, 3, 3, 2, 2])
        (script,) = self.directory.glob("saved/*/run")
        again = self.execute(script, "--device", self.device, "--print", "out", "--json",
                             env={"PATH": f"{BUILD_DIR}:{os.environ['PATH']}"})
        self.assertEqual(json.loads(again.stdout)["data"]["out"], [3, 3, 3, 2, 2])
