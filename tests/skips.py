"""The reasons for which a test may be skipped. Any other skip is a failure.

Each is something that a machine or a build may lack and that no script here can install. A missing
package is no such reason, since deploy/packages installs them all.
"""

ALLOWED = [
    # Devices
    "needs a GPU", "is about CPU devices", "needs PoCL beside the GPU",
    "two CPU partitions need two cores", "needs a machine with one device",
    "needs a machine whose only device is its CPU", "has other devices than its CPU",
    "drivers are not found through a directory", "has x86-64 assembly",
    # Privileges and the kernel
    "only root can", "needs root", "this user has only one group", "Landlock", "refused:",
    "cannot make a network namespace", "without a mount namespace", "IPv6",
    "would use this machine's system service",
    # Builds
    "which would have no sanitizer", "a sanitized compiler", "a sanitizer build has no manual",
    "the ptrace that the leak check needs", "this build has no systemd support",
    "systemd does not look for units in this build's prefix",
    # Downloads, which tests/run tries but can do without
    "deploy/pocl-remote installs it", "needs HEDDLE_CUDA_OCCUPANCY",
]


def is_allowed(reason: str) -> bool:
    return any(words in reason for words in ALLOWED)
