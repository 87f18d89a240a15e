"""What the daemon does with resumable jobs: stopping, waiting, cancelling, and attaching."""

import csv
import json
import os
import signal
import time

import numpy as np

from harness import DEVICE_KIND, HEDDLE, needs_cpu, wait_for_exit, wait_until
from long_jobs import SCHEDULING, Churn, LongJobTest, groups_by_device
from scenarios import LIBRARY

# Only PoCL knows this spelling of abs().
DRIVER_ONLY = "kernel void k(global int *x) { x[get_global_id(0)] = _cl_abs(-7); }\n"


class StoppedJobTest(LongJobTest):
    def stop_in(self, kernel, *arguments):
        """Returns the id of a job of 64 items that is stopped in the kernel."""
        report = json.loads(self.run_kernel(LIBRARY, kernel, "--global", 64, "--local", 8,
                                            *arguments, "--break", kernel, "--json").stdout)
        self.assertEqual(report["state"], "stopped")
        return report["job"]

    def run_to_end(self, job, *outputs):
        """Returns the job's report, and then its buffers of those names."""
        self.heddle("delete", job)
        self.assertEqual(self.heddle_json("continue", job)["state"], "done")
        report = self.heddle_json("wait", job, *(word for name in outputs
                                                 for word in ("--out", f"{name}={name}.npy")))
        return report, *(np.load(self.directory / f"{name}.npy") for name in outputs)

    def kept(self, label):
        self.heddle("buffers", "get", label, "kept.npy")
        return np.load(self.directory / "kept.npy")

    def keep_ints(self, label):
        self.run_kernel(LIBRARY, "add", "--global", 64, "x=iota:64", "amount=0", "--keep",
                        f"x={label}")

    def detach(self, *arguments):
        return int(self.run_kernel(*arguments, "--detach").stdout)

    def await_waiting(self, job, words):
        wait_until(lambda: words in self.jobs()[job].get("waiting_for", ""), f"'{words}'")


class Neighbours(StoppedJobTest):
    def test_other_jobs_run_while_more_than_max_workers_are_stopped(self):
        self.start_daemon(config={"max_workers": 1})
        jobs = {amount: self.stop_in("add", "x=iota:64", f"amount={amount}") for amount in (5, 6)}
        self.assert_a_job_runs()
        for amount, job in jobs.items():
            np.testing.assert_array_equal(self.run_to_end(job, "x")[1], np.arange(64) + amount)

    def test_a_job_that_needs_its_output_waits_and_names_it(self):
        self.start_daemon()
        self.keep_ints("shared")
        stopped = self.stop_in("add", "x=buf:shared", "amount=5")
        waiter = self.detach(LIBRARY, "twice", "--global", 64, "in=buf:shared", "out=zeros:64")
        self.await_waiting(waiter, f"stopped job {stopped} writes")
        self.run_to_end(stopped)
        self.heddle("wait", waiter, "--out", "out=out.npy")
        np.testing.assert_array_equal(np.load(self.directory / "out.npy"), 2 * (np.arange(64) + 5))

    def test_another_user_cannot_inspect_it(self):
        heddle, other = self.start_shared_daemon()
        job = self.stop_in("add", "x=iota:64", "amount=1")
        for verb in ("kernel", "list", "threads", "pause", "continue", "wait", "cancel"):
            with self.subTest(verb):
                refusal = self.execute(heddle, verb, job, status=None, **other)
                self.assertNotEqual(refusal.returncode, 0)
                self.assertIn(f"you have no job {job}", refusal.stderr)
        self.assertEqual(self.job_states()[job], "stopped")

    def test_a_daemon_started_on_demand_holds_on_to_it(self):
        self.stop_in("add", "x=iota:64", "amount=1")
        self.assertIn("unfinished jobs", self.heddle("shutdown", status=None).stderr)


