"""The commands in the pages' console blocks print what the pages show."""

import re
import shlex
import subprocess

import numpy as np
import png_model
from harness import SOURCE_DIR, SystemTest
from inspection import HAS_WARPS


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.DOTALL | re.MULTILINE)


def transcript(page):
    """Each command of the page's console blocks, with its output."""
    text = "".join(blocks(page, "console")).replace("\\\n", "")
    return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE)


def stopped_rows(table):
    return [row.split() for row in table.splitlines() if row.endswith(" stopped")]


class Tutorial(SystemTest):
    def test_the_tutorial(self):
        self.follow("docs/guides/tutorial.md", 11, cwd=SOURCE_DIR)

    def test_the_readme(self):
        self.follow("README.md", 4, cwd=SOURCE_DIR)

    def test_the_reference_pages_need_only_a_photo(self):
        self.write("photo.png", png_model.encode(np.arange(36).reshape(3, 4, 3), 8, 2))
        self.follow("docs/guides/checking.md", 1, status=1)
        for name, fewest_commands in [("reference/cli", 4), ("guides/images", 1),
                                      ("guides/tensors", 3)]:
            with self.subTest(name):
                self.follow(f"docs/{name}.md", fewest_commands)

    def follow(self, path, fewest_commands, **options):
        """A block of C that starts with a file's name in a comment is that file."""
        self.start_daemon()
        page = (SOURCE_DIR / path).read_text()
        for source in blocks(page, "c"):
            if named := re.match(r"// (\w+\.cl)\n", source):
                self.write(named[1], source)
        commands = transcript(page)
        self.assertGreaterEqual(len(commands), fewest_commands)
        for command, shown in commands:
            program, *words = shlex.split(command)
            self.assertEqual(program, "heddle")
            device = ["--device", self.device] if words[0] in ("run", "check") else []
            output = self.heddle(*words, *device, stderr=subprocess.STDOUT, **options).stdout
            # The pages show a CPU. On a GPU, the stopped threads hold others of their warps.
            if HAS_WARPS and words[0] == "threads" and len(words) == 2:
                self.assertEqual(stopped_rows(output), stopped_rows(shown), command)
                continue
            # Only a machine with several devices says which of them ran the job.
            self.assertEqual(re.sub(r"note: device \d+ ran .*\n", "", output), shown, command)
