"""Where jobs run, how they are cut into batches, and who gets the device's time."""

import json

import numpy as np

from harness import needs_cpu, needs_gpu, wait_until
from long_jobs import (INTERMINABLE, LONG, OWNED, SCHEDULING, SHORT, Churn, LongJobTest,
                       groups_by_device)

MEMORY_MODES = ([], ["--separate-memory"])


def device_seconds(job):
    return sum(share["seconds"] for share in job["devices"])


class PartitionTest(LongJobTest):
    def start_partitions(self, *arguments):
        """`auto` and `all` must mean devices 0 and 1."""
        super().start_partitions(*arguments)
        if len(self.heddle_json("devices")["devices"]) != 2:
            self.skipTest("this machine has other devices than its CPU")


@needs_cpu
class Placement(PartitionTest):
    def test_the_named_devices_run_the_job(self):
        self.start_partitions()
        for choice, devices in {"0": [0], "1": [1], "0,1": [0, 1], "1,0": [0, 1],
                                "all": [0, 1]}.items():
            with self.subTest(choice):
                report = self.run_exactly(SHORT, "--device", choice)
                self.assertEqual(list(groups_by_device(report)), devices)
                self.assertNotIn("unsplit_reason", report)

    def test_a_device_that_does_not_exist_is_refused(self):
        self.start_partitions()
        refusal = self.heddle("run", *SHORT.arguments(), "--device", "0,2", status=2)
        self.assertIn("device 2", refusal.stderr)

    def test_stderr_says_who_ran_how_many_groups(self):
        self.start_partitions()
        result = self.heddle("run", *SHORT.arguments(), "--device", "all")
        (job,) = self.jobs().values()
        groups = groups_by_device(job)
        self.assertRegex(result.stderr, f"device 0 ran {groups[0]} groups?, "
                                        f"device 1 ran {groups[1]} groups?")

    def test_a_long_job_spreads_by_itself(self):
        for mode in MEMORY_MODES:
            with self.subTest(mode):
                self.start_partitions(*mode)
                report = self.run_exactly(LONG)
                self.assertEqual(list(groups_by_device(report)), [0, 1])
                self.assertNotIn("unsplit_reason", report)

    def test_an_independent_job_goes_to_the_idle_device(self):
        self.start_partitions()
        for busy, idle in ((0, 1), (1, 0)):
            with self.subTest(busy=busy):
                client, job = self.spawn_under_way(INTERMINABLE.arguments(), [busy])
                self.assertEqual(list(groups_by_device(self.run_exactly(SHORT))), [idle])
                self.heddle("cancel", job["job"])
                self.finish(client, status=1)

    def test_two_jobs_that_cannot_be_split_take_a_device_each(self):
        self.start_partitions()
        for _ in range(2):
            self.heddle("run", SCHEDULING, "await_flag", "--global", 1, "flag=zeros:1", "y=zeros:1",
                        "--detach")
        wait_until(lambda: list(self.job_states().values()) == ["running"] * 2, "both jobs to run")
        self.assertCountEqual([worker["device"] for worker in self.status()["workers"]
                               if worker["state"] in OWNED], [0, 1])


