"""heddle info, and occupancy against NVIDIA's own calculator."""

import csv
import io
import os
from pathlib import Path

from harness import BUILD_DIR, SOURCE_DIR, TEST_KERNELS, SystemTest, needs_cpu, needs_gpu

SOURCE = TEST_KERNELS / "resources.cl"
OCCUPANCY_HEADER = Path(os.environ.get("HEDDLE_CUDA_OCCUPANCY", "/nonexistent"), "cuda_occupancy.h")


def figure(report, name):
    return report["figures"][name]["value"], report["figures"][name]["provenance"]


class InfoTest(SystemTest):
    def info(self, *arguments, **options):
        return self.heddle("info", SOURCE, *arguments, "--device", self.device, **options)

    def reports(self, *arguments):
        document = self.heddle_json("info", SOURCE, *arguments, "--device", self.device)
        return {report["kernel"]: report for report in document["kernels"]}

    def report(self, kernel, *arguments):
        return self.reports(kernel, *arguments)[kernel]

    def assert_has_the_tile(self, report):
        used, provenance = figure(report, "local_memory_used")
        self.assertIn(used, range(16384, 16384 + 16))  # NVIDIA adds a few bytes of its own
        self.assertIn(provenance, ("reported", "derived"))  # PoCL 5 and 6 do not report it


class Info(InfoTest):
    def setUp(self):
        super().setUp()
        self.start_daemon()

    def test_every_kernel_is_covered_and_every_figure_has_a_provenance(self):
        reports = self.reports("-D", "EXTRA")
        self.assertEqual(list(reports),
                         ["scale", "tiled", "staged", "counting", "stacked", "extra"])
        for report in reports.values():
            self.assertEqual(figure(report, "total_groups"), (None, "unknown"))
            for name, facts in report["figures"].items():
                self.assertIn(facts["provenance"], ("reported", "derived", "unknown"), name)
                self.assertEqual(facts["value"] is None, facts["provenance"] == "unknown", name)
                self.assertTrue(facts["basis"], name)

    def test_the_group_size_says_where_it_comes_from(self):
        for kernel, arguments, size, origin in [("tiled", [], [16, 4, 1], "required"),
                                                ("scale", ["--local=8x4x2"], [8, 4, 2], "given")]:
            report = self.report(kernel, *arguments)
            self.assertEqual([figure(report, f"threads_per_group_{axis}") for axis in "xyz"],
                             [(count, "reported") for count in size])
            self.assertEqual(figure(report, "threads_per_group"), (64, "derived"))
            self.assertIn(origin, report["figures"]["threads_per_group"]["basis"])
        self.assertIn("the default group size", self.info("scale").stdout)

    def test_a_launch_has_the_groups_that_run_gives_it(self):
        for grid in (["--items", 1000], ["--global", 4096], ["--global", 1009],
                     ["--groups", "3x5", "--local", "8x2"]):
            line = ["scale", *grid, "x=zeros:4096", "y=zeros:4096", "a=2"]
            job = self.heddle_json("run", SOURCE, *line, "--device", self.device)
            report = self.report(*line)
            self.assertEqual(figure(report, "total_groups"),
                             (job["devices"][0]["groups"], "derived"))

    def test_local_memory_counts_arguments_once_they_have_sizes(self):
        reports = self.reports()
        self.assert_has_the_tile(reports["tiled"])
        self.assertEqual(figure(reports["scale"], "local_memory_used"), (0, "reported"))
        self.assertEqual(figure(reports["staged"], "local_memory_used"), (None, "unknown"))
        self.assertEqual(figure(reports["staged"], "occupancy"), (None, "unknown"))
        self.assertIn("'stage'", reports["staged"]["figures"]["local_memory_used"]["basis"])
        used, provenance = figure(self.report("staged", "--local", 64, "stage=local:2*$local"),
                                  "local_memory_used")
        self.assertEqual(provenance, "derived")
        self.assertIn(used, range(512, 512 + 16))

    def test_reflection_tells_of_buffers_and_splitting(self):
        reports = self.reports()
        scale = reports["scale"]
        self.assertEqual(scale["signature"],
                         "scale(global const float *x, global float *y, float a)")
        self.assertEqual((scale["reads"], scale["writes"]), (["x"], ["y"]))
        self.assertTrue(scale["can_split"])
        self.assertFalse(reports["counting"]["can_split"])
        self.assertIn("atomics", reports["counting"]["unsplit_reason"])
        self.assertEqual(figure(scale, "needs_group_count"), (False, "derived"))
        self.assertEqual(figure(reports["staged"], "needs_group_count"), (True, "derived"))
        alone = self.report("staged", "--groups", 1)
        self.assertIn("one work group", alone["unsplit_reason"])
        self.assertEqual(figure(alone, "needs_group_count"), (False, "derived"))

    def test_the_resumable_build_is_the_slow_mode(self):
        self.assertEqual(figure(self.report("tiled"), "slow_mode"), (False, "derived"))
        report = self.report("tiled", "--resumable")
        self.assertEqual(figure(report, "slow_mode"), (True, "derived"))
        for name in ("registers_used", "local_memory_used", "occupancy"):
            self.assertEqual(figure(report, name), (None, "unknown"))

    def test_a_launch_that_suits_only_some_kernels_still_covers_all(self):
        line = ["--global", 1024, "--local", 32, "stage=local:8"]
        self.assertIn("tiled requires", self.info(*line).stderr)
        reports = self.reports(*line)
        self.assertEqual(figure(reports["scale"], "total_groups"), (32, "derived"))
        self.assertEqual(figure(reports["tiled"], "total_groups"), (None, "unknown"))
        self.assertEqual(figure(reports["staged"], "local_memory_used")[1], "derived")

    def test_text_and_csv_have_the_same_figures(self):
        report = self.report("tiled", "--groups", "2x3")
        rows = list(csv.DictReader(io.StringIO(self.info("tiled", "--groups=2x3", "--csv").stdout)))
        self.assertEqual({row["figure"]: row["provenance"] for row in rows},
                         {name: facts["provenance"] for name, facts in report["figures"].items()})
        self.assertEqual([row["value"] for row in rows if row["figure"] == "total_groups"], ["6"])
        text = self.info("tiled", "--groups", "2x3")
        self.assertRegex(text.stdout, r"total groups +6 +derived")
        self.assert_has_the_tile(report)
        used, provenance = figure(report, "local_memory_used")
        self.assertRegex(text.stdout, f"local memory used +{used} B +{provenance}")
        self.assertNotIn("ptxas", text.stderr)

    def test_bad_input_is_refused(self):
        for arguments, message in [(["sacle"], "no kernel 'sacle'"),
                                   (["tiled", "--local", 32], "requires a local size"),
                                   (["scale", "--local", "65536x65536"], "limit"),
                                   (["staged", "stgae=local:4"], "did you mean 'stage'"),
                                   (["staged", "stage=4"], "local:256"),
                                   (["stgae=local:4"], "stgae")]:
            self.assertIn(message, self.info(*arguments, status=2).stderr)
        self.assertIn("no device 99", self.heddle("info", SOURCE, "--device=99", status=2).stderr)
        broken = self.write("broken.cl", "kernel void k() { nonsense; }")
        self.assertIn("nonsense", self.heddle("info", broken, status=1).stderr)

    @needs_cpu
    def test_the_constants_of_pocl_are_not_taken_for_measurements(self):
        report = self.report("stacked", "--global", 256)
        for name in ("registers_used", "registers_available", "shared_registers", "stack_used",
                     "stack_available", "spill_store_bytes", "wavefront_size", "occupancy",
                     "wavefronts_per_simd", "at_max_wavefronts", "limited_by"):
            self.assertEqual(figure(report, name), (None, "unknown"), name)

    @needs_gpu
    def test_nvidia_reports_registers_and_stack(self):
        reports = self.reports()
        registers, provenance = figure(reports["scale"], "registers_used")
        self.assertEqual(provenance, "reported")
        self.assertIn(registers, range(4, 33))
        self.assertEqual(figure(reports["scale"], "stack_used"), (0, "reported"))
        self.assertGreaterEqual(figure(reports["stacked"], "stack_used")[0], 1024)
        self.assertEqual(figure(reports["scale"], "wavefront_size"), (32, "reported"))

    @needs_gpu
    def test_nvidia_occupancy_names_its_limit(self):
        for line, limit, full in [(["scale", "--local", 256], "threads", True),
                                  (["scale", "--local", 32], "groups", False),
                                  (["tiled"], "local-memory", False)]:
            report = self.report(*line)
            self.assertIn(limit, figure(report, "limited_by")[0])
            self.assertEqual(figure(report, "at_max_wavefronts"), (full, "derived"))
            self.assertEqual(figure(report, "occupancy")[0] == 1, full)


