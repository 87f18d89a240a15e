"""A worker dies in mid-job. The job is exact or fails, and stale data is never returned."""

import json
import os
import signal

from harness import needs_cpu
from long_jobs import INTERMINABLE, LONG, SHORT, LongJobTest, groups_by_device


@needs_cpu
class DeviceLoss(LongJobTest):
    def lose(self, arguments, devices, victims, status):
        """Kills the victims' workers under a job on the devices, and returns the job's report."""
        client, _ = self.spawn_under_way(arguments, devices)
        for pid in [self.assigned_worker(device) for device in victims]:
            os.kill(pid, signal.SIGKILL)
        return json.loads(self.finish(client, status).stdout)

    def assert_survives(self, devices, victims):
        report = self.lose([*LONG.arguments(), "--out", "y=y.npy"], devices, victims, status=0)
        self.assert_exact(LONG, report)
        for device in victims:
            self.assertIn(f"device {device} was lost, and its groups ran again", report["note"])
        return report

    def assert_only_the_output_is_damaged(self, devices, victim):
        items = INTERMINABLE.items
        self.keep_iota(items, "input", "output")
        report = self.lose(INTERMINABLE.arguments(x="buf:input", y="buf:output"), devices, [victim],
                           status=1)
        self.assertEqual((report["state"], report["cause"]), ("failed", "device-failed"))
        self.assertIn("SIGKILL", report["error"])
        self.assertEqual(self.damaged_labels(), ["output"])
        self.assertIn("damaged", self.heddle("buffers", "get", "output", "y.npy", status=1).stderr)
        self.assertFalse((self.directory / "y.npy").exists())
        self.assert_holds_iota("input", items)

    def test_with_separate_memory_the_other_device_runs_the_lost_groups(self):
        devices = self.start_partitions("--separate-memory")
        for victim, survivor in (devices, reversed(devices)):
            with self.subTest(victim=victim):
                report = self.assert_survives(devices, [victim])
                self.assertEqual(groups_by_device(report), {survivor: LONG.groups})

    def test_with_separate_memory_a_job_outlives_all_of_its_workers(self):
        devices = self.start_partitions("--separate-memory")
        self.assert_survives(devices, devices)

    def test_with_separate_memory_the_only_device_starts_again(self):
        self.start_daemon("--separate-memory")
        self.assert_survives([self.device], [self.device])

    def test_in_place_a_split_job_fails_and_damages_only_its_output(self):
        devices = self.start_partitions()
        self.assert_only_the_output_is_damaged(devices, devices[1])
        report = self.run_exactly(SHORT, "--device", ",".join(map(str, devices)))
        self.assertEqual(list(groups_by_device(report)), devices)

    def test_in_place_a_job_on_one_device_fails_and_damages_only_its_output(self):
        self.start_daemon()
        self.assert_only_the_output_is_damaged([self.device], self.device)
        refusal = self.run_kernel(*SHORT.arguments(x="buf:output"), status=1)
        self.assertIn("damaged", refusal.stderr)
