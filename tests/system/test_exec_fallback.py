"""What cannot be instrumented under `heddle exec` runs natively, and so does what is skipped."""

import json
import re

from harness import needs_cpu
from test_faulty_driver import FaultyDriverTest
from unmodified import AFTER_STEPS, PROGRAM, ExecTest, scenario

# The scenario launches add, scale, add and add.
RECURSIVE = """int deep(int n) { return n ? deep(n - 1) + 1 : 0; }
kernel void add(global int *x, int amount) { x[get_global_id(0)] += deep(amount); }
kernel void scale(global int *x, int amount) { x[get_global_id(0)] *= amount; }
"""
TWICE = ["sh", "-c", '"$@" && "$@"', "sh"]


def warnings(result):
    """The kernels that ran natively, each with the cause."""
    return re.findall(r"^heddle: warning: kernel (\w+) runs natively, since (.*)", result.stderr,
                      re.MULTILINE)


class Refusals(ExecTest):
    def setUp(self):
        super().setUp()
        self.use_class_daemon()
        self.program = [PROGRAM, "steps", self.write("deep.cl", RECURSIVE)]

    def check(self, *arguments, status):
        result = self.exec("--check", "--report", "report.json", *arguments, status=status)
        return result, json.loads((self.directory / "report.json").read_text())

    def assert_warns_of_recursion(self, result):
        ((kernel, cause),) = warnings(result)
        self.assertEqual(kernel, "add")
        self.assertRegex(cause, r"\.cl:1: .*deep is called recursively")

    def test_a_check_gives_the_right_result_and_is_incomplete(self):
        result, report = self.check("--error-exitcode", 0, "--", *TWICE, *self.program, status=1)
        self.assert_prints(result, [*AFTER_STEPS] * 2)
        self.assert_warns_of_recursion(result)
        self.assertIn("incomplete: kernel add", report["error"])
        self.assertEqual(report["kernels_not_instrumented"],
                         [{"kernel": "add", "reason": warnings(result)[0][1], "launches": 6}])
        self.assertEqual((report["launches_checked"], report["findings"]), (2, []))

    def test_without_a_check_the_status_is_the_programs(self):
        for options in (["--resumable"], ["--on-fault", "stop"], ["--break", "add"]):
            with self.subTest(options):
                result = self.exec(*options, "--", *self.program)
                self.assert_prints(result, AFTER_STEPS)
                self.assert_warns_of_recursion(result)

    def test_a_bad_breakpoint_still_fails_its_launch(self):
        result = self.exec("--break", "scale if mien", "--", *self.program, status=1)
        self.assertIn("mien", result.stderr)
        self.assertNotIn("scale", dict(warnings(result)))

    def test_what_a_native_launch_writes_is_set(self):
        source = self.write("set.cl", RECURSIVE.replace("+= deep", "= deep"))
        for options, status in ([], 1), (["--skip-kernel", "add"], 0):
            _, report = self.check(*options, "--", PROGRAM, "write-then-read", source,
                                   status=status)
            self.assertEqual((report["launches_checked"], report["findings"]), (1, []))

    def test_skipped_kernels_leave_a_check_complete(self):
        for globs, checked in (["a*", "none"], 1), (["add", "scale"], 0):
            result, report = self.check(*(f"--skip-kernel={glob}" for glob in globs), "--",
                                        *self.program, status=0)
            self.assert_prints(result, AFTER_STEPS)
            self.assertEqual((warnings(result), report["kernels_not_instrumented"]), ([], []))
            self.assertEqual(report["launches_checked"], checked)

    def test_a_bad_vector_width_is_refused(self):
        for width in ("0", "1025", "wide", "-1"):
            for words in (["exec", f"--vector-width={width}", "--", "true"],
                          ["run", "saxpy", f"--vector-width={width}"],
                          ["check", "saxpy", f"--vector-width={width}"]):
                self.assertIn("--vector-width", self.heddle(*words, status=2).stderr)
        result = self.exec("--resumable", "--", "env", "HEDDLE_VECTOR_WIDTH=wide", *self.program)
        self.assertIn("ignoring HEDDLE_VECTOR_WIDTH 'wide'", result.stderr)
        self.assert_prints(result, AFTER_STEPS)


@needs_cpu
class Obstacles(ExecTest, FaultyDriverTest):
    def assert_falls_back(self, kernels, cause):
        result = self.exec("--resumable", "--", *scenario("steps"))
        self.assert_prints(result, AFTER_STEPS)
        self.assertEqual([kernel for kernel, _ in warnings(result)], kernels)
        self.assertIn(cause, warnings(result)[0][1])

    def test_a_driver_that_refuses_our_text(self):
        self.start_faulty(call="refuse clBuildProgram 0", text="heddle_resume", private_cache=True)
        self.assert_falls_back(["add", "scale"], "the driver could not build add")

    def test_a_driver_that_crashes_in_our_text_loses_no_earlier_result(self):
        self.start_faulty("--separate-memory", call="crash clBuildProgram 0", text="heddle_resume",
                          private_cache=True)
        result = self.exec("--resumable", "--kernel", "scale", "--", *scenario("steps"))
        self.assert_prints(result, AFTER_STEPS)
        self.assertIn("SIGSEGV", dict(warnings(result))["scale"])

    def test_a_launch_whose_threads_do_not_fit(self):
        self.start_daemon(config={"resumable_memory": "1"})
        self.assert_falls_back(["add", "scale"], "memory")
