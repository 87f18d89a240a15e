"""Real daemons and clients for system tests, each test in a private directory.

HEDDLE_BUILD_DIR names the build directory (default: build). HEDDLE_TEST_DEVICE, cpu or gpu, is the
kind of device that kernels run on. HEDDLE_TEST_CACHE names a kernel cache for all tests to share.
"""

import atexit
import contextlib
import functools
import importlib.util
import json
import os
import re
import select
import shutil
import signal
import socket
import subprocess
import tempfile
import time
import unittest
from pathlib import Path

import driver_files

SOURCE_DIR = Path(__file__).resolve().parents[2]
BUILD_DIR = Path(os.environ.get("HEDDLE_BUILD_DIR", SOURCE_DIR / "build")).resolve()
KERNELS = SOURCE_DIR / "kernels"
TEST_KERNELS = SOURCE_DIR / "tests/system/kernels"
HEDDLE = BUILD_DIR / "heddle"
HEDDLED = BUILD_DIR / "heddled"
SYSTEM_SOCKET = Path("/run/heddle/heddled.sock")
DEVICE_KIND = os.environ.get("HEDDLE_TEST_DEVICE", "cpu")

# Only a failing test waits this long.
PATIENCE_SECONDS = 120
SANITIZER_REPORT = re.compile(r"(ERROR|WARNING): \w+Sanitizer|: runtime error: ")
# A busy machine may make any build slow.
BUILD_NOTICE = re.compile(r"^(note|heddle): still building .*\n", re.MULTILINE)

needs_gpu = unittest.skipUnless(DEVICE_KIND == "gpu", "needs a GPU and HEDDLE_TEST_DEVICE=gpu")
needs_cpu = unittest.skipUnless(DEVICE_KIND == "cpu", "is about CPU devices")
needs_pyopencl = unittest.skipUnless(importlib.util.find_spec("pyopencl"), "needs PyOpenCL")


@functools.cache
def shared_cache():
    if "HEDDLE_TEST_CACHE" in os.environ:
        return Path(os.environ["HEDDLE_TEST_CACHE"])
    directory = tempfile.mkdtemp(prefix="heddle-cache-")
    atexit.register(shutil.rmtree, directory, ignore_errors=True)
    return Path(directory)


def wait_readable(descriptor, what):
    if not select.select([descriptor], [], [], PATIENCE_SECONDS)[0]:
        raise AssertionError(f"gave up waiting for {what}")


