"""A driver that refuses, crashes or hangs fails a command. It never gives a wrong result."""

import os
import signal

import numpy as np

from harness import BUILD_DIR, needs_cpu
from long_jobs import Churn, LongJobTest
from scenarios import LIBRARY

ADD = (LIBRARY, "add", "--global", 64, "x=iota:64", "amount=1", "--out", "x=x.npy")


@needs_cpu
class FaultyDriverTest(LongJobTest):
    def start_faulty(self, *arguments, call=None, text=None, gpu=False, **options):
        """See faulty_driver.c for `call` and `text`."""
        env = {"LD_PRELOAD": str(BUILD_DIR / "tests/system/libfaulty_driver.so"),
               "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}
        env |= {"FAULTY_CALL": call} if call else {}
        env |= {"FAULTY_TEXT": text} if text else {}
        env |= {"FAULTY_GPU": "1"} if gpu else {}
        self.start_daemon(*arguments, env=env, **options)


class HalfRunLaunches(FaultyDriverTest):
    def run_row(self, call):
        """Each launch is two calls of the driver, and the row's first launch is calls 21 and 22."""
        self.start_daemon()
        self.heddle("info", LIBRARY)
        self.start_faulty(call=call, gpu=True)
        return self.execute(BUILD_DIR / "tests/system/launch_row", LIBRARY).stdout.splitlines()

    def test_a_launch_whose_second_part_is_refused_damages_its_output(self):
        outcome, *buffers = self.run_row("refuse clEnqueueNDRangeKernel 26")
        self.assertNotEqual(outcome, "ok")
        self.assertEqual(buffers[2:], ["damaged", "0 0", "0 0"])

    def test_a_launch_whose_first_part_is_refused_has_not_run(self):
        outcome, *buffers = self.run_row("refuse clEnqueueNDRangeKernel 25")
        self.assertNotEqual(outcome, "ok")
        self.assertEqual(buffers, ["1 1", "1 1", "0 0", "0 0", "0 0"])

    def test_a_crash_between_two_parts_leaves_no_half_result(self):
        outcome, *buffers = self.run_row("crash clEnqueueNDRangeKernel 26")
        # If the driver had begun none of the unfinished launches, they run in a new worker.
        self.assertLessEqual(set(buffers), {"damaged", "1 1" if outcome == "ok" else "0 0"})


class Queues(FaultyDriverTest):
    def test_batches_do_not_write_from_two_queues(self):
        self.start_faulty(gpu=True)
        report = self.run_exactly(Churn(groups=4096, rounds=20_000))
        self.assertGreater(report["devices"][0]["batches"], 2)

    def test_a_bulk_upload_does_not_write_from_two_queues(self):
        self.start_faulty(gpu=True)
        items = 1 << 23
        self.heddle("run", LIBRARY, "add", "--global", items, f"x=iota:{items}", "amount=1",
                    "--out", "x=x.npy")
        np.testing.assert_array_equal(np.load(self.directory / "x.npy"), np.arange(items) + 1)


class Deadlines(FaultyDriverTest):
    def test_a_transfer_that_hangs_fails(self):
        for call in ("clEnqueueWriteBuffer", "clEnqueueReadBuffer"):
            with self.subTest(call):
                self.start_daemon()
                self.heddle("run", *ADD)
                self.start_faulty("--separate-memory", call=f"hang {call} 1",
                                  config={"worker_timeout": "500ms"})
                self.assertIn("did not answer", self.heddle("run", *ADD, status=1).stderr)

    def test_a_load_that_hangs_fails(self):
        self.start_daemon()
        self.heddle("run", *ADD, "--resumable")
        self.start_faulty(call="hang clBuildProgram 1", sections="[limits]\nbuild_time = 100ms\n")
        for options in ([], ["--resumable"]):
            with self.subTest(options):
                failure = self.heddle("run", *ADD, *options, status=None)
                self.assertNotEqual(failure.returncode, 0)
                self.assertIn("did not answer", failure.stderr)

    def test_a_worker_that_was_stopped_is_continued(self):
        self.start_daemon()
        self.assert_a_job_runs(1)
        for pid in self.worker_pids():
            os.kill(pid, signal.SIGSTOP)
        self.assert_a_job_runs(2)