class Endings(StoppedJobTest):
    def setUp(self):
        super().setUp()
        self.start_daemon()

    def stop_between_kept_buffers(self):
        self.keep_ints("in")
        self.keep_ints("out")
        return self.stop_in("twice", "in=buf:in", "out=buf:out")

    def test_cancelling_spares_the_worker_and_damages_only_outputs(self):
        job = self.stop_between_kept_buffers()
        worker = self.assigned_worker(self.device)
        self.heddle("cancel", job)
        self.assertEqual(self.job_states()[job], "cancelled")
        self.assertEqual(self.damaged_labels(), ["out"])
        self.assert_a_job_runs()
        self.assertIn(worker, self.worker_pids())
        self.assertIn("has ended", self.heddle("threads", job, status=None).stderr)

    def test_cancelling_leaves_an_input_as_it_was_set(self):
        for options in ([], ["--separate-memory"]):
            with self.subTest(options):
                self.start_daemon(*options)
                job = self.stop_between_kept_buffers()
                self.heddle("set", job, "in[3] = 100")
                self.heddle("cancel", job)
                np.testing.assert_array_equal(self.kept("in"), [0, 1, 2, 100, *range(4, 64)])

    def test_cancelling_in_a_long_step_is_no_failure(self):
        """The driver generates the code of a kernel that it has never seen in its first step."""
        source = self.write("new.cl", "kernel void k(volatile global long *x) "
                                      f"{{ while (x[0] != {time.time_ns()}); }}")
        job = self.detach(source, "k", "--global", 1, "x=zeros:1", "--resumable")
        wait_until(lambda: self.job_states()[job] == "running", "the job to start")
        self.heddle("cancel", job)
        self.heddle("wait", job, status=1)
        self.assertEqual(self.job_states()[job], "cancelled")

    def test_the_death_of_its_worker_fails_it(self):
        job = self.stop_between_kept_buffers()
        worker = self.assigned_worker(self.device)
        os.kill(worker, signal.SIGKILL)
        wait_for_exit(worker)
        wait_until(lambda: self.job_states()[job] == "failed", "the job to fail")
        self.assertIn("SIGKILL", self.jobs()[job]["error"])
        self.assertEqual(self.damaged_labels(), ["out"])
        self.assert_a_job_runs()

    def test_a_refused_breakpoint_damages_nothing(self):
        self.keep_ints("x")
        refusal = self.run_kernel(LIBRARY, "add", "--global", 64, "x=buf:x", "amount=1", "--break",
                                  "add if nonesuch", status=None)
        self.assertIn("nonesuch", refusal.stderr)
        self.assert_holds_iota("x", 64)

    def test_the_timeout_stops_it_after_each_move(self):
        first = json.loads(self.run_kernel(LIBRARY, "spin", "--global", 1, "x=zeros:2",
                                           "--resumable", "--timeout", "200ms", "--json").stdout)
        job = first["job"]
        self.assertEqual(self.jobs()[job]["seconds"], first["seconds"])
        second = self.heddle_json("continue", job)
        for report in (first, second):
            self.assertEqual((report["state"], report["stop"]["reason"]), ("stopped", "timeout"))
        self.assertGreaterEqual(first["seconds"], 0.2)
        self.assertGreaterEqual(second["seconds"], first["seconds"] + 0.199)
        self.heddle("set", job, "x[0] = 1")
        self.run_to_end(job)

    def test_a_running_one_can_be_paused_and_cancelled_but_not_queried(self):
        job = self.detach(LIBRARY, "spin", "--global", 1, "x=zeros:2", "--resumable")
        self.assertIn(f"heddle pause {job}", self.heddle("threads", job, status=None).stderr)
        self.assertEqual(self.heddle_json("pause", job)["stop"]["reason"], "pause")
        mover = self.spawn(HEDDLE, "continue", job)
        wait_until(lambda: self.job_states()[job] == "running", "the job to go on")
        self.heddle("cancel", job)
        self.assertIn("cancelled", self.finish(mover, status=1).stderr)

    def test_output_comes_once_and_before_the_stop(self):
        source = self.write("talk.cl", 'kernel void talk() {\n  printf("one\\n");\n'
                                       '  printf("two\\n");\n}\n')
        first = self.run_kernel(source, "talk", "--global", 1, "--break", 3)
        (job,) = self.jobs()
        said = [[line for line in result.stdout.splitlines() if line in ("one", "two")]
                for result in (first, self.heddle("wait", job), self.heddle("continue", job))]
        self.assertEqual(said, [["one"], [], ["two"]])


