"""The man pages and the completion, against the programs' own tables of options and settings."""

import re
import shutil
import unittest

from harness import BUILD_DIR, HEDDLE, SOURCE_DIR, SystemTest

MANUAL = BUILD_DIR / "deploy/manual"
LONG_OPTION = r'\{"([a-z][a-z-]*)", (?:no|required|optional)_argument'
SETTING = r'\{"[a-z]+", "([a-z_]+)", read_'
COMPLETE = """source "$1"; shift
              COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
              "_$1"; echo "${COMPREPLY[@]}" """

is_built = unittest.skipUnless((MANUAL / "heddle.1").exists(), "a sanitizer build has no manual")


def in_sources(pattern, directory, files="*.[ch]"):
    found = {name for path in (SOURCE_DIR / directory).rglob(files)
             for name in re.findall(pattern, path.read_text(), re.MULTILINE)}
    assert found, f"nothing in {directory} matches {pattern}"
    return found


def verbs():
    return {name.replace("_", "-") for name in in_sources(r"&(\w+)_verb,", "client/cli", "verb.c")}


@is_built
@unittest.skipUnless(shutil.which("man"), "needs man")
class Pages(SystemTest):
    def render(self, page):
        result = self.execute("man", "--warnings", "--local-file", MANUAL / page,
                              env={"MANWIDTH": "120", "LC_ALL": "C.UTF-8"})
        self.assertEqual(result.stderr, "")
        return result.stdout

    def assert_all_in(self, names, text):
        self.assertEqual(set(names) - set(re.findall(r"[\w-]+", text)), set())

    def test_the_command_has_every_verb_and_option(self):
        text = self.render("heddle.1")
        self.assertEqual(set(re.findall(r"^   ([a-z-]+)$", text, re.MULTILINE)), verbs())
        self.assert_all_in((f"--{name}" for name in in_sources(LONG_OPTION, "client/cli")), text)

    def test_the_daemon_has_every_option(self):
        self.assert_all_in((f"--{name}" for name in in_sources(LONG_OPTION, "daemon")),
                           self.render("heddled.8"))

    def test_the_file_has_every_setting(self):
        self.assert_all_in(in_sources(SETTING, "daemon/heddled/config"),
                           self.render("heddled.conf.5"))

    def test_the_library_has_every_function(self):
        exported = self.execute("nm", "--dynamic", "--defined-only", "--format=just-symbols",
                                BUILD_DIR / "libheddle.so").stdout.split()
        self.assert_all_in(exported, self.render("libheddle.3"))


@is_built
class Completion(SystemTest):
    def offers(self, line):
        return set(self.execute("bash", "-c", COMPLETE, "bash", MANUAL / "heddle",
                                *line.split(" ")).stdout.split())

    def test_it_offers_every_verb(self):
        self.assertEqual(self.offers("heddle "), verbs())

    def test_it_offers_what_fits_the_place(self):
        for line, expected in [("heddle thr", {"thread", "threads"}),
                               ("heddle --json ru", {"run"}),
                               ("heddle --connect ", set()),
                               ("heddle run k.cl list --glo", {"--global"}),
                               ("heddle run ", set()),
                               ("heddle check k.cl k --brea", {"--break", "--break-on"}),
                               ("heddle threads 1 --glo", set()),
                               ("heddle buffers ", {"get", "rm"}),
                               ("heddle exec -- ls --", set()),
                               ("heddled --cpu", {"--cpu-partitions"})]:
            with self.subTest(line):
                self.assertEqual(self.offers(line), expected)

    def test_each_verb_knows_the_options_offered_for_it(self):
        for verb in verbs():
            with self.subTest(verb):
                # Given twice, an option that takes a value has one.
                words = [word for option in self.offers(f"heddle {verb} -") - {"--csv"}
                         for word in (option, option)]
                self.execute(HEDDLE, verb, "--help", *words)
