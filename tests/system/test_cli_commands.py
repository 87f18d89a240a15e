"""The commands of `heddle`: their output, exit status and signals."""

import csv
import io
import json
import os
import pty
import signal

import numpy as np
from harness import HEDDLE, SystemTest, needs_cpu, read_line, wait_readable, wait_until
from numpy.testing import assert_array_equal

SOURCE = """
kernel void ids(global int *x) {
  x[(get_global_id(1) - get_global_offset(1)) * get_global_size(0) + get_global_id(0) -
    get_global_offset(0)] = 100 * get_global_id(1) + get_global_id(0);
}
kernel void twice(global int *x) { x[get_global_id(0)] *= 2; }
kernel void greet(global int *x) { printf("hello %d\\n", *x); }
kernel void spin(volatile global int *x) { while (*x == 0) {} }
"""
VERBS = ["run", "wait", "cancel", "jobs", "devices", "buffers", "cache", "status", "shutdown"]
SPIN = ("k.cl", "spin", "--global", 1, "x=zeros:1")


def stop_ignoring_sigint():
    """A shell starts background commands, such as a test run, with it ignored."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)


class UsageTest(SystemTest):
    def test_help_and_version_need_no_daemon(self):
        overview = self.heddle("--help").stdout
        for verb in VERBS:
            self.assertIn(f"\n  {verb} ", overview)
            self.assertIn(f"usage: heddle {verb} ", self.heddle(verb, "--help").stdout)
        self.assertRegex(self.heddle("--version").stdout, r"^heddle \d+\.\d+\.\d+\n$")
        self.assertFalse(self.on_demand_socket.exists())

    def test_mistakes_are_named(self):
        run = ["run", "k.cl", "k"]
        for words, message in [
                ([], "a command is missing"),
                (["devcies"], "did you mean 'devices'?"),
                (["\x1b[2J"], "'\\x1b[2J'"),
                (["devices", "extra"], "unexpected 'extra'"),
                (["devices", "--csv", "--json"], "together"),
                (["cancel", "1", "--csv"], "does not take --csv"),
                (["wait", "seven"], "not a job's number"),
                (["buffers", "rm"], "usage: heddle buffers"),
                (["run", "k.cl"], "usage: heddle run"),
                (run + ["--golbal", "1"], "did you mean '--global'?"),
                (run + ["--global"], "--global needs a value"),
                (run + ["--global", "0x10"], "at least 1"),
                (run + ["--global", "1,1,1,1"], "at most 3"),
                (run + ["--global", "-4"], "not a whole number"),
                (run + ["--global", "1", "--items", "1"], "--global already"),
                (run + ["--timeout", "soon"], "not a duration"),
                (run + ["--priority", "top"], "low, normal or high"),
                (run + ["--device", "gpu"], "auto, all"),
                (run + ["--detach", "--print", "x"], "heddle wait")]:
            with self.subTest(words):
                result = self.heddle(*words, status=2)
                self.assertIn(message, result.stderr)
                self.assertEqual(result.stdout, "")

    def test_status_and_shutdown_start_no_daemon(self):
        self.assertEqual(self.heddle_json("status"), {"running": False})
        self.assertEqual(self.heddle_json("shutdown"), {"stopped": False})
        self.assertFalse(self.on_demand_socket.exists())
        self.heddle("devices")
        self.assertTrue(self.heddle_json("status")["on_demand"])
        self.assertEqual(self.heddle_json("shutdown"), {"stopped": True})
        self.assertEqual(self.heddle_json("status"), {"running": False})

    def test_an_absent_daemon_is_status_3(self):
        url = f"ipc://{self.directory}/absent.sock"
        self.assertIn("absent.sock", self.heddle("--connect", url, "devices", status=3).stderr)
        document = self.heddle_json("status", "--connect", url, status=3)
        self.assertIn("absent.sock", document["error"])


class CommandTest(SystemTest):
    def setUp(self):
        super().setUp()
        self.start_daemon()
        self.write("k.cl", SOURCE)

    def run_json(self, *words, **options):
        return json.loads(self.run_kernel(*words, "--json", **options).stdout)

    def states(self):
        return [job["state"] for job in self.heddle_json("jobs")["jobs"]]

    def test_grid_options_and_the_report(self):
        job = self.run_json("k.cl", "ids", "x=zeros:2x8", "--items", "7x2", "--local", "4,1",
                            "--offset", "0,3", "--print", "x", "--priority", "low")
        assert_array_equal(job["data"]["x"], np.add.outer([300, 400], np.arange(8)))
        self.assertEqual((job["state"], job["global"], job["priority"]), ("done", [8, 2], "low"))
        self.assertEqual([(share["id"], share["groups"]) for share in job["devices"]],
                         [(self.device, 4)])
        self.assertGreater(job["seconds"], 0)

    def test_a_group_that_does_not_divide_the_grid_is_refused_with_the_ways_out(self):
        self.write("fixed.cl", "kernel __attribute__((reqd_work_group_size(8, 1, 1))) void k() {}")
        for words, lines in [
                (["k.cl", "twice", "x=zeros:10", "--global", "10x6", "--local", "4x4"],
                 ["--global 10,6 is not a multiple of --local 4,4",
                  "use --items 10,6 to round up to 12,8, or --local 2,3"]),
                (["fixed.cl", "k", "--global", 10],
                 ["--global 10 is not a multiple of the kernel's required group size, 8",
                  "use --items 10 to round up to 16"])]:
            refused = self.run_kernel(*words, "--json", status=2)
            self.assertEqual(json.loads(refused.stdout)["error"].splitlines(), lines)

    def test_bad_input_is_status_2(self):
        for words, message in [(["absent.cl", "k", "--global", 1], "absent.cl"),
                               (["k.cl", "thrice", "--global", 1], "thrice"),
                               (["k.cl", "twice"], "--global, --items or --groups")]:
            with self.subTest(message):
                self.assertIn(message, self.run_kernel(*words, "x=zeros:10", status=2).stderr)
        for words in (["wait", 99], ["cancel", 99], ["buffers", "get", "a"]):
            self.heddle(*words, status=2)

    def test_build_options_and_errors(self):
        self.write("include/b.h", "#define B 20\n")
        self.write("sum.cl", "#include <b.h>\nkernel void k(global int *x) {\n"
                             "  *x = A + B + __FAST_RELAXED_MATH__;\n}\n")
        words = ("sum.cl", "k", "--global", 1, "x=zeros:1", "--print", "x", "-I", "include",
                 "--cl-option=-cl-fast-relaxed-math")
        self.assertEqual(self.run_kernel(*words, "-DA=300").stdout, "321\n")
        failed = self.run_kernel(*words, "--json", status=1)
        self.assertIn("sum.cl:3:8", failed.stderr)
        self.assertEqual(json.loads(failed.stdout)["state"], "failed")

    def test_printf(self):
        words = ("k.cl", "greet", "--global", 1, "x=fill:1:7", "--print", "x")
        self.assertEqual(self.run_kernel(*words).stdout, "hello 7\n7\n")
        job = self.run_json(*words)
        self.assertEqual((job["output"], job["data"]), ("hello 7\n", {"x": [7]}))

    def test_a_failed_job_has_a_document_and_no_outputs(self):
        job = self.run_json(*SPIN, "--timeout", "100ms", "--out", "x=out.npy", status=1)
        self.assertEqual((job["state"], job["cause"]), ("failed", "timed-out"))
        self.assertFalse((self.directory / "out.npy").exists())

    def test_detach_and_wait(self):
        printed = self.run_kernel("k.cl", "greet", "--global", 1, "x=iota:2x2", "--detach").stdout
        self.assertRegex(printed, r"^\d+\n$")
        job = int(printed)
        self.assertEqual(self.heddle("wait", job, "--print", "x", "--csv").stdout,
                         "hello 0\n0,1\n2,3\n")
        self.assertEqual(self.heddle_json("wait", job, "--out", "x=out.npy")["state"], "done")
        assert_array_equal(np.load(self.directory / "out.npy"), [[0, 1], [2, 3]])
        self.heddle("wait", job, "--print", "y", status=2)
        self.assertIn("already ended", self.heddle("cancel", job).stderr)
        self.heddle("wait", job, "--print", "x", status=2)

    def test_a_signal_cancels_run(self):
        for count, number in enumerate((signal.SIGINT, signal.SIGTERM)):
            process = self.spawn_kernel(*SPIN, "--out", "x=out.npy", "--json",
                                        preexec_fn=stop_ignoring_sigint)
            wait_until(lambda: "running" in self.states(), "the job to start")
            process.send_signal(number)
            result = self.finish(process, -number)
            self.assertIn(number.name, result.stderr)
            self.assertEqual(json.loads(result.stdout)["state"], "cancelled")
            self.assertEqual(self.states(), ["cancelled"] * (count + 1))
            self.assertFalse((self.directory / "out.npy").exists())

    def test_wait_shows_progress_and_a_signal_leaves_the_job(self):
        job = int(self.run_kernel(*SPIN, "--detach").stdout)
        terminal, follower = pty.openpty()
        self.addCleanup(os.close, terminal)
        process = self.spawn(HEDDLE, "wait", job, stderr=follower, env={"TERM": "xterm"})
        os.close(follower)
        shown = b""
        while b"0%" not in shown:
            wait_readable(terminal, "a progress bar")
            shown += os.read(terminal, 4096)
        process.terminate()
        self.finish(process, -signal.SIGTERM)
        self.assertEqual(self.states(), ["running"])
        self.assertEqual(self.heddle_json("cancel", job)["state"], "cancelled")
        self.assertIn("cancelled", self.heddle("wait", job, "--print", "x", status=1).stderr)

    def test_jobs_watch_shows_each_change(self):
        process = self.spawn(HEDDLE, "jobs", "--watch", "--json")
        self.assertEqual(json.loads(read_line(process.stdout)), {"jobs": []})
        self.run_kernel("k.cl", "twice", "--global", 1, "x=zeros:1")
        while (job := json.loads(read_line(process.stdout))["jobs"][0])["state"] != "done":
            pass
        self.assertEqual(job["kernel"], "twice")

    def test_kept_buffers(self):
        self.run_kernel("k.cl", "twice", "--global", 6, "x=iota:2x3", "--keep", "x=a")
        self.run_kernel("k.cl", "twice", "--global", 6, "x=buf:a")
        [kept] = self.heddle_json("buffers")["buffers"]
        self.assertEqual((kept["label"], kept["type"], kept["shape"]), ("a", "int", [2, 3]))
        self.assertEqual(self.heddle("buffers", "get", "a").stdout, "0 4 8\n12 16 20\n")
        self.assertIn("--force", self.heddle("shutdown", status=2).stderr)
        self.heddle("buffers", "rm", "a", "absent", status=2)
        self.heddle("buffers", "get", "a", "a.npy")
        assert_array_equal(np.load(self.directory / "a.npy"), 4 * np.arange(6).reshape(2, 3))
        self.assertEqual(self.heddle_json("buffers", "rm", "a"), {"removed": ["a"]})
        self.assertEqual(self.heddle_json("buffers"), {"buffers": []})

    def test_tables_agree_and_keep_names_as_text(self):
        self.write("=\x1b,k.cl", SOURCE)
        self.run_kernel("=\x1b,k.cl", "twice", "--global", 1, "x=zeros:1", "--keep", "x=a")
        for verb, rows, key in [("devices", "devices", "name"), ("jobs", "jobs", "kernel"),
                                ("buffers", "buffers", "label"), ("cache", "entries", "device")]:
            with self.subTest(verb):
                names = [row[key] for row in self.heddle_json(verb)[rows]]
                table = csv.DictReader(io.StringIO(self.heddle(verb, "--csv").stdout))
                self.assertEqual([row[key] for row in table], names)
                text = self.heddle(verb).stdout
                self.assertIn(names[0], text)
                self.assertNotIn("\x1b", text)
        self.assertIn("\"'=\\x1b,k.cl\"", self.heddle("jobs", "--csv").stdout)
        self.assertRegex(self.heddle("status").stdout, rf"pid +{self.daemon.pid}\n")

    def test_cache_clear(self):
        self.start_daemon(private_cache=True)
        words = ("k.cl", "twice", "--global", 1, "x=zeros:1")
        self.assertEqual([self.run_json(*words)["cache"] for _ in range(2)], ["miss", "hit"])
        self.assertEqual(self.heddle_json("cache", "clear")["entries"], [])

    @needs_cpu
    def test_a_split_is_summarised_and_traced(self):
        self.start_daemon("--cpu-partitions", 2)
        grid = ("--groups", 64, "--local", 1, "x=zeros:64", "--device", "0,1")
        run = self.heddle("run", "k.cl", "twice", *grid, "--trace", "trace.json")
        self.assertRegex(run.stderr, r"device 0 ran \d+ groups?, device 1 ran \d+ group")
        events = json.loads((self.directory / "trace.json").read_text())["traceEvents"]
        batches = [event for event in events if event["name"] == "batch"]
        self.assertEqual({batch["tid"] for batch in batches}, {0, 1})
        self.assertEqual(sum(batch["args"]["groups"] for batch in batches), 64)
        self.assertRegex(self.heddle("run", "k.cl", "greet", *grid).stderr, "not split: .*printf")
