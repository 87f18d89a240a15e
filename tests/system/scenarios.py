"""Steps that several tests of the daemon share."""

import numpy as np

from harness import TEST_KERNELS, SystemTest, wait_until

LIBRARY = TEST_KERNELS / "library.cl"


class DaemonTest(SystemTest):
    def status(self):
        return self.heddle_json("status")

    def worker_pids(self):
        return [worker["pid"] for worker in self.status()["workers"]]

    def job_states(self):
        return {job["job"]: job["state"] for job in self.heddle_json("jobs")["jobs"]}

    def spawn_endless(self, *arguments):
        """Returns a client and its job's id, once that job is running."""
        earlier = self.job_states()
        client = self.spawn_kernel(LIBRARY, "spin", "--global", 1, "x=zeros:2", *arguments)

        def started():
            if client.poll() is not None:
                self.fail(f"the client ended early: {client.communicate()}")
            return [job for job, state in self.job_states().items()
                    if state == "running" and job not in earlier]

        return client, wait_until(started, "the endless job to start")[0]

    def spawn_addition(self, amount):
        return self.spawn_kernel(LIBRARY, "add", "--global", 1024, "x=iota:1024",
                                 f"amount={amount}", "--out", f"x=sum{amount}.npy")

    def finish_addition(self, client, amount):
        self.finish(client)
        np.testing.assert_array_equal(np.load(self.directory / f"sum{amount}.npy"),
                                      np.arange(1024) + amount)

    def assert_a_job_runs(self, amount=1):
        self.finish_addition(self.spawn_addition(amount), amount)
