"""Nothing passes by accident: not a skipped test, an empty program or a mistyped expectation."""

import contextlib
import io
import sys

from checking import Sample
from harness import SOURCE_DIR, SystemTest

sys.path.append(str(SOURCE_DIR / "tests"))

import runner  # noqa: E402


class Accidents(SystemTest):
    def outcomes(self, *lines):
        tally = runner.Tally()
        with contextlib.redirect_stdout(io.StringIO()):
            runner.run_program(runner.Program("fake", ["printf", "%s\n", *lines]), tally)
        return dict(tally.names)

    def test_a_program_without_cases_fails(self):
        self.assertEqual(self.outcomes("[  PASSED  ] 0 test(s)."), {"FAILED": ["fake"]})

    def test_only_a_listed_reason_excuses_a_skip(self):
        for reason, outcome in (("needs a GPU", "skipped"), ("needs PyOpenCL", "FAILED")):
            self.assertEqual(self.outcomes("[ RUN      ] case", reason, "[  SKIPPED ] case"),
                             {outcome: ["fake.case"]})

    def test_a_mistyped_key_is_an_error(self):
        for line in ("// expcet: race", "//expect: race", "// expect:", "// Expect: race"):
            with self.subTest(line), self.assertRaisesRegex(ValueError, "KEY: VALUE"):
                Sample(self.write("k.cl", f"{line}\nkernel void k(void) {{}}\n"))