def wait_until(condition, what):
    """Polls for state that no event announces. Returns the condition's first true value."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"gave up waiting for {what}")
        select.select([], [], [], 0.01)
    return value


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] not in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return False


def wait_for_exit(pid):
    """Waits for a process that need not be a child."""
    try:
        descriptor = os.pidfd_open(pid)
    except OSError:  # it is gone already, or the kernel has no pidfds
        wait_until(lambda: not is_running(pid), f"process {pid} to exit")
        return
    try:
        wait_readable(descriptor, f"process {pid} to exit")
    finally:
        os.close(descriptor)


def without_build_notices(text):
    if isinstance(text, bytes):
        return BUILD_NOTICE.sub("", text.decode("latin-1")).encode("latin-1")
    return text and BUILD_NOTICE.sub("", text)


def read_line(pipe):
    while BUILD_NOTICE.match(line := read_any_line(pipe)):
        pass
    return line


def read_any_line(pipe):
    """Reads a byte at a time, so that communicate() still gets all the rest."""
    line = b""
    while not line.endswith(b"\n"):
        wait_readable(pipe, "a line of output")
        if not (byte := os.read(pipe.fileno(), 1)):
            break
        line += byte
    return line.decode()


def assert_no_sanitizer_report(text):
    if isinstance(text, bytes):
        text = text.decode(errors="replace")
    if SANITIZER_REPORT.search(text or ""):
        raise AssertionError(f"a sanitizer reported an error:\n{text}")


def private_environment(directory):
    """For programs whose files, and whose daemon started on demand, belong in `directory`."""
    environment = {name: value for name, value in os.environ.items()
                   if name not in ("HEDDLE_URL", "NOTIFY_SOCKET")}
    for name in ("XDG_RUNTIME_DIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME",
                 "XDG_STATE_HOME"):
        path = directory / name.split("_")[1].lower()
        path.mkdir(mode=0o700)
        environment[name] = str(path)
    if driver_files.VARIABLE in environment:  # for programs that use PoCL without Heddle
        environment["POCL_CACHE_DIR"] = environment[driver_files.VARIABLE]
    return environment


class Daemon:
    """A heddled that listens in `directory`. `config` holds the keys of its [daemon] section, and
    `sections` the text that follows. Unless `wait` is false, it is ready once it is made."""

    def __init__(self, directory, environment, arguments=(), cache_dir=None, config=None,
                 program=HEDDLED, sections="", wait=True):
        self.url = f"ipc://{directory}/heddled.sock"
        self.cache_dir = Path(cache_dir or shared_cache())
        self.log_path = directory / "heddled.log"
        self.expected_status = 0
        self.config_path = directory / "heddled.conf"
        self.configure(config, sections)
        ready, ready_for_daemon = os.pipe()
        with open(self.log_path, "wb") as log:
            self.process = subprocess.Popen(
                [program, "--listen", self.url, "--cache-dir", self.cache_dir,
                 "--config", self.config_path, "--ready-fd", str(ready_for_daemon),
                 "--data-dir", directory.parent / "data/heddle", *map(str, arguments)],
                env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log,
                pass_fds=[ready_for_daemon])
        os.close(ready_for_daemon)
        self.pid = self.process.pid
        with open(ready, "rb", buffering=0) as pipe:
            try:
                if wait and read_line(pipe) != "\n":
                    raise AssertionError(f"the daemon did not start:\n{self.log()}")
            except BaseException:
                self.kill()
                raise

    def configure(self, config=None, sections=""):
        settings = "".join(f"{key} = {value}\n" for key, value in (config or {}).items())
        self.config_path.write_text(f"version = 1\n[daemon]\n{settings}{sections}")

    def log(self):
        return self.log_path.read_text(errors="replace")

    def kill(self):
        self.expected_status = -signal.SIGKILL
        self.process.kill()
        self.process.wait()

    def stop(self):
        """Ends it at once, and fails if it exits badly or a sanitizer spoke. May be repeated."""
        self.process.send_signal(signal.SIGINT)
        try:
            status = self.process.wait(PATIENCE_SECONDS)
        except subprocess.TimeoutExpired:
            self.kill()
            raise AssertionError(f"the daemon ignored SIGINT:\n{self.log()}") from None
        assert_no_sanitizer_report(self.log())
        if status != self.expected_status:
            raise AssertionError(f"the daemon exited with {status}:\n{self.log()}")


# Those of the class that is running, by their arguments.
CLASS_DAEMONS = {}


def stop_class_daemon(arguments):
    if daemon := CLASS_DAEMONS.pop(arguments, None):
        daemon.stop()


def check_class_daemon(arguments):
    """Fails the test that ended the daemon or made a sanitizer speak. The next gets a new one."""
    daemon = CLASS_DAEMONS.get(arguments)
    if daemon and (daemon.process.poll() is not None or SANITIZER_REPORT.search(daemon.log())):
        stop_class_daemon(arguments)


class SystemTest(unittest.TestCase):
    """Clients run in `self.directory` with `self.environment`, and talk to the daemon that the test
    started last. Until it starts one, they start their own on demand, in that directory too."""

    def setUp(self):
        self.directory = Path(tempfile.mkdtemp(prefix="heddle-"))
        self.addCleanup(shutil.rmtree, self.directory)
        self.environment = private_environment(self.directory)
        self.on_demand_cache = self.directory / "cache/heddle"
        for cache in (shared_cache(), self.on_demand_cache):
            driver_files.share(cache)
        self.on_demand_socket = self.directory / "runtime/heddle/heddled.sock"
        self.addCleanup(self._stop_on_demand_daemon)
        self.daemon = None
        self._device = None

    def _stop_on_demand_daemon(self):
        if self.on_demand_socket.exists():
            self.heddle("shutdown", "--force", status=None,
                        env={"HEDDLE_URL": f"ipc://{self.on_demand_socket}"})
        for log in self.on_demand_socket.parent.glob("*.log"):
            assert_no_sanitizer_report(log.read_bytes())

    def start_daemon(self, *arguments, private_cache=False, config=None, env=None, **options):
        """`private_cache` gives it the test's own cache, which starts empty."""
        directory = Path(tempfile.mkdtemp(prefix="daemon-", dir=self.directory))
        cache_dir = self.directory / "private-cache" if private_cache else None
        self.daemon = Daemon(directory, {**self.environment, **(env or {})}, arguments, cache_dir,
                             config, **options)
        self.addCleanup(self.daemon.stop)
        self._talk_to(self.daemon)
        return self.daemon

    def use_class_daemon(self, *arguments):
        """Talks to a daemon that serves the whole class, for tests that are about what kernels do
        and leave nothing behind in it. PoCL takes about a second to load its built-in functions for
        a worker's first build, and this way the tests have the same workers."""
        cls = type(self)
        if arguments not in CLASS_DAEMONS:
            directory = Path(tempfile.mkdtemp(prefix="heddle-"))
            cls.addClassCleanup(shutil.rmtree, directory)
            (directory / "daemon").mkdir()
            CLASS_DAEMONS[arguments] = Daemon(directory / "daemon", private_environment(directory),
                                              arguments)
            cls.addClassCleanup(stop_class_daemon, arguments)
        self.addCleanup(check_class_daemon, arguments)
        self._talk_to(CLASS_DAEMONS[arguments])

    def _talk_to(self, daemon):
        self.daemon = daemon
        self.environment["HEDDLE_URL"] = daemon.url
        self._device = None

    def reserve_port(self, host="127.0.0.1"):
        """A port for a daemon to listen on. A socket that is bound to it until the test ends keeps
        it from everyone else, but not from the daemon, since that socket does not listen."""
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        holder = self.enterContext(socket.socket(family))
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind((host, 0))
        return holder.getsockname()[1]

    def write(self, name, contents):
        path = self.directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return path

    def spawn(self, *command, env=None, **options):
        """Starts a program with pipes for its output. It is killed if it outlasts the test."""
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE,
                   "stderr": subprocess.PIPE, "text": True, "cwd": self.directory, **options}
        environment = {**self.environment, **(env or {})}
        if "HEDDLE_URL" not in environment and SYSTEM_SOCKET.exists():
            self.skipTest("clients would use this machine's system service instead of their own")
        process = subprocess.Popen([str(word) for word in command], env=environment, **options)
        cleanup = contextlib.ExitStack()
        cleanup.enter_context(process)
        cleanup.callback(process.kill)
        self.addCleanup(cleanup.close)
        return process

    def finish(self, process, status=0):
        """Waits for a spawned program, and checks its exit status unless `status` is None."""
        stdout, stderr = process.communicate(timeout=PATIENCE_SECONDS)
        assert_no_sanitizer_report(stderr)
        stdout, stderr = without_build_notices(stdout), without_build_notices(stderr)
        if status is not None:
            self.assertEqual(process.returncode, status, f"{process.args}\n{stdout}\n{stderr}")
        return subprocess.CompletedProcess(process.args, process.returncode, stdout, stderr)

    def execute(self, *command, status=0, **options):
        return self.finish(self.spawn(*command, **options), status)

    def heddle(self, *arguments, **options):
        return self.execute(HEDDLE, *arguments, **options)

    def heddle_json(self, *arguments, **options):
        return json.loads(self.heddle(*arguments, "--json", **options).stdout)

    @property
    def device(self):
        """The id of the first device of the kind under test."""
        if self._device is None:
            ids = [device["id"] for device in self.heddle_json("devices")["devices"]
                   if device["type"] == DEVICE_KIND]
            self.assertTrue(ids, f"the daemon has no {DEVICE_KIND} device")
            self._device = ids[0]
        return self._device

    def spawn_kernel(self, *arguments, **options):
        """Starts `heddle run` on the device under test."""
        return self.spawn(HEDDLE, "run", *arguments, "--device", self.device, **options)

    def run_kernel(self, *arguments, status=0, **options):
        return self.finish(self.spawn_kernel(*arguments, **options), status)
