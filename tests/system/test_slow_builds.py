"""A slow build says so, and Ctrl-C ends it. The driver here never ends the builds in question."""

import json
import signal

from harness import HEDDLE, needs_cpu, read_any_line, wait_for_exit, wait_until
from scenarios import LIBRARY
from test_faulty_driver import FaultyDriverTest
from unmodified import ExecTest, scenario

ADD = (LIBRARY, "add", "--global", 64, "x=iota:64", "amount=1")
INSTRUMENTED = "still building kernel add with its instruments"


@needs_cpu
class SlowBuilds(ExecTest, FaultyDriverTest):
    def hang_on(self, text):
        self.start_faulty(call="hang clBuildProgram 0", text=text, private_cache=True)

    def await_notice(self, process, text):
        while text not in (line := read_any_line(process.stderr)):
            self.assertTrue(line, f"it ended without saying: {text}")

    def busy_worker(self):
        return wait_until(lambda: [worker["pid"] for worker in self.status()["workers"]
                                   if worker["state"] == "busy"], "a worker to build")[0]

    def assert_announced_and_ended(self, process, text):
        self.await_notice(process, text)
        worker = self.busy_worker()
        process.send_signal(signal.SIGINT)
        result = self.finish(process, None)
        self.assertNotEqual(result.returncode, 0)
        wait_for_exit(worker)
        return result

    def test_a_plain_build(self):
        self.hang_on("never_built")
        source = self.write("slow.cl", "kernel void never_built(global int *x) { *x = 1; }")
        process = self.spawn(HEDDLE, "run", source, "never_built", "--global", 1, "x=zeros:1")
        self.assert_announced_and_ended(process, f"note: still building {source}")

    def test_an_instrumented_build(self):
        self.hang_on("heddle_resume")
        result = self.assert_announced_and_ended(self.spawn(HEDDLE, "check", *ADD, "--json"),
                                                 f"note: {INSTRUMENTED}")
        self.assertIn("interrupted", json.loads(result.stdout)["error"])
        self.assert_announced_and_ended(self.spawn_exec("--check", "--", *scenario("steps")),
                                        f"heddle: {INSTRUMENTED}")

    def test_a_build_for_a_new_condition(self):
        self.hang_on(f"{271828:x}")
        job = self.heddle_json("run", *ADD, "--break", "add")["job"]
        self.heddle("break", job, "add if amount == 271828")
        process = self.spawn(HEDDLE, "continue", job)
        self.await_notice(process, f"note: {INSTRUMENTED}")
        worker = self.busy_worker()
        process.send_signal(signal.SIGINT)
        self.finish(process, -signal.SIGINT)
        self.heddle("cancel", job)
        wait_for_exit(worker)

    def test_under_exec_a_plain_build_is_silent(self):
        """Its build is slow by the time that one which started later is."""
        self.hang_on("FROM_HEADER")
        quiet = self.spawn_exec("--resumable", "--", *scenario("steps"))
        worker = self.busy_worker()
        source = self.write("slow.cl", "kernel void FROM_HEADER(global int *x) { *x = 1; }")
        self.await_notice(self.spawn(HEDDLE, "info", source), "note: still building")
        quiet.send_signal(signal.SIGINT)
        self.assertEqual(quiet.communicate(), ("", ""))
        wait_for_exit(worker)