class InfoAndDaemons(InfoTest):
    def test_each_named_device_gets_a_report(self):
        self.start_daemon("--cpu-partitions", 2)
        ids = [device["id"] for device in self.heddle_json("devices")["devices"]]
        reports = self.heddle_json("info", SOURCE, "tiled", "--device", "all")["kernels"]
        self.assertEqual([report["device"] for report in reports], ids)
        for report in reports:
            self.assert_has_the_tile(report)
            self.assertEqual(figure(report, "registers_used")[1] == "reported",
                             "NVIDIA" in report["device_name"])

    @needs_gpu
    def test_figures_survive_a_hit_in_either_cache(self):
        daemon = self.start_daemon(private_cache=True)
        first = self.reports()
        self.assertEqual(figure(first["scale"], "registers_used")[1], "reported")
        self.assertEqual(self.reports(), first)
        daemon.stop()
        entries = list(daemon.cache_dir.glob("*/*.entry"))
        self.assertTrue(entries)
        for entry in entries:
            entry.unlink()
        self.start_daemon(private_cache=True)
        self.assertEqual(self.reports(), first)


class Occupancy(SystemTest):
    def test_it_agrees_with_nvidias_header(self):
        if not OCCUPANCY_HEADER.exists():
            self.skipTest("needs HEDDLE_CUDA_OCCUPANCY=$(deploy/cuda-occupancy)")
        self.execute("cc", "-O1", "-D_GNU_SOURCE", '-DHEDDLE_VERSION=""', "-o", "sweep", "-pthread",
                     "-I", SOURCE_DIR, "-I", BUILD_DIR, "-I", SOURCE_DIR / "client/include",
                     "-isystem", OCCUPANCY_HEADER.parent,
                     SOURCE_DIR / "tests/system/occupancy_sweep.c",
                     SOURCE_DIR / "client/lib/resources/occupancy.c",
                     SOURCE_DIR / "client/lib/link/error.c")
        self.assertGreater(int(self.execute("./sweep").stdout), 7_000_000)
