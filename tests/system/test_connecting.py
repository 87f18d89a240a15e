"""Connecting ends promptly, and a daemon started on demand owes nothing to its first client."""

import contextlib
import itertools
import os
import resource
import signal
import socket

from harness import HEDDLE, wait_for_exit, wait_until
from scenarios import LIBRARY, DaemonTest


class WithoutDescriptors(DaemonTest):
    def setUp(self):
        super().setUp()
        self.start_daemon()
        self.assert_a_job_runs()

    def limit_descriptors(self, count):
        hard = resource.prlimit(self.daemon.pid, resource.RLIMIT_NOFILE)[1]
        resource.prlimit(self.daemon.pid, resource.RLIMIT_NOFILE, (count or hard, hard))

    def opened_as(self, number):
        """None if the daemon has no such descriptor; the last client's may close at any moment."""
        with contextlib.suppress(FileNotFoundError):
            return os.readlink(f"/proc/{self.daemon.pid}/fd/{number}")

    def connect_silently(self, keep):
        keep(socket.socket(socket.AF_UNIX)).connect(self.daemon.url.removeprefix("ipc://"))

    def assert_refused(self):
        for _ in range(3):
            self.assertIn("out of file descriptors", self.heddle("status", status=2).stderr)
        self.assertIn("out of file descriptors", self.daemon.log())

    def assert_it_recovers(self):
        wait_until(lambda: self.heddle("status", status=None).returncode == 0, "a connection")

    def test_silent_connections_cannot_take_the_last_ones(self):
        self.limit_descriptors(200)
        with contextlib.ExitStack() as connections:

            def flood_and_try():
                for _ in range(250):
                    self.connect_silently(connections.enter_context)
                return self.heddle("status", status=None).returncode

            wait_until(flood_and_try, "a refusal")
            self.assert_refused()
        self.assert_it_recovers()

    def test_a_client_is_told_even_when_none_is_left(self):
        # These take any low descriptors that are free.
        for _ in range(8):
            self.connect_silently(self.enterContext)
        wait_until(lambda: self.status()["clients"] == 9, "just those to be connected")
        # The daemon sets a descriptor of "/" aside, right after those that it always has.
        self.limit_descriptors(1 + next(number for number in itertools.count()
                                        if self.opened_as(number) == "/"))
        self.assert_refused()
        self.limit_descriptors(None)
        self.assert_it_recovers()


class SilentDaemon(DaemonTest):
    def test_a_client_gives_up_and_starts_no_other(self):
        self.heddle("devices")
        pid = self.status()["pid"]
        os.kill(pid, signal.SIGSTOP)
        try:
            self.assertIn("did not answer within 10 s", self.heddle("devices", status=3).stderr)
        finally:
            os.kill(pid, signal.SIGCONT)
        self.assertEqual(self.status()["pid"], pid)


class FirstClient(DaemonTest):
    def start_under(self, setup, *arguments):
        """Gives the pid of the daemon that a client starts after those shell commands."""
        self.execute("bash", "-c", f'{setup} "$@"', "bash", HEDDLE, *(arguments or ["devices"]))
        return self.status()["pid"]

    def test_its_soft_limits_and_cores_are_not_kept(self):
        cores = os.sched_getaffinity(0)
        pid = self.start_under(f"ulimit -S -t 1000 -f 1000000 -s 2048; taskset -c {min(cores)}")
        for limit in (resource.RLIMIT_CPU, resource.RLIMIT_FSIZE):
            soft, hard = resource.prlimit(pid, limit)
            self.assertEqual(soft, hard)
        self.assertEqual(resource.prlimit(pid, resource.RLIMIT_STACK)[0], 8 << 20)
        self.assertLessEqual(cores, os.sched_getaffinity(pid))

    def test_a_daemon_with_its_hard_limit_makes_way_once_it_holds_nothing(self):
        first = self.start_under("ulimit -t 1000;", "run", LIBRARY, "add", "--global", 2,
                                 "x=iota:2", "amount=1", "--keep", "x=b")
        fetched = self.heddle("buffers", "get", "b")
        self.assertEqual(fetched.stdout.split(), ["1", "2"])
        self.assertIn("limit on CPU time", fetched.stderr)
        self.heddle("buffers", "rm", "b")
        wait_until(lambda: not self.heddle("devices").stderr, "a daemon without the limit")
        wait_for_exit(first)
        self.assertEqual(resource.prlimit(self.status()["pid"], resource.RLIMIT_CPU),
                         resource.getrlimit(resource.RLIMIT_CPU)[1:] * 2)

    def test_a_later_client_does_not_get_its_nice_value(self):
        self.start_under("nice -n 5")
        wait_until(lambda: not self.heddle("devices").stderr, "a daemon without the nice value")
        self.assertLessEqual(os.getpriority(os.PRIO_PROCESS, self.status()["pid"]), os.nice(0))
