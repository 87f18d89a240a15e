"""Programs that are linked, saved as binaries or built for each device, and their captures."""

import json
import os
import shutil
import sys
from pathlib import Path

from harness import BUILD_DIR, SOURCE_DIR, needs_cpu, needs_pyopencl
from unmodified import ExecTest

sys.path.append(str(SOURCE_DIR / "tests/conformance"))

from sides import sanitizer_prefix  # noqa: E402

HOST = Path(__file__).with_name("pyopencl_builds.py")
LINKED = [7000 + 200 + 3 * 3 + 20 + 4 + 16, 1, 5, 40 - 6, 2, 9, 8, 4]
LINK_PROGRAM_FAILURE = -17
INVALID_PROGRAM_EXECUTABLE = -45
TWO_DEVICES = {"POCL_DEVICES": "pthread pthread"}


@needs_pyopencl
class HostTest(ExecTest):
    def setUp(self):
        super().setUp()
        self.work = self.directory / "project/work"
        self.work.mkdir(parents=True)

    def host(self, scenario):
        return [*sanitizer_prefix(BUILD_DIR), sys.executable, HOST, scenario]

    def play(self, scenario, *options):
        return self.exec(*options, "--", *self.host(scenario), cwd=self.work)

    def replay(self, capture, *options):
        result = self.execute(capture / "run", "--device", self.device, "--print", "out", "--json",
                              *options, cwd="/", env={"PATH": f"{BUILD_DIR}:{os.environ['PATH']}"})
        return json.loads(result.stdout)["data"]["out"]


class Linking(HostTest):
    def setUp(self):
        super().setUp()
        self.start_daemon()

    def test_each_part_has_its_own_macros_options_headers_and_static_names(self):
        for options in ([], ["--resumable"], ["--check"]):
            with self.subTest(options=options):
                self.assert_prints(self.play("linked", *options), LINKED)

    def test_parts_libraries_and_executables_pass_through_binaries(self):
        self.assert_prints(self.play("linked_from_binaries"), LINKED)

    def test_a_failed_link_is_an_error_that_the_program_survives(self):
        self.assert_prints(self.play("failed_links"), [LINK_PROGRAM_FAILURE] * 3 + [6])

    def test_a_failed_link_names_the_function(self):
        self.write("main.cl", "int absent(void); kernel void k(global int *x) { *x = absent(); }")
        self.write("other.cl", "int other(void) { return 1; }")
        result = self.run_kernel("main.cl", "k", "--link", "other.cl", "--global", 1, "x=zeros:1",
                                 status=1)
        self.assertIn("absent", result.stderr)

    def test_a_stop_in_another_part_shows_that_parts_source(self):
        process = self.spawn_exec("--break", "k", "--", *self.host("linked"))
        job = self.next_stop(process)
        self.heddle("break", job, "helper")
        self.heddle("continue", job)
        self.assertEqual(self.rows(job, "--select", "given.first, given.second"), [(3, 4)])
        self.assertIn("own kept", self.heddle("list", job).stdout)
        self.assertIn("ONLY_IN_MAIN", self.heddle("list", job, "part-2/config.h:1").stdout)
        self.release(job)
        self.assert_prints(self.finish(process), LINKED)


class Binaries(HostTest):
    def setUp(self):
        super().setUp()
        self.start_daemon()

    def test_a_binary_holds_its_headers(self):
        self.assert_prints(self.play("binary_without_headers"), [4321])

    def test_binaries_of_version_1_build_and_link(self):
        self.assert_prints(self.play("version_1_binary"), [42, *LINKED])

    def test_the_driver_version_tells_its_binaries_from_the_real_ones(self):
        real = self.execute(sys.executable, HOST, "driver_version").stdout.strip()
        version = self.heddle("--version").stdout.split()[-1]
        self.assertEqual(self.play("driver_version").stdout.strip(), f"{real} Heddle {version}")


@needs_cpu
class SeveralDevices(HostTest):
    def setUp(self):
        super().setUp()
        self.start_daemon(env=TWO_DEVICES)

    def test_each_device_keeps_its_own_build(self):
        self.assert_prints(self.play("build_for_each_device"),
                           [INVALID_PROGRAM_EXECUTABLE, 1, 2, 1, 2])

    def test_every_part_of_a_split_job_sees_the_whole_grid(self):
        self.assert_prints(self.play("linked_group_ids", "--all-devices"),
                           [2 * group + 4096 for group in range(4096)])
        self.assertEqual(len(self.heddle_json("jobs", "--all")["jobs"][-1]["devices"]), 2)


class MovedCaptures(HostTest):
    def setUp(self):
        super().setUp()
        self.start_daemon()

    def capture(self, scenario, expected):
        """Gives a copy of the capture. Nothing is left where the program ran."""
        self.assert_prints(self.play(scenario, "--capture", "saved"), expected)
        moved = shutil.copytree(self.work / "saved/k-1", self.directory / "it's moved")
        shutil.rmtree(self.directory / "project")
        return moved

    def test_headers_go_with_it_and_may_be_edited(self):
        moved = self.capture("headers", [4321])
        self.assertEqual(self.replay(moved), [4321])
        (moved / "include/near.h").write_text("#define NEAR 2\n")
        self.assertEqual(self.replay(moved), [4322])

    def test_linked_parts_stay_apart(self):
        self.assertEqual(self.replay(self.capture("linked", LINKED)), LINKED)

    def test_overlapping_arguments_overlap_again(self):
        expected = [(1 + 2) + (30 + 400) + 5000]
        moved = self.capture("overlapping_arguments", expected)
        self.assertEqual(self.replay(moved), expected)
        self.assertEqual(self.replay(moved, "--resumable"), expected)

    def test_a_capture_of_version_1_runs(self):
        old = self.directory / "k-1"
        self.write("k-1/version", "1\n")
        self.write("k-1/include/given.h", "#define GIVEN 5\n")
        self.write("k-1/program-0123456789ab.cl", '#include "given.h"\n'
                   "kernel void k(global int *out, global int *again) { *again += GIVEN * N; }")
        self.write("k-1/out.bin", (7).to_bytes(4, "little"))
        self.write("k-1/command", f"heddle run {old}/program-0123456789ab.cl k --global 1 "
                   f"-I {self.work} -I {old}/include -D N=3 out=@{old}/out.bin again=same:out\n")
        self.write("k-1/run", '#!/bin/sh\neval "exec $(cat "$(dirname "$0")/command")" \'"$@"\'\n'
                   ).chmod(0o755)
        self.assertEqual(self.replay(old), [22])

    def test_a_bad_slice_is_refused(self):
        self.write("k.cl", "kernel void k(global int *x) {}")
        for value, cause in [("slice:0:zeros:4", "OFFSET\\+BYTES"), ("slice:0+6:zeros:4", "whole"),
                             ("slice:0+32:zeros:4", "16")]:
            result = self.run_kernel("k.cl", "k", "--global", 1, f"x={value}", status=2)
            self.assertRegex(result.stderr, cause)
