"""Group sizes, partial groups and variants, from the command line."""

import json
import math

import numpy as np

from harness import TEST_KERNELS, SystemTest
from long_jobs import LongJobTest, groups_by_device

DISPATCH = TEST_KERNELS / "dispatch.cl"


class GroupSizeVerb(SystemTest):
    def test_a_size_is_described_without_a_daemon(self):
        report = self.heddle_json("group-size", "16x16", "--items", "100,32")
        self.assertEqual(report, {"size": [16, 16, 1], "text": "(16, 16)", "total": 256,
                                  "dimensions": 2, "hash": report["hash"], "groups": [7, 2, 1],
                                  "divides": False})
        self.assertEqual(self.heddle_json("group-size", "(16, 16, 1)")["hash"], report["hash"])
        self.assertRegex(self.heddle("group-size", "8,8,4").stdout, r"size:? +\(8, 8, 4\)")
        self.assertFalse(self.on_demand_socket.exists())

    def test_the_optimal_size_keeps_to_the_limits(self):
        for options, size in ((["1000", "--max", 16], [16, 1, 1]), (["4096x1"], [256, 1, 1]),
                              (["1,1,999", "--max-extent", "64,64,64"], [1, 1, 64])):
            self.assertEqual(self.heddle_json("group-size", "--items", *options)["size"], size)

    def test_limits_decide_the_exit_status(self):
        report = self.heddle_json("group-size", "65536x65536", "--max", 1024, status=1)
        self.assertEqual((report["valid"], report["total"]), (False, 1 << 32))
        self.start_daemon()
        limit = self.heddle_json("devices")["devices"][self.device]["max_group_size"]
        self.assertTrue(self.heddle_json("group-size", limit, "--device", self.device)["valid"])
        refusal = self.heddle("group-size", f"{limit},2", "--device", self.device, status=1)
        self.assertIn(f"limit of {limit}", refusal.stderr)

    def test_bad_input_is_refused(self):
        for words in ([], ["16x0"], ["(16"], ["--items", "0"], ["8", "--max", "0"]):
            self.heddle("group-size", *words, status=2)


class PartialGroups(LongJobTest):
    def load(self, name):
        return np.load(self.directory / f"{name}.npy")

    def visit(self, kernel, grid, *arguments):
        """Checks that each item ran once, in groups of a useful size. Returns the report."""
        items = math.prod(grid)
        report = self.heddle_json("run", DISPATCH, kernel, "--global", ",".join(map(str, grid)),
                                  f"visits=zeros:{items + 1}", "--out", "visits=visits.npy",
                                  *arguments)
        np.testing.assert_array_equal(self.load("visits"), [1] * items + [0])
        groups = math.prod(math.ceil(n / local) for n, local in zip(grid, report["local"]))
        self.assertEqual((report["global"], report["groups"]), (grid, groups))
        self.assertEqual(sum(groups_by_device(report).values()), groups)
        self.assertGreaterEqual(math.prod(report["local"]), 32)
        return report

    def visit_sized(self, grid, *arguments):
        report = self.visit("visit_sized", grid, f"facts=zeros:{math.prod(grid)}",
                            "--out", "facts=facts.npy", *arguments)
        np.testing.assert_array_equal(self.load("facts"),
                                      sum(grid) + 3 - len(grid) + report["groups"])
        return report

    def test_prime_grids_run_each_item_once(self):
        self.start_daemon()
        for grid in ([1000003], [2, 10007], [1009, 1013]):
            with self.subTest(grid):
                self.visit("visit", grid, f"width={grid[0]}", "--device", self.device)

    def test_a_kernel_sees_the_whole_grid(self):
        self.start_daemon()
        self.visit_sized([10007], "--offset", 5, "--device", self.device)

    def test_a_split_has_partial_groups_too(self):
        devices = self.start_partitions("--separate-memory")
        report = self.visit_sized([307, 311], "--device", ",".join(map(str, devices)))
        self.assertEqual(list(groups_by_device(report)), devices)

    def test_groups_stay_whole_for_a_kernel_that_uses_them(self):
        self.start_daemon()
        self.run_kernel(DISPATCH, "group_size", "--global", 1009, "out=zeros:1009",
                        "--out", "out=out.npy")
        np.testing.assert_array_equal(self.load("out"), 1)

    def test_a_resumable_job_takes_whole_groups(self):
        self.start_daemon()
        self.run_kernel(DISPATCH, "visit", "--global", 1009, "--resumable", "width=0",
                        "visits=zeros:1010", "--out", "visits=visits.npy")
        np.testing.assert_array_equal(self.load("visits"), [1] * 1009 + [0])

    def test_a_job_with_partial_groups_can_be_paused(self):
        self.start_daemon()
        prime = 1000003
        _, job = self.spawn_under_way(
            [DISPATCH, "linger", "--global", prime, "rounds=100000", "out=zeros:1"], [self.device])
        self.heddle("pause", job["job"])
        self.assertEqual(self.job_states()[job["job"]], "stopped")
        last = self.heddle_json("threads", job["job"], "--where", f"$gid.x >= {prime - 2}",
                                "--select", "$gid.x")
        self.assertEqual(last["rows"], [{"$gid.x": prime - 2}, {"$gid.x": prime - 1}])
        self.assertEqual(self.heddle_json("kernel", job["job"])["groups"],
                         math.ceil(prime / job["local"][0]))


