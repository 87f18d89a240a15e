"""Shows the tests one OpenCL driver, whatever else the machine has registered.

Every worker loads every driver that it can see, which costs time, and a second driver's CPU would
change which device is the first. So the tests get a directory of vendors with one entry.
HEDDLE_TEST_DRIVER names the driver by a word in its library's name, such as pocl, rusticl or
nvidia.
"""

import os
import sys
from pathlib import Path

VARIABLE = "HEDDLE_TEST_DRIVER"
# What a driver needs before it offers its CPU.
CPU_SWITCHES = {"rusticl": {"RUSTICL_ENABLE": "llvmpipe"}}


def chosen() -> str:
    """Empty on a GPU for which no driver is named, where the tests see all that are registered."""
    return os.environ.get(VARIABLE, "" if os.environ.get("HEDDLE_TEST_DEVICE") == "gpu" else "pocl")


def show_only(name: str, directory: Path) -> None:
    """Hides all other drivers from this process's children. `directory` must be empty."""
    vendors = Path(os.environ.get("OCL_ICD_VENDORS", "/etc/OpenCL/vendors"))
    listed = os.environ.pop("OCL_ICD_FILENAMES", "").split(":")
    registered = [path.read_text().strip() for path in sorted(vendors.glob("*.icd"))]
    library = next((library for library in listed + registered
                    if name in Path(library).name.lower()), None)
    if not library:
        sys.exit(f"error: no driver called {name} is in OCL_ICD_FILENAMES or in {vendors}")
    directory.chmod(0o755)  # some tests run daemons as other users
    (directory / f"{name}.icd").write_text(f"{library}\n")
    os.environ["OCL_ICD_VENDORS"] = f"{directory}/"  # Khronos's loader adds no slash
    if library in listed:  # which also opens its directory in the sandbox
        os.environ["OCL_ICD_FILENAMES"] = library
    for variable, value in CPU_SWITCHES.get(name, {}).items():
        os.environ.setdefault(variable, value)
