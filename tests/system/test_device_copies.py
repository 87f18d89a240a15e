"""Copies of buffers on a device count toward their user's limit on memory."""

from long_jobs import Churn, LongJobTest
from scenarios import LIBRARY

KIB = 256  # in ints


class DeviceCopies(LongJobTest):
    def setUp(self):
        super().setUp()
        self.start_daemon("--separate-memory", sections="[limits]\nmemory = 1M\n")

    def add(self, x, *arguments, **options):
        return self.run_kernel(LIBRARY, "add", "--global", 64, f"x={x}", "amount=0", *arguments,
                               **options)

    def test_a_buffer_that_fits_only_once_cannot_go_to_the_device(self):
        self.add(f"zeros:{500 * KIB}")
        refusals = [self.add(f"zeros:{600 * KIB}", *options, status=None)
                    for options in ([], ["--resumable"])]
        refusals.append(self.run_kernel(*Churn(75 * KIB, 1000).arguments(), status=None))
        for refusal in refusals:
            self.assertNotEqual(refusal.returncode, 0)
            self.assertIn(f"copies of {600 << 10} bytes on device {self.device} pass your limit",
                          refusal.stderr)

    def test_idle_copies_make_room_and_lose_nothing(self):
        items = 240 * KIB
        labels = ("first", "second", "third")
        for label in labels:
            self.add(f"iota:{items}", "--keep", f"x={label}")
        for label in labels:
            self.add(f"buf:{label}")
        for label in labels:
            self.assert_holds_iota(label, items)
