"""What differs between drivers: their limits, and the tests that those excuse."""

import sys
from unittest import mock

from harness import SOURCE_DIR, TEST_KERNELS, SystemTest, needs_pyopencl

sys.path.append(str(SOURCE_DIR / "tests"))

import driver_limits  # noqa: E402


class Limits(SystemTest):
    def test_a_resumable_loop_runs_to_its_end(self):
        """Natively, llvmpipe 22 ends it after 65,535 trips."""
        self.use_class_daemon()
        result = self.run_kernel(TEST_KERNELS / "limits/long-loop.cl", "probe", "--resumable",
                                 "--global", 8, "--local", 8, "out=zeros:8", "--print", "out")
        self.assertEqual(result.stdout.split(), ["1"] * 8)

    @needs_pyopencl
    def test_only_a_probe_that_fails_natively_excuses_a_test(self):
        limits = [driver_limits.Limit(name, str(self.write(
            f"{name}.cl", f"kernel void probe(global uint *x) {{ x[get_global_id(0)] = {value}; }}")
        ), name) for name, value in (("right", 1), ("wrong", 2))]
        with (mock.patch.dict(driver_limits.LIMITS, {driver_limits.drivers.chosen(): limits}),
              mock.patch.dict("os.environ", self.environment)):
            self.assertEqual([bool(driver_limits.excuse(name))
                              for name in ("right", "wrong", "unlisted")], [False, True, False])
