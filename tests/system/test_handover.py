"""A job that stops passes to later commands with its options. Until then it ends with its command,
and whoever waits for it is told so."""

import json
import os
import subprocess

import numpy as np

from harness import HEDDLE, read_line, wait_until
from scenarios import LIBRARY, DaemonTest

OVERRUN = """kernel void k(global int *x) {
  x[get_global_id(0)] = 1;
}
"""


class HandoverTest(DaemonTest):
    def setUp(self):
        super().setUp()
        self.start_daemon()

    def report(self, name="report.json"):
        return json.loads((self.directory / name).read_text())


class StoppedCheck(HandoverTest):
    def stop_check(self, *options, ints=4, report="report.json"):
        """Eight threads write one int each, so a shorter buffer is overrun."""
        self.write("k.cl", OVERRUN)
        return self.heddle_json("check", "k.cl", "k", "--global", 8, f"x=zeros:{ints}", "--break",
                                2, "--device", self.device, "--error-exitcode", 7, "--report",
                                report, *options)["job"]

    def assert_the_overrun_is_reported(self, name="report.json"):
        report = self.report(name)
        self.assertEqual([(finding["kind"], finding["threads"]) for finding in report["findings"]],
                         [("out-of-bounds", 4)])
        self.assertEqual((report["launches_checked"], report["state"]), (1, "done"))
        self.assertNotIn("error", report)

    def test_every_way_to_the_end_gives_its_report_and_status(self):
        for verb, *options in (["continue"], ["finish"], ["attach", "-x", "continue"]):
            with self.subTest(verb):
                job = self.stop_check()
                self.assertIn("incomplete", self.report()["error"])
                self.heddle(verb, job, *options, status=7, cwd="/")
                self.assert_the_overrun_is_reported()
                self.heddle("wait", job, status=7)

    def test_a_later_stop_leaves_the_report_incomplete(self):
        job = self.stop_check("--local", 4, "--active-groups", 1)
        self.assertEqual(self.heddle_json("continue", job)["state"], "stopped")
        self.assertIn("incomplete", self.report()["error"])

    def test_a_clean_check_ends_clean_with_its_outputs_and_unused_suppressions(self):
        self.write("hidden.txt", "race other_kernel\n")
        job = self.stop_check("--suppress", "hidden.txt", "--out", "x=npy:x", ints=8)
        (self.directory / "hidden.txt").unlink()
        self.assertIn("hidden.txt:1: unused suppression", self.heddle("continue", job).stderr)
        self.assertNotIn("error", self.report())
        np.testing.assert_array_equal(np.load(self.directory / "x"), np.ones(8))

    def test_the_files_are_written_only_once(self):
        job = self.stop_check("--out", "x=x.csv")
        self.heddle("continue", job, status=7)
        newer = [self.write(name, "{}") for name in ("report.json", "x.csv")]
        self.heddle("wait", job, status=7)
        self.assertEqual([path.read_text() for path in newer], ["{}", "{}"])

    def test_a_report_that_cannot_be_written_is_written_by_the_next_wait(self):
        name = os.fsdecode(b"not utf-8 \xff/report.json")
        path = self.directory / name
        path.parent.mkdir()
        job = self.stop_check(report=name)
        path.unlink()
        path.parent.rmdir()
        self.assertIn("--report", self.heddle("continue", job, status=2).stderr)
        path.parent.mkdir()
        self.heddle("wait", job, status=7)
        self.assert_the_overrun_is_reported(name)

    def test_a_damaged_record_is_refused_by_name(self):
        job = self.stop_check()
        [record] = (self.directory / "state/heddle/jobs").iterdir()
        record.write_text('{"check": 3}')
        self.assertIn(record.name, self.heddle("continue", job, status=1).stderr)


class StoppedRun(HandoverTest):
    def test_run_and_debug_leave_their_outputs_to_continue(self):
        for amount, command in enumerate((["run"], ["debug", "-x", "detach"]), 1):
            self.heddle(*command, LIBRARY, "add", "--global", 4, "x=iota:4", f"amount={amount}",
                        "--device", self.device, "--break", "add", "--out", "x=x.npy")
            self.heddle("continue", max(self.job_states()))
            np.testing.assert_array_equal(np.load(self.directory / "x.npy"), np.arange(4) + amount)


class KilledCommand(HandoverTest):
    def kill_when(self, state, verb, *options):
        client = self.spawn(HEDDLE, verb, LIBRARY, "spin", "--global", 1, "x=zeros:2", "--device",
                            self.device, *options, stdin=subprocess.PIPE)
        wait_until(lambda: state in self.job_states().values(), f"the job to be {state}")
        if "--report" in options:
            wait_until(self.report, "the report to be begun")
        client.kill()
        wait_until(lambda: set(self.job_states().values()) == {"cancelled"}, "the job to end")
        wait_until(lambda: self.status()["buffers"] == 0, "its buffers to go")

    def test_a_check_ends_its_job_and_leaves_no_clean_report(self):
        self.write("report.json", "{}")
        self.kill_when("running", "check", "--report", "report.json")
        self.assertIn("error", self.report())

    def test_a_run_that_has_not_stopped_ends_its_job(self):
        self.kill_when("running", "run", "--break", "spin if x[0] == 1")

    def test_debug_ends_its_job(self):
        self.kill_when("stopped", "debug")


class WaitingForAStoppedJob(HandoverTest):
    ADD = (LIBRARY, "add", "--global", 4, "amount=1")

    def stop(self, *launch):
        return json.loads(self.run_kernel(*launch, "--break", launch[1], "--json").stdout)["job"]

    def assert_they_name_it_and_then_go_on(self, holder, *clients):
        for client in clients:
            self.assertIn(f"waiting for stopped job {holder}", read_line(client.stderr))
        self.heddle("continue", holder)
        for client in clients:
            self.assertNotIn("waiting for", self.finish(client).stderr)

    def test_all_who_need_its_buffer_are_told(self):
        self.run_kernel(*self.ADD, "x=iota:4", "--keep", "x=b")
        holder = self.stop(*self.ADD, "x=buf:b")
        detached = int(self.run_kernel(*self.ADD, "x=buf:b", "--detach").stdout)
        self.assert_they_name_it_and_then_go_on(
            holder, self.spawn(HEDDLE, "buffers", "get", "b"), self.spawn(HEDDLE, "wait", detached),
            self.spawn_kernel(*self.ADD, "x=buf:b"))

    def test_a_reader_behind_a_waiting_writer_is_told(self):
        self.run_kernel(*self.ADD, "x=iota:4", "--keep", "x=b")
        holder = self.stop(LIBRARY, "twice", "--global", 4, "in=buf:b", "out=zeros:4")
        writer = int(self.run_kernel(*self.ADD, "x=buf:b", "--detach").stdout)
        wait_until(lambda: any("stopped" in job.get("waiting_for", "") and job["job"] == writer
                               for job in self.heddle_json("jobs")["jobs"]), "the writer to wait")
        self.assert_they_name_it_and_then_go_on(holder, self.spawn(HEDDLE, "buffers", "get", "b"))

    def test_one_who_needs_its_worker_is_told(self):
        self.start_daemon(sections="[limits]\nworkers = 1\n")
        holder = self.stop(*self.ADD, "x=iota:4")
        self.assert_they_name_it_and_then_go_on(holder, self.spawn_kernel(*self.ADD, "x=iota:4"))
