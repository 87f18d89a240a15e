"""`heddle exec --check` and `--on-fault`."""

import json
import signal
import subprocess
import sys

from harness import BUILD_DIR, HEDDLE, SOURCE_DIR, needs_pyopencl, read_line
from terminal import Terminal
from unmodified import AFTER_STEPS, PROGRAM, SOURCE, ExecTest, scenario

sys.path.append(str(SOURCE_DIR / "tests/conformance"))

from sides import sanitizer_prefix  # noqa: E402

SHIFT = next(number for number, line in enumerate(SOURCE.read_text().splitlines(), 1)
             if "@shift" in line)
AFTER_OVERRUN = [1, 1, 1, 3, 3] + [5] * 251
TWICE = ["sh", "-c", '"$@" && "$@"', "sh"]
PYOPENCL_PROGRAM = """
import os, numpy as np, pyopencl as cl, pyopencl.array as arrays
from pyopencl.elementwise import ElementwiseKernel
kind = getattr(cl.device_type, os.environ.get("HEDDLE_TEST_DEVICE", "cpu").upper())
queue = cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices(kind)[:1]))
x = arrays.to_device(queue, np.arange(100, dtype=np.int32))
slope = ElementwiseKernel(queue.context, "int *x, int *y", "y[i] = x[i + 1] - x[i]", "slope")
y = arrays.empty_like(x)
slope(x, y)
print((y + y).get()[0])
"""


class CheckedTest(ExecTest):
    def setUp(self):
        super().setUp()
        self.use_class_daemon()

    def check(self, *arguments, status=1):
        """The result, and the report."""
        result = self.exec("--check", "--report", "report.json", *arguments, status=status)
        return result, self.saved_report()

    def saved_report(self):
        return json.loads((self.directory / "report.json").read_text())

    def assert_found(self, report, *expected):
        self.assertEqual([(finding["kind"], finding["kernel"], finding["launch"])
                          for finding in report["findings"]], list(expected))


class Checking(CheckedTest):
    def test_a_clean_program_keeps_its_output_and_status(self):
        result, report = self.check("--", *scenario("steps"), status=0)
        self.assert_prints(result, AFTER_STEPS)
        self.assertEqual(result.stderr, "check: no findings in 4 launches\n")
        self.assertEqual((report["findings"], report["launches_checked"]), ([], 4))

    def test_findings_are_merged_across_launches_and_processes(self):
        result, report = self.check("--", *TWICE, *scenario("overrun"))
        self.assert_prints(result, AFTER_OVERRUN * 2)
        self.assert_found(report, ("out-of-bounds", "shift", 3))
        (finding,) = report["findings"]
        self.assertEqual((finding["line"], finding["threads"], finding["launches"]), (SHIFT, 3, 4))
        self.assertEqual(result.stderr.count(f":{SHIFT}: out-of-bounds: 3 threads"), 1)
        self.assertIn("1 finding in 8 launches", result.stderr)

    def test_a_finding_comes_while_the_program_runs(self):
        process = self.spawn_exec("--check", "--", "sh", "-c", '"$@"; read line; exit 0', "sh",
                                  *scenario("overrun"), stdin=subprocess.PIPE)
        self.assertIn("out-of-bounds", read_line(process.stderr))
        self.finish(process, 1)

    def test_none_is_lost_however_the_program_launches_and_ends(self):
        for name, status, launches in [("overrun-and-die", 128 + signal.SIGKILL, 2),
                                       ("overrun-and-vanish", 1, 1),
                                       ("overrun-from-callback", 1, 1), ("overrun-often", 1, 600)]:
            with self.subTest(name):
                _, report = self.check("--", *scenario(name), status=status)
                self.assertEqual([each["launches"] for each in report["findings"]], [launches])
                self.assertNotIn("error", report)

    def test_flags_and_host_pointers_tell_how_buffers_may_be_used(self):
        _, report = self.check("--", *scenario("misuse"))
        self.assert_found(report, ("access-mode", "shift", 3), ("uninitialized", "scale", 4))

    def test_launches_can_be_chosen(self):
        _, report = self.check("--kernel", "s*", "--launch", "3..", "--", *scenario("misuse"))
        self.assert_found(report, ("uninitialized", "scale", 3))
        self.assertEqual(report["launches_checked"], 1)

    def test_the_programs_failure_comes_before_the_checks(self):
        self.exec("--error-exitcode", 9, "--", *scenario("overrun"), status=9)
        self.exec("--error-exitcode", 9, "--", "sh", "-c", '"$@"; exit 7', "sh",
                  *scenario("overrun"), status=7)

    def test_json_follows_the_programs_output(self):
        result, report = self.check("--json", "--", *scenario("overrun"))
        self.assertEqual(json.loads(result.stdout.splitlines()[-1]), report)

    def test_a_suppression_is_unused_only_if_no_launch_used_it(self):
        self.write("known.txt", f"* scale\nout-of-bounds shift program-*.cl:{SHIFT}\n")
        _, report = self.check("--suppress", "known.txt", "--", *scenario("overrun"), status=0)
        self.assertEqual(report["unused_suppressions"],
                         [{"file": "known.txt", "line": 1, "text": "* scale"}])

    def test_it_breaks_on_a_finding(self):
        process = self.spawn_exec("--break-on", "out-of-bounds", "--report", "report.json",
                                  "--", *scenario("overrun-and-vanish"))
        self.assertIn("out-of-bounds", read_line(process.stderr))
        job = self.next_stop(process)
        self.assertEqual(self.rows(job, "--where", 'state == "faulted"', "--select", "$gid.x"),
                         [(253,), (254,), (255,)])
        process.terminate()
        self.finish(process, 128 + signal.SIGTERM)
        self.assertEqual([each["launches"] for each in self.saved_report()["findings"]], [1])

    def test_a_check_that_saw_no_kernel_run_fails(self):
        for *arguments, message in [("--", "true", "no kernel ran,"),
                                    ("--kernel", "no", "--", *scenario("steps"), "no kernel ran,"),
                                    ("--", *scenario("never-started"), "no kernel ran to its end")]:
            result, report = self.check("--error-exitcode", 0, *arguments)
            self.assertIn(message, result.stderr)
            self.assertIn(message, report["error"])

    def test_a_kernel_that_cannot_be_instrumented_fails_the_check(self):
        source = self.write("deep.cl", "int deep(int n) { return n ? deep(n - 1) + 1 : 0; }\n"
                                       "kernel void shift(global int *x, int n) { *x = deep(n); }")
        _, report = self.check("--", "sh", "-c", '"$@"; exit 0', "sh", PROGRAM,
                               "overrun-and-vanish", source)
        self.assertIn("kernel shift could not be instrumented", report["error"])

    @needs_pyopencl
    def test_a_pyopencl_programs_generated_kernel_is_checked(self):
        result, report = self.check("--", *sanitizer_prefix(BUILD_DIR), sys.executable, "-c",
                                    PYOPENCL_PROGRAM)
        self.assertEqual(result.stdout, "2\n")
        self.assert_found(report, ("out-of-bounds", "slope", 1))
        self.assertIn("x[i + 1] - x[i]", report["findings"][0]["source"])
        self.assertEqual(report["launches_checked"], 2)


