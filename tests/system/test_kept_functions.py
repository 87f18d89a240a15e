"""The debugger, in functions that are too big to be inlined."""

import numpy as np

from harness import TEST_KERNELS, needs_cpu
from inspection import InspectionTest, named_lines

SOURCE = TEST_KERNELS / "kept_functions.cl"
LINE = named_lines(SOURCE)
THREADS = 128
IDS = np.arange(THREADS)


def middle(index):
    return 3 * index + 1


def outer(first=middle(IDS)):
    return first + middle(first[IDS ^ 1] % 16)


class KeptFunctions(InspectionTest):
    options = ()

    def connect(self):
        self.use_class_daemon()

    def launch(self, *options, shift=0):
        return self.start(SOURCE, "calls", "--global", THREADS, "--local", 64, f"shift={shift}",
                          f"table=iota:{THREADS}", f"out=zeros:{THREADS}", *self.options, *options)

    def stop_at(self, name):
        self.launch("--break", LINE[name])
        self.text("delete")

    def assert_stack(self, thread, *calls):
        frames = self.ask("backtrace", "--thread", thread)["frames"]
        self.assertEqual([(frame["function"], frame["line"]) for frame in frames],
                         [(function, LINE[name]) for function, name in calls])

    def assert_moves_to(self, name, *move):
        self.assertEqual(self.move(*move), ("step", LINE[name]))
        self.assertEqual(self.counts("line"), {LINE[name]: THREADS})

    def locals(self, thread, frame):
        found = self.ask("locals", "--thread", thread, "--frame", frame)["locals"]
        return {variable["name"]: variable["value"] for variable in found}

    def test_each_call_has_its_own_callers(self):
        self.launch("--break", "inner")
        for in_kernel in ("early", "late"):
            for in_outer in ("first", "second"):
                self.assert_stack(70, ("inner", "read"), ("middle", "middle"), ("outer", in_outer),
                                  ("calls", in_kernel))
                report = self.ask("continue", "--print", "out")
        np.testing.assert_array_equal(report["data"]["out"], 1001 * outer())

    def test_every_frame_has_its_variables(self):
        self.stop_at("late")
        self.move("until", LINE["second"])
        self.move("until", LINE["scale"])
        index = middle(70 ^ 1) % 16
        for frame, expected in enumerate([{"index": index, "found": index}, {"index": index},
                                          {"index": 70, "first": middle(70)},
                                          {"i": 70, "early": outer()[70]}]):
            self.assertLessEqual(expected.items(), self.locals(70, frame).items())
        self.assertEqual(self.column("by.base"), list(middle(IDS ^ 1) % 16))
        self.assert_finishes_with("out", 1001 * outer())

    def test_steps_go_in_over_and_out(self):
        self.stop_at("early")
        for name in ("first", "terms", "middle", "read", "scale"):
            self.assert_moves_to(name, "step")
        self.assert_moves_to("middle", "finish")
        self.assert_moves_to("first", "finish")
        for name in ("post", "barrier", "second"):
            self.assert_moves_to(name, "next")
        self.assert_moves_to("early", "finish")
        for name in ("late", "out"):
            self.assert_moves_to(name, "next")
        self.assert_finishes_with("out", 1001 * outer())

    def test_next_leaves_a_function_at_its_end(self):
        self.stop_at("found")
        self.assert_moves_to("middle", "next")
        self.assert_finishes_with("out", 1001 * outer())

    def test_set_changes_a_variable_and_a_struct_parameter(self):
        self.stop_at("scale")
        self.text("set", "found = 500", "--ids", 3)
        self.text("set", "by.scale = 10", "--ids", 70)
        first = middle(IDS)
        first[3], first[70] = 500 * 2 + 3 + 1, 70 * 10 + 70 + 1
        self.assert_finishes_with("out", outer(first) + 1000 * outer())

    def test_a_condition_stops_one_thread_and_its_group_waits_at_the_barrier(self):
        stop = self.launch("--break", f"{LINE['scale']} if by.base == 70 && table[index] == found")
        self.assertEqual((stop["thread"], stop["threads"], stop["function"]), (70, 1, "inner"))
        self.assertEqual(self.counts("state", "--ids", "0-63"), {"completed": 64})
        self.assertEqual(self.ask("thread", 127)["state"], "blocked")
        self.assert_stack(127, ("outer", "barrier"), ("calls", "early"))
        self.assert_finishes_with("out", 1001 * outer())

    def test_a_fault_names_its_access_and_its_callers(self):
        stop = self.launch("--resumable", shift=2)
        self.assertEqual((stop["reason"], stop["threads"]), ("fault", 2))
        self.assertRegex(stop["message"], rf"thread 126 read table\[128\].* {THREADS} ")
        self.assert_stack(127, ("inner", "read"), ("middle", "middle"), ("outer", "first"),
                          ("calls", "late"))
        self.assertEqual(self.locals(127, 3)["early"], outer()[127])
        self.text("cancel")


@needs_cpu
class KeptFunctionsInSimulatedWarps(KeptFunctions):
    options = ("--vector-width", 16)
