"""Finds a word in a list by an MD5 that is made here. hashcat compiles and links its kernels."""

import hashlib
import shutil
import subprocess
from pathlib import Path

from report import report

WORD = "weaving"
program = Path(shutil.which("hashcat") or "hashcat").resolve()
# An unpacked hashcat keeps its cache beside itself, so this home gets a copy of its own.
if (program.parent / "OpenCL").is_dir():
    for name in ("OpenCL", "modules", "tunings", "hashcat.hcstat2"):
        Path(name).unlink(missing_ok=True)
        Path(name).symlink_to(program.parent / name)
    program = Path(shutil.copy(program, Path.cwd()))

Path("words.txt").write_text("".join(f"word{number}\n" for number in range(2000)) + f"{WORD}\n")
Path("found.txt").unlink(missing_ok=True)
subprocess.run(
    [str(program), "--hash-type=0", "--attack-mode=0", "--optimized-kernel-enable",
     "--backend-ignore-cuda", "--backend-ignore-hip", "--opencl-device-types=1,2",
     "--kernel-accel=16", "--kernel-loops=1", "--force", "--quiet", "--hwmon-disable",
     "--potfile-disable", "--restore-disable", "--outfile=found.txt", "--outfile-format=2",
     hashlib.md5(WORD.encode()).hexdigest(), "words.txt"], check=True)
found = Path("found.txt").read_text().strip()
assert found == WORD, f"hashcat found '{found}'"
report(word=found)
