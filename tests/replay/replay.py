"""Shows whether a change alters the OpenCL C that Heddle generates.

It launches every kernel in the working tree, in every kind of build, on the CPU and on a CPU that
claims to be a GPU, and records each text that reaches the driver. Two recordings are the same if
they differ only in comments, spacing and renamed identifiers, which are listed.
"""

import argparse
import concurrent.futures
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import renaming

SOURCE_DIR = Path(__file__).resolve().parents[2]
BUILD_DIR = Path(os.environ.get("HEDDLE_BUILD_DIR", SOURCE_DIR / "build")).resolve()
# The daemon's options and environment for each. A job on two partitions gets the text of a split.
DEVICES: dict[str, tuple[list[str], dict[str, str]]] = {
    "cpu": (["--cpu-partitions", "2"], {}),
    "gpu": ([], {"FAULTY_GPU": "1"}),
}


def kernel_files(words: list[str]) -> list[str]:
    """The probes of drivers' limits are left out, since some are not meant to build."""
    listed = sorted(str(path.relative_to(SOURCE_DIR)) for folder in ("kernels", "tests")
                    for path in (SOURCE_DIR / folder).rglob("*.cl") if path.parent.name != "limits")
    return [path for path in listed if not words or any(word in path for word in words)]


def record_device(daemon_dir: Path, device: str, files: list[str], output: Path) -> None:
    preload = [BUILD_DIR / "tests/replay/librecording_driver.so",
               BUILD_DIR / "tests/system/libfaulty_driver.so"]
    options, variables = DEVICES[device]
    with tempfile.TemporaryDirectory() as scratch, open(f"{scratch}/log", "w") as log:
        url = f"ipc://{scratch}/heddled.sock"
        recorded = f"{scratch}/{os.geteuid()}/driver/recorded.cl"
        daemon = subprocess.Popen(
            [daemon_dir / "heddled", "--listen", url, "--cache-dir", scratch, "--data-dir", scratch,
             "--config", os.devnull, "--ready-fd", "1", *options],
            env={**os.environ, **variables, "LD_PRELOAD": " ".join(map(str, preload)),
                 "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"},
            stdout=subprocess.PIPE, stderr=log)
        with daemon:
            try:
                if not (daemon.stdout and daemon.stdout.readline()):
                    sys.exit(Path(log.name).read_text())
                for file in files:
                    prefix = output / f"{device}.{file.removesuffix('.cl').replace('/', '.')}"
                    subprocess.run([BUILD_DIR / "tests/replay/launch_all", file, recorded, prefix],
                                   cwd=SOURCE_DIR, env={**os.environ, "HEDDLE_URL": url},
                                   check=True)
            finally:
                daemon.terminate()


def record(daemon_dir: Path, output: Path, words: list[str]) -> None:
    """`daemon_dir` holds the daemon and helpers to record. The client is always today's."""
    output.mkdir(parents=True)
    with concurrent.futures.ThreadPoolExecutor() as pool:
        list(pool.map(lambda device: record_device(daemon_dir.resolve(), device,
                                                   kernel_files(words), output.resolve()), DEVICES))
    for path in output.iterdir():
        path.write_bytes(path.read_bytes().replace(os.fsencode(f"{SOURCE_DIR}/"), b""))


def build_commit(commit: str, directory: Path) -> Path:
    directory.mkdir()
    archive = subprocess.check_output(["git", "archive", commit], cwd=SOURCE_DIR)
    subprocess.run(["tar", "-x", "-C", directory], input=archive, check=True)
    subprocess.run([directory / "deploy/build", directory / "build", "-Dtests=false"], check=True)
    return directory / "build"


def compare(old: Path, new: Path, words: list[str]) -> bool:
    """Prints what differs between two recordings, and returns whether they are the same."""
    names = sorted({path.name for side in (old, new) for path in side.iterdir()
                    if not words or any(word in path.name for word in words)})
    renamed: set[tuple[str, str]] = set()
    different = 0
    for name in names:
        try:
            renamed |= renaming.between((old / name).read_text(errors="replace"),
                                        (new / name).read_text(errors="replace"))
        except (renaming.Difference, FileNotFoundError) as difference:
            print(f"{name}: {difference}")
            different += 1
    for before, after in sorted(renamed):
        print(f"renamed {before} to {after}")
    print(f"{len(names) - different} texts are the same, {different} differ")
    return bool(names) and not different


def main() -> int:
    parser = argparse.ArgumentParser(prog="tests/replay/run", description=__doc__)
    parser.add_argument("--only", action="append", default=[], metavar="WORD",
                        help="take only the kernel files whose names contain a word")
    verbs = parser.add_subparsers(dest="verb", required=True)
    verb = verbs.add_parser("commits", help="build, record and compare two commits")
    verb.add_argument("old")
    verb.add_argument("new", nargs="?", help="default: the working tree")
    verb = verbs.add_parser("record", help="record a finished build in a new directory")
    verb.add_argument("build", type=Path)
    verb.add_argument("output", type=Path)
    verb = verbs.add_parser("compare", help="compare two recordings")
    verb.add_argument("old", type=Path)
    verb.add_argument("new", type=Path)
    given = parser.parse_args()

    if given.verb == "compare":
        return not compare(given.old, given.new, given.only)
    subprocess.run([SOURCE_DIR / "deploy/build", BUILD_DIR], check=True)
    if given.verb == "record":
        record(given.build, given.output, given.only)
        return 0
    with tempfile.TemporaryDirectory() as scratch:
        for side, commit in {"old": given.old, "new": given.new}.items():
            build = build_commit(commit, Path(scratch, f"{side}-tree")) if commit else BUILD_DIR
            record(build, Path(scratch, side), given.only)
        return not compare(Path(scratch, "old"), Path(scratch, "new"), given.only)


if __name__ == "__main__":
    sys.exit(main())