class Assignments(StoppedJobTest):
    def check_an_input_is_set(self, *options):
        self.start_daemon(*options)
        self.keep_ints("in")
        expected = np.arange(64)
        expected[3] = -1
        job = self.stop_in("twice", "in=buf:in", "out=zeros:64")
        self.heddle("set", job, "in[3] = -1")
        np.testing.assert_array_equal(self.run_to_end(job, "out")[1], 2 * expected)
        np.testing.assert_array_equal(self.kept("in"), expected)

    def test_a_kept_input_takes_the_value(self):
        self.check_an_input_is_set()

    @needs_cpu
    def test_so_does_one_in_separate_memory(self):
        self.check_an_input_is_set("--separate-memory")

    def test_an_input_that_another_job_reads_is_refused(self):
        self.start_daemon()
        self.keep_ints("in")
        first, second = (self.stop_in("twice", "in=buf:in", "out=zeros:64") for _ in range(2))
        self.heddle("set", first, "in[3] = -1", status=2)
        self.heddle("set", first, "out[3] = -1")
        self.heddle("cancel", first)
        np.testing.assert_array_equal(self.run_to_end(second, "out")[1], 2 * np.arange(64))
        self.assert_holds_iota("in", 64)


class Attaching(StoppedJobTest):
    GROUPS, LOCAL, ROUNDS = 1 << 16, 4, 50_000_000 if DEVICE_KIND == "gpu" else 1_000_000

    def check_attach(self, devices):
        """The groups that ran before the switch are those that did all their rounds."""
        items = self.GROUPS * self.LOCAL
        client, running = self.spawn_under_way(
            [SCHEDULING, "dawdle", "--groups", self.GROUPS, "--local", self.LOCAL,
             f"rounds=fill:1:{self.ROUNDS}", f"visits=iota:{items}", f"y=zeros:{items}",
             "--out", "visits=visits.npy", "--out", "y=y.npy"], devices)
        job = running["job"]
        table = list(csv.reader(self.heddle("groups", job, "--csv").stdout.splitlines()))
        stopped = self.heddle_json("pause", job)
        self.assertEqual(stopped["state"], "stopped")
        self.assertEqual(set(groups_by_device(stopped)), set(devices))
        header = next(csv.reader(self.heddle("groups", job, "--csv").stdout.splitlines()))
        self.assertEqual(header[:4], table[0][:4])

        self.heddle("set", job, "rounds[0] = 0")
        self.heddle("continue", job)
        report = json.loads(self.finish(client).stdout)
        self.assertEqual((report["state"], report["groups_done"]), ("done", self.GROUPS))
        ids = np.arange(items, dtype=np.uint32)
        np.testing.assert_array_equal(np.load(self.directory / "visits.npy"), ids + 1)
        churned = Churn(self.GROUPS, self.ROUNDS, self.LOCAL).expected() - ids
        np.testing.assert_array_equal(
            np.load(self.directory / "y.npy"),
            np.where(ids < stopped["groups_done"] * self.LOCAL, churned, ids))

    def test_on_one_device(self):
        self.start_daemon()
        self.check_attach([self.device])

    @needs_cpu
    def test_on_one_device_with_separate_memory(self):
        self.start_daemon("--separate-memory")
        self.check_attach([self.device])

    @needs_cpu
    def test_on_two_partitions(self):
        self.check_attach(self.start_partitions())

    @needs_cpu
    def test_on_two_partitions_with_separate_memory(self):
        self.check_attach(self.start_partitions("--separate-memory"))

    def test_one_launch_cannot_be_switched(self):
        self.start_daemon()
        _, job = self.spawn_endless()
        self.assertIn("--resumable", self.heddle("pause", job, status=2).stderr)
        self.assertIn("spin", self.heddle("kernel", job).stdout)
        self.assertEqual(self.job_states()[job], "running")

    @needs_cpu
    def test_a_job_that_cannot_be_made_resumable_goes_on(self):
        self.start_daemon()
        self.keep_ints("x")
        ahead = self.stop_in("add", "x=buf:x", "amount=1")
        job = self.detach(self.write("odd.cl", DRIVER_ONLY), "k", "--global", 64, "x=buf:x")
        self.await_waiting(job, "buffer")
        self.assertIn("only the driver", self.heddle("pause", job, status=1).stderr)
        self.run_to_end(ahead)
        self.assertIn("could not be paused", self.heddle_json("wait", job)["note"])
        np.testing.assert_array_equal(self.kept("x"), np.full(64, 7))


class Cache(StoppedJobTest):
    def test_a_hit_needs_the_resumable_form_too(self):
        self.start_daemon(private_cache=True)
        source = self.write("one.cl", "kernel void one(global int *x) { x[0] = 1; }\n")
        reports = [self.run_kernel(source, "one", "--global", 1, "x=zeros:1", "--json", *options)
                   for options in ([], ["--resumable"], ["--resumable"])]
        self.assertEqual([json.loads(report.stdout)["cache"] for report in reports],
                         ["miss", "miss", "hit"])
