"""The check that compares generated OpenCL C sees real changes, and only those."""

import sys
import unittest

from harness import BUILD_DIR, SOURCE_DIR, SystemTest, needs_cpu

sys.path.append(str(SOURCE_DIR / "tests/replay"))
import renaming  # noqa: E402
import replay  # noqa: E402

TEXT = """#define TWICE(x) (2 * (x))
int low(int cell, int top) { /* a comment */
  return min(cell, top) + TWICE(1e+3f);
}
int high(int cell) { printf("cell"); return max(cell, 0); }
"""


class Renaming(unittest.TestCase):
    def test_comments_and_spacing_do_not_count(self):
        tidied = TEXT.replace("/* a comment */", "// another\n").replace(" + ", "\n  +")
        self.assertEqual(renaming.between(TEXT, tidied.replace(" (2", " \\\n (2")), set())

    def test_renamed_identifiers_are_listed(self):
        self.assertEqual(renaming.between(TEXT, TEXT.replace("top", "limit")), {("top", "limit")})

    def test_a_name_may_be_split(self):
        self.assertEqual(renaming.between(TEXT, TEXT.replace("cell", "slot", 2)),
                         {("cell", "slot")})

    def test_all_else_is_a_difference(self):
        for old, new in [("1e+3f", "1e-3f"), ("min", "max"), ("min(cell, top)", "min(top, cell)"),
                         ('"cell"', '"slot"'), ("(x))\n", "(x)) "), ("0); }", "0); } ;"),
                         ("0); }", "0);"), ("cell, int top", "same, int same")]:
            with self.subTest(new), self.assertRaises(renaming.Difference):
                renaming.between(TEXT, TEXT.replace(old, new))


@needs_cpu
class Recording(SystemTest):
    def test_every_kind_of_build_is_recorded(self):
        recording = self.directory / "recording"
        replay.record(BUILD_DIR, recording, ["kernels/reduction.cl"])
        texts = {path.name: path.read_text() for path in recording.iterdir()}
        for device in ("cpu", "gpu"):
            prefix = f"{device}.kernels.reduction"
            self.assertIn("void reduction", texts[f"{prefix}.program.plain.cl"])
            for way in ("conditional", "stopped", "checked"):
                self.assertIn("heddle_resume", texts[f"{prefix}.reduction.{way}.cl"])
        self.assertIn("void reduction", texts["cpu.kernels.reduction.reduction.split.cl"])
        instrumented = [text for text in texts.values() if "heddle_resume" in text]
        self.assertEqual(len(set(instrumented)), 6)
