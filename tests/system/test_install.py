"""Heddle built afresh as others get it: in packages, from a clone, and as a Meson subproject.

Each class builds once, as cheaply as it can, and deletes its sources before any test runs.
"""

import json
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from guest import CONFIG, Guest
from harness import BUILD_DIR, SOURCE_DIR, SystemTest, needs_cpu

BUILD_SECONDS = 1800
EXAMPLE = SOURCE_DIR / "client/examples/saxpy.c"
UNOPTIMISED = "--buildtype=plain"
# Where ccache ignores the directory, as in CI, a clone that is built like the tree under test gets
# that tree's objects, which is cheaper still.
CLONE_OPTIONS = [] if "CCACHE_NOHASHDIR" in os.environ else [UNOPTIMISED]
MANDELBROT = ("mandelbrot", "--items", "64,64", "--local", "16,16", "width=64", "height=64",
              "centre=-0.5,0", "span=3", "limit=50", "steps=zeros:64x64")


def build_option(name):
    options = json.loads((BUILD_DIR / "meson-info/intro-buildoptions.json").read_text())
    return next(option["value"] for option in options if option["name"] == name)


def setUpModule():
    if not shutil.which("meson") or not (BUILD_DIR / "meson-private").exists():
        raise unittest.SkipTest("needs Meson and the build directory where it was made")
    if build_option("b_sanitize") != "none":
        raise unittest.SkipTest("makes builds of its own, which would have no sanitizer")


def run(*command, cwd=None, env=None):
    result = subprocess.run([str(word) for word in command], cwd=cwd, text=True,
                            env={**os.environ, **(env or {})}, stdin=subprocess.DEVNULL,
                            capture_output=True, timeout=BUILD_SECONDS)
    if result.returncode:
        raise AssertionError(f"{command} failed:\n{result.stdout[-5000:]}\n{result.stderr}")
    return result.stdout


def copy_sources(target):
    """The working tree, so that uncommitted changes are tested too."""
    def ignored(directory, names):
        at_top = Path(directory) == SOURCE_DIR
        return [name for name in names
                if name in (".git", "__pycache__") or (at_top and name.startswith("build"))]

    return Path(shutil.copytree(SOURCE_DIR, target, symlinks=True, ignore=ignored))


def class_directory(cls):
    directory = Path(tempfile.mkdtemp(prefix="heddle-install-")).resolve()
    cls.addClassCleanup(shutil.rmtree, directory)
    return directory


class Installed:
    """What must work in any installation, which is under `prefix`."""

    def heddle(self, *arguments, **options):
        return self.execute(self.prefix / "bin/heddle", *arguments, **options)

    def test_it_runs_a_kernel_with_its_own_programs(self):
        result = self.heddle("run", "saxpy", "--items", 3, "n=3", "a=2", "x=iota:3", "y=fill:3:1",
                             "--print", "y")
        self.assertEqual([float(word) for word in result.stdout.split()], [1, 3, 5])
        status = self.heddle_json("status")
        self.assertTrue(status["workers"])
        for process in [status, *status["workers"]]:
            self.assertIn(self.prefix, Path(f"/proc/{process['pid']}/exe").resolve().parents)

    def test_it_stops_a_kernel_and_queries_its_threads(self):
        steps = [int(word) for word in re.findall(
            r"\d+", self.heddle("run", *MANDELBROT, "--print", "steps").stdout)]
        job = self.heddle_json("run", *MANDELBROT, "--break", "20 if count >= 20")
        self.assertEqual(job["state"], "stopped")
        rows = self.heddle("threads", job["job"], "--stopped", "--select", "count(), sum(count)",
                           "--csv").stdout.splitlines()
        slow = [count for count in steps if count >= 20]
        self.assertEqual(rows[1:], [f"{len(slow)},{sum(slow)}"])
        self.assertEqual(self.heddle_json("continue", job["job"])["state"], "done")

    def test_it_checks_a_kernel(self):
        self.write("fill.cl", "kernel void fill(global int *out) { out[get_global_id(0)] = 1; }")
        report = self.heddle_json("check", "fill.cl", "fill", "--global", 64, "out=zeros:60",
                                  status=1)
        self.assertEqual([(found["kind"], found["threads"]) for found in report["findings"]],
                         [("out-of-bounds", 4)])

    def test_exec_offers_the_driver(self):
        self.assertRegex(self.heddle("exec", "--", "clinfo", "--raw").stdout,
                         r"CL_DRIVER_VERSION .* Heddle ")

    def test_an_outside_program_builds_with_pkg_config(self):
        [description] = self.prefix.rglob("heddle.pc")
        flags = self.execute("pkg-config", f"--define-variable=prefix={self.prefix}", "--cflags",
                             "--libs", "heddle",
                             env={"PKG_CONFIG_PATH": str(description.parent)}).stdout
        self.execute("cc", shutil.copy(EXAMPLE, self.directory), "-o", "outside",
                     *shlex.split(flags), f"-Wl,-rpath,{description.parents[1]}")
        self.assertEqual(self.execute("./outside", "saxpy").stdout, "3 6 9 12\n")

    def test_the_manual_and_the_completion_are_there(self):
        for page in ("1/heddle.1", "3/libheddle.3", "5/heddled.conf.5", "8/heddled.8"):
            self.assertTrue(list(self.prefix.glob(f"share/man/man{page}*")), page)
        for program in ("heddle", "heddled"):
            completion = self.prefix / "share/bash-completion/completions" / program
            self.execute("bash", "-c", f'source "$0" && complete -p {program}', completion)

    def needs_libsystemd(self):
        return "libsystemd" in self.execute("readelf", "-d", self.prefix / "bin/heddled").stdout


