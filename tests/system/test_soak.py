"""The short form of the fault test in tests/soak."""

import os
import subprocess

from harness import BUILD_DIR, SOURCE_DIR, SystemTest, assert_no_sanitizer_report, needs_cpu


@needs_cpu
class Soak(SystemTest):
    def soak(self, *arguments):
        """It has time limits of its own, and must be left to clear up after itself."""
        result = subprocess.run(
            [SOURCE_DIR / "tests/soak/run", "--seed", os.environ.get("HEDDLE_TEST_SEED", "1"),
             *arguments], env={**self.environment, "HEDDLE_BUILD_DIR": str(BUILD_DIR)},
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        assert_no_sanitizer_report(result.stdout)
        return result

    def test_results_stay_right_under_faults(self):
        result = self.soak("--minutes", "0.3")
        self.assertEqual(result.returncode, 0, result.stdout)
        if "skipped: " in result.stdout:
            self.skipTest("the rest passed, but no disk could be filled without a mount namespace")

    def test_a_wrong_result_fails_it(self):
        result = self.soak("--minutes", "0.3", "--sabotage")
        self.assertEqual(result.returncode, 1, result.stdout)
        self.assertRegex(result.stdout, r"FAILED .*: wrong in \w+: word 5 ")
