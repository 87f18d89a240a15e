"""The daemon's signals, and what it tells a service manager."""

import json
import os
import signal
import socket
import unittest
from pathlib import Path

import numpy as np

from harness import HEDDLE, HEDDLED, PATIENCE_SECONDS, read_line, wait_until
from scenarios import LIBRARY
from services import BUILT_WITH_SYSTEMD, ServiceTest
from test_protocol import Client, field, request

PING = 26
ADD = (LIBRARY, "add", "--global", 64, "x=iota:64", "amount=5")
SECOND_DRIVER = Path("/usr/lib/oclgrind/liboclgrind-rt-icd.so")
# A drain that is held up outlasts the tests' patience.
PATIENT = {"drain_timeout": "1h", "max_workers": 1}


def sockets_of(pid):
    return sum(path.is_socket() for path in Path(f"/proc/{pid}/fd").iterdir())


class Signals(ServiceTest):
    def assert_exits(self):
        self.assertEqual(self.daemon.process.wait(PATIENCE_SECONDS), 0, self.daemon.log())

    def test_a_hangup_reloads_and_a_bad_file_changes_nothing(self):
        self.start_daemon()
        self.daemon.configure(sections="[limits]\nmemory = 1K\n")
        self.daemon.process.send_signal(signal.SIGHUP)
        self.await_log("read the settings again")
        self.assertIn("memory", self.finish(self.spawn_addition(1), status=2).stderr)
        self.daemon.configure({"nonsense": 1})
        self.daemon.process.send_signal(signal.SIGHUP)
        self.await_log("heddled.conf:3")
        self.assertIn("memory", self.finish(self.spawn_addition(1), status=2).stderr)

    def test_a_drain_finishes_running_and_queued_jobs_and_refuses_new_ones(self):
        self.start_daemon(config=PATIENT)
        self.freeze_worker()
        clients = {amount: self.spawn_addition(amount) for amount in (2, 3)}
        self.await_unfinished_jobs(2)
        self.begin_drain()
        self.assertIn("shutting down", self.finish(self.spawn_addition(4), status=None).stderr)
        self.assertFalse((self.directory / "sum4.npy").exists())
        self.thaw_worker()
        for amount, client in clients.items():
            self.finish_addition(client, amount)
        self.assert_exits()

    def test_a_drain_lets_a_detached_jobs_results_be_fetched(self):
        self.start_daemon("--separate-memory", config=PATIENT)
        self.freeze_worker()
        job = int(self.run_kernel(*ADD, "--detach").stdout)
        self.begin_drain()
        waiter = self.spawn(HEDDLE, "wait", job, "--out", "x=x.npy")
        wait_until(lambda: sockets_of(waiter.pid) >= 2 and self.status()["clients"] == 2,
                   "the waiter to connect")
        self.thaw_worker()
        self.finish(waiter)
        np.testing.assert_array_equal(np.load(self.directory / "x.npy"), np.arange(64) + 5)
        self.assert_exits()

    def test_a_drain_waits_for_a_client_that_has_yet_to_ask(self):
        self.start_daemon(config=PATIENT)
        client = Client(self)
        self.begin_drain()
        client.main.sendall(request(2, PING, b""))
        self.assertEqual(client.reply(), field(1, 2))
        self.assert_exits()

    def test_idle_clients_stopped_jobs_and_their_dependants_do_not_hold_up_a_drain(self):
        self.start_daemon(config={"drain_timeout": "1h"})
        self.run_kernel(*ADD, "--keep", "x=kept")
        on_kept = (LIBRARY, "add", "--global", 64, "x=buf:kept", "amount=1")
        stop = json.loads(self.run_kernel(*on_kept, "--break", "add", "--json").stdout)
        self.assertEqual(stop["state"], "stopped")
        self.run_kernel(*on_kept, "--detach")
        read_line(self.spawn(HEDDLE, "jobs", "--watch").stdout)
        self.begin_drain()
        self.assert_exits()

    def test_a_drain_ends_at_its_timeout(self):
        self.start_daemon(config={"drain_timeout": "100ms"})
        client, _ = self.spawn_endless()
        self.begin_drain()
        self.assert_exits()
        self.assertIn("drain_timeout", self.daemon.log())
        self.assertNotEqual(self.finish(client, status=None).returncode, 0)

    def test_a_second_signal_ends_a_drain(self):
        for number in (signal.SIGTERM, signal.SIGINT):
            with self.subTest(number):
                self.start_daemon(config=PATIENT)
                self.spawn_endless()
                self.begin_drain()
                self.assertEqual(self.status()["jobs_running"], 1)
                self.daemon.process.send_signal(number)
                self.assert_exits()

    def test_an_interrupt_ends_it_at_once(self):
        self.start_daemon(config=PATIENT)
        self.spawn_endless()
        self.daemon.process.send_signal(signal.SIGINT)
        self.assert_exits()

    def test_started_by_hand_it_does_not_wait_for_a_driver(self):
        self.hide_drivers()
        self.assertIn("found no OpenCL device", self.execute(HEDDLED, status=1).stderr)


