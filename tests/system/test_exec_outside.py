"""Programs that others wrote: PyOpenCL, and a sample of what tests/conformance/run compares."""

import shutil
import sys
import sysconfig
import unittest
from pathlib import Path

from harness import BUILD_DIR, SOURCE_DIR, SystemTest, needs_cpu, needs_pyopencl, shared_cache
from unmodified import ExecTest

CONFORMANCE = SOURCE_DIR / "tests/conformance"
PIGLIT = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH") or "", "piglit")
sys.path.append(str(CONFORMANCE))

import identity  # noqa: E402
import real_programs  # noqa: E402
from sides import Run, sanitizer_prefix  # noqa: E402


@needs_pyopencl
class PyOpenCL(ExecTest):
    def setUp(self):
        super().setUp()
        self.start_daemon()
        self.program = [*sanitizer_prefix(BUILD_DIR), sys.executable,
                        CONFORMANCE / "pyopencl_program.py"]

    def test_results_are_right_and_again_from_its_binary_cache(self):
        parts = ["arrays", "elementwise", "reduction"]
        for options in ([], ["--resumable"]):
            result = self.exec(*options, "--", *self.program, *parts)
            self.assertEqual(result.stdout.splitlines(), [f"{part} is right" for part in parts])
            self.assertTrue(list(self.directory.glob("cache/pyopencl/**/binary")))

    def test_it_stops_in_a_generated_kernel(self):
        self.exec("--dump-sources", "sources", "--", *self.program, "elementwise")
        line = max(number for path in (self.directory / "sources").glob("*.cl")
                   for number, text in enumerate(path.read_text().splitlines(), 1)
                   if "z[i] = scaled" in text)
        process = self.spawn_exec("--break", f"combine:{line} if i == 60", "--", *self.program,
                                  "elementwise")
        job = self.next_stop(process)
        self.assertEqual(self.rows(job, "--stopped", "--select", "scaled, y[i]"), [(30, 4)])
        self.assertIn("z[i] = scaled", self.heddle("list", job).stdout)
        self.release(job)
        self.finish(process)


@needs_cpu
@unittest.skipUnless(PIGLIT.exists() and shutil.which("clinfo"), "needs piglit and clinfo")
class Conformance(SystemTest):
    def compare(self, *arguments, **options):
        return self.execute(sys.executable, CONFORMANCE / "run", "--build-dir", BUILD_DIR,
                            "--cache-dir", shared_cache(), *arguments, **options).stdout

    def test_a_sample_passes(self):
        sample = ["clinfo", "api/cl-api-create-buffer", "api/cl-api-enqueue-",
                  "api/cl-custom-use", "api/cl-api-retain", "api/cl-api-create-program",
                  "execute/for-loop.cl", "execute/local-memory.cl"]
        # With --raw, clinfo overruns a buffer of its own on any driver, which a sanitizer reports.
        sample += [] if sanitizer_prefix(BUILD_DIR) else ["identity"]
        self.assertRegex(self.compare(*(f"--only={name}" for name in sample)),
                         r"\n[12]\d passed, 0 failed")

    def test_a_true_overrun_passes_only_as_a_skipped_fault(self):
        self.assertRegex(self.compare("--mode=resumable", "--only=execute/bswap.cl"),
                         r"(?s)skipped a fault.*\n1 passed, 0 failed")

    def test_a_checked_sample_has_only_its_true_bugs(self):
        sample = ["execute/bswap.cl", "execute/local-memory.cl"]
        self.assertRegex(self.compare("--mode=check", *(f"--only={name}" for name in sample)),
                         r"(?s)found out-of-bounds.*\n2 passed, 0 failed")

    def test_a_failure_through_heddle_alone_is_noticed(self):
        script = (f'#!{sys.executable}\nimport os, sys\nprint("Max compute units")\n'
                  'sys.exit("broken" if "heddle-icd" in os.environ["OCL_ICD_VENDORS"] else 0)\n')
        self.write("programs/clinfo", script).chmod(0o755)
        self.assertRegex(self.compare("--programs", "programs", "clinfo", status=1),
                         r"(?s)FAILED +clinfo.*\| broken.*0 passed, 1 failed")


class Judges(unittest.TestCase):
    """Each of the comparisons notices the difference that it is for."""

    def test_answers_may_differ_only_as_the_guide_says(self):
        def clinfo(extensions="cl_khr_fp64", version="1 Heddle 2", units=4, pipes="CL_FALSE"):
            return (f"[X/0]  CL_DEVICE_EXTENSIONS  {extensions}\n"
                    f"[X/0]  CL_DRIVER_VERSION  {version}\n"
                    f"[X/0]  CL_DEVICE_MAX_COMPUTE_UNITS  {units}\n"
                    f"[X/0]  CL_DEVICE_PIPE_SUPPORT  {pipes}\n")

        native = clinfo("cl_khr_fp64 cl_khr_spir", "1", pipes="CL_TRUE")
        self.assertTrue(identity.compare(native, clinfo()).passed)
        for change in ({"extensions": ""}, {"extensions": "cl_khr_fp64 cl_khr_spir"},
                       {"version": "1"}, {"units": 2}):
            self.assertFalse(identity.compare(native, clinfo(**change)).passed, change)

    def test_a_real_program_must_not_differ_fall_back_or_warn(self):
        native = Run('took 3 s\nresult: {"sum": 1.0}', "", 1, frozenset({"blur", "sum"}))
        same = Run('took 14 s\nresult: {"sum": 1.00001}', "", 1, native.launched)
        other = Run('using the CPU\nresult: {"sum": NaN}', "", 1, frozenset({"sum"}))
        for run in (same, other):
            verdicts = (real_programs.compare_results(native.output, run.output),
                        real_programs.compare_kernels(native, run),
                        real_programs.compare_warnings([native], run))
            self.assertEqual([verdict.passed for verdict in verdicts], [run is same] * 3)
