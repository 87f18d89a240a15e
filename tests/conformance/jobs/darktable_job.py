"""Develops a small picture with darktable, which first builds all of its forty programs."""

import os
import re
import subprocess
from pathlib import Path

from report import digest, report

WIDTH, HEIGHT = 128, 96
pixels = bytes(channel % 256 for y in range(HEIGHT) for x in range(WIDTH)
               for channel in (2 * x, x * y, 3 * y))
Path("in.ppm").write_bytes(f"P6\n{WIDTH} {HEIGHT}\n255\n".encode() + pixels)
Path("out.ppm").unlink(missing_ok=True)

# PoCL 3.1 does not understand darktable's quoted -I, but looks in the working directory. Heddle
# must do without that help.
for kernel in Path("/usr/share/darktable/kernels").iterdir():
    Path(kernel.name).unlink(missing_ok=True)
    if "heddle-icd" not in os.environ["OCL_ICD_VENDORS"]:
        Path(kernel.name).symlink_to(kernel)

# darktable turns off a CPU, a driver that it distrusts, and a device that its benchmark finds slow.
listing = subprocess.check_output(["clinfo", "--raw", "--list"], text=True)
device = re.sub(r"[^a-z0-9]", "", listing.splitlines()[1].partition(": ")[2].lower())
settings = ["opencl=TRUE", "opencl_checksum=OFF", "opencl_disable_drivers_blacklist=TRUE",
            "dt_cpubenchmark=1", f"cldevice_v4_{device}=0 250 0 16 16 128 0 0 1.0 0.0"]
# Its default is -cl-fast-relaxed-math, which leaves the last bits to the driver's optimiser.
settings.append(f"cldevice_v4_{device}_building=-w")
log = subprocess.check_output(
    ["darktable-cli", "in.ppm", "out.ppm", "--width", "64", "--core", "-d", "opencl",
     *(word for setting in settings for word in ("--conf", setting))], text=True)
for line in log.splitlines():
    if re.search(r"warn|error|fail|could ?n|fall|cpu path", line, re.IGNORECASE):
        print(line)
assert re.search(r"\b(\d+) out of \1 events were successful", log), f"no OpenCL was used:\n{log}"
report(picture=digest(Path("out.ppm").read_bytes()))
