"""What users start from: the example, an installation, and the benchmark."""

import json
import shlex
import shutil
import unittest
from pathlib import Path

from harness import BUILD_DIR, DEVICE_KIND, KERNELS, SOURCE_DIR, SystemTest
from unmodified import AFTER_STEPS, numbers, scenario

EXAMPLE = SOURCE_DIR / "client/examples/saxpy.c"


class Example(SystemTest):
    def setUp(self):
        super().setUp()
        self.start_daemon()

    def test_it_runs_a_kernel(self):
        result = self.execute(BUILD_DIR / "client/examples/saxpy", KERNELS / "saxpy.cl")
        self.assertEqual((result.stdout, result.stderr), ("3 6 9 12\n", ""))

    def test_the_second_inspects_one(self):
        result = self.execute(BUILD_DIR / "client/examples/inspect", KERNELS / "saxpy.cl")
        self.assertEqual((result.stdout, result.stderr), ("2: 3\n3: 4\n", ""))

    def test_each_finds_the_bundled_kernel_beside_a_program_of_its_name(self):
        shutil.copy(BUILD_DIR / "client/examples/saxpy", self.directory)
        for name, expected in (("saxpy", "3 6 9 12\n"), ("inspect", "2: 3\n3: 4\n")):
            self.assertEqual(self.execute(BUILD_DIR / "client/examples" / name).stdout, expected)

    def test_it_reports_an_error(self):
        result = self.execute(BUILD_DIR / "client/examples/saxpy", "absent.cl", status=1)
        self.assertIn("absent.cl", result.stderr)


class Benchmark(SystemTest):
    def test_it_measures_and_judges(self):
        result = self.execute(BUILD_DIR / "tests/bench/heddle-bench", "--device", DEVICE_KIND,
                              "start", "blocking", status=None,
                              env={"LSAN_OPTIONS": "detect_leaks=0"})  # it loads the drivers
        verdicts = [line.split()[-1] for line in result.stdout.splitlines() if "= " in line]
        self.assertEqual(len(verdicts), 2, result.stdout + result.stderr)
        self.assertEqual(result.returncode, int("MISS" in verdicts), result.stderr)


@unittest.skipUnless(shutil.which("meson") and (BUILD_DIR / "meson-private").exists(),
                     "needs Meson and the build directory where it was made")
class Installation(SystemTest):
    """The files go to a prefix that the build has never heard of."""

    def setUp(self):
        super().setUp()
        options = json.loads((BUILD_DIR / "meson-info/intro-buildoptions.json").read_text())
        self.options = {option["name"]: option["value"] for option in options}
        self.execute("meson", "install", "-C", BUILD_DIR, "--no-rebuild", "--destdir",
                     self.directory / "staged")
        self.prefix = self.directory / "another-prefix"
        (self.directory / "staged" / self.options["prefix"].lstrip("/")).rename(self.prefix)
        self.libraries = self.prefix / self.options["libdir"]
        self.saxpy = self.prefix / "share/heddle/kernels/saxpy.cl"

    def test_the_command_starts_its_own_daemon_and_runs_a_bundled_kernel(self):
        heddle = self.prefix / "bin/heddle"
        result = self.execute(heddle, "run", "saxpy", "--items", 3, "n=3", "a=2",
                              "x=iota:3", "y=fill:3:1", "--print", "y")
        self.assertEqual([float(word) for word in result.stdout.split()], [1, 3, 5])
        status = json.loads(self.execute(heddle, "status", "--json").stdout)
        for process in [status, *status["workers"]]:
            program = Path(f"/proc/{process['pid']}/exe").resolve()
            self.assertIn(self.prefix, program.parents)

    def test_exec_finds_the_driver(self):
        heddle = self.prefix / "bin/heddle"
        self.write("headers/constants.h", "#define FROM_HEADER 0\n")
        self.assertEqual(self.execute(heddle, "exec", "printenv", "OCL_ICD_VENDORS").stdout,
                         f"{self.libraries.resolve()}/libheddle-icd.so\n")
        result = self.execute(heddle, "exec", *scenario("steps"))
        self.assertEqual(numbers(result.stdout), list(AFTER_STEPS))

    def test_the_kernel_headers_are_there_to_read(self):
        for name in ("gfx.h", "tensor.h"):
            self.assertEqual((self.saxpy.parent / "include/heddle" / name).read_text(),
                             (KERNELS / "include/heddle" / name).read_text())

    def test_an_outside_program_builds_with_pkg_config(self):
        flags = self.execute("pkg-config", f"--define-variable=prefix={self.prefix}",
                             "--cflags", "--libs", "heddle",
                             env={"PKG_CONFIG_PATH": str(self.libraries / "pkgconfig")}).stdout
        sanitizers = self.options["b_sanitize"]
        self.execute("cc", "-std=c99", "-Wall", "-Wextra", "-Werror", EXAMPLE, "-o", "saxpy",
                     *shlex.split(flags), f"-Wl,-rpath,{self.libraries}",
                     *([] if sanitizers == "none" else [f"-fsanitize={sanitizers}"]))
        self.assertEqual(self.execute("./saxpy", self.saxpy).stdout, "3 6 9 12\n")
