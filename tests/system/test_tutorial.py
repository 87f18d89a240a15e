"""The commands in the README and the tutorial print what the pages show."""

import re
import shlex
import subprocess

from harness import SOURCE_DIR, SystemTest


def transcript(page):
    """Each command of the page's console blocks, with its output."""
    blocks = re.findall(r"^```console\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks), re.MULTILINE)


class Tutorial(SystemTest):
    def test_the_tutorial(self):
        self.follow("docs/tutorial.md", 11)

    def test_the_readme(self):
        self.follow("README.md", 4)

    def follow(self, page, fewest_commands):
        self.start_daemon()
        commands = transcript((SOURCE_DIR / page).read_text())
        self.assertGreaterEqual(len(commands), fewest_commands)
        for command, shown in commands:
            program, *words = shlex.split(command)
            self.assertEqual(program, "heddle")
            device = ["--device", self.device] if words[0] == "run" else []
            output = self.heddle(*words, *device, cwd=SOURCE_DIR, stderr=subprocess.STDOUT).stdout
            # Only a machine with several devices says which of them ran the job.
            self.assertEqual(re.sub(r"note: device \d+ ran .*\n", "", output), shown, command)
