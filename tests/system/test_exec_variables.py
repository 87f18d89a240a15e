"""Each program has its own program-scope variables, and the driver answers about sub-groups."""

import os
import signal
import subprocess
import sys
from pathlib import Path

from harness import BUILD_DIR, SOURCE_DIR, needs_pyopencl, read_line, wait_for_exit
from unmodified import ExecTest, numbers

sys.path.append(str(SOURCE_DIR / "tests/conformance"))

from sides import sanitizer_prefix  # noqa: E402

HOST = [sys.executable, Path(__file__).with_name("pyopencl_variables.py")]
WRAPPED_HOST = ["--", *sanitizer_prefix(BUILD_DIR), *HOST]


@needs_pyopencl
class Variables(ExecTest):
    def setUp(self):
        super().setUp()
        if self.execute(*HOST, "supported", status=None).returncode:
            self.skipTest("the driver has no program-scope variables")
        self.start_daemon()

    def test_they_last_between_launches_and_start_afresh_in_each_process(self):
        for _ in range(2):
            self.assert_prints(self.exec(*WRAPPED_HOST, "launches"), [101, 7, 102, 103])

    def test_programs_of_one_text_share_no_more_than_they_do_natively(self):
        """PoCL 3.1 keeps the variables with the code, which such programs share."""
        result = self.exec(*WRAPPED_HOST, "two_programs").stdout
        if numbers(result) != [101, 102, 101, 103, 102, 101]:
            self.assertEqual(result, self.execute(*HOST, "two_programs").stdout)

    def test_their_loss_fails_the_launch_and_a_new_build_starts_afresh(self):
        process = self.spawn_exec(*WRAPPED_HOST, "launch_after_input", stdin=subprocess.PIPE)
        self.assertEqual(read_line(process.stdout).strip(), "101")
        for pid in self.worker_pids():
            os.kill(pid, signal.SIGKILL)
            wait_for_exit(pid)
        os.write(process.stdin.fileno(), b"\n")
        self.assertEqual(self.finish(process).stdout.split(), ["failed", "101"])


@needs_pyopencl
class SubGroups(ExecTest):
    def test_the_answers_are_the_drivers(self):
        self.start_daemon()
        self.assertEqual(self.exec(*WRAPPED_HOST, "sub_groups").stdout,
                         self.execute(*HOST, "sub_groups").stdout)
