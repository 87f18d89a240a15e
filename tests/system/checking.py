"""What the checker's tests share: the sample kernels, and a way to check a launch."""

import json
import re
import shlex
from pathlib import Path
from typing import Callable

from differential import DifferentialTest, Launch
from harness import HEDDLE, TEST_KERNELS

KEYS = "launch|expect|label|threads|says"


class Sample:
    """A file whose kernel is `k`, and whose `// KEY: VALUE` lines say how to launch it and what
    must be found. docs/internals/testing.md lists the keys."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.name = path.stem.replace("-", "_")
        self.lines = path.read_text().splitlines()
        for line in self.lines:
            if re.match(r"\s*//\s*\w+\s*:", line) and not re.fullmatch(rf"// ({KEYS}): \S.*", line):
                raise ValueError(f"{path}: '{line}' is not '// KEY: VALUE' with one of {KEYS}")

    def values(self, key: str) -> list[str]:
        found = (re.fullmatch(rf"// {key}: (.*)", line) for line in self.lines)
        return [match[1] for match in found if match]

    def value(self, key: str) -> str:
        return "".join(self.values(key))

    @property
    def marked_lines(self) -> set[int]:
        return {number for number, line in enumerate(self.lines, 1) if line.endswith("// FAULT")}

    def launch(self, *options: str) -> Launch:
        return Launch(self.path, "k", [*shlex.split(self.value("launch")), *options])


def samples_in(directory: str) -> dict[str, Sample]:
    samples = map(Sample, sorted((TEST_KERNELS / directory).glob("*.cl")))
    return {sample.name: sample for sample in samples}


FAULTY = samples_in("faults")
CORRECT = samples_in("correct")


def describe(findings: list[dict]) -> str:
    return "".join(f"\n  line {finding['line']}: {finding['kind']}: {finding['message']}"
                   for finding in findings) or "no finding"


class CheckTest(DifferentialTest):
    def start_check(self, launch: Launch, *options: str) -> Callable[[], list[dict]]:
        """Gives a function that waits for the findings."""
        process = self.spawn(HEDDLE, "check", launch.path, launch.kernel, *launch.options,
                             *options, "--device", self.device, "--json")

        def findings():
            result = self.finish(process, status=None)
            self.assertIn('"findings"', result.stdout, result.stderr)
            found = json.loads(result.stdout)["findings"]
            self.assertEqual(result.returncode, 1 if found else 0, result.stderr)
            return found

        return findings

    def assert_no_finding(self, findings: list[dict]) -> None:
        if findings:
            self.fail(f"a correct kernel has findings:{describe(findings)}")
