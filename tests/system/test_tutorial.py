"""The commands in docs/tutorial.md print what the page shows."""

import re
import shlex
import subprocess

from harness import SOURCE_DIR, SystemTest


def transcript(page):
    """Each command of the page's console blocks, with its output."""
    blocks = re.findall(r"^```console\n(.*?)^```", page, re.DOTALL | re.MULTILINE)
    return re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", "".join(blocks), re.MULTILINE)


class Tutorial(SystemTest):
    def test_every_command_prints_what_is_shown(self):
        self.start_daemon()
        commands = transcript((SOURCE_DIR / "docs/tutorial.md").read_text())
        self.assertGreater(len(commands), 10)
        for command, shown in commands:
            program, *words = shlex.split(command)
            self.assertEqual(program, "heddle")
            device = ["--device", self.device] if words[0] == "run" else []
            output = self.heddle(*words, *device, cwd=SOURCE_DIR, stderr=subprocess.STDOUT).stdout
            # Only a machine with several devices says which of them ran the job.
            self.assertEqual(re.sub(r"note: device \d+ ran .*\n", "", output), shown, command)
