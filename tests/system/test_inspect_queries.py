"""The verbs that look at a stopped job."""

import numpy as np

from inspection import (EVEN_LINE, EVEN_STATE, GROUP, LINE, ODD_STATE, PLANE, SOURCE, SOURCE_LINES,
                        THREADS, InspectionTest, stored, tile)


class Threads(InspectionTest):
    def test_select_filter_sort_and_page(self):
        self.stop_tile_at("store")
        mine = stored()
        self.assertEqual(self.rows("--select", "$thread, mine, v.x + t.weight, squares[1], x[i]"),
                         [(i, mine[i], i + 0.5, (i % GROUP) ** 2, i) for i in range(THREADS)])
        self.assertEqual(self.column("i", "--where", "lid.x == 3", "--where", "group.x > 0"),
                         [67, 131, 195])
        self.assertEqual(self.column("i", "--ids", "3,10-12, 255"), [3, 10, 11, 12, 255])
        self.assertEqual(self.column("i", "--ids", "3,10-12", "--where", "i % 2"), [3, 11])
        self.assertEqual(self.column("mine", "--order-by=mine desc", "--offset", 2, "--limit", 5),
                         sorted(mine, reverse=True)[2:7])
        self.assertEqual(self.column("i", "--skip", THREADS - 1), [THREADS - 1])
        self.assertEqual(self.csv("threads", "--select", "i", "--limit", 0), [["i"]])

    def test_group_by_and_aggregates(self):
        self.stop_tile_at("store")
        groups = stored().reshape(-1, GROUP)
        self.assertEqual(
            self.rows("--group-by", "$group.x",
                      "--select", "count(), min(mine), max(mine), sum(mine), avg(mine)"),
            [(number, GROUP, group.min(), group.max(), group.sum(), group.mean())
             for number, group in enumerate(groups)])
        self.assertEqual(self.counts("i % 3"), dict(enumerate(np.bincount(np.arange(THREADS) % 3))))

    def test_equal_threads_merge_and_others_are_out_of_scope(self):
        self.stop_tile_at("add")
        half = THREADS // 2
        merged = [line.split() for line in self.text("threads").stdout.splitlines()[1:]]
        self.assertCountEqual(merged, [
            [str(half), "1", ODD_STATE, f"{SOURCE}:{LINE['add']}", "tile", "stopped"],
            [str(half), "0", EVEN_STATE, f"{SOURCE}:{EVEN_LINE}", "tile"]])
        self.assertEqual(self.column("i", "--stopped"), list(range(1, THREADS, 2)))
        self.assertEqual(self.column("half_of"),
                         [i % GROUP // 2 if i % 2 else None for i in range(THREADS)])
        self.assertEqual(self.csv("threads", "--select", "half_of", "--limit", 2),
                         [["half_of"], [""], ["0"]])
        result = self.text("threads", "--where", "half_of >= 0", "--select", "count()", "--csv")
        self.assertEqual(result.stdout, f"count()\n{half}\n")
        self.assertIn(f"out of scope in {half} threads", result.stderr)

    def test_awkward_numbers_survive_json_and_csv(self):
        x = np.zeros(THREADS, np.float32)
        x[:4] = np.nan, np.inf, -np.inf, -0.1
        np.save(self.directory / "x.npy", x)
        self.stop_tile_at("call", x="@x.npy")
        self.assertEqual(self.column("x[i]", "--limit", 4), ["NaN", "Infinity", "-Infinity", -0.1])
        self.assertEqual(self.column("$thread", "--where", "isnan(x[i])"), [0])
        self.assertEqual(self.rows("--select", "big, $stopped, 1.0 / 3", "--ids", 3),
                         [(str(2 ** 60 + 3), True, 1 / 3)])
        self.assertEqual(self.csv("threads", "--select", "squares[2], max(i, 9), v", "--ids", 3),
                         [["squares[2]", "max(i, 9)", "v"], ["-3", "9", "(3, 1, 2, 3)"]])

    def test_only_the_terminal_table_has_a_row_limit(self):
        threads = 1 << 18
        self.stop_tile_at("store", threads=threads)
        lines = self.text("threads", "--select", "i, mine, big", "--csv").stdout.splitlines()
        np.testing.assert_array_equal(np.loadtxt(lines[1:], delimiter=",", usecols=(0, 1)).T,
                                      [np.arange(threads), stored(threads)])
        self.assertEqual(self.column("i"), list(range(threads)))
        result = self.text("threads", "--select", "i")
        self.assertEqual(result.stdout.split(), ["i", *map(str, range(40))])
        self.assertIn(f"{threads - 40} more rows", result.stderr)
        self.assertEqual(self.text("threads").stdout.splitlines()[1].split()[0], str(threads))

    def test_coordinates_in_two_dimensions(self):
        self.start(*PLANE, "--break", LINE["plane"])
        width = self.ask("kernel")["vector_width"]
        expected = [(5 * gx + lx, 3 * gy + ly, lx, ly, gx, gy, *divmod(5 * ly + lx, width))
                    for gy in range(2) for gx in range(2) for ly in range(3) for lx in range(5)]
        self.assertEqual(
            self.rows("--select", "gid.x, gid.y, lid.x, lid.y, group.x, group.y, vector, lane"),
            expected)
        self.assertEqual(self.counts("state"), {"active": 60})
        self.assertEqual(self.column("count()", "--where", 'state == "unused"'),
                         [4 * (-15 % width)])
        thread = self.ask("thread", 52)
        self.assertEqual((*thread["gid"][:2], *thread["lid"][:2], *thread["group"][:2],
                          thread["vector"], thread["lane"]), expected[52])
        self.assertEqual((thread["group_size"], thread["stopped"]), ([5, 3, 1], True))
        self.assertIn("gid (7, 4, 0), lid (2, 1, 0)", self.text("thread", 52).stdout)

    def test_mistakes_are_named(self):
        self.stop_tile_at("store")
        error = self.text("threads", "--where", "i > mien", status=2).stderr.splitlines()
        (caret,) = [number for number, line in enumerate(error) if line.strip().startswith("^")]
        self.assertEqual(error[caret].index("^"), error[caret - 1].index("mien"))
        self.assertIn("squares", "".join(error[caret:]))
        self.assertIn("mien", self.ask("print", "mien", status=2)["error"])
        for arguments, complaint in [(["threads", "--ids", "9-3"], "backwards"),
                                     (["threads", "--ids", "1,,2"], "--ids"),
                                     (["threads", "--limit", "-1"], "--limit"),
                                     (["freeze", "--where", ""], "--where is empty"),
                                     (["thread", THREADS], str(THREADS)),
                                     (["print", f"x[{THREADS}]"], "out of bounds"),
                                     (["locals", "--frame", 5], "frame"),
                                     (["delete", 0], "no breakpoint 0"),
                                     (["list", 9999], f"ends at line {len(SOURCE_LINES)}")]:
            with self.subTest(arguments):
                self.assertIn(complaint, self.text(*arguments, status=2).stderr)
        self.heddle("threads", self.job + 1, status=2)


class OneThread(InspectionTest):
    def test_locals_and_the_stack_through_a_helper(self):
        self.stop_tile_at("return")
        frames = self.ask("backtrace", "--thread", 70)["frames"]
        self.assertEqual([(frame["function"], frame["line"]) for frame in frames],
                         [("twice", LINE["return"]), ("tile", LINE["call"])])
        self.assertEqual(self.text("backtrace").stdout.splitlines()[1],
                         f"#1  tile at {SOURCE}:{LINE['call']}")
        self.assertEqual(self.csv("locals", "--thread", 70)[1:],
                         [["value", "float", "70"], ["doubled", "float", "140"]])
        outer = {local["name"]: local["value"]
                 for local in self.ask("locals", "--thread", 70, "--frame", 1)["locals"]}
        self.assertEqual([outer[name] for name in ("i", "l", "v", "t", "squares")],
                         [70, 6, "(70, 1, 2, 3)", "{id: 70, weight: 0.5}", "[6, 36, -6]"])
        self.assertIn("float doubled = 0\n", self.text("locals").stdout)
        self.assertEqual(self.text("print", "-doubled + 1", "--thread", 5).stdout, "-9\n")
        values = self.ask("print", "i, v.x / 2", "--thread", 5, "--frame", 1)["values"]
        self.assertEqual([(value["type"], value["value"]) for value in values],
                         [("int", 5), ("float", 2.5)])


class Job(InspectionTest):
    def test_the_kernel_its_groups_and_its_source(self):
        self.stop_tile_at("store", "--active-groups", 3)
        kernel = self.ask("kernel")
        expected = {"kernel": "tile", "model": "tiled", "global": [THREADS], "local": [GROUP],
                    "threads": THREADS, "groups": 4, "active_groups": 3, "resumable": True}
        self.assertEqual({key: kernel[key] for key in expected}, expected)
        self.assertEqual([kernel["properties"][name] for name in ("barriers", "prints")],
                         [True, False])
        self.assertRegex(self.text("kernel").stdout, r"model +tiled")
        self.assertEqual([row[0] for row in self.csv("groups")[1:]], ["0", "1", "2"])
        self.assertEqual(self.counts("state"), {"active": 3 * GROUP, "not-started": GROUP})
        self.assertIn(f"=>{LINE['store']:4}  {SOURCE_LINES[LINE['store'] - 1]}\n",
                      self.text("list").stdout)
        self.assertEqual([line["text"] for line in self.ask("list", "inspect.cl")["lines"]],
                         SOURCE_LINES)
        self.assertEqual([line["line"] for line in self.ask("list", "inspect.cl:3-5")["lines"]],
                         [3, 4, 5])
        self.assertRegex(self.heddle("jobs").stdout, f"stopped .*inspect.cl:{LINE['store']}")

    def test_a_kernel_without_groups_is_flat(self):
        self.start(*PLANE, "--break", LINE["plane"])
        kernel = self.ask("kernel")
        self.assertEqual((kernel["model"], kernel["group_counts"], kernel["group_size"]),
                         ("flat", [2, 2], 15))

    def test_a_stopped_job_holds_up_no_other(self):
        self.stop_tile_at("store")
        self.assert_a_job_runs()
        other = self.heddle_json("run", *tile(), "--resumable", "--device", self.device)
        self.assertEqual((other["state"], self.job_states()[self.job]), ("done", "stopped"))
