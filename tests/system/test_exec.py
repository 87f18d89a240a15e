"""`heddle exec` and the OpenCL driver, with a plain C program."""

import json
import os
import signal
import sys
from pathlib import Path

from harness import HEDDLE, needs_cpu, read_line, wait_until
from terminal import Terminal
from unmodified import AFTER_STEPS, DRIVER, IOTA, PROGRAM, SOURCE, ExecTest, numbers, scenario

STORE = next(number for number, line in enumerate(SOURCE.read_text().splitlines(), 1)
             if "@store" in line)


class Command(ExecTest):
    def setUp(self):
        super().setUp()
        self.start_daemon()

    def test_the_status_and_the_streams_are_the_programs(self):
        with open(self.write("input", "in\n")) as stdin:
            result = self.exec("--json", "sh", "-c", 'cat; echo "$0" >&2; exit 7', "--help",
                               stdin=stdin, status=7)
        self.assertEqual((result.stdout, result.stderr), ("in\n", "--help\n"))

    def test_other_statuses_are_a_shells(self):
        self.exec("--", "sh", "-c", "kill -KILL $$", status=128 + signal.SIGKILL)
        self.assertIn("'no-such-program'", self.exec("--", "no-such-program", status=127).stderr)
        self.assertIn("denied", self.exec("--", self.write("text", "text"), status=126).stderr)

    def test_without_a_daemon_the_program_does_not_run(self):
        self.exec("--connect", f"ipc://{self.directory}/absent", "--", "touch", "ran", status=3)
        self.assertFalse((self.directory / "ran").exists())

    def test_a_signal_goes_to_the_program(self):
        process = self.spawn_exec("--", "sh", "-c", "echo ready; exec sleep 1000")
        read_line(process.stdout)
        process.terminate()
        self.finish(process, 128 + signal.SIGTERM)

    def test_a_program_may_outlive_ctrl_c(self):
        terminal = Terminal(self, HEDDLE, "exec", "--", sys.executable, "-c", (
            "import signal\n"
            "signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])\n"
            "print('ready')\n"
            "signal.sigwait([signal.SIGINT])\n"
            "print('caught')\n"
            "print(input().upper(), signal.sigpending())"))
        terminal.expect("ready")
        terminal.type("\x03")
        terminal.expect("caught")
        terminal.type("on\n")
        self.assertIn("ON set()", terminal.rest())
        self.assertEqual(terminal.process.returncode, 0)

    def test_bad_options_are_refused(self):
        self.write("file", "")
        for *options, message in [
                ("--on-fault", "go", "stop or skip"), ("--checks", "races", "the kinds are"),
                ("--break", "43", "KERNEL[:LINE]"), ("--break", "k.cl:4", "KERNEL[:LINE]"),
                ("--break", "add:0", "KERNEL[:LINE]"), ("--break", "add:4 if", "KERNEL[:LINE]"),
                ("--break", "add if a\nb", "one line"), ("--kernel", "", "one line"),
                ("--launch", "0..2", "counted from 1"), ("--launch", "2-3", "counted from 1"),
                ("--launch", "3..2", "ends before"), ("--launch", "1", "--launch", "2", "once"),
                ("--capture", "file", "Not a directory"), ("--dump-sources", "", "cannot write")]:
            with self.subTest(options):
                self.assertIn(message, self.exec(*options, "--", "true", status=2).stderr)
        self.assertIn("usage", self.exec("--resumable", status=2).stderr)

    def test_nothing_is_written_for_a_refused_command_line(self):
        script = self.write("script.sh", "exit 0\n")
        self.exec("--capture", "saved", "--launch", "0", "--", "true", status=2)
        self.exec("--dump-sources", "saved", "--report", script, "--", "sh", script, status=2)
        self.assertFalse((self.directory / "saved").exists())
        self.assertEqual(script.read_text(), "exit 0\n")

    def test_an_inner_exec_starts_afresh(self):
        result = self.exec("--resumable", "--break", "add", "--", HEDDLE, "exec", "--launch", 2,
                           "--kernel", "a*", "--kernel", "b", "--", "env", "-0")
        seen = dict(entry.split("=", 1) for entry in result.stdout.split("\0") if entry)
        names = ("HEDDLE_RESUMABLE", "HEDDLE_BREAK", "HEDDLE_LAUNCH", "HEDDLE_KERNEL")
        self.assertEqual([seen.get(name) for name in names], [None, None, "2..2", "a*\nb"])


