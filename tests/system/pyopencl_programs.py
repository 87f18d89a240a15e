"""Running a few lines of PyOpenCL under `heddle exec`."""

import json
import sys

from harness import BUILD_DIR, SOURCE_DIR, SystemTest, needs_pyopencl

sys.path.append(str(SOURCE_DIR / "tests/conformance"))

from sides import sanitizer_prefix  # noqa: E402

PRELUDE = """
import os, numpy as np, pyopencl as cl
kind = getattr(cl.device_type, os.environ.get("HEDDLE_TEST_DEVICE", "cpu").upper())
devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
context = cl.Context([device for device in devices if device.type & kind][:1])
queue = cl.CommandQueue(context)

def empty(size):
    return cl.Buffer(context, cl.mem_flags.READ_WRITE, size)

def filled(array):
    return cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=array)

def read(buffer, dtype):
    array = np.empty(buffer.size // np.dtype(dtype).itemsize, dtype)
    cl.enqueue_copy(queue, array, buffer)
    return array
"""


@needs_pyopencl
class PyOpenCLTest(SystemTest):
    daemon_options = []

    def setUp(self):
        super().setUp()
        self.use_class_daemon(*self.daemon_options)

    def program(self, text):
        """The command that runs the text, which may use all that PRELUDE defines."""
        return [*sanitizer_prefix(BUILD_DIR), sys.executable,
                self.write("program.py", f"{PRELUDE}{text}\nqueue.finish()\n")]

    def check(self, text):
        """What the program printed, and the report of its check, which must be complete."""
        result = self.heddle("exec", "--check", "--report", "report.json", "--error-exitcode", 0,
                             "--", *self.program(text))
        return result.stdout, json.loads((self.directory / "report.json").read_text())

    def findings(self, text):
        return [(each["kind"], each["kernel"]) for each in self.check(text)[1]["findings"]]
