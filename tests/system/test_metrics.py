"""The metrics and the checks for life and readiness."""

import contextlib
import http.client
import os
import pwd
import re
import shutil
import signal
import socket
import subprocess
import unittest
from pathlib import Path

from harness import HEDDLED, PATIENCE_SECONDS, SOURCE_DIR, needs_cpu, wait_until
from scenarios import LIBRARY
from services import ServiceTest

USER = f'user="{pwd.getpwuid(os.geteuid()).pw_name}"'
MAX_CONNECTIONS = 32


class MonitorTest(ServiceTest):
    def start_monitored(self, host="127.0.0.1", **options):
        self.address = (host, self.reserve_port(host))
        name = f"[{host}]" if ":" in host else host
        self.start_daemon(sections=f"[metrics]\nlisten = {name}:{self.address[1]}\n", **options)

    def get(self, path):
        client = http.client.HTTPConnection(*self.address, timeout=PATIENCE_SECONDS)
        with contextlib.closing(client):
            client.request("GET", path)
            response = client.getresponse()
            return response.status, response.read().decode()

    def samples(self):
        lines = self.get("/metrics")[1].splitlines()
        return {series: float(value) for series, value in
                (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))}


class Metrics(MonitorTest):
    @needs_cpu  # a GPU would run the killed job again
    def test_they_count_what_happened(self):
        self.start_monitored(private_cache=True)
        device = f'device="{self.device}"'
        self.assert_a_job_runs()
        first = self.samples()
        self.run_kernel(LIBRARY, "add", "--global", 64, "x=iota:64", "amount=1", "--keep", "x=kept")
        self.assertEqual(self.samples()['heddle_cache_lookups_total{result="miss"}'],
                         first['heddle_cache_lookups_total{result="miss"}'])
        self.assertGreater(self.samples()['heddle_cache_lookups_total{result="hit"}'],
                           first['heddle_cache_lookups_total{result="hit"}'])
        self.assertGreater(first[f"heddle_device_busy_seconds_total{{{device}}}"], 0)

        client, _ = self.spawn_endless()
        self.assertEqual(self.samples()[f'heddle_jobs{{{USER},state="running"}}'], 1)
        self.assertEqual(self.samples()[f'heddle_workers{{{device},state="busy"}}'], 1)
        os.kill(*(worker["pid"] for worker in self.status()["workers"]
                  if worker["state"] == "busy"), signal.SIGKILL)
        self.finish(client, status=1)
        client, job = self.spawn_endless()
        self.heddle("cancel", job)
        self.finish(client, status=1)

        wait_until(lambda: not self.samples()[f"heddle_connections{{{USER}}}"], "clients to go")
        expected = {f'heddle_jobs_ended_total{{{USER},outcome="done"}}': 2,
                    f'heddle_jobs_ended_total{{{USER},outcome="failed"}}': 1,
                    f'heddle_jobs_ended_total{{{USER},outcome="cancelled"}}': 1,
                    f"heddle_worker_deaths_total{{{device}}}": 1,
                    f"heddle_buffers{{{USER}}}": 1, f"heddle_buffer_bytes{{{USER}}}": 256,
                    "heddle_job_run_seconds_count": 4, "heddle_job_wait_seconds_count": 4}
        samples = self.samples()
        self.assertEqual({series: samples[series] for series in expected}, expected)

        self.run_kernel(LIBRARY, "add", "--global", 64, "x=iota:64", "amount=1", "--break", "add")
        self.assertEqual(self.samples()[f'heddle_jobs{{{USER},state="stopped"}}'], 1)
        self.assertEqual(self.samples()[f'heddle_jobs{{{USER},state="running"}}'], 0)

    @unittest.skipUnless(shutil.which("promtool"), "needs promtool, from the package prometheus")
    def test_promtool_accepts_them(self):
        self.start_monitored()
        self.assert_a_job_runs()
        result = subprocess.run(["promtool", "check", "metrics"], input=self.get("/metrics")[1],
                                text=True, capture_output=True)
        self.assertEqual((result.returncode, result.stdout + result.stderr), (0, ""))

    def test_the_documentation_lists_them_all(self):
        self.start_monitored()
        listed = re.findall(r"`(heddle_\w+)`", (SOURCE_DIR / "docs/guides/service.md").read_text())
        self.assertEqual(set(listed), set(re.findall(r"# TYPE (\w+)", self.get("/metrics")[1])))

    def test_they_are_off_by_default(self):
        self.start_daemon()
        own = {os.readlink(link) for link in Path(f"/proc/{self.daemon.pid}/fd").iterdir()
               if link.exists()}
        rows = [row for table in Path("/proc/net").glob("tcp*")
                for row in table.read_text().splitlines()[1:]]
        self.assertFalse(own & {f"socket:[{row.split()[9]}]" for row in rows})