class Running(ExecTest):
    def test_the_program_sees_its_own_platforms_on_a_daemon_started_for_it(self):
        result = self.exec("--", *scenario("list"))
        self.assertEqual(result.stdout, self.execute(*scenario("list")).stdout)
        self.assertRegex(result.stdout, r": [1-9]\n")

    def test_its_launches_are_jobs(self):
        self.start_daemon()
        for options in ([], ["--resumable"]):
            result = self.exec(*options, "--", *scenario("steps"))
            self.assert_prints(result, AFTER_STEPS)
            self.assertEqual(result.stderr, "")
        self.assertEqual(self.status()["jobs_ended"], 8)

    def test_a_daemon_ignores_heddles_own_driver(self):
        self.start_daemon()
        expected = self.heddle_json("devices")
        inner = self.exec("--", "env", "-u", "HEDDLE_URL", HEDDLE, "devices", "--json")
        self.assertEqual(json.loads(inner.stdout), expected)
        listed = f"{DRIVER}:{os.environ.get('OCL_ICD_FILENAMES', '')}"
        self.start_daemon(env={"OCL_ICD_FILENAMES": listed})
        self.assert_a_job_runs()
        for pid in self.worker_pids():
            self.assertNotIn(DRIVER.name, Path(f"/proc/{pid}/maps").read_text())

    @needs_cpu
    def test_one_device_stands_for_all(self):
        self.start_daemon("--cpu-partitions", 2)
        devices = self.heddle_json("devices")["devices"]
        if len(devices) != 2:
            self.skipTest("needs a machine whose only device is its CPU")
        self.assertEqual(self.exec("--all-devices", "--", *scenario("list")).stdout, "Heddle: 3\n")
        self.assert_prints(self.exec("--all-devices", "--", *scenario("steps")), AFTER_STEPS)
        shares = [[device["groups"] for device in job["devices"]]
                  for job in self.heddle_json("jobs")["jobs"]]
        self.assertEqual([(len(share), sum(share)) for share in shares], [(2, 16)] * 4)

    def test_a_forked_child_gets_errors(self):
        self.start_daemon()
        self.assert_prints(self.exec("--", *scenario("forked")), IOTA + 1)

    @needs_cpu
    def test_a_crash_is_explained_to_a_program_that_only_reads(self):
        self.start_daemon()
        result = self.exec("--", *scenario("crash"), status=1)
        self.assertRegex(result.stderr, "^heddle: .*shift")

    def test_a_failure_that_the_program_made_ends_no_later_command(self):
        self.start_daemon()
        result = self.exec("--", *scenario("called-off"))
        self.assert_prints(result, IOTA)
        self.assertEqual(result.stderr, "")

    def test_tuning_results_apply_only_on_request(self):
        self.start_daemon()
        source = self.write("size.cl", "kernel void size(global int *x) {\n"
                                       "  x[get_global_id(0)] = get_local_size(0);\n}\n")
        program = [PROGRAM, "group-size", source]
        untuned = self.exec("--", *program).stdout
        self.assertNotEqual(numbers(untuned), [2] * len(IOTA))
        self.heddle("tune", source, "size", "--global", len(IOTA), "--local", 2, "--device",
                    self.device, "-D", "BIAS=(3+4)", "-I", "headers", "--cl-option=-cl-mad-enable",
                    f"x=zeros:{len(IOTA)}")
        self.assertEqual(self.exec("--", *program, env={"HEDDLE_TUNED": "1"}).stdout, untuned)
        self.assert_prints(self.exec("--tuned", "--", *program), [2] * len(IOTA))

    def test_calls_fail_once_the_daemon_has_died(self):
        self.start_daemon()
        # The driver's connection lasts as long as the program, so nobody joins its ended thread.
        self.environment["TSAN_OPTIONS"] = \
            f"{os.environ.get('TSAN_OPTIONS', '')}:report_thread_leaks=0"
        process = self.spawn_exec("--", *scenario("endless"))
        wait_until(lambda: "running" in self.job_states().values() or process.poll() is not None,
                   "the kernel to start")
        self.daemon.kill()
        self.assertEqual([code < 0 for code in numbers(self.finish(process).stdout)], [True] * 3)


