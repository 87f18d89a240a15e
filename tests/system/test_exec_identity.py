"""Under `heddle exec`, platforms and devices answer as they do natively."""

import struct

from harness import BUILD_DIR, needs_cpu
from unmodified import DRIVER, ExecTest

ANSWERS = BUILD_DIR / "tests/system/opencl_answers"
MOCK = BUILD_DIR / "tests/system/libmock_vendor.so"

PLATFORM_VERSION, PLATFORM_NAME, PLATFORM_EXTENSIONS = 0x901, 0x902, 0x904
DEVICE_NAME, DRIVER_VERSION, EXTENSIONS, PARENT_DEVICE = 0x102B, 0x102D, 0x1030, 0x1042
SVM, IL_VERSION, C_FEATURES, PIPES, INTEL_HOST_MEMORY = 0x1053, 0x105B, 0x106F, 0x1071, 0x4190


def parse(text):
    rows = (line.split(" ") for line in text.splitlines())
    return {(which, int(name, 16)): bytes.fromhex(value) for which, name, value in rows}


def texts(answers, name):
    return [value[:-1].decode() for (_, other), value in answers.items() if other == name]


class OtherVendors(ExecTest):
    def setUp(self):
        super().setUp()
        self.write("vendors/mock.icd", f"{MOCK}\n")
        self.environment.pop("OCL_ICD_FILENAMES", None)
        self.environment["OCL_ICD_VENDORS"] = f"{self.directory}/vendors/"

    def test_only_what_heddle_lacks_differs(self):
        for order in ("devices", "none"):
            self.environment["OCL_ICD_PLATFORM_SORT"] = order
            self.start_daemon(private_cache=True)
            expected = parse(self.execute(ANSWERS).stdout)
            found = parse(self.exec("--", ANSWERS).stdout)
            self.assertEqual(len(texts(expected, PLATFORM_NAME)), 3)
            places = {value[:-1]: which for (which, name), value in expected.items()
                      if name == DEVICE_NAME}
            discrete, integrated = places[b"discrete"], places[b"integrated"]
            for device in (discrete, integrated):
                self.assertRegex(found[device, DRIVER_VERSION], rb"^1\.2\.3 Heddle [\d.]+\0$")
                expected[device, DRIVER_VERSION] = found[device, DRIVER_VERSION]
                expected[device, PARENT_DEVICE] = bytes(8)
            del expected[integrated, INTEL_HOST_MEMORY]
            expected |= {(platform, PLATFORM_EXTENSIONS): b"cl_khr_icd \0" for platform in "012"}
            expected |= {
                (discrete, EXTENSIONS):
                    b"cl_khr_fp64 cl_nv_device_attribute_query cl_khr_pci_bus_info \0",
                (discrete, SVM): bytes(8),
                (integrated, EXTENSIONS): b"cl_intel_subgroups cl_khr_fp64\0",
                (integrated, PIPES): bytes(4),
                (integrated, IL_VERSION): b"\0",
                (integrated, C_FEATURES): struct.pack("I64s", 2, b"__opencl_c_fp64")}
            self.assertEqual(found, expected)

    def test_auto_prefers_the_discrete_gpu(self):
        self.start_daemon(private_cache=True)
        self.assertEqual({device["name"]: device["automatic"]
                          for device in self.heddle_json("devices")["devices"]},
                         {"integrated": False, "discrete": True})

    def test_the_registered_driver_is_one_platform_with_the_best_device_first(self):
        self.start_daemon(private_cache=True)
        registered = {"OCL_ICD_VENDORS": str(DRIVER), "OCL_ICD_FILENAMES": str(DRIVER)}
        answers = parse(self.execute(ANSWERS, env=registered).stdout)
        self.assertEqual(texts(answers, PLATFORM_NAME), ["Heddle"])
        self.assertRegex(texts(answers, PLATFORM_VERSION)[0], r"^OpenCL 3\.0 ")
        self.assertEqual(texts(answers, DEVICE_NAME), ["discrete", "integrated"])

    def test_the_device_for_all_has_what_all_have(self):
        self.start_daemon(private_cache=True)
        answers = parse(self.exec("--all-devices", "--", ANSWERS).stdout)
        self.assertEqual(texts(answers, PLATFORM_NAME), ["Heddle"])
        self.assertEqual(texts(answers, DEVICE_NAME), ["All devices", "discrete", "integrated"])
        self.assertEqual(texts(answers, EXTENSIONS)[0].split(), ["cl_khr_fp64"])

    def test_a_relative_vendor_path_is_the_clients(self):
        del self.environment["OCL_ICD_VENDORS"]
        self.environment["OPENCL_VENDOR_PATH"] = "vendors"
        if "discrete" not in texts(parse(self.execute(ANSWERS).stdout), DEVICE_NAME):
            self.skipTest("with this loader, drivers are not found through a directory so named")
        answers = parse(self.exec("--", ANSWERS).stdout)
        self.assertCountEqual(texts(answers, DEVICE_NAME), ["discrete", "integrated"])


class OwnDriver(ExecTest):
    @needs_cpu
    def test_the_calls_of_opencl_3_answer_as_natively(self):
        self.start_daemon()
        expected = self.execute(ANSWERS, "calls").stdout.splitlines()
        self.assertEqual(len(expected), 13)
        self.assertEqual(self.exec("--", ANSWERS, "calls").stdout.splitlines(), expected)
