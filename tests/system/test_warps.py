"""Warps in the debugger, and lanes that wait for each other. A CPU simulates the warps."""

import numpy as np

from harness import TEST_KERNELS, needs_cpu
from inspection import InspectionTest, named_lines

SOURCE = TEST_KERNELS / "warps.cl"
LINE = named_lines(SOURCE)


class WarpTest(InspectionTest):
    def setUp(self):
        super().setUp()
        self.width = self.warp_width(on_cpu=8)

    def connect(self):
        self.use_class_daemon()

    def launch(self, kernel, *arguments, warps=True):
        """Two groups of two warps."""
        return [SOURCE, kernel, "-D", f"WIDTH={self.width}", "--groups", 2, "--local",
                2 * self.width, *arguments, *(["--vector-width", self.width] if warps else [])]


class Holding(WarpTest):
    def stop_at(self, place, *options, **launch):
        return self.start(*self.launch("uneven", f"out=zeros:{4 * self.width}", **launch),
                          "--break", place, *options)

    def assert_finishes_in_lockstep(self):
        i = np.arange(4 * self.width) % (2 * self.width)
        lane = i % self.width
        neighbour = i - lane + (lane + 1) % self.width
        self.assert_finishes_with("out", neighbour + lane * (lane - 1) // 2)

    def test_one_lane_at_a_breakpoint_holds_its_warp_and_no_other(self):
        stop = self.stop_at(f"{LINE['add']} if $thread == 5 && n == 3")
        self.assertEqual((stop["reason"], stop["thread"], stop["threads"]), ("breakpoint", 5, 1))
        self.assertEqual(self.rows("--select", "$line, sum", "--ids", f"0-{self.width - 1}"),
                         [(LINE["exchange"], sum(range(lane))) for lane in range(4)] +
                         [(LINE["add"], sum(range(3)))] * (self.width - 4))
        self.assertEqual(self.counts("state", "--where", f"$thread >= {self.width}"),
                         {"completed": 3 * self.width})
        self.assert_finishes_in_lockstep()

    def test_lanes_that_step_out_of_a_loop_wait_for_the_rest(self):
        self.stop_at(LINE["first"])
        for _ in range(8):
            self.assertNotIn("note", self.ask("step"))
        self.assertEqual(self.counts("line"),
                         {LINE["exchange"]: 4 * 4, LINE["add"]: 4 * (self.width - 4)})
        self.assert_finishes_in_lockstep()

    def test_whole_warps_move_without_a_note(self):
        self.stop_at(LINE["first"])
        self.assertNotIn("note", self.ask("step", "--where", "$vector == 1"))
        self.text("freeze", "--ids", f"0-{self.width - 1}")
        report = self.ask("continue", "--where", "group.x == 0")
        self.assertEqual((report["stop"]["reason"], report.get("note")), ("held", None))
        self.text("thaw")
        self.assert_finishes_in_lockstep()

    def test_stepping_one_lane_splits_its_warp(self):
        self.stop_at(LINE["first"])
        self.assertRegex(self.text("step", "--ids", self.width).stderr,
                         rf"split a warp.* thread {self.width + 1}\b")
        self.assertEqual(self.counts("line")[LINE["first"]], 4 * self.width - 1)
        self.text("cancel")

    def test_freezing_one_lane_splits_its_warp(self):
        self.stop_at(LINE["first"])
        self.text("freeze", "--ids", 3)
        self.assertRegex(self.ask("continue")["note"], r"split a warp.* thread 3\b")
        self.assertEqual(self.counts("state"), {"active": 1, "completed": 4 * self.width - 1})
        self.text("cancel")

    def test_a_warp_can_be_split_before_it_starts(self):
        self.stop_at(LINE["first"], "--active-groups", 1)
        self.text("delete")
        self.text("freeze", "--ids", 3 * self.width)
        self.assertRegex(self.ask("continue")["note"], rf"split a warp.* thread {3 * self.width}\b")
        self.text("cancel")

    @needs_cpu
    def test_without_warps_there_is_nothing_to_split(self):
        self.stop_at(LINE["first"], warps=False)
        self.assertNotIn("note", self.ask("step", "--ids", 0))
        self.text("cancel")


class Copying(WarpTest):
    def test_every_lane_reads_a_struct_before_any_overwrites_it(self):
        launch = self.launch("rotate_structs", f"out=zeros:{4 * self.width}")
        for way in (["run", "--resumable"], ["check", "--assume-lockstep"]):
            with self.subTest(way[0]):
                report = self.heddle_json(*way, *launch, "--print", "out", "--device", self.device)
                self.assertEqual(report["data"]["out"], list(np.roll(range(self.width), 1)) * 4)


class Waiting(WarpTest):
    ways = 5

    def result(self, name, *launch):
        report = self.heddle_json("run", *self.launch(*launch), "--resumable", "--print", name,
                                  "--timeout=20s", "--device", self.device)
        self.assertEqual(report["state"], "done", report)
        return report["data"][name]

    def test_a_lock_that_is_held_within_the_warp_is_released(self):
        for kernel in ("naive_lock", "careful_lock"):
            with self.subTest(kernel):
                self.assertEqual(self.result("count", kernel, "lock=zeros:1", "count=zeros:1"),
                                 [4 * self.width])

    def test_the_holder_of_a_lock_can_be_stopped(self):
        self.start(*self.launch("naive_lock", "lock=zeros:1", "count=zeros:1"), "--groups=1",
                   f"--local={self.width}", "--timeout=20s", "--break", LINE["locked"])
        for count in range(3):
            self.assertEqual(self.column("count[0]", "--stopped"), [count])
            self.assertEqual(self.move("continue"), ("breakpoint", LINE["locked"]))
        self.assert_finishes_with("count", [self.width])

    def assert_flag_is_seen(self, way, setter):
        with self.subTest(way=way, setter=setter):
            self.assertEqual(
                self.result("flags", "flag", "flags=zeros:2", f"way={way}", f"setter={setter}"),
                [7, 7])

    def test_a_flag_from_another_warp_or_group_is_seen(self):
        self.assert_flag_is_seen(0, self.width)
        self.assert_flag_is_seen(0, 2 * self.width)

    def test_a_flag_from_another_lane_is_seen_however_it_is_awaited(self):
        for way in range(self.ways):
            self.assert_flag_is_seen(way, 1)

    def test_a_long_loop_that_awaits_nothing_keeps_its_warp(self):
        self.assertEqual(self.result("out", "long_and_uneven", f"out=zeros:{4 * self.width}"),
                         [5000, 0] * 2 * self.width)


class WaitingWithLittleFuel(Waiting):
    ways = 1

    def connect(self):
        self.start_daemon(env={"HEDDLE_TEST_FUEL": "100"})
