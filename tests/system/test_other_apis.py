"""Every name of Heddle's in the guides other-apis.md and dispatch.md must exist."""

import re

from harness import SOURCE_DIR, SystemTest

PAGE = (SOURCE_DIR / "docs/reference/other-apis.md").read_text()
DISPATCH_PAGE = (SOURCE_DIR / "docs/guides/dispatch.md").read_text()


def declared_words() -> set[str]:
    headers = [*(SOURCE_DIR / "client/include").rglob("*.h"),
               *(SOURCE_DIR / "kernels/include").rglob("*.h")]
    text = "".join(header.read_text() for header in headers)
    return set(re.findall(r"\w+", re.sub(r"/\*.*?\*/", "", text, flags=re.DOTALL)))


class OtherApis(SystemTest):
    def test_the_names_are_in_the_headers(self):
        calls = re.findall(r"\b(?:heddle_|HEDDLE_|_gfx_gpgpu_)\w+", PAGE + DISPATCH_PAGE)
        members = re.findall(r"`([a-z]+_[a-z_]+)`", PAGE)
        self.assertGreater(len(calls), 50)
        self.assertEqual({*calls, *members} - declared_words(), set())

    def test_the_verbs_take_their_options(self):
        commands = set(re.findall(r"`heddle ([a-z-]+)([^`]*)`", PAGE))
        self.assertGreater(len(commands), 10)
        for verb, rest in commands:
            usage = self.heddle(verb, "--help").stdout
            for option in re.findall(r"--[a-z-]+", rest):
                self.assertIn(option, usage, verb)