class Debugging(ExecTest):
    def setUp(self):
        super().setUp()
        self.start_daemon()

    def stops(self, *options, count):
        """The kernel and its `amount` at each stop of the scenario "steps"."""
        process = self.spawn_exec(*options, "--", *scenario("steps"))
        seen = []
        for _ in range(count):
            job = self.next_stop(process)
            seen += self.rows(job, "--stopped", "--select", "$function, amount", "--limit", 1)
            self.release(job)
        self.assert_prints(self.finish(process), AFTER_STEPS)
        return seen

    def test_a_breakpoint_stops_in_a_child_processes_kernel(self):
        process = self.spawn_exec("--break", f"add:{STORE} if amount == 10 && i == 7", "--",
                                  "sh", "-c", '"$@"; exit', "sh", *scenario("steps"))
        job = self.next_stop(process)
        self.assertEqual(self.rows(job, "--stopped", "--select", "i, before, $line"),
                         [(7, 16, STORE)])
        self.assertIn("x[i] = before + amount;", self.heddle("list", job).stdout)
        self.heddle("set", job, "before = -10", "--where", "$stopped")
        self.release(job)
        self.assert_prints(self.finish(process), [*AFTER_STEPS[:7], 100, *AFTER_STEPS[8:]])

    def test_launches_are_chosen_by_number(self):
        self.assertEqual(self.stops("--break", "add", "--break", "scale", "--launch", "2..3",
                                    count=2), [("scale", 2), ("add", 10)])

    def test_the_numbers_count_the_chosen_kernels(self):
        self.assertEqual(self.stops("--break", "add", "--break", "scale", "--kernel", "a?d",
                                    "--launch", "3..", count=1), [("add", 100)])

    def test_a_bad_range_in_the_variable_is_pointed_out(self):
        for text, bad in [("2-3", True), ("3..2", True), ("x", True), ("..2", False), ("", False)]:
            with self.subTest(text):
                result = self.exec("--", "env", f"HEDDLE_LAUNCH={text}", *scenario("steps"))
                self.assertEqual("ignoring HEDDLE_LAUNCH" in result.stderr, bad)

    def test_other_kernels_run_natively(self):
        self.exec("--resumable", "--kernel", "sc*", "--", *scenario("steps"))
        self.assertEqual({(job["kernel"], job["resumable"])
                          for job in self.heddle_json("jobs")["jobs"]},
                         {("add", False), ("scale", True)})

    def test_a_breakpoint_in_no_launched_kernel_is_pointed_out(self):
        result = self.exec("--break", "sacle:3", "--", *scenario("steps"))
        self.assert_prints(result, AFTER_STEPS)
        self.assertIn("sacle", result.stderr)

    def test_a_bad_breakpoint_fails_the_launch_and_says_why(self):
        for place, cause in [(f"add:{STORE} if nope", "nope"), ("add:900", "900")]:
            result = self.exec("--break", place, "--", *scenario("steps"), status=1)
            self.assertRegex(result.stderr, f"heddle: .*{cause}")

    def test_the_attach_line_works_where_the_daemon_is_unknown(self):
        process = self.spawn_exec("--connect", self.daemon.url, "--break", "scale", "--",
                                  *scenario("steps"), env={"HEDDLE_URL": ""})
        self.assertIn("stopped in scale", read_line(process.stderr))
        words = read_line(process.stderr).partition(": heddle ")[2].split()
        self.heddle(*words, "-x", "delete", "-x", "continue",
                    env={"HEDDLE_URL": f"ipc://{self.directory}/absent",
                         "XDG_STATE_HOME": str(self.directory)})
        self.assert_prints(self.finish(process), AFTER_STEPS)

    def test_sources_are_dumped(self):
        self.exec("--dump-sources", "new/sources", "--", *scenario("steps"))
        (dumped,) = (self.directory / "new/sources").glob("program-*.cl")
        self.assertEqual(dumped.read_text(), SOURCE.read_text())