@needs_cpu
class ReasonsNotToSplit(PartitionTest):
    GRID = ("--groups", 16, "--local", 4, "--device", "all")

    def setUp(self):
        super().setUp()
        self.start_partitions()

    def assert_unsplit(self, report, reason):
        self.assertIn(reason, report["unsplit_reason"])
        self.assertEqual(list(groups_by_device(report).values()), [report["groups"]])

    def test_atomics(self):
        arguments = ("run", SCHEDULING, "count", *self.GRID, "total=zeros:1")
        report = self.heddle_json(*arguments, "--print", "total")
        self.assert_unsplit(report, "atomics")
        self.assertEqual(report["data"]["total"], [64])
        self.assertIn(f"not split: {report['unsplit_reason']}", self.heddle(*arguments).stderr)

    def test_printf(self):
        report = self.heddle_json("run", SCHEDULING, "announce", *self.GRID, "y=zeros:64")
        self.assert_unsplit(report, "printf")
        self.assertCountEqual(report["output"].splitlines(), [f"item {i}" for i in range(64)])

    def test_waiting_for_another_group_also_means_one_batch(self):
        report = self.heddle_json("run", SCHEDULING, "await_flag", *self.GRID, "flag=fill:1:7",
                                  "y=zeros:64", "--print", "y")
        self.assert_unsplit(report, "wait for another")
        self.assertEqual(report["devices"][0]["batches"], 1)
        np.testing.assert_array_equal(report["data"]["y"], np.full(64, 7))

    def test_one_group(self):
        report = self.run_exactly(Churn(groups=1, rounds=10), "--device", "all")
        self.assert_unsplit(report, "only one work group")

    def test_too_short_to_gain(self):
        report = self.run_exactly(Churn(groups=2, rounds=10), "--device", "auto")
        self.assert_unsplit(report, "would not shorten it")

    def test_too_short_for_a_second_build_unless_asked(self):
        churn = Churn(groups=16, rounds=10, kernel="churn_by_group")
        self.assert_unsplit(self.run_exactly(churn), "too short")
        self.assertEqual(list(groups_by_device(self.run_exactly(churn, "--device", "all"))), [0, 1])


@needs_cpu
class Batches(LongJobTest):
    def test_jobs_shows_progress(self):
        self.start_daemon()
        _, first = self.spawn_under_way(INTERMINABLE.arguments(), [self.device])

        def further():
            job = self.jobs()[first["job"]]
            return job["groups_done"] > first["groups_done"] and job

        later = wait_until(further, "more groups to be done")
        for job in (first, later):
            self.assertEqual((job["state"], job["groups"]), ("running", INTERMINABLE.groups))
            self.assertEqual(groups_by_device(job), {self.device: job["groups_done"]})
            self.assertGreater(job["remaining_seconds"], 0)
        self.assertGreater(later["devices"][0]["batches"], first["devices"][0]["batches"])

    def test_cancelling_costs_neither_the_worker_nor_the_inputs(self):
        for mode in MEMORY_MODES:
            with self.subTest(mode):
                self.start_daemon(*mode)
                self.keep_iota(INTERMINABLE.items, "input", "output")
                client, job = self.spawn_under_way(
                    INTERMINABLE.arguments(x="buf:input", y="buf:output"), [self.device])
                workers = self.worker_pids()
                self.assertEqual(self.heddle_json("cancel", job["job"])["state"], "cancelled")
                self.finish(client, status=1)
                self.assertEqual(self.damaged_labels(), ["output"])
                self.assert_holds_iota("input", INTERMINABLE.items)
                self.assertLessEqual(set(workers), set(self.worker_pids()))

    def test_a_short_job_ends_while_a_long_one_runs(self):
        self.start_daemon()
        _, job = self.spawn_under_way(INTERMINABLE.arguments(), [self.device])
        self.run_exactly(SHORT, "--device", self.device)
        self.assertEqual(self.job_states()[job["job"]], "running")


@needs_cpu
class Traces(PartitionTest):
    CHURN = Churn(groups=1000, rounds=20_000)

    def traced_run(self):
        """Checks the batches against the job's report, and returns all spans."""
        report = self.run_exactly(self.CHURN, "--device", "all", "--trace", "trace.json")
        events = json.loads((self.directory / "trace.json").read_text())["traceEvents"]
        self.assertEqual([event["tid"] for event in events if event["ph"] == "M"], [0, 1])
        spans = [event for event in events if event["ph"] == "X"]
        runs = np.zeros((2, self.CHURN.groups), int)
        batches = [span for span in spans if span["name"] == "batch"]
        for batch in batches:
            first = batch["args"]["first_group"]
            runs[batch["tid"], np.arange(first, first + batch["args"]["groups"])] += 1
        np.testing.assert_array_equal(runs.sum(axis=0), 1)
        self.assertEqual(dict(enumerate(runs.sum(axis=1))), groups_by_device(report))
        self.assertEqual(len(batches), sum(share["batches"] for share in report["devices"]))
        return spans

    def test_in_place_there_are_only_batches(self):
        self.start_partitions()
        self.assertEqual({span["name"] for span in self.traced_run()}, {"batch"})

    def test_with_separate_memory_each_device_uploads_runs_and_merges(self):
        self.start_partitions("--separate-memory")
        spans = sorted(self.traced_run(), key=lambda span: span["ts"])
        for device in (0, 1):
            track = [span for span in spans if span["tid"] == device]
            self.assertEqual(track[0]["name"], "upload")
            self.assertEqual(track[-1]["name"], "merge")
            uploaded = sum(span["args"]["bytes"] for span in track if span["name"] == "upload")
            self.assertEqual(uploaded, 2 * self.CHURN.expected().nbytes)


