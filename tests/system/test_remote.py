"""Two PoCL-Remote servers as the devices of one daemon.

pocld has no authentication and binds a port on every address, so the servers and the daemon run in
a network namespace that holds nothing but loopback. Clients reach the daemon by its socket's path.
"""

import json
import os
import shlex
import shutil
import signal
import subprocess
import unittest
from pathlib import Path

from harness import HEDDLED, needs_cpu, read_line, wait_until
from long_jobs import INTERMINABLE, LONG, SHORT, Churn, LongJobTest, groups_by_device

CACHE_HOME = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
PREFIX = Path(os.environ.get("HEDDLE_POCL_REMOTE") or CACHE_HOME / "heddle-pocl-remote").resolve()
POCLD = PREFIX / "bin/pocld"
DRIVERS = {"OCL_ICD_VENDORS": str(PREFIX / "etc/OpenCL/vendors")}
PORTS = (11000, 11010)
TCP_LISTEN = "0A"


def listening_ports(pid):
    """In the process's network namespace."""
    rows = [line.split() for line in Path(f"/proc/{pid}/net/tcp").read_text().splitlines()[1:]]
    return {int(row[1].partition(":")[2], 16) for row in rows if row[3] == TCP_LISTEN}


@needs_cpu
@unittest.skipUnless(POCLD.exists(), f"there is no {POCLD}; deploy/pocl-remote installs it")
class RemoteDevices(LongJobTest):
    def setUp(self):
        super().setUp()
        self.environment.pop("OCL_ICD_FILENAMES", None)
        # Only the server's replies order the driver's threads. The sanitizer would list each word
        # that it excuses, and search that list for the next, which takes minutes for one buffer.
        rules = self.write("tsan.supp", "race:libpocl-devices-remote.so\n")
        self.environment["TSAN_OPTIONS"] = \
            f"{os.environ.get('TSAN_OPTIONS', '')}:suppressions={rules}:suppress_equal_addresses=0"
        self.inside = self.make_namespace()
        self.servers = [self.start_server(port) for port in PORTS]

        launcher = self.write("heddled-inside",
                              f'#!/bin/sh\nexec {shlex.join([*self.inside, str(HEDDLED)])} "$@"\n')
        launcher.chmod(0o755)
        addresses = {f"POCL_REMOTE{index}_PARAMETERS": f"127.0.0.1:{port}/0"
                     for index, port in enumerate(PORTS)}
        self.start_daemon(program=launcher, config={"remote_devices": "true", "readable": PREFIX},
                          sections=f"readable = {self.directory}/more-drivers\n",
                          env={**DRIVERS, **addresses, "POCL_DEVICES": "remote remote"})

    def test_a_missing_setting_is_named(self):
        environment = {**DRIVERS, "POCL_REMOTE0_PARAMETERS": f"127.0.0.1:{PORTS[0]}/0",
                       "POCL_DEVICES": "remote"}
        refusal = self.execute(*self.inside, HEDDLED, status=1, env=environment)
        self.assertIn("the settings remote_devices and readable", refusal.stderr)

    def make_namespace(self):
        """Returns the words that run a command in it."""
        ip = shutil.which("ip", path=f"{os.environ['PATH']}:/usr/sbin:/sbin")
        if not ip:
            self.skipTest("needs iproute2")
        is_root = os.geteuid() == 0
        holder = self.spawn("unshare", "--net", *([] if is_root else ["--map-root-user"]),
                            "sh", "-c", '"$0" link set lo up && echo ready && exec cat', ip,
                            stdin=subprocess.PIPE)
        if read_line(holder.stdout) != "ready\n":
            self.skipTest(f"cannot make a network namespace: {holder.communicate()[1].strip()}")
        self.assertNotEqual(os.readlink(f"/proc/{holder.pid}/ns/net"),
                            os.readlink("/proc/self/ns/net"))
        return ["nsenter", f"--target={holder.pid}", "--net",
                *([] if is_root else ["--user", "--preserve-credentials"])]

    def start_server(self, port):
        """As a batch process it does not preempt the thread that wakes it. A reply that overtakes
        that thread lets the driver corrupt its caller's stack: see
        docs/guides/remote.md."""
        log_path = self.directory / f"pocld-{port}.log"
        with open(log_path, "wb") as log:
            server = self.spawn(*self.inside, "chrt", "--batch", 0, POCLD, "-a", "127.0.0.1", "-p",
                                port, stdout=log, stderr=log,
                                env={**DRIVERS, "POCL_DEVICES": "cpu"})

        def listens():
            self.assertIsNone(server.poll(), log_path.read_text())
            return {port, port + 1} <= listening_ports(server.pid)

        wait_until(listens, "pocld to listen")
        return server

    def test_both_servers_take_part_and_the_result_is_exact(self):
        devices = self.heddle_json("devices")["devices"]
        self.assertEqual([device["shares_memory"] for device in devices], [False, False])
        for kernel in ("churn", "churn_by_group"):
            with self.subTest(kernel):
                churn = Churn(groups=1000, rounds=10_000, kernel=kernel)
                report = self.run_exactly(churn, "--device", "all")
                self.assertEqual(list(groups_by_device(report)), [0, 1])

    def test_a_job_outlives_a_servers_worker(self):
        client, _ = self.spawn_under_way([*LONG.arguments(), "--out", "y=y.npy"], [0, 1])
        os.kill(self.assigned_worker(1), signal.SIGKILL)
        report = json.loads(self.finish(client).stdout)
        self.assert_exact(LONG, report)
        self.assertEqual(groups_by_device(report), {0: LONG.groups})
        self.assertIn("device 1 was lost", report["note"])
        report = self.run_exactly(SHORT, "--device", "all")
        self.assertEqual(list(groups_by_device(report)), [0, 1], f"{report}\n{self.daemon.log()}")

    def test_a_job_that_lost_a_server_can_be_cancelled(self):
        """PoCL-Remote reports no error for a dead server, so the job cannot go on without it."""
        client, job = self.spawn_under_way(INTERMINABLE.arguments(), [0, 1])
        self.servers[1].kill()
        self.servers[1].wait()
        self.assertEqual(self.heddle_json("cancel", job["job"])["state"], "cancelled")
        self.finish(client, status=1)
