"""Compares each kernel's instrumented first build with its native one, as build_times.h logs them.

A native build is that of the kernel's program, and whatever the driver adds at the first launch.
An instrumented one is all that its first launch waits for: the lowering, and the driver's build.
"""

from collections import Counter
from pathlib import Path

from outside_programs import Verdict

VARIABLE = "HEDDLE_BUILD_LOG"
FACTOR, SECONDS = 4, 2  # the bar

# By a kernel's name, and its number among those of that name.
Times = dict[tuple[str, int], tuple[float, float]]


def take(log: Path) -> Times:
    """Reads the seconds for each kernel's program and first launch, and empties the log."""
    times: Times = {}
    seen: Counter[str] = Counter()
    for line in log.read_text().splitlines() if log.exists() else []:
        name, program, launch = line.split()
        seen[name] += 1
        times[name, seen[name]] = float(program), float(launch)
    log.unlink(missing_ok=True)
    return times


def compare(native: Times, ours: Times) -> Verdict:
    """The kernels that are nearest to their bars, or furthest past them, come first."""
    rows = [(ours[key][1], sum(native[key]), key[0]) for key in native if key in ours]
    if not rows:
        return Verdict(False, "no build was timed; the ICD loader must take layers")
    rows.sort(key=lambda row: row[0] / (FACTOR * row[1] + SECONDS), reverse=True)
    lines = [f"{'instrumented':>12} {'native':>8} {'bar':>8}       kernel"]
    missed = 0
    for instrumented, plain, name in rows:
        bar = FACTOR * plain + SECONDS
        missed += instrumented > bar
        lines.append(f"{instrumented:12.2f} {plain:8.2f} {bar:8.2f} "
                     f"{'MISS' if instrumented > bar else '':5} {name}")
    lines.append(f"{len(rows) - missed} of {len(rows)} first builds take at most {FACTOR} times "
                 f"the native seconds plus {SECONDS}")
    return Verdict(not missed, "\n".join(lines))
