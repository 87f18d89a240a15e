"""A first build makes the driver do no more than it would natively.

PoCL's cache shows what it has done: a program.bc for each compilation or link, and a shared object
for each kernel that it has generated code for.
"""

import os
import sys
from pathlib import Path

from harness import BUILD_DIR, SOURCE_DIR, needs_cpu, needs_pyopencl, wait_until
from unmodified import ExecTest

sys.path.append(str(SOURCE_DIR / "tests/conformance"))

from sides import sanitizer_prefix  # noqa: E402

HOST = [sys.executable, Path(__file__).with_name("pyopencl_builds.py")]


def work_in(directory):
    return sorted(path.name for path in directory.rglob("*")
                  if path.name == "program.bc" or path.suffix == ".so")


@needs_cpu
class FirstBuilds(ExecTest):
    def setUp(self):
        super().setUp()
        self.start_daemon(private_cache=True)
        self.drivers = self.daemon.cache_dir / str(os.getuid()) / "driver"
        if "Portable" not in self.heddle_json("devices")["devices"][self.device]["platform"]:
            self.skipTest("only PoCL's cache shows what it has done")

    @needs_pyopencl
    def test_one_worker_does_just_what_the_driver_does_natively(self):
        native = self.directory / "native"
        expected = self.execute(*HOST, "several_builds", env={"POCL_CACHE_DIR": str(native)}).stdout
        result = self.exec("--", *sanitizer_prefix(BUILD_DIR), *HOST, "several_builds")
        self.assertEqual(len(self.worker_pids()), 1)
        self.assertEqual(result.stdout, expected)
        self.assertEqual(work_in(self.drivers), work_in(native))

    def test_an_idle_daemon_adds_the_binary_to_the_entry(self):
        self.write("two.cl", "kernel void k(global int *x) { *x = 4; } kernel void unused() {}")
        launch = ("two.cl", "k", "--global", 1, "x=zeros:1", "--print", "x")
        self.run_kernel(*launch)
        (entry,) = self.daemon.cache_dir.glob("*/*.entry")
        wait_until(lambda: b"unused.so" in entry.read_bytes(), "the binary")
        self.daemon.stop()
        self.start_daemon(private_cache=True)
        self.assertEqual(self.run_kernel(*launch).stdout.split(), ["4"])