class Readiness(MonitorTest):
    def await_ready(self):
        wait_until(lambda: self.get("/readyz") == (200, "ready\n"), "the daemon to be ready")

    def assert_live_but_not_ready(self, reason):
        status, text = self.get("/readyz")
        self.assertEqual(status, 503)
        self.assertIn(reason, text)
        self.assertEqual(self.get("/livez")[0], 200)
        self.assertEqual(self.samples()["heddle_ready"], 0)

    def test_it_is_not_ready_while_draining(self):
        self.start_monitored(config={"drain_timeout": "1h"})
        self.await_ready()
        self.spawn_endless()
        self.begin_drain()
        self.assert_live_but_not_ready("shutting down")

    def test_it_is_not_ready_until_a_driver_appears(self):
        self.hide_drivers()
        self.start_monitored(wait=False)
        self.await_log("will keep looking")
        self.assert_live_but_not_ready("found no OpenCL device")
        self.offer_drivers()
        self.await_ready()
        self.assert_a_job_runs()

    def test_it_is_not_ready_while_workers_cannot_start_and_recovers_without_a_job(self):
        self.hide_drivers()
        self.offer_drivers()
        self.start_monitored()
        if len(self.heddle_json("devices")["devices"]) > 1:
            self.skipTest("needs a machine with one device")
        children = Path(f"/proc/{self.daemon.pid}/task/{self.daemon.pid}/children")
        wait_until(lambda: not children.read_text(), "the daemon's own trial of the device")
        self.hide_drivers()
        self.finish(self.spawn_addition(1), status=1)
        self.assert_live_but_not_ready("the device is gone")
        self.assertRegex(self.get("/metrics")[1], r'heddle_device_up{device="0",name=".+"} 0')
        self.offer_drivers()
        self.await_ready()


class Server(MonitorTest):
    def connect(self):
        connection = socket.create_connection(self.address, PATIENCE_SECONDS)
        self.addCleanup(connection.close)
        return connection

    def exchange(self, request):
        connection = self.connect()
        connection.sendall(request)
        with connection.makefile("rb") as response:
            return response.read()

    def test_each_request_gets_its_status(self):
        self.start_monitored()
        for request, status in ((b"GET /livez?verbose HTTP/1.0\n\n", b"200"),
                                (b"GET /other HTTP/1.1\r\n\r\n", b"404"),
                                (b"POST /metrics HTTP/1.1\r\n\r\n", b"405"),
                                (b"GET\r\n\r\n", b"400"), (b"\r\n\r\n", b"400"),
                                (b"GET /livez HTTP/1.1\r\nX: " + b"x" * 20000, b"431")):
            with self.subTest(request[:30]):
                self.assertEqual(self.exchange(request).split()[1], status)
        self.assertTrue(self.exchange(b"HEAD /metrics HTTP/1.1\r\n\r\n").endswith(b"\r\n\r\n"))

    def test_stalled_connections_are_bounded_and_shut_nobody_out(self):
        self.start_monitored()
        descriptors = Path(f"/proc/{self.daemon.pid}/fd")
        before = len(os.listdir(descriptors))
        stalled = [self.connect() for _ in range(3 * MAX_CONNECTIONS)]
        self.assertEqual(self.get("/livez")[0], 200)
        self.assertLess(len(os.listdir(descriptors)), before + 2 * MAX_CONNECTIONS)
        self.assert_a_job_runs()
        self.assertEqual(stalled[-1].recv(1), b"")

    def test_it_listens_on_ipv6_too(self):
        try:
            socket.create_server(("::1", 0), family=socket.AF_INET6).close()
        except OSError:
            self.skipTest("this machine has no IPv6 loopback")
        self.start_monitored("::1")
        self.assertEqual(self.get("/livez"), (200, "live\n"))

    def test_a_port_in_use_stops_the_daemon(self):
        with socket.create_server(("127.0.0.1", 0)) as taken:
            address = f"127.0.0.1:{taken.getsockname()[1]}"
            config = self.write("heddled.conf", f"[metrics]\nlisten = {address}\n")
            result = self.execute(HEDDLED, "--config", config, status=1)
        self.assertIn(f"cannot serve metrics at {address}", result.stderr)
