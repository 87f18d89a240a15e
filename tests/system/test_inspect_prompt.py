"""`heddle debug` and `heddle attach`: scripted, and on a terminal."""

import json
import signal
import subprocess

import numpy as np

from harness import HEDDLE, read_line
from inspection import (EVEN_LINE, EVEN_STATE, GATED, LINE, PLANE, THREADS, InspectionTest, stored,
                        tile, written)
from terminal import Terminal

PROMPT = "(heddle) "


def marker(place):
    return f"=>{LINE[place]:4}  "


class Scripts(InspectionTest):
    def debug(self, *commands, arguments=(), **options):
        script = [word for command in commands for word in ("-x", command)]
        return self.heddle("debug", *tile(), "--device", self.device, *arguments, *script,
                           **options)

    def documents(self, *commands, **options):
        """What each command prints with --json, after the first stop."""
        result = self.debug(*commands, arguments=["--json"], **options)
        return [json.loads(line) for line in result.stdout.splitlines()[1:]]

    def test_short_names_and_unquoted_expressions(self):
        _, _, _, _, table, value, quoted, _, stack, breakpoints = self.documents(
            f"b {LINE['add']}", "c", "set var mine = 1 --where lid.x == 1",
            "flag --ids 1, 3",
            f'threads --where state == "{EVEN_STATE}" || flagged --group-by line '
            '--select count(), min(i)',
            "p --thread 5 x[i] * 2", "p 'mine - -1'", "d", "bt", "info breakpoints")
        self.assertEqual([list(row.values()) for row in table["rows"]],
                         [[LINE["add"], 2, 1], [EVEN_LINE, THREADS // 2, 0]])
        self.assertEqual([value["values"][0]["value"], quoted["values"][0]["value"]], [10, 2])
        self.assertEqual((stack["thread"], stack["frames"][0]["line"]), (1, LINE["add"]))
        self.assertEqual(breakpoints["breakpoints"], [])
        self.assert_leaves_nothing()

    def test_the_focus_follows_thread_up_and_down(self):
        documents = self.documents(f"u {LINE['call']}", "thread 70", "s", "p value", "up", "p l",
                                   "down", "n", "info locals", "fin", "p i")
        self.assertEqual([document["values"][0]["value"] for document in documents
                          if "values" in document], [70, 6, 70])
        self.assertEqual([local["value"] for local in documents[8]["locals"]], [70, 140])
        self.assertEqual([documents[4][member] for member in ("job", "thread", "frame", "line")],
                         [documents[0]["job"], 70, 1, LINE["call"]])

    def test_results_come_when_the_job_ends(self):
        result = self.debug("n", "c", "q", arguments=["--out", "y=y.npy"])
        self.assertLess(result.stdout.index(marker("entry")), result.stdout.index(marker("second")))
        np.testing.assert_array_equal(np.load(self.directory / "y.npy"), written(stored()))
        self.assert_leaves_nothing()

    def test_a_failed_command_fails_the_script_but_does_not_end_it(self):
        result = self.debug("p mien", "thraeds", "de", "up", "p 6 * 7", status=2)
        for complaint in ["mien", "did you mean 'threads'", "could be delete, detach", "outermost"]:
            self.assertIn(complaint, result.stderr)
        self.assertTrue(result.stdout.endswith("42\n"), result.stdout)
        self.debug("p 1", arguments=["--break", "absent"], status=2)
        self.assert_leaves_nothing()

    def test_a_script_as_an_editor_saves_it_is_read_from_stdin(self):
        script = self.write("script", "\ufeff# one step\r\nn\r\n\r\n  p i + 1 \r\ndetach")
        with open(script) as commands:
            result = self.debug(stdin=commands)
        self.assertTrue(result.stdout.endswith("\n1\n"), result.stdout)
        (self.job,) = self.job_states()
        self.assertEqual(self.counts("$line"), {LINE["second"]: THREADS})

        result = self.text("attach", "-x", "n", "-x", "l", "-x", "l")
        self.assertIn(f"job {self.job} is left stopped", result.stderr)
        listed = [int(line[2:6]) for line in result.stdout.splitlines()[-22:]]
        self.assertEqual(listed, list(range(LINE["second"] - 4, LINE["second"] + 18)))
        self.assert_finishes_with("y", written(stored()))
        self.assertIn("has ended", self.text("attach", status=2).stderr)

    def test_output_is_shown_once(self):
        result = self.heddle("debug", *PLANE, "--device", self.device, "--break", LINE["plane"],
                             "-x", "n", "-x", "c")
        self.assertEqual([line for line in result.stdout.splitlines() if line.isalpha()],
                         ["before", "after"])

    def test_a_signal_cancels_the_job(self):
        debugger = self.spawn(HEDDLE, "debug", *tile(), "--device", self.device,
                              stdin=subprocess.PIPE)
        self.assertIn("stopped", read_line(debugger.stdout))
        debugger.send_signal(signal.SIGHUP)
        debugger.wait()
        self.finish(debugger, -signal.SIGHUP)
        self.assert_leaves_nothing()


class OnATerminal(InspectionTest):
    def open(self, *arguments):
        self.terminal = Terminal(self, HEDDLE, "debug", *arguments, "--device", self.device)
        return self.terminal.expect(PROMPT)

    def enter(self, keys):
        self.terminal.type(keys + "\n")
        return self.terminal.expect("\n") + self.terminal.expect(PROMPT)

    def test_editing_completion_and_history(self):
        self.assertIn(marker("entry"), self.open(*tile()))
        self.assertIn(marker("second"), self.enter("n"))
        self.assertIn(f"=>{LINE['second'] + 1:4}", self.enter(""))
        self.assertIn(marker("store"), self.enter(f"unt\t{LINE['store']}"))
        self.assertIn("\n81\n", self.enter("p squ\t[1] --thr\t9"))
        self.assertIn("\n81\n", self.enter("\x10"))
        self.assertIn(f"tile{THREADS}", self.enter("threads --gro\t$fu\t").replace(" ", ""))
        self.terminal.type("p $gid\t\t")
        self.terminal.expect("$gid.x  $gid.y  $gid.z")
        self.terminal.expect(PROMPT)
        self.terminal.type("\x03")
        self.terminal.expect(PROMPT)
        self.assertIn("unknown command", self.enter("nonsense"))
        self.assertIn("backtrace, bt", self.enter("help"))
        self.enter("p 6 * 7")
        self.terminal.type("\x04")
        self.assertIn("is cancelled", self.terminal.rest())
        self.assertEqual(self.terminal.process.returncode, 0)

        self.open(*tile())
        self.assertIn("\n42\n", self.enter("\x10"))
        self.terminal.type("c\n")
        self.assertIn("is done", self.terminal.rest())
        self.assertTrue((self.directory / "state/heddle/history").exists())
        self.assert_leaves_nothing()

    def test_ctrl_c_pauses(self):
        self.open(*GATED)
        self.terminal.type("c\n")
        self.terminal.expect("started")
        self.terminal.type("\x03")
        self.assertIn(marker("loop"), self.terminal.expect(marker("loop")))
        self.terminal.expect(PROMPT)
        self.enter("set gate[0] = 1")
        self.terminal.type("c\n")
        self.assertIn("is done", self.terminal.rest())
        self.assertEqual(self.terminal.process.returncode, 0)
