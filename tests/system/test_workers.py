"""Workers are confined, stay warm, and are shared out when clients outnumber them."""

from pathlib import Path

import numpy as np

from scenarios import LIBRARY, DaemonTest


class Workers(DaemonTest):
    def test_a_warm_worker_serves_the_next_client(self):
        self.start_daemon(config={"max_workers": 1})
        self.assert_a_job_runs(1)
        workers = self.worker_pids()
        self.assert_a_job_runs(2)
        self.assertEqual(self.worker_pids(), workers)

    def test_clients_may_outnumber_workers(self):
        for arguments in ([], ["--separate-memory"]):
            with self.subTest(arguments):
                self.start_daemon(*arguments, config={"max_workers": 2})
                clients = [self.spawn_addition(amount) for amount in range(12)]
                for amount, client in enumerate(clients):
                    self.finish_addition(client, amount)
                workers = [worker for worker in self.status()["workers"]
                           if worker["device"] == self.device]
                self.assertLessEqual(len(workers), 2)

    def test_a_job_waits_for_a_worker_and_then_runs(self):
        self.start_daemon(config={"max_workers": 1})
        self.assert_a_job_runs(1)
        endless, job = self.spawn_endless()
        waiting = self.spawn_addition(2)
        self.heddle("cancel", job)
        self.finish(endless, status=1)
        self.finish_addition(waiting, 2)

    def test_data_on_a_device_survives_its_workers_reassignment(self):
        self.start_daemon("--separate-memory", config={"max_workers": 1})
        self.run_kernel(LIBRARY, "add", "--global", 64, "x=iota:64", "amount=7", "--keep", "x=kept")
        self.assert_a_job_runs()
        self.run_kernel(LIBRARY, "add", "--global", 64, "x=buf:kept", "amount=1",
                        "--out", "x=kept.npy")
        np.testing.assert_array_equal(np.load(self.directory / "kept.npy"), np.arange(64) + 8)

    def test_workers_are_confined_and_the_daemon_loads_no_driver(self):
        self.start_daemon()
        self.assert_a_job_runs()
        if not self.status()["sandboxed"]:
            self.skipTest("this kernel has no Landlock or no seccomp")
        started = [worker["pid"] for worker in self.status()["workers"]
                   if worker["state"] in ("warm", "assigned")]
        self.assertTrue(started)
        for worker in started:
            self.assertIn("Seccomp:\t2", Path(f"/proc/{worker}/status").read_text())
        self.assertNotRegex(Path(f"/proc/{self.daemon.pid}/maps").read_text(), "OpenCL|LLVM")
