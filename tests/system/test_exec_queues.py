"""Out-of-order queues, events' states and the answers to enqueued commands under `heddle exec`."""

import os
import sys
from pathlib import Path

from harness import BUILD_DIR, SOURCE_DIR, needs_cpu, needs_pyopencl, read_line
from unmodified import ExecTest

sys.path.append(str(SOURCE_DIR / "tests/conformance"))

from sides import sanitizer_prefix  # noqa: E402

PROGRAM = [sys.executable, "-Wignore", Path(__file__).with_name("queue_program.py")]


@needs_pyopencl
class Queues(ExecTest):
    def run_program(self, *classes, options=()):
        result = self.exec(*options, "--", *sanitizer_prefix(BUILD_DIR), *PROGRAM, *classes)
        self.assertTrue(result.stdout)
        return result

    def test_commands_are_answered_as_natively(self):
        self.start_daemon()
        self.assertEqual(self.run_program("Answers", "Mapped").stdout,
                         self.execute(*PROGRAM, "Answers", "Mapped").stdout)

    def test_only_events_order_an_out_of_order_queue(self):
        self.start_daemon()
        self.run_program("OutOfOrder")
        self.run_program("OutOfOrder", options=["--check"])

    def test_a_device_with_its_own_memory(self):
        self.start_daemon("--separate-memory")
        self.run_program("OutOfOrder", "Mapped")

    @needs_cpu
    def test_a_crash_spares_independent_commands(self):
        self.start_daemon()
        self.run_program("Crashes")

    def test_a_stopped_job_is_running_and_holds_up_nothing_else(self):
        self.start_daemon()
        process = self.spawn_exec("--break", "halt", "--", *sanitizer_prefix(BUILD_DIR), *PROGRAM,
                                  "Stopped")
        job = self.next_stop(process)
        self.assertEqual(read_line(process.stdout).strip(), "overtaken")
        self.release(job)
        self.assertEqual(self.finish(process).returncode, 0)

    @needs_cpu
    def test_non_uniform_groups_reach_the_driver_in_one_launch(self):
        self.start_daemon(env={
            "LD_PRELOAD": str(BUILD_DIR / "tests/system/libfaulty_driver.so"),
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
            "FAULTY_NON_UNIFORM": "1"})
        self.assertIn("([-54, -54, -54, -54, 0, 0], [304, 304, 304, 0])",
                      self.run_program("NonUniform").stdout)
        self.assertIn("([-54, -54, -54, -54, 0, 0], [304, 304, 302, 0])",
                      self.run_program("NonUniform", options=["--resumable"]).stdout)
