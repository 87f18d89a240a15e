"""Compares `clinfo --raw` with the native one. The guide's table says what may differ."""

import fnmatch
import re
from collections.abc import Iterator
from pathlib import Path

from outside_programs import PLAIN, Case, Places, Verdict

GUIDE = Path(__file__).resolve().parents[2] / "docs/guides/opencl.md"
LISTS = re.compile(r"CL_(PLATFORM|DEVICE)_EXTENSIONS(_WITH_VERSION)?|CL_DEVICE_OPENCL_C_FEATURES")
ANSWER = re.compile(r"^(?:\[\S*/(\S+)\])? +(CL_\w+|#DEVICES) *(.*?) *$", re.MULTILINE)

# By the device's number, which is * for its platform, and the query.
Answers = dict[tuple[str, str], str]


def is_lacking(name: str) -> bool:
    section = GUIDE.read_text().partition("# What Heddle lacks\n")[2].partition("\n#")[0]
    table = "".join(line for line in section.splitlines() if line.startswith("|"))
    return any(fnmatch.fnmatchcase(name, glob) for glob in re.findall(r"`(.*?)`", table))


def answers(output: str) -> Answers:
    return {(device or "*", query): answer for device, query, answer in ANSWER.findall(output)}


def differences(query: str, native: str, ours: str) -> Iterator[str]:
    if LISTS.fullmatch(query):
        offered = {name for name in native.split() if not is_lacking(name.partition(":")[0])}
        yield from (f"{query} lacks {name}" for name in sorted(offered - set(ours.split())))
        yield from (f"{query} has {name}" for name in sorted(set(ours.split()) - offered))
    elif query == "CL_DRIVER_VERSION":
        if not re.fullmatch(rf"{re.escape(native)} Heddle \S+", ours):
            yield f"{query} is '{ours}', which is not '{native} Heddle VERSION'"
    elif ours != native and not is_lacking(query):
        yield f"{query} is '{ours}', and '{native}' natively"


def compare(native: str, output: str) -> Verdict:
    theirs, ours = answers(native), answers(output)
    complaints = [line for key in theirs | ours
                  for line in differences(key[1], theirs.get(key, ""), ours.get(key, ""))]
    return Verdict(not complaints, "\n".join(complaints) or f"{len(theirs)} answers compared")


def cases(places: Places) -> Iterator[Case]:
    yield Case("raw", (places.programs / "clinfo", "--raw"), PLAIN,
               lambda output: ("0", "CL_DEVICE_NAME") in answers(output), compare)
