"""The user's own daemon: the first client starts it, and it leaves once it is idle and empty."""

import os
import shutil
import signal

from harness import HEDDLE, is_running, wait_for_exit
from scenarios import LIBRARY, DaemonTest


def keeping(label):
    return "run", LIBRARY, "add", "--global", 4, "x=iota:4", "amount=1", "--keep", f"x={label}"


class OnDemand(DaemonTest):
    def configure(self, settings):
        self.write("config/heddle/heddled.conf", f"version = 1\n[daemon]\n{settings}\n")

    def start_on_demand(self):
        self.heddle("devices")
        return self.status()["pid"]

    def test_ten_clients_at_once_get_one_daemon(self):
        clients = [self.spawn(HEDDLE, *keeping(f"client{index}")) for index in range(10)]
        for client in clients:
            self.finish(client)
        status = self.status()
        self.assertEqual(status["jobs_ended"], 10)
        self.assertEqual(len(self.heddle_json("buffers")["buffers"]), 10)
        self.assertTrue(status["on_demand"])
        self.assertEqual(status["url"], f"ipc://{self.on_demand_socket}")

    def test_it_runs_a_kernel_and_caches_it_for_the_user(self):
        shutil.rmtree(self.on_demand_cache, ignore_errors=True)  # as for a new user
        self.assert_a_job_runs()
        self.assertTrue(list(self.on_demand_cache.glob(f"{os.getuid()}/*.entry")))

    def test_it_leaves_with_its_workers_once_it_holds_nothing(self):
        self.configure("idle_exit = 100ms")
        self.heddle(*keeping("kept"))
        keeper = self.status()["pid"]
        workers = self.worker_pids()

        # A second daemon that falls idle later, and leaves, shows that the first one's time is up.
        (self.directory / "elsewhere").mkdir(mode=0o700)
        elsewhere = {"XDG_RUNTIME_DIR": str(self.directory / "elsewhere")}
        self.heddle(*keeping("kept"), env=elsewhere)
        second = self.heddle_json("status", env=elsewhere)["pid"]
        self.heddle("buffers", "rm", "kept", env=elsewhere)
        wait_for_exit(second)
        self.assertTrue(is_running(keeper))

        self.heddle("buffers", "rm", "kept")
        for pid in [keeper, *workers]:
            wait_for_exit(pid)
        self.assert_a_job_runs()

    def test_clients_that_meet_a_leaving_daemon_still_get_one(self):
        self.configure("idle_exit = 5ms")
        for _ in range(20):
            self.assertTrue(self.heddle_json("devices")["devices"])

    def test_a_killed_daemon_is_replaced(self):
        first = self.start_on_demand()
        os.kill(first, signal.SIGKILL)
        wait_for_exit(first)
        self.assertNotEqual(self.start_on_demand(), first)

    def test_shutdown_ends_it(self):
        pid = self.start_on_demand()
        self.heddle("shutdown")
        wait_for_exit(pid)
        self.assertFalse(self.on_demand_socket.exists())

    def test_a_wrong_configuration_reaches_the_client_with_its_line(self):
        self.configure("max_workers = many")
        self.assertIn("heddled.conf:3", self.heddle("devices", status=3).stderr)