@needs_cpu
class Shares(LongJobTest):
    """Rivals run interminable jobs on one device. The margins lie well between the share that is
    due and the share that plain taking of turns would give."""

    def measure(self, list_jobs, count):
        """The device time that each job gets out of three seconds in which all of them compete."""
        def under_way():
            jobs = list_jobs()
            return sum(job["groups_done"] > 0 for job in jobs) == count and jobs

        def gains_since(earlier, total):
            def enough():
                jobs = list_jobs()
                gains = np.array([*map(device_seconds, jobs)]) - [*map(device_seconds, earlier)]
                return gains.sum() >= total and (jobs, gains)
            return wait_until(enough, "the jobs to use the device")

        # First batches are tiny, and include the driver's code generation.
        settled, _ = gains_since(wait_until(under_way, "all jobs to get under way"), 0.5)
        return gains_since(settled, 3)[1]

    def measure_priorities(self, *priorities):
        self.start_daemon()
        for priority in priorities:
            self.spawn_under_way([*INTERMINABLE.arguments(), "--priority", priority], [self.device])
        return self.measure(lambda: [job for _, job in sorted(self.jobs().items())],
                            len(priorities))

    def assert_about_equal(self, a, b):
        self.assertLess(max(a, b), 2 * min(a, b))

    def test_clients_of_equal_priority_share_equally(self):
        self.assert_about_equal(*self.measure_priorities("normal", "normal"))

    def test_high_priority_outweighs_normal_without_starving_it(self):
        normal, high = self.measure_priorities("normal", "high")
        self.assertGreater(high, 3 * normal)
        self.assertGreater(normal, 0)

    def test_normal_priority_outweighs_low(self):
        low, normal = self.measure_priorities("low", "normal")
        self.assertGreater(normal, 3 * low)

    def test_neither_more_clients_nor_priority_enlarge_a_users_share(self):
        heddle, other = self.start_shared_daemon()
        self.spawn_under_way(INTERMINABLE.arguments(), [self.device])
        for _ in range(4):
            self.spawn(heddle, "run", *INTERMINABLE.arguments(source=SCHEDULING.name),
                       "--device", self.device, "--priority", "high", **other)

        def list_jobs():
            theirs = json.loads(self.execute(heddle, "jobs", "--json", **other).stdout)["jobs"]
            return [*self.jobs().values(), *theirs]

        ours, *theirs = self.measure(list_jobs, 5)
        self.assert_about_equal(ours, sum(theirs))


@needs_gpu
class UnlikeDevices(LongJobTest):
    def setUp(self):
        super().setUp()
        self.start_daemon()
        self.types = {device["id"]: device["type"]
                      for device in self.heddle_json("devices")["devices"]}
        if "cpu" not in self.types.values():
            self.skipTest("needs PoCL beside the GPU")

    def types_used(self, report):
        return {self.types[device] for device in groups_by_device(report)}

    def test_a_split_over_the_gpu_and_the_cpu_equals_one_launch(self):
        for kernel in ("churn", "churn_by_group"):
            with self.subTest(kernel):
                churn = Churn(groups=1 << 14, rounds=1000, local=64, kernel=kernel)
                self.assertEqual(self.types_used(self.run_exactly(churn, "--device", self.device)),
                                 {"gpu"})
                self.assertEqual(self.types_used(self.run_exactly(churn, "--device", "all")),
                                 {"gpu", "cpu"})

    def test_auto_keeps_to_one_kind_of_device(self):
        churn = Churn(groups=1 << 14, rounds=1_000_000, local=64)
        self.assertEqual(self.types_used(self.run_exactly(churn)), {"gpu"})
