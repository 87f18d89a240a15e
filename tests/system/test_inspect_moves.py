"""Stopping a job, and the verbs that move and change its threads."""

import json
import signal

import numpy as np

from harness import DEVICE_KIND, HEDDLE, read_line, wait_until
from inspection import (GATED, GROUP, HAS_WARPS, LINE, PLANE, SOURCE_LINES, THREADS,
                        InspectionTest, stored, tile, written)
from long_jobs import INTERMINABLE, Churn, LongJobTest

OPENED = [i + 7 * (i % 2) for i in range(64)]
UNENDING = Churn(groups=1 << 22, rounds=10_000_000) if DEVICE_KIND == "gpu" else INTERMINABLE


class Running(InspectionTest):
    def test_a_stop_says_where_and_what_next(self):
        result = self.run_kernel(*tile(), "--break", LINE["blank"], "--out", "y=y.npy")
        (self.job,) = self.job_states()
        self.assertIn(f"job {self.job} stopped", result.stdout)
        self.assertIn(f"=>{LINE['call']:4}  {SOURCE_LINES[LINE['call'] - 1]}", result.stdout)
        for hint in [f"line {LINE['blank']} has no code", f"heddle threads {self.job}",
                     f"heddle wait {self.job}"]:
            self.assertIn(hint, result.stderr)
        self.assertEqual(self.move("wait", "--out", "y=y.npy"), ("breakpoint", LINE["call"]))
        self.assertFalse((self.directory / "y.npy").exists())
        self.assertIn(f"note: job {self.job} is done\n", self.text("continue").stderr)
        self.text("wait", "--out", "y=y.npy")
        np.testing.assert_array_equal(np.load(self.directory / "y.npy"), written(stored()))

    def test_a_job_that_never_stops_is_like_any_other(self):
        self.run_kernel(*tile(), "--active-groups", 1, "--out", "y=y.npy", "--keep", "y=kept")
        np.testing.assert_array_equal(np.load(self.directory / "y.npy"), written(stored()))
        np.testing.assert_array_equal(self.heddle_json("buffers", "get", "kept")["data"]["kept"],
                                      written(stored()))
        self.heddle("buffers", "rm", "kept")
        self.assert_leaves_nothing()

    def test_a_bad_breakpoint_is_bad_input(self):
        error = self.run_kernel(*tile(), "--break", f"{LINE['store']} if mien", status=2).stderr
        self.assertRegex(error, r"mien\n +\^")
        self.assertIn("absent", self.run_kernel(*tile(), "--break", "absent", status=2).stderr)
        self.assert_leaves_nothing()

    def test_a_condition_picks_a_thread_beyond_the_first_window(self):
        stop = self.start(*tile(), "--break", f"{LINE['store']} if i == 200", "--active-groups", 1)
        self.assertEqual((stop["threads"], stop["thread"], stop["function"]), (1, 200, "tile"))
        held = self.ask("kernel")["vector_width"] if HAS_WARPS else 1
        self.assertEqual(self.counts("state"),
                         {"completed": 3 * GROUP, "blocked": GROUP - held, "active": held})
        self.assertEqual(self.text("print", "mine").stdout, f"{stored()[200]:g}\n")
        self.assert_finishes_with("y", written(stored()))

    def test_a_grid_past_the_memory_budget_runs_a_window_at_a_time(self):
        self.start_daemon(config={"resumable_memory": "1M"})
        threads = 1 << 16
        self.stop_tile_at("store", threads=threads)
        active = self.ask("kernel")["active_groups"] * GROUP
        self.assertLess(active, threads // 4)
        self.assertEqual(self.counts("state"), {"active": active, "not-started": threads - active})
        self.assertEqual(self.ask("continue")["stop"]["thread"], active)
        self.assert_finishes_with("y", written(stored(threads)))

    def test_an_access_out_of_bounds_faults_its_thread(self):
        stop = self.start(*tile(shift=2), "--resumable")
        self.assertEqual((stop["reason"], stop["line"], stop["threads"]),
                         ("fault", LINE["write"], 2))
        self.assertEqual(self.column("$thread", "--where", 'state == "faulted"'), [254, 255])
        self.assertRegex(self.ask("thread", 255)["fault"], rf"y\[257\].* {THREADS} ")
        self.assertEqual(self.ask("cancel")["state"], "cancelled")

    def test_output_is_shown_once(self):
        report = self.heddle_json("run", *PLANE, "--break", LINE["plane"], "--device", self.device)
        self.job = report["job"]
        self.assertEqual(report["output"], "before\n")
        self.assertEqual(self.text("continue").stdout, "after\n")
        self.assertEqual(self.text("wait").stdout, "before\nafter\n")


class Stepping(InspectionTest):
    def test_step_enters_calls_and_finish_leaves_them(self):
        self.stop_tile_at("call")
        self.assertEqual(self.move("step"), ("step", LINE["helper"]))
        self.assertEqual(self.move("next"), ("step", LINE["return"]))
        self.move("finish")
        self.assertEqual(self.counts("$function"), {"tile": THREADS})
        self.assert_finishes_with("y", written(stored()))

    def test_next_passes_over_calls_and_threads_diverge(self):
        self.stop_tile_at("call")
        self.assertEqual(self.move("next"), ("step", LINE["branch"]))
        self.move("next")
        self.assertEqual(self.rows("--select", "$line, $state"),
                         [(LINE["store"], "active"), (LINE["odd"], "divergent")] * (THREADS // 2))

    def test_chosen_threads_move_alone(self):
        self.stop_tile_at("entry")
        self.assertEqual(self.move("until", LINE["write"], "--where", "group.x == 2"),
                         ("step", LINE["write"]))
        self.move("step", "--ids", 0)
        expected = np.full(THREADS, LINE["entry"])
        expected[0], expected[2 * GROUP:3 * GROUP] = LINE["second"], LINE["write"]
        np.testing.assert_array_equal(self.column("$line"), expected)
        self.assertEqual(self.column("shared[l]", "--where", "group.x == 2"),
                         list(stored()[2 * GROUP:3 * GROUP]))

    def test_breakpoints_come_and_go(self):
        self.stop_tile_at("entry")
        self.assertIn("breakpoint 2 in twice", self.text("break", "twice").stdout)
        self.assertIn("has no code", self.text("break", f"inspect.cl:{LINE['blank']}").stderr)
        self.assertEqual([(row["number"], row["line"]) for row in self.ask("break")["breakpoints"]],
                         [(1, LINE["entry"]), (2, LINE["helper"]), (3, LINE["call"])])
        self.assertEqual(self.ask("delete", 3)["deleted"], 1)
        self.text("delete", 3, status=2)
        self.assertEqual(self.move("continue"), ("breakpoint", LINE["helper"]))
        self.assertEqual(self.text("delete").stdout, "deleted 2 breakpoints\n")
        self.assertEqual(self.ask("continue")["state"], "done")
        self.text("threads", status=2)


class Changing(InspectionTest):
    def test_flags_stay_with_their_threads(self):
        self.stop_tile_at("call")
        self.assertEqual(self.text("flag", "--where", "i % 50 == 0").stdout, "flagged 6 threads\n")
        self.assertEqual(self.ask("unflag", "--ids", 100)["threads"], 1)
        self.move("step")
        self.assertEqual(self.column("$thread", "--where", "flagged"), [0, 50, 150, 200, 250])

    def test_a_frozen_thread_blocks_its_group_and_the_rest_finish(self):
        self.stop_tile_at("call")
        self.assertEqual(self.ask("freeze", "--where", "i == 70")["threads"], 1)
        self.assertEqual(self.move("continue")[0], "held")
        self.assertEqual(self.counts("state"),
                         {"completed": 3 * GROUP, "blocked": GROUP - 1, "active": 1})
        self.assertEqual(self.rows("--select", "$thread, $line", "--where", "frozen"),
                         [(70, LINE["call"])])
        self.assertEqual(self.text("print", "y[70]", "--thread", 70).stdout, "0\n")
        self.text("thaw")
        self.assert_finishes_with("y", written(stored()))

    def test_set_changes_variables_and_memory(self):
        self.stop_tile_at("call")
        self.assertEqual(self.ask("set", "x[i] = 1000", "--where", "i == 4")["threads"], 1)
        self.move("until", LINE["store"])
        self.text("set", "mine = -i", "--where", "lid.x == 9")
        self.move("until", LINE["write"])
        self.text("set", "shared[0] = 0.5f", "--ids", GROUP)
        expected = stored()
        expected[4], expected[GROUP] = 2000, 0.5
        expected[9::GROUP] = -np.arange(9, THREADS, GROUP)
        self.assert_finishes_with("y", written(expected))


class Endless(InspectionTest):
    def assert_odd_threads_spin_and_can_be_freed(self):
        self.assertEqual(self.column("$line", "--where", "$thread % 2"), [LINE["loop"]] * 32)
        self.assertEqual(self.counts("state", "--where", "$thread % 2 == 0"), {"completed": 32})
        self.text("set", "gate[0] = 7", "--ids", 1)
        self.assert_finishes_with("out", OPENED)

    def test_a_timeout_stops_it(self):
        self.assertEqual(self.start(*GATED, "--resumable", "--timeout", "300ms")["reason"],
                         "timeout")
        self.assert_odd_threads_spin_and_can_be_freed()

    def test_pause_shows_where_every_thread_is(self):
        self.job = int(self.run_kernel(*GATED, "--resumable", "--detach").stdout)
        waiter = self.spawn(HEDDLE, "wait", self.job)
        self.assertEqual(read_line(waiter.stdout), "started\n")
        self.assertIn("is running", self.text("threads", status=2).stderr)
        self.assertIn("thread 33 is in gated", self.text("pause", "--where", "i > 32").stdout)
        self.assertIn("stopped", self.finish(waiter).stdout)
        self.assertEqual(self.move("pause"), ("pause", LINE["loop"]))
        self.assert_odd_threads_spin_and_can_be_freed()

    def test_a_stop_is_reported_while_many_groups_spin_on_it(self):
        """The last group opens the gate, so every group must have its turns."""
        source = self.write("spin.cl", """kernel void spin(global volatile int *gate) {
          int total = get_global_id(0)
              * 2;
          if (total == 2 * 4095)
            gate[0] = 1;
          while (!gate[0]) {}
        }""")
        stop = self.start(source, "spin", "--global", 4096, "--local", 64, "gate=zeros:1",
                          "--break", 5)
        self.assertEqual((stop["reason"], stop["thread"], stop["threads"]), ("breakpoint", 4095, 1))
        self.assertEqual(self.counts("line"), {5: 1, 6: 4095})
        self.assertEqual(self.ask("break", 3)["breakpoints"][0]["line"], 4)
        self.assert_finishes_with("gate", [1])

    def test_ctrl_c_pauses_a_move(self):
        self.start(*GATED, "--resumable", "--timeout", "1h", "--break", "gated")
        mover = self.spawn(HEDDLE, "continue", self.job, "--json")
        wait_until(lambda: self.job_states()[self.job] == "running", "the job to run")
        mover.send_signal(signal.SIGINT)
        self.assertEqual(json.loads(self.finish(mover).stdout)["stop"]["reason"], "pause")

    def test_ctrl_c_cancels_a_run(self):
        runner = self.spawn_kernel(*GATED, "--resumable")
        self.assertEqual(read_line(runner.stdout), "started\n")
        runner.send_signal(signal.SIGINT)
        self.assertIn("cancelled", self.finish(runner, -signal.SIGINT).stderr)
        self.assert_leaves_nothing()


class Attaching(LongJobTest):
    def test_an_ordinary_job_answers_and_switches_builds(self):
        self.start_daemon()
        client, job = self.spawn_under_way(UNENDING.arguments(), [self.device])
        kernel = self.heddle_json("kernel", job["job"])
        self.assertEqual((kernel["kernel"], kernel["groups"], kernel["resumable"]),
                         ("churn", UNENDING.groups, False))
        self.assertIn("group", self.heddle_json("groups", job["job"])["columns"][0])
        self.assertIn("kernel void churn", self.heddle("list", job["job"]).stdout)
        self.heddle("threads", job["job"], status=2)

        result = self.heddle("attach", job["job"], "-x", "threads --group-by state --json")
        self.assertIn("is left stopped", result.stderr)
        states = {row["state"]: row["count()"]
                  for row in json.loads(result.stdout.splitlines()[-1])["rows"]}
        done = self.jobs()[job["job"]]["groups_done"]
        self.assertGreater(done, 0)
        self.assertEqual((states["completed"], sum(states.values())),
                         (done * UNENDING.local, UNENDING.items))
        self.heddle("attach", job["job"], "-x", "cancel")
        self.assertIn("cancelled", self.finish(client, status=1).stdout)