@unittest.skipUnless(BUILT_WITH_SYSTEMD, "this build has no systemd support")
class Notifications(ServiceTest):
    def setUp(self):
        super().setUp()
        self.manager = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.addCleanup(self.manager.close)
        self.manager.bind(str(self.directory / "notify"))
        self.manager.settimeout(PATIENCE_SECONDS)
        self.supervised = {"NOTIFY_SOCKET": str(self.directory / "notify")}

    def receive(self, start):
        """Returns the fields of the next message that starts so."""
        while not (message := self.manager.recv(4096).decode()).startswith(start):
            pass
        return dict(line.split("=", 1) for line in message.splitlines())

    def test_it_reports_its_start_a_reload_and_its_stop(self):
        self.start_daemon(env=self.supervised, config={"drain_timeout": "1h"}, wait=False)
        self.receive("READY=1")
        self.assertEqual(self.status()["pid"], self.daemon.pid)

        self.daemon.configure({"nonsense": 1})
        self.daemon.process.send_signal(signal.SIGHUP)
        self.assertGreater(int(self.receive("RELOADING=1")["MONOTONIC_USEC"]), 0)
        self.receive("READY=1")
        self.assertIn("old settings", self.receive("STATUS=")["STATUS"])

        self.daemon.process.terminate()
        self.assertGreater(int(self.receive("STOPPING=1")["EXTEND_TIMEOUT_USEC"]), 3600e6)
        self.assertEqual(self.daemon.process.wait(PATIENCE_SECONDS), 0)

    def test_an_idle_daemon_feeds_the_watchdog(self):
        self.start_daemon(env={**self.supervised, "WATCHDOG_USEC": "300000"}, wait=False)
        self.receive("READY=1")
        for _ in range(5):
            self.receive("WATCHDOG=1")
        self.manager.close()

    def test_workers_do_not_inherit_the_managers_variables(self):
        self.start_daemon(env={**self.supervised, "WATCHDOG_USEC": "3600000000", "KEPT": "yes"})
        self.assert_a_job_runs()
        environment = Path(f"/proc/{self.worker_pids()[0]}/environ").read_text()
        self.assertIn("KEPT=yes", environment)
        self.assertNotRegex(environment, "NOTIFY_SOCKET|WATCHDOG")

    def test_a_daemon_started_on_demand_does_not_speak_for_its_clients_service(self):
        self.heddle("devices", env=self.supervised)
        self.manager.setblocking(False)
        self.assertRaises(BlockingIOError, self.manager.recv, 4096)

    def test_it_logs_to_stderr_unless_that_is_the_journal(self):
        self.start_daemon(env={"JOURNAL_STREAM": "1:1"})
        self.await_log("heddled: listening at")

    def test_it_waits_for_its_first_driver(self):
        self.hide_drivers()
        self.start_daemon(env=self.supervised, wait=False)
        self.receive("STATUS=found no OpenCL device")
        self.receive("READY=1")
        self.offer_drivers()
        self.receive("STATUS=ready")
        self.assert_a_job_runs()

    def test_it_asks_for_a_restart_to_offer_a_late_device_once_nothing_would_be_lost(self):
        if not SECOND_DRIVER.exists():
            self.skipTest("needs Oclgrind, as a second driver")
        self.hide_drivers()
        self.offer_drivers()
        self.start_daemon(env=self.supervised)
        self.run_kernel(*ADD, "--keep", "x=kept")
        (self.vendors / "late.icd").write_text(f"{SECOND_DRIVER}\n")
        self.daemon.process.send_signal(signal.SIGHUP)
        self.await_log("the devices are now")
        self.heddle("buffers", "rm", "kept")
        self.daemon.expected_status = os.EX_TEMPFAIL
        self.assertEqual(self.daemon.process.wait(PATIENCE_SECONDS), os.EX_TEMPFAIL)
