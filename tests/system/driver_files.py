"""Lets the tests' daemons share the code that PoCL generates, which takes most of their time.

A daemon trims and distrusts its kernel cache as if it were alone, so tests that run side by side
cannot have the same one. But the driver's files in it can be shared: PoCL names each after its
source and options, and puts it in place by renaming it. HEDDLE_TEST_DRIVER_FILES names a directory
for them, and each cache reaches it through two links:

    CACHE/UID/driver -> shared -> $HEDDLE_TEST_DRIVER_FILES

The daemon follows the first link to find its driver's directory, and removes that link after a
worker crashes. It measures and deletes files without following links, so the second one keeps the
shared files out of its reach.
"""

import os
from pathlib import Path

VARIABLE = "HEDDLE_TEST_DRIVER_FILES"


def share(cache: Path, user: int = os.geteuid()) -> None:
    """Makes or restores the links in a daemon's `cache_dir`. Call it between tests, since a running
    daemon replaces its workers when the first link changes."""
    if VARIABLE not in os.environ:
        return
    directory = cache / str(user)
    for path in (cache, directory):
        path.mkdir(mode=0o700, exist_ok=True)
    for name, target in (("shared", os.environ[VARIABLE]), ("driver", "shared")):
        link = directory / name
        if not (link.is_symlink() and os.readlink(link) == target):
            link.unlink(missing_ok=True)
            link.symlink_to(target)