@unittest.skipUnless(shutil.which("dh"), "needs debhelper")
class Packages(Installed, Guest, SystemTest):
    @classmethod
    def setUpClass(cls):
        directory = class_directory(cls)
        source = copy_sources(directory / "source")
        before = set(source.rglob("*"))
        paths = run(source / "deploy/make-debs", directory / "debs",
                    env={"DEB_BUILD_OPTIONS": "noopt", "DEB_CFLAGS_APPEND": "-g0"}).splitlines()
        cls.litter = set(source.rglob("*")) ^ before
        shutil.rmtree(source)
        cls.packages = {Path(path).name.split("_")[0]: path for path in paths}
        cls.root = directory / "root"
        for path in paths:
            run("dpkg", "--extract", path, cls.root)
        cls.prefix = cls.root / "usr"

    def depends(self, package):
        return run("dpkg-deb", "--field", self.packages[package], "Depends")

    def test_building_leaves_the_sources_alone(self):
        self.assertEqual(self.litter, set())

    def test_each_depends_on_what_it_needs(self):
        self.assertCountEqual(self.packages, ["heddle", "libheddle0", "libheddle-dev"])
        llvm = run(SOURCE_DIR / "deploy/packages", "llvm-version").strip()
        for needed in ("libheddle0 (= ", f"clang-{llvm}", f"libllvm{llvm}", "libopencl1",
                       "sysusers"):
            self.assertIn(needed, self.depends("heddle"))
        self.assertIn("libheddle0 (= ", self.depends("libheddle-dev"))
        self.assertIn("libnng", self.depends("libheddle0"))
        self.assertNotRegex(self.depends("libheddle0"), "opencl|llvm|clang")

    def test_the_only_file_in_etc_is_a_conffile(self):
        self.assertEqual([path for path in (self.root / "etc").rglob("*") if not path.is_dir()],
                         [self.root / "etc/heddle/heddled.conf"])
        self.assertEqual(run("dpkg-deb", "--info", self.packages["heddle"], "conffiles"),
                         "/etc/heddle/heddled.conf\n")

    def test_it_has_the_service(self):
        self.assertTrue(self.needs_libsystemd())
        for kind in ("system", "user"):
            self.assertIn("ExecStart=/usr/bin/heddled",
                          (self.prefix / "lib/systemd" / kind / "heddled.service").read_text())

    @unittest.skipUnless(os.geteuid() == 0 and shutil.which("systemd-sysusers"),
                         "needs root and systemd-sysusers")
    def test_the_scripts_make_the_account_and_purge_the_state(self):
        root = Path(shutil.copytree(self.root, self.directory / "root", symlinks=True))
        run("dpkg", "--control", self.packages["heddle"], self.directory / "scripts")
        cached = self.write("root/var/cache/heddle/entry", "")

        def script(name, action):
            run(self.directory / "scripts" / name, action, env={"DPKG_ROOT": str(root)})

        script("postinst", "configure")
        script("postinst", "configure")
        self.assertEqual(re.findall(r"(?m)^heddle:", (root / "etc/passwd").read_text()),
                         ["heddle:"])
        self.assertIn("heddle-admin:", (root / "etc/group").read_text())
        script("prerm", "remove")
        script("postrm", "remove")
        self.assertTrue(cached.exists())
        script("postrm", "purge")
        self.assertFalse(cached.parent.exists())

    @needs_cpu
    def test_the_service_follows_the_package_from_installing_to_purging(self):
        for name, path in self.packages.items():
            self.write(f"files/srv/{name}.deb", Path(path).read_bytes())
        self.boot(self.directory / "files", "/usr")
        install = "dpkg --no-triggers --install /srv/*heddle*.deb"
        purge = f"dpkg --no-triggers --purge {' '.join(self.packages)}"
        self.shell(f"{purge}; {install}")
        self.assertEqual((self.show("ActiveState"), self.show("UnitFileState")),
                         ("inactive", "disabled"))

        self.shell(f"echo '# mine' >>{CONFIG}; systemctl enable --now heddled")
        before_upgrade = self.show("MainPID")
        self.shell(install)
        self.assertNotIn(self.show("MainPID"), (before_upgrade, "0"))
        self.assertEqual(self.show("UnitFileState"), "enabled")
        self.finish_job(self.spawn_job())

        self.shell("dpkg --no-triggers --remove heddle")
        self.assertEqual((self.show("ActiveState"), self.show("LoadState")),
                         ("inactive", "not-found"))
        self.assertEqual(self.shell("find /etc/systemd -name 'heddled.*'"), "")
        self.assertEqual(self.shell(f"test -d /var/cache/heddle; tail -n 1 {CONFIG}"), "# mine")

        self.shell(f"{purge}; id heddle")
        self.assertEqual(self.shell("find /etc /var/cache /var/lib -maxdepth 1 -name heddle"), "")


