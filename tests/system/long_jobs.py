"""Jobs of many batches, for tests that watch or disturb them while they run."""

import os
import shutil

import numpy as np

from harness import BUILD_DIR, HEDDLE, TEST_KERNELS, wait_until
from scenarios import DaemonTest

SCHEDULING = TEST_KERNELS / "scheduling.cl"
NOBODY = 65534
OWNED = ("assigned", "busy")


class Churn:
    """A launch of `churn` in scheduling.cl. One core takes about a second for 10^9 item rounds."""

    def __init__(self, groups, rounds, local=4, kernel="churn"):
        self.groups, self.rounds, self.local, self.kernel = groups, rounds, local, kernel
        self.items = groups * local

    def arguments(self, x=None, y=None, source=SCHEDULING):
        fresh = f"iota:{self.items}"
        return [source, self.kernel, "--groups", self.groups, "--local", self.local,
                f"x={x or fresh}", f"y={y or fresh}", f"rounds={self.rounds}"]

    def expected(self):
        """y, if both buffers start as iota. All the rounds are one affine map, a matrix power."""
        step = np.array([[1664525, 1013904223], [0, 1]], np.uint32)
        factor, addend = np.linalg.matrix_power(step, self.rounds)[0]
        x = np.arange(self.items, dtype=np.uint32)
        y = x + x * factor + addend
        if self.kernel == "churn_by_group":
            y += (x // self.local * self.groups).astype(np.uint32)
        return y


SHORT = Churn(groups=64, rounds=10)
LONG = Churn(groups=512, rounds=1_000_000)
# Outlasts any test, though each group takes only milliseconds.
INTERMINABLE = Churn(groups=1 << 18, rounds=1_000_000)


def groups_by_device(job):
    return {share["id"]: share["groups"] for share in job["devices"] if share["groups"]}


class LongJobTest(DaemonTest):
    def start_partitions(self, *arguments):
        """Starts a daemon with the CPU as two devices, and returns their ids."""
        if len(os.sched_getaffinity(0)) < 2:
            self.skipTest("two CPU partitions need two cores")
        self.start_daemon("--cpu-partitions", 2, *arguments)
        return [device["id"] for device in self.heddle_json("devices")["devices"]
                if device["type"] == "cpu"][:2]

    def start_shared_daemon(self, private_cache=False, **config):
        """Returns a `heddle` that another user can run, and the options to spawn it as them."""
        if os.geteuid() != 0:
            self.skipTest("only root can start clients as another user")
        self.start_daemon()
        if not self.status()["sandboxed"]:
            self.skipTest("a shared daemon needs Landlock and seccomp")
        self.daemon.stop()
        self.start_daemon(private_cache=private_cache, config={"socket_mode": "0666", **config})

        # The other user may be unable to reach the source and build directories.
        for file in (HEDDLE, SCHEDULING, *BUILD_DIR.rglob("libheddle.so.[0-9]")):
            os.chmod(shutil.copy(file, self.directory), 0o755)
        for directory in (self.directory, self.daemon.log_path.parent):
            directory.chmod(0o755)
        heddle = self.directory / HEDDLE.name
        libraries = [str(self.directory), *os.environ.get("LD_LIBRARY_PATH", "").split(":")]
        other = {"user": NOBODY, "group": NOBODY, "extra_groups": [],
                 "env": {"LD_LIBRARY_PATH": ":".join(filter(None, libraries))}}
        return heddle, other

    def run_exactly(self, churn, *arguments):
        """Runs it, checks its result, and returns its report."""
        report = self.heddle_json("run", *churn.arguments(), "--out", "y=y.npy", *arguments)
        self.assert_exact(churn, report)
        return report

    def assert_exact(self, churn, report):
        np.testing.assert_array_equal(np.load(self.directory / "y.npy"), churn.expected())
        self.assertEqual(sum(groups_by_device(report).values()), churn.groups, report)

    def keep_iota(self, items, *labels):
        for label in labels:
            self.heddle("run", *Churn(items, rounds=0, local=1).arguments(), "--device",
                        self.device, "--keep", f"x={label}")

    def assert_holds_iota(self, label, items):
        self.heddle("buffers", "get", label, "kept.npy")
        np.testing.assert_array_equal(np.load(self.directory / "kept.npy"), np.arange(items))

    def damaged_labels(self):
        return [buffer["label"] for buffer in self.heddle_json("buffers")["buffers"]
                if buffer["damaged"]]

    def jobs(self):
        return {job["job"]: job for job in self.heddle_json("jobs")["jobs"]}

    def spawn_under_way(self, arguments, devices):
        """Returns a client and its job's report, once each of the devices has run two batches."""
        earlier = self.jobs()
        client = self.spawn(HEDDLE, "run", *arguments, "--json",
                            "--device", ",".join(map(str, devices)))

        def under_way():
            if client.poll() is not None:
                self.fail(f"the client ended early: {client.communicate()}")
            return [job for number, job in self.jobs().items() if number not in earlier
                    and sum(share["batches"] > 1 for share in job["devices"]) == len(devices)]

        return client, wait_until(under_way, "the job to get under way")[0]

    def assigned_worker(self, device):
        (pid,) = [worker["pid"] for worker in self.status()["workers"]
                  if worker["device"] == device and worker["state"] in OWNED]
        return pid