class Variants(SystemTest):
    def setUp(self):
        super().setUp()
        self.start_daemon()

    def run_variants(self, variants, *arguments, **options):
        return self.run_kernel(DISPATCH, variants, "n=4", "base=100", "out=zeros:4", *arguments,
                               **options)

    def assert_chosen(self, name, mark, variants, *arguments):
        result = self.run_variants(variants, *arguments, "--json", "--out", "out=out.npy")
        report = json.loads(result.stdout)
        self.assertEqual(report["kernel"], name)
        np.testing.assert_array_equal(np.load(self.directory / "out.npy"), 100 + mark)
        return report

    def test_the_first_that_divides_or_else_the_one_that_pads_least(self):
        self.assert_chosen("by48", 48, "by64,by48,by10", "--global", 240)
        self.assert_chosen("by48", 48, "by64, by48, by10", "--items", 95)
        self.assert_chosen("any_size", 1, "by64,any_size,by10", "--items", 10)
        self.assert_chosen("by8x4", 84, "by64,by8x4", "--global", "64,4", "--local", "(8, 4)")
        self.assertIn("chose variant by10", self.run_variants("by64,by10", "--items", 99).stderr)

    def test_a_variant_from_another_file(self):
        self.write("other.cl", """__attribute__((reqd_work_group_size(7, 1, 1)))
            kernel void by64(global int *out, int base) { out[get_global_id(0) % 4] = base + 7; }
            """)
        report = self.assert_chosen("by64", 7, "by64,other.cl:by64", "--global", 7)
        self.assertTrue(report["file"].endswith("other.cl"))

    def test_too_much_local_memory_rules_a_variant_out(self):
        self.assert_chosen("staged", 16, "staged,by64", "--global", 64, "stage=local:$local")
        self.assert_chosen("by64", 64, "staged,by64", "--global", 64, "stage=local:$local*99999999")

    def test_refusals_name_the_cause(self):
        for variants, words, part in (("by64,by48", [], "by48: the global size 10"),
                                      ("by64,by48", [], "--items"),
                                      ("by10,absent", [], "no kernel 'absent'"),
                                      ("by10,", [], "lacks a name"),
                                      ("by10,absent.cl:k", [], "absent.cl"),
                                      ("by10,staged", ["stag=1"], "unknown argument 'stag'")):
            result = self.run_variants(variants, "--global", 10, *words, status=2)
            self.assertIn(part, result.stderr)

    def test_the_chosen_variant_can_be_inspected(self):
        stopped = self.run_variants("by64,any_size", "--global", 10, "--break", "any_size",
                                    "--json")
        self.assertEqual(json.loads(stopped.stdout)["stop"]["function"], "any_size")
        prompt = self.heddle("debug", DISPATCH, "by64,any_size", "--global", 10, "n=4", "base=100",
                             "out=zeros:4", "--device", self.device, "-x", "print base + n")
        self.assertIn("any_size", prompt.stdout)
        self.assertIn("104", prompt.stdout)
