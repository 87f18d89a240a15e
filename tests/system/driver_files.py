"""Lets the tests' daemons share the code that PoCL generates, which takes most of their time.

Each of the runner's processes has a kernel cache of its own, and a daemon throws away the driver's
files in it whenever a test crashes a worker. So between two tests, while no daemon is running, the
files are exchanged with a common store. They are hard links: PoCL puts a file in place by renaming
it, and names it after its source and options.
"""

import contextlib
import os
from pathlib import Path


def link_missing(source: Path, target: Path) -> None:
    """Only PoCL's directories have names of two letters; the rest is temporary."""
    for top in source.glob("[A-Z][A-Z]"):
        for directory, _, names in os.walk(top):
            twin = target / os.path.relpath(directory, source)
            twin.mkdir(parents=True, exist_ok=True)
            for name in set(names) - set(os.listdir(twin)):
                with contextlib.suppress(FileExistsError):  # the other process was quicker
                    os.link(f"{directory}/{name}", twin / name)


def driver_link(cache: Path) -> Path:
    return cache / str(os.geteuid()) / "driver"


def save(cache: Path, store: Path) -> None:
    """`cache` is a daemon's `cache_dir`, and on the same file system as `store`."""
    link_missing(driver_link(cache), store)


def restore(cache: Path, store: Path) -> None:
    link = driver_link(cache)
    if not link.exists():
        link.parent.mkdir(mode=0o700, exist_ok=True)
        link.unlink(missing_ok=True)
        link.symlink_to(f"driver-{os.urandom(8).hex()}")
        link.resolve().mkdir(mode=0o700)
    link_missing(store, link)