class Faults(CheckedTest):
    def test_unattended_they_are_skipped_with_one_warning_and_fail_the_run(self):
        result = self.exec("--resumable", "--", *TWICE, *scenario("overrun"), status=1)
        self.assert_prints(result, AFTER_OVERRUN * 2)
        self.assertRegex(result.stderr, rf"\Aheddle: warning: \S+:{SHIFT}: 3 threads [^\n]*\n"
                                        "error: skipped faults in 1 place")

    def test_none_is_lost_and_the_programs_own_failure_comes_first(self):
        for name, status in [("overrun-and-vanish", 1), ("overrun-from-callback", 1),
                             ("overrun-and-die", 128 + signal.SIGKILL)]:
            result = self.exec("--resumable", "--", *scenario(name), status=status)
            self.assertIn("skipped faults", result.stderr)

    def test_a_check_for_other_kinds_reports_them_too(self):
        _, report = self.check("--checks", "race", "--", *scenario("overrun-and-vanish"))
        self.assert_found(report, ("out-of-bounds", "shift", 1))

    def test_they_stop_on_request_or_beside_a_breakpoint(self):
        for options in (["--on-fault", "stop"], ["--check", "--on-fault", "stop"],
                        ["--break", "shift if amount < 0"]):
            process = self.spawn_exec(*options, "--", *scenario("overrun"))
            job = self.next_stop(process)
            self.assertEqual(self.heddle_json("wait", job)["stop"]["reason"], "fault")
            self.heddle("cancel", job)
            self.finish(process, 1)

    def test_they_are_skipped_on_request_even_beside_a_breakpoint(self):
        for options in ([], ["--break", "shift if amount < 0"]):
            result = self.exec(*options, "--on-fault", "skip", "--", *scenario("overrun"), status=1)
            self.assert_prints(result, AFTER_OVERRUN)
            self.assertIn("3 threads", result.stderr)

    def test_at_a_terminal_they_stop(self):
        terminal = Terminal(self, HEDDLE, "exec", "--resumable", "--", *scenario("overrun"))
        terminal.expect("heddle attach")
        terminal.type("\x03")
        terminal.rest()
        self.assertEqual(terminal.process.returncode, -signal.SIGINT)
