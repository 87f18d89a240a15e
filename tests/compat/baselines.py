#!/usr/bin/python3
"""Compares the library's ABI and the protocol with their baselines. It needs no build.

A baseline is a list of facts, one "NAME: VALUE" a line. Each must still hold; new ones may appear.
"""

import argparse
import sys
from pathlib import Path

import abi
import protocol

HERE = Path(__file__).resolve().parent
SUBJECTS = {"abi": abi.facts, "protocol": protocol.facts}


def breaks(baseline: Path, facts: dict[str, str]) -> list[str]:
    promised = dict(line.split(": ", 1) for line in baseline.read_text().splitlines())
    return [f"{name} was '{value}', and is " + (f"'{facts[name]}'" if name in facts else "gone")
            for name, value in promised.items() if facts.get(name) != value]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--renew", action="store_true", help="make the present state the baseline")
    parser.add_argument("--only", choices=SUBJECTS)
    arguments = parser.parse_args()

    status = 0
    for subject in [arguments.only] if arguments.only else SUBJECTS:
        baseline = HERE / f"{subject}.txt"
        facts = SUBJECTS[subject](HERE.parents[1])
        broken = breaks(baseline, facts) if baseline.exists() or not arguments.renew else []
        for line in broken:
            print(f"{subject}: {line}")
        if arguments.renew:
            baseline.write_text("".join(f"{name}: {facts[name]}\n" for name in sorted(facts)))
        elif broken:
            status = 1
    if status:
        print("error: these changes break existing clients\n"
              "       undo them, or raise the version and run tests/compat/baselines.py --renew",
              file=sys.stderr)
    return status


if __name__ == "__main__":
    sys.exit(main())