@unittest.skipUnless(shutil.which("git"), "needs git")
class CloneWithoutSystemd(Installed, SystemTest):
    @classmethod
    def setUpClass(cls):
        directory = class_directory(cls)
        origin, clone = copy_sources(directory / "origin"), directory / "clone"
        run("git", "init", cwd=origin)
        run("git", "add", "--all", cwd=origin)
        run("git", "-c", "user.name=Test", "-c", "user.email=test@example.invalid",
            "-c", "commit.gpgsign=false", "commit", "--message=Test", cwd=origin)
        run("git", "clone", origin.as_uri(), clone)
        cls.prefix = directory / "another-prefix"
        run("meson", "setup", "B", f"--prefix={cls.prefix}", *CLONE_OPTIONS, "-Dsystemd=disabled",
            "-Dtests=false", f"-Dllvm={build_option('llvm')}", cwd=clone)
        run("meson", "install", "-C", "B", cwd=clone)
        log = (clone / "B/meson-logs/install-log.txt").read_text().splitlines()
        cls.files = [Path(line) for line in log if not line.startswith("#")]
        shutil.rmtree(origin)
        shutil.rmtree(clone)

    def test_all_is_under_the_prefix(self):
        self.assertEqual([path for path in self.files
                          if self.prefix not in [path, *path.parents]], [])

    def test_it_has_nothing_of_systemd(self):
        self.assertFalse(self.needs_libsystemd())
        self.assertEqual(list(self.prefix.rglob("*.service")), [])

    def test_the_daemon_tells_when_it_is_ready_and_ends_cleanly(self):
        daemon = self.start_daemon(program=self.prefix / "bin/heddled")
        self.assertEqual(self.heddle_json("status")["pid"], daemon.pid)
        daemon.stop()


class Subproject(SystemTest):
    """Only the library is compiled. The program uses the daemon of the build under test."""

    @classmethod
    def setUpClass(cls):
        directory = class_directory(cls)
        source, cls.build = directory / "outside", directory / "outside-build"
        copy_sources(source / "subprojects/heddle")
        shutil.copy(EXAMPLE, source)
        (source / "meson.build").write_text(
            "project('outside', 'c')\n"
            "executable('outside', 'saxpy.c', dependencies: dependency('heddle'))\n")
        run("meson", "setup", cls.build, source, UNOPTIMISED, "--force-fallback-for=heddle")
        targets = json.loads((cls.build / "meson-info/intro-targets.json").read_text())
        cls.targets = {target["name"] for target in targets}
        messages = [Path(file).relative_to(cls.build) for target in targets
                    for file in target["filename"] if file.endswith(".pb-c.c")]
        run("ninja", "-C", cls.build, "outside", *messages)
        shutil.rmtree(source)

    def test_the_program_runs_a_kernel(self):
        self.start_daemon()
        self.assertEqual(self.execute(self.build / "outside", "saxpy").stdout, "3 6 9 12\n")

    def test_it_brings_the_daemon_but_no_tests(self):
        self.assertIn("heddled", self.targets)
        self.assertEqual((self.build / "meson-info/intro-tests.json").read_text().strip(), "[]")
