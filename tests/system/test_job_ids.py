"""An id never names two jobs, and a daemon whose socket was removed can be reached again."""

import os
import shutil
import signal

from harness import HEDDLED, wait_for_exit
from scenarios import LIBRARY, DaemonTest


class JobIdTest(DaemonTest):
    def submit(self, amount=1, **options):
        return int(self.heddle("run", LIBRARY, "add", "--global", 2, "x=iota:2", f"amount={amount}",
                               "--detach", **options).stdout)


class JobIds(JobIdTest):
    def test_numbering_goes_on_after_a_restart(self):
        first = self.start_daemon()
        self.assertEqual([self.submit(), self.submit()], [1, 2])
        first.stop()
        self.start_daemon()
        self.assertEqual(self.submit(), 3)
        self.assertIn("no job 1", self.heddle("wait", 1, status=2).stderr)

    def test_no_id_comes_again_after_a_crash(self):
        first = self.start_daemon()
        before = [self.submit() for _ in range(101)]  # one more than the first block
        self.assertEqual(before, list(range(1, 102)))
        first.kill()
        self.start_daemon()
        self.assertGreater(self.submit(), max(before))

    def test_daemons_that_share_a_data_directory_share_no_id(self):
        first, second = self.start_daemon(), self.start_daemon()
        ids = [self.submit(env={"HEDDLE_URL": daemon.url}) for daemon in (first, second, first)]
        second.stop()
        first.stop()
        self.start_daemon()
        self.assertEqual(len(set(ids)), 3)
        self.assertGreater(self.submit(), max(ids))

    def test_a_damaged_counter_does_not_start_again(self):
        self.write("data/heddle/job-ids", "\0" * 19)
        daemon = self.start_daemon()
        job = self.submit()
        self.assertGreater(job, 10**15)
        self.assertEqual(self.heddle_json("wait", job, "--print", "x")["data"]["x"], [1, 2])
        self.assertIn("job-ids is damaged", daemon.log())

    def test_the_system_service_s_ids_are_left_out(self):
        self.write("data/heddle/job-ids", f"{999_998:018}\n")
        self.start_daemon()
        self.assertEqual([self.submit(), self.submit()], [999_999, 2_000_000])


class Logout(JobIdTest):
    def setUp(self):
        super().setUp()
        self.job = self.submit(amount=5)
        self.pid = self.status()["pid"]

    def log_out_and_in(self):
        shutil.rmtree(self.directory / "runtime")
        (self.directory / "runtime").mkdir(mode=0o700)

    def assert_the_results_are_there(self):
        self.assertEqual(self.status()["pid"], self.pid)
        self.assertEqual(self.heddle_json("wait", self.job, "--print", "x")["data"]["x"], [5, 6])

    def test_the_next_command_reaches_the_same_daemon(self):
        for _ in range(2):
            self.log_out_and_in()
            self.assertGreater(self.submit(), self.job)
            self.assert_the_results_are_there()
        self.assertIn("again", self.on_demand_socket.with_suffix(".sock.log").read_text())

    def test_a_command_that_starts_no_daemon_reaches_it_too(self):
        self.log_out_and_in()
        self.heddle("shutdown", "--force", "--connect", f"ipc://{self.on_demand_socket}")
        wait_for_exit(self.pid)

    def test_no_second_daemon_starts_beside_it(self):
        self.log_out_and_in()
        self.assertIn("another daemon listens", self.execute(HEDDLED, status=1).stderr)
        self.assert_the_results_are_there()

    def test_a_socket_that_is_removed_alone_comes_back(self):
        self.on_demand_socket.unlink()
        self.assert_the_results_are_there()

    def test_a_daemon_that_ends_while_logged_out_leaves_its_ids_used(self):
        self.log_out_and_in()
        os.kill(self.pid, signal.SIGINT)
        wait_for_exit(self.pid)
        self.assertEqual(self.submit(), self.job + 1)
